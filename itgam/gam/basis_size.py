"""Raise the basis sizes of one subset over its refits, for as long as its terms ask."""

from functools import cache

from itgam.gam.algebra import by_predictor
from itgam.gam.design import Design
from itgam.gam.estimates import Estimates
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
        judged = {j for j in ks if ks[j] < design.largest_k(j)} - self._settled
        if not (judged or self._trials):
            return {}
        working = table.family.linearise(table.y, fit.linear_predictor, table.weights, fit.shape)
        for_k_check, least = (
            cache(lambda: (fit.residuals, table.shuffled_rows(ks))),
            not table.family.has_scale,
        )
        residuals = [Residuals(own, weights, least, for_k_check) for own, weights in by_predictor(*working)]
        raised, edfs = {}, {}
        for (j, k), span in zip(ks.items(), design.spans(ks), strict=True):
            # Of the curve alone, without the level for missing values, and in the predictor that uses most.
            edfs[j] = float(fit.edf[span][: k - 1].sum(axis=0).max())
            if j not in judged:
                continue
            feature, effect = table.features[j], design.effect(j, k, fit.coefficients[span])
            verdicts = [
                feature.kind.growth(feature, k, float(edf.sum()), own_effect, own)
                for (edf, own_effect), own in zip(
                    by_predictor(fit.edf[span][: k - 1], effect), residuals, strict=True
                )
            ]
            growth = min(verdicts, key=[Growth.NEEDED, Growth.TRIAL, Growth.ENOUGH].index)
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
