"""bam's fit, with the rows reduced to their cross-products before mgcv sees them. This runs on a worker.

Most of a call of bam goes on model frames, on copies of the model matrix, and on a search for the smoothing
parameters that starts afresh at each step of Fisher scoring. Here NumPy forms the cross-products and makes a
*draft*: a start that is already at the optimum of bam's criterion. A draft is enough to choose the basis
sizes by. mgcv then solves the last working problem from there, and makes the tests.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from itgam.arrays import Floats
from itgam.errors import FitError
from itgam.gam.algebra import block_diagonal, cross_products
from itgam.gam.design import Design
from itgam.gam.estimates import Estimates, with_flat_terms
from itgam.gam.fisher_scoring import Target
from itgam.gam.starts import Point, Problem, near_optimum
from itgam.rbridge import session

# While a step takes more than this share off the deviance, the weights are too rough to smooth by.
_ROUGH = 0.05
_SLACK = 0.01  # a gradient of REML may be left at this times the deviance's last change, up to 1
_FREE_STEPS = 25  # most fits take under 10. Past this they cycle between smoothing parameters, which are held
_MOST_STEPS, _HALVINGS = 80, 40
_TOLERANCE = 1e-7  # of the deviance, as in bam
# In all rows together, against the half an event that softens a target. Far past the boundary its likelihood
# has a slope and no curvature, and without this floor on the weights a step from there would have no end.
_LEAST_INFORMATION = 0.05
_STEPS_OF_MGCV = 10  # it needs any only where rounding has misled the draft
_STEEP = 1e-4  # a gradient of the REML criterion that mgcv would not stop at


def draft(
    design: Design, ks: Mapping[int, int], target: Target, is_softened: bool, start: Floats | None
) -> Estimates:
    """The draft of these terms for a target. `start` is a guess at η. A softened target keeps its shape."""
    with np.errstate(all="ignore"):
        if start is not None:
            with suppress(FitError):
                return _Reduction(design, ks, target, is_softened).fit(start)
        return _Reduction(design, ks, target, is_softened).fit(None)


class _Reduction:
    """A model in natural coordinates, the intercept first. Here η is without the offset."""

    def __init__(self, design: Design, ks: Mapping[int, int], target: Target, is_softened: bool) -> None:
        self._is_softened = is_softened
        self._design, self._ks, self._target, self._spans = design, ks, target, design.spans(ks)
        blocks = [design.block(j, k) for j, k in ks.items()]
        self._columns = [block.orthonormal for block in blocks]
        self._terms = [block.natural for block in blocks]
        self._to_orthonormal = block_diagonal([np.eye(1), *(term.to_orthonormal for term in self._terms)])
        self._to_basis = block_diagonal([np.eye(1), *(term.to_basis for term in self._terms)])
        self._diagonals = block_diagonal([np.empty((0, 1)), *(term.diagonals for term in self._terms)])
        n_free = int((~self._diagonals.any(axis=0)).sum())
        self._spare = design.table.n_rows - n_free if target.family.has_scale else None
        # The mean is kept out of the cross-products, in which it would take the digits of a small spread.
        self._level = target.mean_intercept()

    def fit(self, start: Floats | None) -> Estimates:
        eta = np.full(self._design.table.n_rows, self._level)
        if self._target.family.is_least_squares:
            problem = self._problem(eta)
            return self._draft(problem, near_optimum(problem, problem.middling()), is_held=False)
        problem = self._problem(eta if start is None else start - self._design.table.offset)
        coefficients, rho = np.zeros(len(problem.moments)), problem.middling()
        deviance = float(self._target.deviances(eta).sum())
        change, is_rough = np.inf, start is None
        for number in range(_MOST_STEPS):
            is_rough = is_rough and change > _ROUGH * deviance and number < _FREE_STEPS / 2
            is_held, slack = number >= _FREE_STEPS, _SLACK * min(change, 1)
            point = Point(problem, rho) if is_rough or is_held else near_optimum(problem, rho, slack)
            before, rho = deviance, point.rho
            coefficients, eta, deviance = self._descend(coefficients, deviance, point)
            if self._target.family.shape_names and not self._is_softened:
                self._target = self._target.at_likeliest_shape(eta)
                deviance = self._target.deviances(eta).sum()
            change = abs(deviance - before)
            if not is_rough and slack < _STEEP and change < _TOLERANCE * (0.1 + deviance):
                return self._draft(problem, point, is_held)
            problem = self._problem(eta)
        raise FitError("Fisher scoring did not converge")

    def _problem(self, eta: Floats) -> Problem:
        """The working problem around η."""
        residuals, weights = self._target.linearise(eta)
        if self._is_softened:
            prior = self._target.prior_weights
            least = _LEAST_INFORMATION * prior / max(prior.sum(), len(prior))
            residuals, weights = residuals * np.minimum(weights / least, 1), np.maximum(weights, least)
        response = eta - self._level + residuals
        if np.ptp(weights) == 0:
            gram = weights[0] * block_diagonal([np.array([[len(eta)]]), self._design.gram(self._ks)])
            moments = weights[0] * np.concatenate([[response.sum()], *(response @ x for x in self._columns)])
            total = weights[0] * response @ response
        else:
            products = cross_products(self._columns, response, weights)
            gram, moments, total = products[:-1, :-1], products[-1, :-1], products[-1, -1]
        change = self._to_orthonormal
        return Problem(change.T @ gram @ change, moments @ change, total, self._diagonals, self._spare)

    def _eta(self, coefficients: Floats) -> Floats:
        on_columns = self._to_orthonormal @ coefficients
        eta = np.full(self._design.table.n_rows, self._level + on_columns[0])
        for columns, span in zip(self._columns, self._spans, strict=True):
            eta += columns @ on_columns[span]
        return eta

    def _descend(self, start: Floats, deviance: float, point: Point) -> tuple[Floats, Floats, float]:
        """The coefficients, η and deviance of a step that is halved until the penalised deviance falls."""
        coefficients, bar = point.coefficients, (deviance + point.penalty @ start**2) * (1 + 1e-10)
        for _ in range(_HALVINGS):
            eta = self._eta(coefficients)
            deviance = self._target.deviances(eta).sum()
            if deviance + point.penalty @ coefficients**2 <= bar:
                return coefficients, eta, deviance
            coefficients = (start + coefficients) / 2
        raise FitError("Fisher scoring diverged")

    def _draft(self, problem: Problem, point: Point, is_held: bool) -> Estimates:
        edf = np.sum(point.covariance * problem.gram, axis=0)
        estimates = self._estimates(point.coefficients, point.scale * point.covariance, edf, point.scale)
        is_exact = point.is_well_conditioned and (
            is_held or bool(np.all(np.abs(point.derivatives()[0]) < _STEEP))
        )
        return replace(estimates, finish=partial(self._by_mgcv, problem, point, is_held), is_exact=is_exact)

    def _by_mgcv(self, problem: Problem, start: Point, is_held: bool) -> Estimates:
        table, terms, width = self._design.table, self._terms, len(problem.moments)
        result = session.call(
            "fit_reduced",
            gram=problem.gram,
            moments=problem.moments,
            total=problem.total,
            n=table.n_rows,
            diagonals=self._diagonals,
            block=np.array([2 * i + block for i, term in enumerate(terms) for block in term.blocks]),
            term=np.repeat(np.arange(len(terms) + 1), [1, *(len(term.to_basis) for term in terms)]),
            rho=start.rho,
            scale=start.scale,
            is_estimated=table.family.has_scale,
            most_steps=0 if is_held else _STEPS_OF_MGCV,
            tolerance=_STEEP,
        )
        covariance = result["covariance"].reshape(width, width)
        fit = self._estimates(result["coefficients"], covariance, result["edf"], result["scale"].item())
        spread = self._to_basis @ _smoothing_errors(result["slopes"].reshape(width, -1), result["hessian"])
        errors = table.y - table.family.link.inverse(fit.linear_predictor)
        return replace(
            fit,
            wider_covariance=fit.covariance + spread @ spread.T,
            p_values=with_flat_terms(result["p_values"], fit.edf, self._spans),
            r_squared=_r_squared(table.y, errors, table.weights, float(fit.edf.sum())),
        )

    def _estimates(self, natural: Floats, covariance: Floats, edf: Floats, scale: float) -> Estimates:
        """A fit in the terms' own coordinates, as yet without tests. The deviance is of the true target."""
        table, family, shape = self._design.table, self._target.family, self._target.shape
        coefficients, eta = self._to_basis @ natural, table.offset + self._eta(natural)
        coefficients[0] += self._level
        covariance = self._to_basis @ covariance @ self._to_basis.T
        deviances = family.deviances(table.y, eta, table.weights, shape).clip(min=0)
        if not np.isfinite(coefficients.sum() + covariance.sum() + deviances.sum()):
            raise FitError("the estimates are not finite")
        return Estimates(
            coefficients=coefficients,
            covariance=covariance,
            wider_covariance=covariance,
            edf=edf,
            p_values=np.full(len(self._terms), np.nan),
            linear_predictor=eta,
            residuals=np.copysign(np.sqrt(deviances), table.y - family.link.inverse(eta)),
            deviance=float(deviances.sum()),
            r_squared=np.nan,
            scale=scale,
            shape=shape,
            method="bam",
            warnings=[],
            smoothing=np.empty(0),
            has_converged=True,
        )


def _smoothing_errors(slopes: Floats, hessian: Floats) -> Floats:
    """A root of what the error in the smoothing parameters adds to the covariance, as in bam's ``Vc``."""
    size = round(hessian.size**0.5)
    curvatures, directions = np.linalg.eigh(hessian.reshape(size, size))
    is_kept = curvatures > 0
    return slopes @ directions[: slopes.shape[1], is_kept] / np.sqrt(curvatures[is_kept])


def _r_squared(y: Floats, errors: Floats, weights: Floats, edf: float) -> float:
    """The ``r.sq`` of mgcv's summary."""
    root, deviations = np.sqrt(weights), y - weights @ y / weights.sum()
    return float(1 - np.var(root * errors) / np.var(root * deviations) * (len(y) - 1) / (len(y) - edf))
