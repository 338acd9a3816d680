"""The hybrid genetic and harmony search of Kovács (2021), section 3.3. It knows nothing of GAMs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from itgam.gam.table import Subset


class Individual(NamedTuple):
    """A subset as the search sees it. The score may be NaN where it is not admissible."""

    subset: Subset
    score: float
    admissible: bool


Evaluate = Callable[[list[list[Subset]]], list[list[Individual]]]


@dataclass(frozen=True)
class Harmony:
    """The settings of the search. The defaults are those published for the concrete data.

    Attributes
    ----------
    hmcr : (float, float)
        The chance that a new individual descends from a kept one, in the first and the last generation.
    bandwidth : (float, float)
        The chance that each of its bits is then flipped, likewise.
    """

    population: int = 20
    generations: int = 20
    patience: int = 5
    restarts: int = 1
    hmcr: tuple[float, float] = (0.05, 0.35)
    bandwidth: tuple[float, float] = (0.9, 0.1)


class Generation(NamedTuple):
    """One population after it was scored. Generation 0 is the random start."""

    restart: int
    number: int
    individuals: list[Individual]


def harmony_search(evaluate: Evaluate, n_features: int, settings: Harmony, seed: int) -> Iterator[Generation]:
    """Yield every generation of every restart.

    The restarts advance side by side: `evaluate` gets the populations of all that are still going, so
    one slow fit does not leave the other workers idle. It may change the subsets that it is given.
    """
    randoms = np.random.default_rng(seed).spawn(settings.restarts)
    hmcr, bandwidth = (
        np.geomspace(*ends, settings.generations) for ends in (settings.hmcr, settings.bandwidth)
    )
    populations = {
        restart: _next_population([], settings.population, n_features, 0, 0, random)
        for restart, random in enumerate(randoms)
    }
    records = dict.fromkeys(populations, ((False, -np.inf), 0))
    for number in range(settings.generations + 1):
        for restart, individuals in zip(list(populations), evaluate(list(populations.values())), strict=True):
            yield Generation(restart, number, individuals)
            kept = better_than_average(individuals)
            leader = max(((one.admissible, one.score) for one in kept), default=(False, -np.inf))
            if leader > records[restart][0]:
                records[restart] = leader, number
            if number == settings.generations or number - records[restart][1] >= settings.patience:
                del populations[restart]
                continue
            populations[restart] = _next_population(
                [one.subset for one in kept],
                settings.population,
                n_features,
                hmcr[number],
                bandwidth[number],
                randoms[restart],
            )
        if not populations:
            return


def better_than_average(individuals: list[Individual]) -> list[Individual]:
    """Equation 2: the admissible individuals at or above their mean. With none, the rules are waived."""
    eligible = [one for one in individuals if one.admissible]
    eligible = eligible or [one for one in individuals if np.isfinite(one.score)]
    scores = [one.score for one in eligible]
    # Rounding can lift the mean of equals above them.
    mean = min(np.mean(scores), max(scores)) if scores else 0
    return [one for one in eligible if one.score >= mean]


def _next_population(
    kept: list[Subset], size: int, n_features: int, hmcr: float, bandwidth: float, random: np.random.Generator
) -> list[Subset]:
    """Fill each free place with a mutated copy of a kept individual, or else with random bits."""
    population = list(kept)
    while len(population) < size:
        if kept and random.random() < hmcr:
            bits = random.random(n_features) < bandwidth
            bits[list(kept[random.integers(len(kept))])] ^= True
        else:
            bits = random.random(n_features) < 0.5
        population.append(tuple(np.flatnonzero(bits).tolist()))
    return population
