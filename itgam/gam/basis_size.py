"""The rule that decides whether a smooth needs a larger basis."""

from functools import cache

import numpy as np
from scipy.special import chdtrc

from itgam.arrays import Floats, Ints
from itgam.gam.design import Design
from itgam.gam.mgcv import Estimates
from itgam.gam.table import Feature
from itgam.rbridge import session

_K_STEP = 5
_SPARE_EDF = 3
_LEVEL = 0.01
_PERMUTATIONS = 400
_BINS = 60


class BasisSizeRule:
    """Raises a smooth's k by 5 while its residuals call for more, over the refits of one subset."""

    def __init__(self, design: Design) -> None:
        self._design = design
        self._trials: dict[int, int] = {}  # the k that a smooth had when it was raised for an oscillation
        self._settled: set[int] = set()

    def changes(self, ks: dict[int, int], fit: Estimates) -> dict[int, int]:
        """The smooths whose k should change after this fit, with the new k."""
        design, table = self._design, self._design.table
        residuals, weights = table.family.linearise(table.y, fit.linear_predictor, fit.shape)
        raised, edfs, rows = {}, {}, cache(lambda: table.shuffled_rows(ks))
        for (j, k), span in zip(ks.items(), design.spans(ks), strict=True):
            feature, edfs[j] = table.features[j], fit.edf[span][: k - 1].sum()
            if k == design.largest_k(j) or j in self._settled:
                continue
            if not (is_nearly_full(k, edfs[j]) and fails_k_check(feature, fit.residuals, rows())):
                effect = design.effect(j, k, fit.coefficients[span])
                if not misses_oscillation(feature, effect, residuals, weights * table.weights):
                    continue
                self._trials.setdefault(j, k)
            raised[j] = min(k + _K_STEP, design.largest_k(j))
        if raised and design.width(ks | raised) < table.n_rows:
            return raised
        # A trial that the smooth did not take up is undone, because a larger basis only adds concurvity.
        undone = {j: k for j, k in self._trials.items() if ks[j] > k and edfs[j] <= k - 1}
        self._settled.update(undone)
        return undone


def k_check(
    feature: Feature, residuals: Floats, rows: Ints, permutations: int = _PERMUTATIONS
) -> tuple[float, float]:
    """The k-index and p-value of mgcv's ``k.check``, with the rows in the given shuffled order."""
    rows = rows[np.isfinite(feature.values[rows])]
    check = session.call(
        "check_basis", x=feature.index[rows], residuals=residuals[rows], permutations=permutations
    )
    return check["k_index"].item(), check["p_value"].item()


def is_nearly_full(k: int, edf: float) -> bool:
    """Whether a smooth uses nearly all of its k − 1 degrees of freedom."""
    return k - 1 - edf < _SPARE_EDF


def fails_k_check(feature: Feature, residuals: Floats, rows: Ints) -> bool:
    """Whether the p-value of ``k.check`` is below 0.01."""
    # The seed is fixed, so a short run is the start of the full one, and it usually settles the matter.
    for permutations in (20, _PERMUTATIONS):
        if not k_check(feature, residuals, rows, permutations)[1] * permutations < _LEVEL * _PERMUTATIONS:
            return False
    return True


def misses_oscillation(feature: Feature, effect: Floats, residuals: Floats, weights: Floats) -> bool:
    """Whether the working residuals hold a pattern in the feature that outweighs its fitted effect.

    A curve that turns much faster than the basis can follow is smoothed to a line. The smooth then has
    edf to spare, and the rule on edf alone would never raise its k.
    """
    x = feature.observed
    bins = np.append(((x - x[0]) / (x[-1] - x[0]) * _BINS).astype(int).clip(max=_BINS - 1), _BINS)
    bins = bins[feature.index]
    totals = np.bincount(bins, weights, _BINS + 1)[:_BINS]
    sums = np.bincount(bins, weights * residuals, _BINS + 1)[:_BINS]
    # Each bin's own spread keeps a few wild rows from passing for a pattern.
    spreads = np.bincount(bins, (weights * residuals) ** 2, _BINS + 1)[:_BINS]
    used = spreads > 0
    if not used.any() or chdtrc(used.sum(), (sums[used] ** 2 / spreads[used]).sum()) > 1e-4:
        return False
    left = float(weights @ residuals**2)
    missed = (sums[used] ** 2 / totals[used]).sum() - used.sum() * left / len(weights)
    return bool(missed > min(2 * float(weights @ effect**2), left / 2))
