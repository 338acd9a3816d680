"""The published search, on tables of scores."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from itgam import HGHSRegressor
from itgam.gam.workers import open_pool
from itgam.selection.run import Plan, select
from itgam.selection.scorer import Rules, Scorer
from itgam.selection.search.harmony import Harmony, Individual, better_than_average, harmony_search
from itgam.selection.search.wide import search_widely
from tests.tables import fitter_for, mixed


def lookup(table):
    return lambda populations: [[table[subset] for subset in population] for population in populations]


def all_scores(scorer):
    m = scorer.n_features
    subsets = [subset for size in range(1, m + 1) for subset in combinations(range(m), size)]
    table = {c.subset: Individual(c.subset, c.score, c.admissible) for c in scorer.score(subsets)}
    return table | {(): Individual((), np.nan, False)}


def test_equation_2_keeps_the_admissible_above_their_own_mean():
    individuals = [
        Individual((i,), score, ok)
        for i, (score, ok) in enumerate([(9, False), (1, True), (2, True), (3, True)])
    ]
    assert [one.score for one in better_than_average(individuals)] == [2, 3]
    waived = [one._replace(admissible=False) for one in individuals]
    assert [one.score for one in better_than_average(waived)] == [9]
    assert len(better_than_average([Individual((), 0.1, True)] * 3)) == 3


def test_patience_ends_each_restart():
    def flat(populations):
        return [[Individual(subset, 1.0, True) for subset in population] for population in populations]

    steps = [(g.restart, g.number) for g in harmony_search(flat, 5, Harmony(patience=2, restarts=2), 0)]
    assert steps == [(0, 0), (1, 0), (0, 1), (1, 1), (0, 2), (1, 2)]


def test_skipping_screened_subsets_does_not_change_the_search():
    X, y = mixed()
    with open_pool() as pool:
        table = all_scores(Scorer(fitter_for(HGHSRegressor(), X, y, pool), Rules(0.05)))
        for seed in range(3):
            plan = Plan("dissertation", Harmony(population=4), certify=False, seed=seed)
            outcome = select(fitter_for(HGHSRegressor(), X, y, pool), Rules(0.05), plan)
            generations = list(harmony_search(lookup(table), 6, plan.harmony, seed))
            counts = [sum(one.admissible for one in g.individuals) for g in generations]
            assert [step.admissible for step in outcome.history] == counts
            assert outcome.best.score == max(
                one.score for g in generations for one in g.individuals if one.admissible
            )


def test_concrete_by_brute_force_and_as_published(concrete):
    with open_pool() as pool:
        fitter = fitter_for(HGHSRegressor(basis="dissertation"), concrete.X_train, concrete.y_train, pool)
        table = all_scores(Scorer(fitter, Rules(0.05)))
    second, best = sorted((one for one in table.values() if one.admissible), key=lambda one: one.score)[-2:]
    assert set(fitter.table.names(best.subset)) == {"Cement", "BlastFurnaceSlag", "Water", "Age"}
    assert (best.score, second.score) == pytest.approx((0.855800, 0.842639), abs=1e-6)
    runs = (harmony_search(lookup(table), 8, Harmony(), seed) for seed in range(200))
    assert 0.25 <= np.mean([any(best in g.individuals for g in run) for run in runs]) <= 0.55


def test_the_wide_search_finds_features_that_help_only_together():
    """Each of the two has a p-value near 0.01 alone, and the level rises with the subset's size."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        np.linalg.qr(rng.normal(size=(2000, 4)))[0] * 2000**0.5, columns=["a", "b", "c", "noise"]
    )
    y = X.a + 2.6 * (X.b + X.c) / 2000**0.5 + X.pop("noise")
    with open_pool() as pool:
        fitter = fitter_for(HGHSRegressor(kinds=dict.fromkeys(X, "linear")), X, y, pool)
        scorer = Scorer(fitter, Rules(0.005, most_level=0.05))
        assert [c.admissible for c in scorer.score([(0,), (0, 1), (0, 2)])] == [True, False, False]
        search_widely(scorer, 10)
    assert scorer.best().subset == (0, 1, 2)
