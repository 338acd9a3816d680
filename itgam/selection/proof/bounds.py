"""A deviance that no fit of a subset can go below, for the binomial, Poisson and Gamma families.

A few Newton steps give a deviance that is too high, which proves nothing. So the bound comes from the dual
problem: half the deviance of a row is a convex function ℓ of its η, and for any u with X'u = 0,

    Σ ℓ(η) = Σ (ℓ(η) − u·(η − offset)) ≥ Σ min over η of (ℓ(η) − u·(η − offset)).

Each Newton step yields such a u. The bound holds wherever the steps stop, and if the classes separate.
"""

import numpy as np

from itgam.arrays import Bools, Floats
from itgam.gam.concurvity import invert_gram
from itgam.gam.design import Design, side_by_side
from itgam.gam.fitting import Fit, linear_predictor
from itgam.gam.table import Table

_STEPS = 12
_CLOSE_ENOUGH = 1e-5
_LARGEST_ETA = 1e3  # as a root mean square; it prices the rounding error in X'u = 0


def least_deviance(design: Design, reference: Fit, sizes: dict[int, int], goal: float | None = None) -> float:
    """A lower bound on the deviance of every model within these bases. This runs on a worker.

    The steps start at the `reference` fit, and stop once it is clear whether the bound reaches `goal`.
    """
    table = design.table
    intercept = np.full((table.n_rows, 1), table.n_rows**-0.5)
    X = side_by_side([intercept, *(design.block(j, k).orthonormal for j, k in sizes.items())], table.n_rows)
    eta, lower, upper = linear_predictor(design, reference), 0.0, np.inf
    with np.errstate(all="ignore"):
        for _ in range(_STEPS):
            step, bound = _newton_step(table, X, eta)
            lower = max(lower, bound)
            if goal is not None and lower >= goal:
                break
            for _ in range(20):
                if (deviance := _deviance(table, eta + step)) < upper:
                    eta, upper = eta + step, deviance
                    break
                step /= 2
            else:
                break
            # The first step may have been cut short of the span of X, but giving up early is always safe.
            if upper - lower < _CLOSE_ENOUGH * upper or (goal is not None and upper < goal):
                break
    return lower


def _newton_step(table: Table, X: Floats, eta: Floats) -> tuple[Floats, float]:
    """The change in η that Newton's method proposes, and the bound that comes with it."""
    mu = table.family.link.inverse(eta)
    if table.family.name == "gamma":
        slope, curvature = 1 - table.y / mu, table.y / mu
    else:
        slope, curvature = mu - table.y, table.family.variance(mu, np.nan)
    weights = table.weights * curvature
    unit = weights.mean()
    if not (np.isfinite(unit) and unit > 0):
        return np.zeros_like(eta), 0.0
    scaled = X * np.sqrt(weights / unit)[:, None]
    hessian = scaled.T @ scaled
    target = (weights * (eta - table.offset) - table.weights * slope) / unit
    steps, kept = [], np.ones(len(eta), dtype=bool)
    for _ in range(6):
        steps.append(table.offset + X @ (invert_gram(hessian) @ ((target * kept) @ X)) - eta)
        dual = (slope + curvature * steps[-1]) * kept
        # No η has this slope in some rows. Leaving them out can only lower the deviance.
        outside = kept & ~np.isfinite(table.family.link.apply(_mean_at(table, dual)))
        if not outside.any():
            return steps[0], _dual_value(table, X, dual, kept)
        hessian -= scaled[outside].T @ scaled[outside]
        kept &= ~outside
    return steps[0], 0.0


def _mean_at(table: Table, slope: Floats) -> Floats:
    """The μ at which ℓ has this slope."""
    return table.y / (1 - slope) if table.family.name == "gamma" else table.y + slope


def _dual_value(table: Table, X: Floats, dual: Floats, kept: Bools) -> float:
    assert table.family.deviance is not None
    mu = _mean_at(table, dual)
    rows = table.family.deviance(table.y, mu) - 2 * dual * (table.family.link.apply(mu) - table.offset)
    rounding = 2 * np.linalg.norm((table.weights * dual) @ X) * _LARGEST_ETA * np.sqrt(table.n_rows)
    value = table.weights[kept] @ rows[kept] * (1 - 1e-9) - rounding
    return float(value) if np.isfinite(value) else 0.0


def _deviance(table: Table, eta: Floats) -> float:
    assert table.family.deviance is not None
    return float(table.weights @ table.family.deviance(table.y, table.family.link.inverse(eta)))
