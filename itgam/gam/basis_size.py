"""Raise the basis sizes of one subset over its refits, for as long as its terms ask."""

from functools import cache

from itgam.gam.design import Design
from itgam.gam.mgcv import Estimates
from itgam.gam.terms.base import Growth, Residuals


class BasisSizeRule:
    """The state of that rule for one subset."""

    def __init__(self, design: Design) -> None:
        self._design = design
        self._trials: dict[int, int] = {}  # the k that a term had when it was raised on trial
        self._settled: set[int] = set()

    def changes(self, ks: dict[int, int], fit: Estimates) -> dict[int, int]:
        """The terms whose k should change after this fit, with the new k."""
        design, table = self._design, self._design.table
        working = table.family.linearise(table.y, fit.linear_predictor, table.weights, fit.shape)
        residuals = Residuals(fit.residuals, *working, cache(lambda: table.shuffled_rows(ks)))
        raised, edfs = {}, {}
        for (j, k), span in zip(ks.items(), design.spans(ks), strict=True):
            # Of the curve alone, without the level for missing values, and in the predictor that uses most.
            edfs[j] = float(fit.edf[span][: k - 1].sum(axis=0).max())
            if k == design.largest_k(j) or j in self._settled:
                continue
            feature, effect = table.features[j], design.effect(j, k, fit.coefficients[span])
            growth = feature.kind.growth(feature, k, edfs[j], effect, residuals)
            if growth is Growth.TRIAL:
                self._trials.setdefault(j, k)
            if growth is not Growth.ENOUGH:
                raised[j] = min(feature.kind.next_size(k), design.largest_k(j))
        if raised and design.width(ks | raised) < table.n_rows:
            return raised
        # A trial that the term did not take up is undone, because a larger basis only adds concurvity.
        undone = {j: k for j, k in self._trials.items() if ks[j] > k and edfs[j] <= k - 1}
        self._settled.update(undone)
        return undone
