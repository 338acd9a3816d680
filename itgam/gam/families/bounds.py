"""Deviances that no fit on some columns can go below. A family opts in by naming one as its `bound`."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from itgam.arrays import Bools, Floats
from itgam.gam.algebra import cross_products, invert_gram
from itgam.gam.families.base import NO_SHAPE

if TYPE_CHECKING:
    from itgam.gam.table import Table

_STEPS = 12  # Newton's method has converged by then, unless the classes separate
_HALVINGS = 20
_RETRIES = 6  # of a step whose dual point leaves the domain in some rows
_CLOSE_ENOUGH = 1e-5  # as a share of the deviance: far below what one degree of freedom costs
_LARGEST_ETA = 1e3  # as a root mean square; it prices the rounding error in X'u = 0
# In −2 log-likelihood. The steps shrink geometrically, so all those still to come add up to under the margin.
_SETTLED, _MARGIN = 2e-3, 0.1


class Bound(ABC):
    """A lower bound on the deviance. One contract test holds each below the true least deviance."""

    @abstractmethod
    def least_deviance(self, table: "Table", X: Floats, eta: Floats, goal: float | None) -> float:
        """A deviance that no linear predictor in the offset plus the span of `X` can go below.

        `X` has orthonormal blocks, and the intercept first. `eta` is a fit to start from. The work may stop
        once it is clear whether the bound reaches `goal`.
        """


class DualBound(Bound):
    """The bound for a family in which half of each row's deviance is a convex function ℓ of its own η.

    A few Newton steps give a deviance that is too high, which proves nothing. So the bound comes from the
    dual problem. For any u with X'u = 0,

        Σ ℓ(η) = Σ (ℓ(η) − u·(η − offset)) ≥ Σ min over η of (ℓ(η) − u·(η − offset)).

    Each Newton step yields such a u. The bound holds wherever the steps stop, and if the classes separate.
    """

    @abstractmethod
    def derivatives(self, y: Floats, eta: Floats) -> tuple[Floats, Floats]:
        """ℓ′ and ℓ″, for a weight of 1."""

    @abstractmethod
    def eta_at(self, y: Floats, gradient: Floats) -> Floats:
        """The η at which ℓ′ has this value. It is not finite where there is none."""

    def least_deviance(self, table: "Table", X: Floats, eta: Floats, goal: float | None) -> float:
        lower, upper = 0.0, np.inf
        for _ in range(_STEPS):
            step, bound = self._newton_step(table, X, eta)
            lower = max(lower, bound)
            if goal is not None and lower >= goal:
                break
            for _ in range(_HALVINGS):
                deviance = table.family.deviance(table.y, eta + step, table.weights, NO_SHAPE)
                if deviance < upper:
                    eta, upper = eta + step, deviance
                    break
                step /= 2
            else:
                break
            # The first step may have been cut short of the span of X, but giving up early is always safe.
            if upper - lower < _CLOSE_ENOUGH * upper or (goal is not None and upper < goal):
                break
        return lower

    def _newton_step(self, table: "Table", X: Floats, eta: Floats) -> tuple[Floats, float]:
        """The change in η that Newton's method proposes, and the bound that comes with it."""
        gradient, curvature = self.derivatives(table.y, eta)
        weights = table.weights * curvature
        unit = weights.mean()
        if not (np.isfinite(unit) and unit > 0):
            return np.zeros_like(eta), 0.0
        scaled = X * np.sqrt(weights / unit)[:, None]
        hessian = scaled.T @ scaled
        target = (weights * (eta - table.offset) - table.weights * gradient) / unit
        steps, kept = [], np.ones(len(eta), dtype=bool)
        for _ in range(_RETRIES):
            steps.append(table.offset + X @ (invert_gram(hessian) @ ((target * kept) @ X)) - eta)
            dual = (gradient + curvature * steps[-1]) * kept
            minimiser = self.eta_at(table.y, dual)
            # In some rows no η has this gradient. Leaving them out can only lower the deviance.
            outside = kept & ~np.isfinite(minimiser)
            if not outside.any():
                return steps[0], _dual_value(table, X, dual, minimiser, kept)
            hessian -= scaled[outside].T @ scaled[outside]
            kept &= ~outside
        return steps[0], 0.0


def _dual_value(table: "Table", X: Floats, dual: Floats, minimiser: Floats, kept: Bools) -> float:
    rows = table.family.deviances(table.y, minimiser, table.weights, NO_SHAPE)
    rows -= 2 * table.weights * dual * (minimiser - table.offset)
    rounding = 2 * np.linalg.norm((table.weights * dual) @ X) * _LARGEST_ETA * np.sqrt(table.n_rows)
    value = rows[kept].sum() * (1 - 1e-9) - rounding
    return float(value) if np.isfinite(value) else 0.0


