"""Checks for a pattern that a fit has left in one feature. They run on a worker."""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from scipy.linalg import lapack
from scipy.special import chdtrc, fdtrc, ndtr

from itgam.arrays import Floats, Ints
from itgam.gam import algebra
from itgam.rbridge import session

if TYPE_CHECKING:
    from itgam.gam.table import Feature
    from itgam.gam.terms.base import Residuals

K_CHECK_LEVEL = 0.01  # the dissertation's
_PERMUTATIONS = 400  # mgcv's default
_FIRST_PERMUTATIONS = 20  # enough to clear nearly every smooth that is large enough
_PATTERN_LEVEL = 1e-4  # strict, because every smooth of every fit is tested
_SATURATED = 0.85  # of its degrees of freedom: a small basis that uses more is shaping the curve by itself
_GROWTH_LEVEL = 0.01  # every curve of every fit is tested, and each larger basis is a new chance for noise
_LEAST_WAVES = 7  # so that the smallest basis can be found wanting for a curve with three turns
_LENIENCE = 10  # the robust test has little power on few rows, so it is held to ten times the level
_LEAST_GAIN = 2e-3  # of the residual variance: on a long table, far smaller patterns are significant
_LEAST_SPARE_CELLS = 10  # to estimate how far neighbouring values differ

_cosines = cache(algebra.cosines)


def is_saturated(k: int, edf: float) -> bool:
    return edf > _SATURATED * (k - 1)


def has_pattern(feature: "Feature", k: int, edf: float, left: "Residuals") -> bool:
    """A score test of the working residuals, along as many cosines as a basis twice the size has functions.

    The cosines are even in the numbers of the feature's `cells`.
    """
    residuals, weights = left.working, left.weights
    totals, sums = feature.cells.sums(weights), feature.cells.sums(weights * residuals)
    used, cosines = totals > 0, _cosines(len(totals), max(2 * k, _LEAST_WAVES))

    def explained(variances: Floats) -> tuple[float, int]:
        gram = cosines.T * variances @ cosines
        root, order, rank, _ = lapack.dpstrf(gram, tol=1e-11 * gram[0, 0], lower=True)
        scores = lapack.dtrtrs(root[:rank, :rank], (sums @ cosines)[order[:rank] - 1], lower=True)[0]
        return float(scores @ scores), rank

    pattern, rank = explained(totals)
    degrees, spare = max(rank - 1 - edf, 1), max(len(weights) - rank, 1)
    noise = max(float(weights @ residuals**2) - pattern, 1e-12 * pattern) / spare
    noise = max(
        noise, left.least_scale
    )  # where the classes separate, the residuals show far less than there is
    # Where each value has a level of its own, as a subject's trait has, that is noise to a curve too.
    if (spare_cells := used.sum() - rank) >= _LEAST_SPARE_CELLS:
        noise = max(noise, (np.sum(sums[used] ** 2 / totals[used]) - pattern) / spare_cells)
    if not pattern > noise * (degrees + _LEAST_GAIN * feature.observed_counts.sum()):
        return False
    # A few wild rows can pass for a pattern, but not when each cell is judged by its own spread.
    robust, _ = explained(np.maximum(feature.cells.sums((weights * residuals) ** 2), noise * totals))
    plain_p_value = fdtrc(degrees, spare, pattern / degrees / noise)
    return bool(max(plain_p_value, chdtrc(degrees, robust) / _LENIENCE) < _GROWTH_LEVEL)


def k_index(feature: "Feature", residuals: Floats, rows: Ints) -> tuple[float, float]:
    """The figures of `k_check`, from all rows and without its 400 permutations.

    The p-value is from the mean and variance that the index has over all permutations (Young 1941).
    """
    rows = rows[feature.index[rows] < len(feature.observed)]
    ordered = residuals[rows[np.argsort(feature.index[rows], kind="stable")]]
    n, between, squares = len(ordered), np.mean(np.diff(ordered) ** 2) / 2, (ordered - ordered.mean()) ** 2
    with np.errstate(all="ignore"):
        variance = (2 * n - 3 - np.mean(squares**2) / squares.mean() ** 2) / (2 * n * (n - 1))
        z = (between / ordered.var(ddof=1) - 1) / np.sqrt(variance)
        return float(between / np.mean(ordered**2)), float(ndtr(z))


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


def misses_oscillation(feature: "Feature", effect: Floats, left: "Residuals") -> bool:
    """Whether the working residuals hold a pattern in the feature that outweighs its fitted effect.

    A curve that turns much faster than the basis can follow is smoothed to a line. The smooth then has
    edf to spare, and a rule on edf alone would never raise its k.
    """
    residuals, weights, by_bin = left.working, left.weights, feature.bins.sums
    totals, sums = by_bin(weights), by_bin(weights * residuals)
    # Each bin's own spread keeps a few wild rows from passing for a pattern.
    spreads = by_bin((weights * residuals) ** 2)
    used = spreads > 0
    if not used.any() or chdtrc(used.sum(), (sums[used] ** 2 / spreads[used]).sum()) > _PATTERN_LEVEL:
        return False
    squares = float(weights @ residuals**2)
    missed = (sums[used] ** 2 / totals[used]).sum() - used.sum() * squares / len(weights)
    return bool(missed > min(2 * float(weights @ effect**2), squares / 2))
