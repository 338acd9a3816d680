"""The published search on credit: run with mgcv and recorded, or simulated with a stand-in score."""

from collections.abc import Iterable
from functools import cache, partial
from time import perf_counter

import numpy as np
import pandas as pd

from itgam.datasets import Split, load_credit
from itgam.gam.fitting import fit_job
from itgam.gam.table import Subset
from itgam.replicate import kovacs
from itgam.replicate.searches import named, open_scorer
from itgam.replicate.study import Study
from itgam.selection.scorer import Scorer
from itgam.selection.search.harmony import Harmony, Individual, harmony_search
from itgam.selection.search.published import evaluate_as_published


def sampled(study: Study) -> Split:
    """The dissertation's 26 features on a sample of the training rows, with all the test rows."""
    split = load_credit(dummies=True)
    rows = np.random.default_rng(study.seed).choice(len(split.y_train), kovacs.CREDIT_ROWS, replace=False)
    return split._replace(X_train=split.X_train.iloc[rows], y_train=split.y_train.iloc[rows])


def settings(study: Study) -> Harmony:
    """The published settings, or small ones."""
    return study.size(kovacs.CREDIT_SEARCH, Harmony(population=6, generations=1, restarts=2))


def published_run(study: Study, number: int) -> pd.DataFrame:
    """The record of one run with the published settings. See `recorded`."""

    def compute() -> pd.DataFrame:
        with study.checkpoint("credit") as saved, open_scorer(study, *sampled(study)[:2], saved) as scorer:
            return recorded(scorer, settings(study), study.seeds(study.credit_runs)[number])

    return study.part(f"credit run {number + 1}", compute)


def recorded(scorer: Scorer, harmony: Harmony, seed: int) -> pd.DataFrame:
    """Run the published search, and give a row for each subset that it fitted, in the order drawn.

    A row has the ``restart`` and ``generation``, the ``subset`` and its ``features``, its ``score`` and
    ``stand_in``, whether it is ``admissible``, and the ``forecast`` and ``seconds`` of its fit. ``clock`` is
    the time at which its generation ended, and is missing if any fit came from a checkpoint.
    """
    fitter, rows = scorer.fitter, {}
    _ = fitter.screen  # computed on first use, which must come before the clock starts
    started = perf_counter()
    n_read_before = len(fitter.fits) - fitter.n_fits  # fits that were known without a call of mgcv
    evaluate = partial(evaluate_as_published, scorer)
    for restart, number, individuals in harmony_search(evaluate, scorer.n_features, harmony, seed):
        for subset, score, admissible in individuals:
            if subset and subset in fitter.fits and subset not in rows:
                rows[subset] = {
                    "restart": restart,
                    "generation": number,
                    "subset": subset,
                    "features": named(scorer, subset),
                    "score": score,
                    "admissible": admissible,
                    "forecast": fit_job(fitter.table, subset).seconds,
                    "seconds": fitter.fits[subset].seconds,
                    "clock": perf_counter() - started,
                }
    table = pd.DataFrame(rows.values()).assign(stand_in=[stand_in(scorer, subset) for subset in rows])
    used_checkpoint = len(fitter.fits) - fitter.n_fits != n_read_before
    return table.assign(clock=np.nan) if used_checkpoint else table


def stand_in(scorer: Scorer, subset: Subset) -> float:
    """The adjusted R² of an unpenalised linear fit on a subset's bases. It needs no call of mgcv."""
    fitter, n = scorer.fitter, scorer.fitter.table.n_rows
    problem = fitter.problem(fitter.null, {})
    unexplained = (problem.least_deviance(subset) - problem.baseline) / (problem.unit * problem.total)
    return 1 - unexplained * (n - 1) / (n - fitter.screen.width(subset))


def simulated(scorer: Scorer, harmony: Harmony, seeds: Iterable[int]) -> pd.DataFrame:
    """The best admissible ``subset`` and ``score`` of each run, with `stand_in` ranking all other subsets.

    Every subset that passes the screen is fitted, so whatever a run returns has its true score.
    """

    @cache
    def individual(subset: Subset) -> Individual:
        if not subset:
            return Individual(subset, np.nan, False)
        if scorer.passes_screen(subset):
            (fitted,) = scorer.score([subset])
            if fitted.admissible:
                return Individual(subset, fitted.score, True)
        return Individual(subset, stand_in(scorer, subset), False)

    def evaluate(populations: list[list[Subset]]) -> list[list[Individual]]:
        return [list(map(individual, population)) for population in populations]

    rows = []
    for seed in seeds:
        generations = harmony_search(evaluate, scorer.n_features, harmony, seed)
        admissible = [one for generation in generations for one in generation.individuals if one.admissible]
        best = max(admissible, key=lambda one: one.score, default=Individual((), np.nan, False))
        rows.append({"subset": best.subset, "score": best.score})
    return pd.DataFrame(rows)
