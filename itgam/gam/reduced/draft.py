"""Fisher scoring, with the smoothing parameters at the optimum of each step's REML criterion.

That is what ``bam`` converges to, and ``gam(optimizer = "efs")`` for the families that bam does not fit.
"""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from itgam.arrays import Floats
from itgam.errors import FitError
from itgam.gam.estimates import Estimates
from itgam.gam.fisher_scoring import Target
from itgam.gam.mgcv import Call
from itgam.gam.reduced.constrained import with_constraints
from itgam.gam.reduced.coordinates import Coordinates
from itgam.gam.reduced.finish import STEEP, by_mgcv
from itgam.gam.reduced.starts import Point, Problem, near_optimum
from itgam.gam.table import Subset, Table

# While a step takes more than this share off the deviance, the weights are too rough to smooth by.
_ROUGH = 0.05
_SLACK = 0.01  # a gradient of REML may be left at this times the deviance's last change, up to 1
_FREE_STEPS = 25  # most fits take under 10. Past this they cycle between smoothing parameters, which are held
_MOST_STEPS, _HALVINGS = 80, 40
_TOLERANCE = 1e-7  # of the deviance, as in bam
# In all rows together, against the half an event that softens a target. Far past the boundary its likelihood
# has a slope and no curvature, and without this floor on the weights a step from there would have no end.
_LEAST_INFORMATION = 0.05


def is_reduced(table: Table, subset: Subset) -> bool:
    """Whether a subset is fitted from its cross-products."""
    return table.is_adaptive and table.family.is_reducible and (bool(subset) or table.family.has_intercept)


def draft(call: Call, start: Estimates | None = None) -> Estimates:
    """The draft of a call. `start` is a fit of a similar model."""
    with np.errstate(all="ignore"):
        if start is not None:
            with suppress(FitError):
                return _Scoring(call).fit(start)
        return _Scoring(call).fit(None)


class _Scoring:
    def __init__(self, call: Call) -> None:
        table, family = call.design.table, call.design.table.family
        y, self._call, self._least_weights = table.y, call, None
        if call.softened_at is not None:
            y = family.softened_arguments(y, table.weights, call.softened_at)["y"]
            self._least_weights = _LEAST_INFORMATION * table.weights / max(table.weights.sum(), len(y))
        level, shape = family.null_start(y, table.offset, table.weights)
        self._is_shape_free = bool(family.shape_names) and call.softened_at is None
        # With a scale as well, the likelihood is a search of its own, and too slow for each step.
        self._is_by_likelihood = self._is_shape_free and not family.has_scale
        shape = shape if call.softened_at is None else call.softened_at
        self._target = Target(family, y, table.weights, table.offset, shape)
        self._model = Coordinates(call.design, call.ks, level, call.ridges)

    def fit(self, start: Estimates | None) -> Estimates:
        model, coefficients = self._model, np.zeros(self._model.diagonals.shape[1])
        eta = model.eta(coefficients)
        if self._target.family.is_least_squares:
            problem = model.problem(self._target, eta)
            return self._draft(problem, near_optimum(problem, problem.middling()), is_held=False)
        if start and self._is_shape_free:
            self._target = self._target._replace(shape=start.shape)
        misfit = self._misfit(eta)
        if start:
            eta = (start.linear_predictor.T - self._target.offset).T
        problem = model.problem(self._target, eta, self._least_weights)
        rho, change, is_rough = problem.middling(), np.inf, start is None
        for number in range(_MOST_STEPS):
            # Each row adds about 1 to a deviance whose shape is estimated.
            deviance = self._target.prior_weights.sum() if self._is_by_likelihood else misfit
            is_rough = is_rough and change > _ROUGH * deviance and number < _FREE_STEPS / 2
            is_held, slack = number >= _FREE_STEPS, _SLACK * min(change, 1)
            point = Point(problem, rho) if is_rough or is_held else near_optimum(problem, rho, slack)
            before, rho = misfit, point.rho
            coefficients, eta, misfit = self._descend(coefficients, misfit, point)
            change = abs(misfit - before)
            if self._is_shape_free:
                self._target = self._target.at_likelier_shape(eta)
                before, misfit = misfit, self._misfit(eta)
                change += abs(misfit - before)
            if not is_rough and slack < STEEP and change < _TOLERANCE * (0.1 + deviance):
                return self._draft(problem, point, is_held)
            problem = model.problem(self._target, eta, self._least_weights)
        raise FitError("Fisher scoring did not converge")

    def _misfit(self, eta: Floats) -> float:
        """The deviance or, since that does not compare between shapes, −2 log-likelihood."""
        return (
            self._target.misfit(eta) if self._is_by_likelihood else float(self._target.deviances(eta).sum())
        )

    def _descend(self, start: Floats, misfit: float, point: Point) -> tuple[Floats, Floats, float]:
        """The coefficients, η and misfit of a step that is halved until the penalised misfit falls."""

        def penalty(at: Floats) -> float:
            prior = self._model.prior
            return float(point.penalty @ at**2 + (0 if prior is None else at @ prior @ at))

        coefficients, bar = point.coefficients, misfit + penalty(start)
        for _ in range(_HALVINGS):
            eta = self._model.eta(coefficients)
            misfit = self._misfit(eta)
            if misfit + penalty(coefficients) <= bar + 1e-10 * abs(bar):
                return coefficients, eta, misfit
            coefficients = (start + coefficients) / 2
        raise FitError("Fisher scoring diverged")

    def _draft(self, problem: Problem, point: Point, is_held: bool) -> Estimates:
        model, shape, edf = self._model, self._target.shape, np.sum(point.covariance * problem.gram, axis=0)
        fit = model.estimates(point.coefficients, point.scale * point.covariance, edf, point.scale, shape)
        if model.design.table.is_constrained(model.ks):
            return with_constraints(self._call, self._target, fit)
        is_exact = point.is_well_conditioned and (
            is_held or bool(np.all(np.abs(point.derivatives()[0]) < STEEP))
        )
        return replace(fit, finish=partial(by_mgcv, model, problem, point, shape, is_held), is_exact=is_exact)
