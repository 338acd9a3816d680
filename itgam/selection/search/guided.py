"""Score the populations of the search with the waste removed: mgcv fits only what may be the best."""

import numpy as np

from itgam.gam.table import Subset
from itgam.selection.scorer import Candidate, Scorer, minus
from itgam.selection.search.forecast import Forecaster
from itgam.selection.search.harmony import Individual

_MARGIN = 4.0  # of χ²: how far behind the best a forecast may be and still earn a fit
_BATCH = 4  # fixed, so that the answer does not depend on the number of workers
_CLIMBERS = 2
_REPEATS = 3  # climbs in a row that end where an earlier one did, after which no more are made
_MISSES = 48  # fits in a row without a gain that end a polish


class Guide:
    """Repairs each new individual, ranks it by its forecast, and has the promising ones fitted."""

    def __init__(self, scorer: Scorer, seed: int) -> None:
        self._scorer, self._random = scorer, np.random.default_rng([seed, 1])
        self._is_screened = scorer.rules.measure == "worst"
        self._pending: set[Subset] = set()
        self._climbed: set[Subset] = set()
        self._summits: set[Subset] = set()
        self._misses = self._repeats = 0
        self._follow(scorer.best())

    def evaluate(self, populations: list[list[Subset]]) -> list[list[Individual]]:
        """See `itgam.selection.search.harmony.harmony_search`."""
        repaired = [self._improved(population) for population in populations]
        self._pending.update(subset for population in repaired for subset in population)
        self._polish()
        return [[self._individual(subset) for subset in population] for population in repaired]

    def _improved(self, population: list[Subset]) -> list[Subset]:
        forecast = self._forecast
        subsets = [forecast.repaired(subset, self._random) for subset in population]
        fresh = sorted(set(subsets) - self._climbed, key=lambda subset: (forecast(subset).cost, subset))
        climbed = {
            subset: forecast.climbed(subset) for subset in fresh[: _CLIMBERS * (self._repeats < _REPEATS)]
        }
        for summit in climbed.values():
            self._repeats = self._repeats + 1 if summit in self._summits else 0
            self._summits.add(summit)
        self._climbed.update(climbed, climbed.values())
        return [climbed.get(subset, subset) for subset in subsets]

    def _individual(self, subset: Subset) -> Individual:
        known = self._scorer.known(subset)
        return Individual(subset, -self._forecast(subset).cost, known is None or known.admissible)

    def _polish(self) -> None:
        """Fit the best forecasts, and then what their verdicts suggest, until nothing promises a gain."""
        self._misses = min(self._misses, _MISSES - _BATCH)
        while self._misses < _MISSES and (ranked := self._most_promising()):
            batch = ranked[:_BATCH]
            self._scorer.fitter.anticipate(ranked[_BATCH : _BATCH + 2])  # in case one of these is slow
            self._misses += len(batch)
            for candidate in self._scorer.score(batch):
                self._pending.update(self._retries(candidate))
            if (best := self._scorer.best()).subset != self._best.subset:
                self._follow(best)

    def _most_promising(self) -> list[Subset]:
        scorer, forecast = self._scorer, self._forecast
        subsets = [s for s in self._pending if scorer.known(s) is None and scorer.passes_screen(s)]
        costs = {subset: forecast(subset).cost for subset in subsets}
        bar = forecast(self._best.subset).cost + _MARGIN if self._best.admissible else np.inf
        ranked = sorted((cost, subset) for subset, cost in costs.items() if cost < bar)
        # Subsets far behind the leader wait, because its fit will probably rule them out.
        reach = 5 * _MARGIN * (1 + self._misses)
        return [subset for cost, subset in ranked if cost < ranked[0][0] + reach]

    def _retries(self, candidate: Candidate) -> list[Subset]:
        """Smaller subsets that may pass where this one failed."""
        subset, forced = candidate.subset, self._scorer.forced
        if candidate.admissible:
            return []
        if candidate.concurve:  # any feature may be what explains the offender
            return [minus(subset, j) for j in minus(subset, *forced)]
        weak = candidate.insignificant or minus(subset, *forced)
        return [minus(subset, *weak), *(minus(subset, j) for j in weak)]

    def _follow(self, best: Candidate) -> None:
        """Take a new best subset as the reference for forecasts, and queue its neighbours."""
        self._best, self._misses = best, 0
        reference = self._scorer.fitter.null if best.fit.failure else best.fit
        self._forecast = forecast = Forecaster(self._scorer, reference)
        for j in range(self._scorer.n_features):
            for move in forecast.moves(best.subset, j, _MARGIN, self._is_screened):
                self._pending.add(forecast.pruned(move))
        if best.subset:
            self._pending.add(forecast.climbed(best.subset))
