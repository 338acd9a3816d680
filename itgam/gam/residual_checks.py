"""Checks for a pattern that a fit has left in one feature. They run on a worker."""

from typing import TYPE_CHECKING

import numpy as np
from scipy.special import chdtrc

from itgam.arrays import Floats, Ints
from itgam.rbridge import session

if TYPE_CHECKING:
    from itgam.gam.table import Feature

K_CHECK_LEVEL = 0.01  # the dissertation's
_PERMUTATIONS = 400  # mgcv's default
_FIRST_PERMUTATIONS = 20  # enough to clear nearly every smooth that is large enough
_BINS = 60  # two for each function of the largest basis
_PATTERN_LEVEL = 1e-4  # strict, because every smooth of every fit is tested


def k_check(
    feature: "Feature", residuals: Floats, rows: Ints, permutations: int = _PERMUTATIONS
) -> tuple[float, float]:
    """The k-index and p-value of mgcv's ``k.check``, with the rows in the given shuffled order."""
    rows = rows[feature.index[rows] < len(feature.observed)]
    check = session.call(
        "check_basis", x=feature.index[rows], residuals=residuals[rows], permutations=permutations
    )
    return check["k_index"].item(), check["p_value"].item()


def fails_k_check(feature: "Feature", residuals: Floats, rows: Ints) -> bool:
    """Whether the p-value of ``k.check`` is below its level."""
    # The seed is fixed, so a short run is the start of the full one, and it usually settles the matter.
    for permutations in (_FIRST_PERMUTATIONS, _PERMUTATIONS):
        as_extreme = k_check(feature, residuals, rows, permutations)[1] * permutations
        if not as_extreme < K_CHECK_LEVEL * _PERMUTATIONS:
            return False
    return True


def misses_oscillation(feature: "Feature", effect: Floats, residuals: Floats, weights: Floats) -> bool:
    """Whether the working residuals hold a pattern in the feature that outweighs its fitted effect.

    A curve that turns much faster than the basis can follow is smoothed to a line. The smooth then has
    edf to spare, and a rule on edf alone would never raise its k.
    """
    x = feature.kind.scaled(feature.observed)
    bins = ((x - x[0]) / (x[-1] - x[0]) * _BINS).astype(int).clip(max=_BINS - 1)

    def by_bin(values: Floats) -> Floats:
        return np.bincount(bins, feature.sums(values), _BINS)

    totals, sums = by_bin(weights), by_bin(weights * residuals)
    # Each bin's own spread keeps a few wild rows from passing for a pattern.
    spreads = by_bin((weights * residuals) ** 2)
    used = spreads > 0
    if not used.any() or chdtrc(used.sum(), (sums[used] ** 2 / spreads[used]).sum()) > _PATTERN_LEVEL:
        return False
    left = float(weights @ residuals**2)
    missed = (sums[used] ** 2 / totals[used]).sum() - used.sum() * left / len(weights)
    return bool(missed > min(2 * float(weights @ effect**2), left / 2))
