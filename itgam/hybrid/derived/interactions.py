"""Find columns whose effects depend on each other, and the features that would capture that."""

from collections.abc import Iterator
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from itgam.arrays import Bools, Floats
from itgam.data.sources import Derived
from itgam.gam.algebra import side_by_side, spans
from itgam.gam.pairing import pair_of
from itgam.hybrid.derived.sample import Proposal, Sample
from itgam.hybrid.derived.trials import Trials, curve

_STEPS = 5  # pairs that are proposed. Each joins the model, so that it cannot hide a weaker one
_TESTED = 4  # pairs at each step: the first few of a quick ranking nearly always hold the best
_MOST_ABSORBED = 400  # columns, if every feature's own effect is to be removed
_MOST_LEVELS = 12  # more curves cannot be read in one plot
_LEAST_ROWS = 15  # of a level that is to have a curve, in rows of a numeric target
_LEAST_VALUES = 5  # of a number that is to be one side of a surface, or to have a curve for each level


class _Finding(NamedTuple):
    gain: float
    pair: tuple[int, int]
    sources: list[Derived]
    columns: Floats


class Interactions:
    """`is_related` marks each two features that cannot stand together under the concurvity limit."""

    def __init__(self, sample: Sample, is_related: Bools) -> None:
        self._sample, self._is_related, self._features = sample, is_related, sample.design.table.features
        self._sides = {j: side for j in sample.columns if (side := self._side(j)) is not None}

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """Those that are tried."""
        curved = {j for j in self._sides if self._features[j].kind.is_curved}
        return [pair for pair in combinations(sorted(self._sides), 2) if not curved.isdisjoint(pair)]

    def proposals(self, level: float) -> Iterator[Proposal]:
        """For the pairs that explain what no sum of effects can, by a test at this level."""
        sample, left = self._sample, list(self.pairs)
        # Where the rows allow, every feature's own effect is removed, so no pair can stand in for one.
        is_affordable = sample.design.first_width() <= min(sample.n_rows / 4, _MOST_ABSORBED)
        trials = sample.trials(range(len(self._features)) if is_affordable else sample.additive.subset)
        for _ in range(_STEPS):
            findings = [self._test(trials, pair, level) for pair in self._likeliest(trials, left)]
            if not (passing := [finding for finding in findings if finding]):
                return
            best = max(passing, key=lambda finding: finding.gain)
            yield from (Proposal(source, interacts=True) for source in best.sources)
            left.remove(best.pair)
            own = sample.effects(j for j in best.pair if j not in trials)
            trials = trials.with_terms({**own, best.pair: best.columns})

    def _side(self, j: int) -> Floats | None:
        """A feature's gentlest functions, orthonormal and centred. None if it can be in no pair."""
        feature, n_rows, table = self._features[j], self._sample.n_rows, self._sample.design.table
        index, n_values = feature.index[:n_rows], len(feature.observed)
        if feature.kind.is_curved:
            count = min(2 + self._sample.n_waves // 3, n_values - 1)
            functions = curve(np.where(index < n_values, feature.values[:n_rows], np.nan), count)[:, :count]
        elif 2 <= n_values <= _MOST_LEVELS:
            if feature.observed_counts.min() * table.family.worth_of_row(table.y) < _LEAST_ROWS:
                return None
            functions = 1.0 * (index[:, None] == np.arange(1, n_values))
        else:
            return None
        return np.linalg.qr(functions - functions.mean(axis=0))[0]

    def _likeliest(self, trials: Trials, pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
        """The pairs whose functions, multiplied, best match the residuals."""
        if len(pairs) <= _TESTED:
            return pairs
        sides = side_by_side(list(self._sides.values()), self._sample.n_rows)
        scores = sides * (trials.residuals[:, None] * self._sample.root)
        excess = (sides.T @ scores) ** 2 / ((sides**2).T @ scores**2 + 1e-300) - 2
        starts = [span.start for span in spans([side.shape[1] for side in self._sides.values()])]
        strength = np.add.reduceat(np.add.reduceat(excess.clip(min=0), starts), starts, axis=1)
        place = {j: position for position, j in enumerate(self._sides)}
        return sorted(pairs, key=lambda pair: -strength[place[pair[0]], place[pair[1]]])[:_TESTED]

    def _test(self, trials: Trials, pair: tuple[int, int], level: float) -> _Finding | None:
        sample, (first, second) = self._sample, (self._sides[j] for j in pair)
        own = sample.effects(j for j in pair if j not in trials)
        beside = trials.beyond(side_by_side(list(own.values()), sample.n_rows))
        surface = (first[:, :, None] * second[:, None, :]).reshape(sample.n_rows, -1) * sample.root
        of_forms = {form: trials.add(sample.curve(form), beside) for form in sample.forms(pair)}
        whole, gentlest = trials.add(surface, beside), trials.add(surface[:, :1], beside)
        outcomes = [whole, gentlest, *of_forms.values()]
        gain = max(outcome.gain for outcome in outcomes)
        if gain < sample.least_gain or min(outcome.p_value for outcome in outcomes) * len(outcomes) > level:
            return None
        # Most forms catch some of any interaction. The true one also has the columns' own effects.
        useful = [form for form, outcome in of_forms.items() if outcome.gain > sample.least_gain]
        forms = sample.best_forms(pair, {form: trials.swap(sample.curve(form), pair) for form in useful})
        sources: list[Derived] = list(forms)
        # Related columns lie along a ridge, on which a surface cannot be read.
        if not self._is_related[pair] and all(self._can_pair(j) for j in pair):
            ordered = (j for j in sample.columns if j in pair)
            sources.append(pair_of([(self._features[j], sample.columns[j]) for j in ordered]))
        return _Finding(gain, pair, sources, np.hstack([surface, *map(sample.curve, forms[:1])]))

    def _can_pair(self, j: int) -> bool:
        return not self._features[j].kind.is_curved or self._features[j].n_values >= _LEAST_VALUES
