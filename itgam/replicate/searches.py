"""What the dissertation's experiments share: fits under its rules, and searches on a table of scores."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from itgam.comparison.method import encode
from itgam.gam.design import Design
from itgam.gam.table import Subset
from itgam.gam.workers import open_pool
from itgam.progress import progress_bar, show_dashboard
from itgam.replicate.study import Study
from itgam.selection.checkpoint import Checkpoint
from itgam.selection.fitter import Fitter
from itgam.selection.scorer import Rules, Scorer
from itgam.selection.search.harmony import Harmony, Individual, harmony_search

#: The dissertation's: 5% with no correction, worst concurvity of 0.5, and mgcv's ``r.sq``.
RULES = Rules(0.05, criterion="r.sq")
_EARLY_POPULATIONS = 5  # the dissertation counts the runs that succeed within this many


@contextmanager
def open_scorer(
    study: Study, X: pd.DataFrame, y: pd.Series, checkpoint: Checkpoint | None = None
) -> Iterator[Scorer]:
    """Fits of any subset of a table, judged by the dissertation's rules. A 0/1 target is binomial."""
    table = encode(X, y, "binomial" if y.nunique() == 2 else "gaussian").table
    with open_pool(n_jobs=study.n_jobs) as pool, threadpool_limits(1, "blas"):
        show_dashboard(study.verbose, pool.dashboard_link)
        with progress_bar(study.verbose, "Fitting subsets", "fits") as bar:
            yield Scorer(Fitter(Design(table), pool, checkpoint, bar.update), RULES)


def named(scorer: Scorer, subset: Subset) -> str:
    """A subset's features as text for a table, in alphabetical order."""
    return ", ".join(columns_of(scorer, subset))


def columns_of(scorer: Scorer, subset: Subset) -> list[str]:
    """The names of a subset's features, in alphabetical order."""
    return sorted(scorer.fitter.table.names(subset))


class Run(NamedTuple):
    """One search on a table of scores.

    Attributes
    ----------
    found : bool
        Whether it met the optimum.
    early : bool
        Whether it met the optimum or the second best in its first five populations.
    subsets : int
        The distinct subsets that it scored.
    """

    found: bool
    early: bool
    subsets: int


@dataclass(frozen=True)
class Landscape:
    """The score of every subset of a small table, so that a search can look them up and fit nothing."""

    individuals: Mapping[Subset, Individual]
    ranking: list[Subset]

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Landscape":
        """From a row for each ``subset``, with its ``score`` and whether it is ``admissible``."""
        rows = table.sort_values("score", ascending=False)[["subset", "score", "admissible"]].to_numpy()
        scored = [Individual(tuple(map(int, subset)), score, ok) for subset, score, ok in rows]
        individuals = {one.subset: one for one in [*scored, Individual((), np.nan, False)]}
        return cls(individuals, [one.subset for one in scored if one.admissible])

    def search(self, settings: Harmony, seed: int, budget: int | None = None) -> Run:
        """Run the published search, and stop it when it has scored `budget` distinct subsets."""
        first_seen: dict[Subset, int] = {}
        n_features = max(len(subset) for subset in self.individuals)
        for generation in harmony_search(self._look_up, n_features, settings, seed):
            for one in generation.individuals:
                if one.subset and len(first_seen) != budget:
                    first_seen.setdefault(one.subset, generation.number)
            if len(first_seen) == budget:
                break
        is_early = any(first_seen.get(subset, np.inf) < _EARLY_POPULATIONS for subset in self.ranking[:2])
        return Run(self.ranking[0] in first_seen, is_early, len(first_seen))

    def searches(self, settings: Harmony, seeds: range, budget: int | None = None) -> pd.DataFrame:
        """A `Run` for each seed."""
        return pd.DataFrame([self.search(settings, seed, budget) for seed in seeds])

    def _look_up(self, populations: list[list[Subset]]) -> list[list[Individual]]:
        return [[self.individuals[subset] for subset in population] for population in populations]