class Choice(NamedTuple):
    """The deviance of some choices at one η, with its score and information in the coefficients.

    `deviations` gives, for a step in those, how far each alternative's η moves above the mean of its rivals.
    """

    deviance: float
    score: Floats
    information: Floats
    deviations: Callable[[Floats], Floats]


class ChoiceBound(Bound):
    """The bound for a likelihood of choices, in which an alternative's chance p is proportional to exp η.

    For any other chances q among the same alternatives, and any η′,

        log Σ exp η′ ≥ log Σ exp η + q·(η′ − η) − KL(q, p).

    Let z be the deviations of a Newton step δ, and take q = p (1 + z). The terms in η′ then cancel over all
    the choices, and KL(q, p) ≤ Σ p z². So no deviance is below that at η less 2 δ′Hδ, provided that z ≥ −1.
    Alternatives that break this, as separated ones do, are dropped, which can only lower the deviance.
    """

    @abstractmethod
    def choice(self, y: Floats, eta: Floats, weights: Floats, X: Floats, dropped: Bools | None) -> Choice:
        """The problem at η without the `dropped` alternatives, which are laid out as the deviations are."""

    def least_deviance(self, table: "Table", X: Floats, eta: Floats, goal: float | None) -> float:
        family, X = table.family, X[:, int(not table.family.has_intercept) :]
        origin = np.add.outer(table.offset, np.zeros(eta.shape[1:]))

        def deviance_at(trial: Floats) -> float:
            return family.deviance(table.y, trial, table.weights, NO_SHAPE)

        # The argument needs an η within the span, and the given fit may have other terms.
        eta = min(origin, origin + X @ (invert_gram(X.T @ X) @ (X.T @ (eta - origin))), key=deviance_at)
        lower, upper = 0.0, deviance_at(eta)
        for _ in range(2 * _STEPS):  # a separated effect grows by about 1 in each
            if goal is not None and upper < goal:
                break
            step, bound = self._newton_step(table, X, eta)
            lower = max(lower, bound)
            if upper - lower < _CLOSE_ENOUGH * upper or (goal is not None and lower >= goal):
                break
            change = (X @ step.reshape(family.n_predictors, -1).T).reshape(eta.shape)
            for _ in range(_HALVINGS):
                if (deviance := deviance_at(eta + change)) < upper:
                    eta, upper = eta + change, deviance
                    break
                change /= 2
            else:
                break
        return lower

    def _newton_step(self, table: "Table", X: Floats, eta: Floats) -> tuple[Floats, float]:
        """The change in the coefficients that Newton's method proposes, and the bound that comes with it."""
        steps, dropped, unit = [], None, table.weights.mean()
        for _ in range(_RETRIES):
            deviance, score, information, deviations = self.choice(table.y, eta, table.weights, X, dropped)
            if not np.isfinite(information).all():
                break
            steps.append(step := invert_gram(information / unit) @ score / unit)
            outside = ~(deviations(step) >= -1)
            if not outside.any():
                left = score - information @ step
                rounding = 2 * np.linalg.norm(left) * _LARGEST_ETA * np.sqrt(eta.size)
                value = deviance * (1 - 1e-9) - 2 * step @ information @ step - rounding
                return steps[0], float(value) if np.isfinite(value) else 0.0
            dropped = outside if dropped is None else dropped | outside
        return steps[0] if steps else np.zeros_like(score), 0.0


class ProfileBound(Bound):
    """The least −2 log-likelihood over the coefficients and the shape together, less a margin.

    Deviances compare only at one shape, so that stands for the deviance here. For a discrete target it is
    never negative. The bound rests on the likelihood having one maximum, and is 0 unless that is reached.
    """

    def least_deviance(self, table: "Table", X: Floats, eta: Floats, goal: float | None) -> float:
        family, y, prior = table.family, table.y, table.weights
        _, shape = family.null_start(y, table.offset, prior)
        # η may have terms that X lacks. Its projection is within the span, and a start that is near.
        eta = table.offset + X @ (invert_gram(X.T @ X) @ ((eta - table.offset) @ X))
        misfit = family.misfit(y, eta, prior, shape)
        for _ in range(3 * _STEPS):
            residuals, weights = family.linearise(y, eta, prior, shape)
            products = cross_products([X], residuals, weights / weights.mean())[1:, 1:]
            step = X @ (invert_gram(products[:-1, :-1]) @ products[-1, :-1])
            promise = weights @ step**2
            for _ in range(_HALVINGS):
                if (descended := family.misfit(y, eta + step, prior, shape)) <= misfit * (1 + 1e-12):
                    break
                step /= 2
            else:
                break
            eta = eta + step
            shape = family.likelier_shape(y, eta, prior, shape)
            misfit = family.misfit(y, eta, prior, shape)
            if goal is not None and misfit < goal:
                break
            if promise + abs(misfit - descended) < _SETTLED:
                return misfit - _MARGIN
        return 0.0
