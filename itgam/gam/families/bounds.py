"""Deviances that no fit on some columns can go below. A family opts in by naming one as its `bound`."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

import numpy as np

from itgam.arrays import Bools, Floats
from itgam.gam.algebra import invert_gram
from itgam.gam.families.base import NO_SHAPE

if TYPE_CHECKING:
    from itgam.gam.table import Table

_STEPS = 12  # Newton's method has converged by then, unless the classes separate
_HALVINGS = 20
_RETRIES = 6  # of a step whose dual point leaves the domain in some rows
_CLOSE_ENOUGH = 1e-5  # as a share of the deviance: far below what one degree of freedom costs
_LARGEST_ETA = 1e3  # as a root mean square; it prices the rounding error in X'u = 0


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
