"""A wider look for a better subset, for when no proof will find it. It draws nothing at random.

What the harmony search misses is mostly two or more moves from its best, as when two features are significant
only together. Two searches of the forecasts propose such subsets: a walk from the best one that may go
downhill, and forward selection along many paths at once.
"""

from collections.abc import Iterator

import numpy as np

from itgam.gam.table import Subset
from itgam.selection.contenders import Bar
from itgam.selection.scorer import Scorer, plus
from itgam.selection.search.forecast import Forecaster

# Each search has as many paths or steps as this over the square of the best subset's columns. That holds its
# time to about a second, and spares a model of over 300 columns.
_WORK, _MOST_PATHS = 300**2, 24
_FITS_PER_PATH = 2
_LENIENCE = 2  # times the level, for a forecast p-value. With more, subsets that then fail crowd out the rest
_DESCENT = 10.0  # of χ²: how far one step of the walk may go downhill. About what a significant term gains
_MARGIN = 6.0  # of χ²: how far behind the best a forecast may be and still earn a fit


def search_widely(scorer: Scorer, budget: int) -> None:
    """Fit the most hopeful subsets, at most `budget` of them, and look again from any that is better."""
    fitter, best, proposed = scorer.fitter, None, set[Subset]()
    while budget > 0 and scorer.best() is not best and (best := scorer.best()).admissible:
        if not (n_paths := min(_WORK // fitter.screen.width(best.subset) ** 2, _MOST_PATHS)):
            return
        forecast = Forecaster(scorer, best.fit)
        proposed |= {*_walk(forecast, n_paths), *([] if proposed else _forward(forecast, n_paths))}
        hopeful = _ranked(forecast, proposed)[: min(_FITS_PER_PATH * n_paths, budget)]
        fitter.fit_contenders(hopeful, Bar(best.fit, fitter.null, scorer.rules.criterion))
        budget -= len(hopeful)


def _ranked(forecast: Forecaster, subsets: set[Subset]) -> list[Subset]:
    """Those not yet fitted, with the likeliest to be both admissible and better first."""
    bar = forecast(forecast.reference.subset).cost
    behind = {s: (forecast(s).cost - bar) / _MARGIN for s in subsets if not forecast.scorer.known(s)}
    odds = {
        s: max(_doubt(forecast, s), 0.5) * np.exp(max(lag + 1, 0)) for s, lag in behind.items() if lag < 1
    }
    return sorted(odds, key=lambda subset: (odds[subset], behind[subset], subset))


def _doubt(forecast: Forecaster, subset: Subset) -> float:
    """The largest forecast p-value, as a multiple of the level."""
    scorer, p_values = forecast.scorer, zip(subset, forecast(subset).p_values, strict=True)
    return max((p for j, p in p_values if j not in scorer.forced), default=0) / scorer.level_at(len(subset))


def _walk(forecast: Forecaster, n_steps: int) -> set[Subset]:
    """Each step looks around the best subset that has been seen and not yet stood on."""

    def standing(subset: Subset) -> tuple[float, Subset]:
        """The cost, with the χ² that its weakest term lacks."""
        return forecast(subset).cost + 2 * np.log(max(_doubt(forecast, subset), 1)), subset

    seen, visited = {forecast.reference.subset}, set[Subset]()
    while len(visited) < n_steps and seen - visited:
        subset = min(seen - visited, key=standing)
        visited.add(subset)
        for j in range(forecast.scorer.n_features):
            moves = map(forecast.pruned, forecast.moves(subset, j, _DESCENT, screened=True))
            seen.update(move for move in moves if _doubt(forecast, move) < _LENIENCE)
    return seen


def _forward(forecast: Forecaster, n_paths: int) -> Iterator[Subset]:
    """At each size, the best of the subsets that grow from the last size's."""
    scorer, beam = forecast.scorer, [forecast.scorer.forced]
    while beam:
        level, costs = _LENIENCE * scorer.level_at(len(beam[0]) + 1), {}
        for subset in beam:
            for j in range(scorer.n_features):
                if j not in subset and scorer.conflicts[j].isdisjoint(subset):
                    fall, p_value = forecast.addition(subset, j)
                    if p_value < level and fall > 0:
                        costs[plus(subset, j)] = forecast(subset).cost - fall
        ranked = sorted(costs, key=lambda subset: (costs[subset], subset))[: 4 * n_paths]
        beam = [s for s in ranked if _doubt(forecast, s) < _LENIENCE and scorer.passes_screen(s)][:n_paths]
        yield from beam
