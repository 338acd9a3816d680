"""Forecasts of mgcv's verdict on a subset, and the moves that they make cheap."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from itgam.gam.fitting import Fit
from itgam.gam.table import Subset
from itgam.gam.terms.base import WORTH_A_COLUMN
from itgam.selection.scorer import Scorer, minus, plus

_DOUBT = 0.6  # a power of the level: a forecast p-value is rough, so only a clear failure is believed
_ROUGHNESS = 3.0  # of χ²: how far the quick estimate of one move may be from its forecast
_RELATED = 0.2  # a concurvity between two features, below which neither stands in for the other
_WIDEST_DRAW = 300  # columns: a forecast costs their cube, and climbing adds whatever a draw lacks


class Forecast(NamedTuple):
    """A subset's expected cost in units of χ² (lower is better), and each term's expected p-value."""

    cost: float
    p_values: list[float]
    gains: list[float]


class Forecaster:
    """Forecasts from the least-squares problem around one fit. They are best for subsets near it."""

    def __init__(self, scorer: Scorer, reference: Fit) -> None:
        fitter = scorer.fitter
        self.scorer, self.reference = scorer, reference
        sizes = fitter.outgrowing(reference) | reference.sizes
        self._problem = fitter.problem(reference, sizes)
        self.sizes = self._problem.sizes
        self._known: dict[Subset, Forecast] = {}

    def __call__(self, subset: Subset) -> Forecast:
        if subset not in self._known:
            self._known[subset] = self._forecast(subset)
        return self._known[subset]

    def _forecast(self, subset: Subset) -> Forecast:
        table = self.scorer.fitter.table
        rss, gains = self._problem.gains(subset)
        is_known = not table.family.has_scale
        scale = 1.0 if is_known else rss / max(1, table.n_rows - sum(map(len, gains)) - 1)
        edf, p_values, kept_gains = 1.0, [], []
        for j, gain in zip(subset, gains, strict=True):
            kept, degrees, p_value = table.features[j].kind.forecast(gain / scale)
            rss, edf = rss + gain[-1] - kept * scale, edf + degrees
            p_values.append(p_value)
            kept_gains.append(kept - WORTH_A_COLUMN * degrees)
        misfit = rss if is_known else table.n_rows * np.log(rss)
        return Forecast(misfit + self.scorer.objective.cost_of_edf * edf, p_values, kept_gains)

    def addition(self, subset: Subset, j: int) -> tuple[float, float]:
        """Roughly how far adding a feature would lower a subset's cost, and its p-value.

        One call serves all the features, and takes about as long as a forecast of one subset.
        """
        table, rss, gains = self.scorer.fitter.table, *self._problem.gains(subset)
        gain = self._problem.additions(subset)[j].clip(max=rss * (1 - 1e-10))
        spare = max(1, table.n_rows - sum(map(len, gains)) - len(gain) - 1)
        scale = (rss - gain[-1]) / spare if table.family.has_scale else 1.0
        kept, degrees, p_value = table.features[j].kind.forecast(gain / scale)
        if table.family.has_scale:
            kept = -table.n_rows * np.log1p(-kept * scale / rss)
        return kept - self.scorer.objective.cost_of_edf * degrees, p_value

    def pruned(self, subset: Subset, is_strict: bool = False) -> Subset:
        """The subset without the terms that will clearly be insignificant, or if strict, probably so."""
        while True:
            level = self.scorer.level_at(len(subset)) ** (1 if is_strict else _DOUBT)
            ranked = sorted(zip(self(subset).p_values, subset, strict=True), reverse=True)
            weak = [j for p, j in ranked if p > level and j not in self.scorer.forced]
            if not weak:
                return subset
            # Half at a time is quick, and lets a term recover that another weak one was masking.
            subset = minus(subset, *weak[: (len(weak) + 1) // 2])

    def repaired(self, subset: Subset, random: np.random.Generator) -> Subset:
        """A part of the subset that passes the screen, and whose terms are expected to be significant."""
        scorer = self.scorer
        kept, room = set(scorer.forced), min(scorer.fitter.table.n_rows // 2, _WIDEST_DRAW)
        for j in random.permutation(subset).tolist():
            has_room = scorer.fitter.screen.width((*kept, j)) <= room or kept == set(scorer.forced)
            if has_room and kept.isdisjoint(scorer.conflicts[j]):
                kept.add(j)
        subset = self.pruned(plus(kept), is_strict=True)
        while (free := minus(subset, *scorer.forced)) and not self._is_clear(subset):
            if scorer.fits_in(subset):
                concurvity = dict(zip(subset, scorer.fitter.screen.floor(subset, ()), strict=True))
                chances = np.array([concurvity[j] for j in free]) ** 2 + 1e-6
                dropped = free[random.choice(len(free), p=chances / chances.sum())]
            else:
                dropped = min(free, key=lambda j: self(subset).gains[subset.index(j)])
            subset = minus(subset, dropped)
        return self.pruned(subset, is_strict=True)

    def climbed(self, subset: Subset) -> Subset:
        """The subset after every add, drop and swap that is expected to improve it."""
        stale, j = 0, 0
        while stale < self.scorer.n_features:
            moves = [self.pruned(move, is_strict=True) for move in self.moves(subset, j, 0, screened=True)]
            best = min([subset, *moves], key=lambda move: self(move).cost)
            subset, stale = (best, 0) if best != subset else (subset, stale + 1)
            j = (j + 1) % self.scorer.n_features
        return subset

    def moves(self, subset: Subset, j: int, margin: float, screened: bool) -> Iterator[Subset]:
        """The ways to drop feature `j`, or to bring it in, that may cost less than `margin` more."""
        scorer = self.scorer
        allowed = self._is_clear if screened else scorer.fits_in
        if j in subset:
            if j not in scorer.forced and self._spares(subset, j, self(subset).cost + margin):
                yield minus(subset, j)
            return
        rivals = scorer.conflicts[j].intersection(subset) if screened else set()
        if j in scorer.barred or not rivals.isdisjoint(scorer.forced):
            return
        base, bar = minus(subset, *rivals), self(subset).cost + margin
        fall, p_value = self.addition(base, j)
        # A weak feature can only be worth a swap, and then for one that it is related to.
        is_related = scorer.fitter.screen.pairwise[j, base].max(initial=0) >= _RELATED
        is_weak = p_value > scorer.level_at(len(base) + 1) ** _DOUBT
        if self(base).cost - fall > bar + _ROUGHNESS or (is_weak and not is_related):
            return
        if self(added := plus(base, j)).cost > bar:
            return
        if allowed(added):
            yield added
            if not (rivals or is_related):
                return
        # One feature may have to replace several, so the swap nearest to passing is taken further.
        while swaps := [
            minus(added, o) for o in minus(added, j, *scorer.forced) if self._spares(added, o, bar)
        ]:
            if passing := [swapped for swapped in swaps if allowed(swapped)]:
                yield from passing
                return
            added = min(swaps, key=lambda swapped: scorer.fitter.screen.floor(swapped, ()).sum())

    def _spares(self, subset: Subset, j: int, bar: float) -> bool:
        """Whether the subset costs less than `bar` without a feature. Its gain often settles that."""
        n_rows, own = self.scorer.fitter.table.n_rows, self(subset)
        rise = n_rows * np.log1p(max(own.gains[subset.index(j)], 0) / n_rows)
        return bool(own.cost + rise / 2 < bar + _ROUGHNESS) and self(minus(subset, j)).cost < bar

    def _is_clear(self, subset: Subset) -> bool:
        return self.scorer.fits_in(subset) and self.scorer.is_free_of_concurvity(subset)
