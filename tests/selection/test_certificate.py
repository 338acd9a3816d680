"""The proof against brute force."""

import warnings
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_diabetes

from itgam import HGHSClassifier, HGHSRegressor
from itgam.cluster.jobs import Job, run_all
from itgam.estimators.hghs_settings import checked_rules
from itgam.gam.workers import open_pool
from itgam.selection import run
from itgam.selection.objective import Objective
from itgam.selection.proof.bounds import least_deviance
from itgam.selection.scorer import Scorer
from tests.sampling import sampled
from tests.tables import BASIC_FAMILIES, draw_target, fitter_for, hghs, mixed, training_for

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# A search that finds next to nothing leaves all the work to the proof.
NO_SEARCH = {"search": "dissertation", "population": 1, "generations": 1}
DISSERTATION = {"basis": "dissertation"}


AWKWARD = ["coded", "wild", "levels", "zones", "zeros", "rare"]


def random_problem(seed):
    rng = np.random.default_rng(seed)
    family, n = BASIC_FAMILIES[seed % 4], int(rng.integers(40, 260))
    m, common = rng.choice([3, 4, 5, 6, 7, 8], p=[0.27, 0.33, 0.22, 0.11, 0.04, 0.03]), rng.normal(size=n)
    columns, eta, unasked = {}, np.zeros(n), rng.random(n) < 0.05
    for j in range(m):
        x = rng.choice([0, 0, 0.7, 2]) * common + rng.normal(size=n)
        x = x / x.std()
        kind = rng.choice(
            ["smooth", "smooth", "skewed", "coarse", "factor", "flag", "duplicate", "gaps", *AWKWARD]
        )
        eta += rng.choice([0, 0.15, 0.3, 0.6]) * [x, np.sin(2 * x), np.abs(x)][rng.integers(3)]
        columns[f"x{j}"] = {
            "skewed": np.exp(x),
            "coarse": x.round(),
            "factor": pd.qcut(x, 3, list("abc")),
            "flag": x > 0,
            "duplicate": columns.get("x0", x),
            "gaps": np.where(rng.random(n) < 0.1, np.nan, x),
            "coded": np.where(unasked, -999, x),
            "wild": np.r_[1e6, x[1:]],
            "levels": pd.qcut(x, 20, [f"z{level}" for level in range(20)]),
            "zones": rng.permutation(8)[pd.qcut(x, 8, labels=False)] + 1,
            "zeros": np.expm1(2 * x).clip(min=0),
            "rare": x > 2,
        }.get(kind, x)
    nearly_separated = family == "binomial" and rng.random() < 0.3
    y = draw_target(family, (eta - eta.mean()) * (6 if nearly_separated else 1), rng)
    options = {"max_concurvity": rng.choice([0.3, 0.5, 0.5, 0.8])}
    options |= {"force_in": ["x1"]} if rng.random() < 0.25 else {}
    options |= {"max_features": 2} if rng.random() < 0.15 else {}
    options |= {"criterion": str(rng.choice(["aic", "bic"]))} if rng.random() < 0.4 else {}
    weights = [None, None, rng.integers(1, 4, n), rng.choice([0.55, 1.45], n), rng.random(n)][rng.integers(5)]
    if rng.random() < 0.25:
        columns["known"], options["offset"] = rng.normal(0, 0.3, n), "known"
    return family, pd.DataFrame(columns), y, weights, options


def subsets_of(features):
    return [subset for size in range(len(features) + 1) for subset in combinations(features, size)]


def brute_force(model, X, y, weights=None, is_covered=lambda names: True):
    """The best score of all subsets, or of those covered, with the rules spelled out again."""
    with open_pool() as pool:
        fitter = fitter_for(model.__sklearn_clone__(), X, y, pool, weights)
        fitter.fits |= model._study.fits  # a fit is the same whoever asks for it
        table, grouping = fitter.table, {model.groups} - {None}
        forced = set(model.force_in or ()) | grouping
        subsets = [s for s in subsets_of(range(len(table.features))) if forced <= set(table.names(s))]
        subsets = [subset for subset in subsets if is_covered(set(table.names(subset)))]
        fits = fitter.fit(subset for subset in subsets if len(subset) <= (model.max_features or 99))
    objective = Objective(model.selection_.rules.criterion, table, fitter.null)
    m = len(table.features) - len(grouping)

    def level(subset):
        return 0.05 / m * (len(subset) - len(forced) - 0.5 if table.is_adaptive else 1)

    return max(
        objective.score(fit)
        for fit in fits
        if not fit.failure
        and all(
            value <= model.max_concurvity or (name in forced and table.is_adaptive)
            for name, value in zip(table.names(fit.subset), fit.concurvity["worst"], strict=True)
        )
        and all(
            p < level(fit.subset) or name in forced
            for name, p in zip(table.names(fit.subset), fit.p_values, strict=True)
        )
    )


@pytest.mark.parametrize("seed", sampled(range(124), 5))
def test_random_problems(seed, monkeypatch):
    """The first hundred have the default basis. In two of three, the proof has no search to help it."""
    family, X, y, weights, options = random_problem(seed)
    if seed % 3:
        monkeypatch.setattr(run, "harmony_search", lambda *_: ())
    model = hghs(family, **options, **(DISSERTATION if seed >= 100 else {})).fit(X, y, weights)
    assert model.certified_
    assert model.best_score_ == pytest.approx(brute_force(model, X, y, weights), abs=1e-9)


@pytest.mark.parametrize("seed", sampled(range(0, 96, 4), 5))
def test_random_problems_with_a_shape(seed, monkeypatch):
    """The Gaussian problems, with their targets made into ordered classes or overdispersed counts."""
    _, X, y, weights, options = random_problem(seed)
    monkeypatch.setattr(run, "harmony_search", lambda *_: ())
    if seed % 8:
        model, y = HGHSClassifier("ordinal", **options), pd.qcut(y, 4, labels=False)
    else:
        model, y = HGHSRegressor("negative_binomial", **options), np.random.default_rng(0).poisson(np.exp(y))
    assert model.fit(X, y, weights).certified_
    assert model.best_score_ == pytest.approx(brute_force(model, X, y, weights), abs=1e-9)


def test_the_proof_makes_up_for_a_search_that_found_nothing_among_many_features():
    X = np.random.default_rng(0).normal(size=(400, 10))
    model = HGHSRegressor(**NO_SEARCH).fit(X, X.sum(axis=1) + np.random.default_rng(1).normal(size=400))
    assert model.history_.best_score.max() < 0.8
    assert model.get_support().all() and model.certified_


def test_diabetes():
    X, y = load_diabetes(scaled=False, as_frame=True, return_X_y=True)
    model = HGHSRegressor(**DISSERTATION).fit(X, y)
    assert (model.selected_features_, model.certified_) == (["sex", "bmi", "bp", "s3", "s5"], True)
    assert (model.best_score_, model.concurvity_.max()) == pytest.approx((0.516530, 0.4145), abs=5e-5)
    assert model.best_score_ == pytest.approx(brute_force(model, X, y), abs=1e-9)


@settings(max_examples=24, deadline=None, derandomize=True, database=None)
@given(st.integers(1000, 10**6), st.data())
def test_no_bound_is_below_a_fitted_score(seed, data):
    family, X, y, weights, options = random_problem(seed)
    model = hghs(family, **options)
    with open_pool() as pool, warnings.catch_warnings(action="ignore"):
        fitter = fitter_for(model, X, y, pool, weights)
        scorer = Scorer(fitter, checked_rules(model, training_for(model, X, y, weights)))
        union = tuple(
            sorted(data.draw(st.sets(st.sampled_from(range(scorer.n_features)), min_size=1, max_size=4)))
        )
        candidates = [c for c in scorer.score(subsets_of(union)) if not c.fit.failure]
        sizes = {j: max(c.fit.sizes.get(j, 0) for c in candidates) for j in union}
        reference = data.draw(st.sampled_from(candidates)).fit
        if family == "gaussian":
            bounds = [fitter.problem(reference, sizes).least_deviance(union)]
        else:  # in full, and stopped at once from either side
            jobs = [Job("bound", (reference, sizes, goal), 1) for goal in (None, 0, np.inf)]
            bounds = run_all(pool, least_deviance, jobs)
    for candidate in candidates:
        assert max(bounds) <= candidate.fit.deviance
        assert scorer.objective.at(max(bounds), candidate.fit.edf) >= candidate.score - 1e-9


@pytest.mark.parametrize("family", ["binomial", "poisson", "gamma"])
def test_the_bound_is_tight_on_unpenalised_terms(family):
    X, y = mixed(family)
    with open_pool() as pool:
        fitter = fitter_for(hghs(family), X[["group", "flag"]], y, pool)
        (bound,) = run_all(
            pool, least_deviance, [Job("bound", (fitter.null, dict(enumerate(fitter.first_sizes))), 1)]
        )
        assert bound == pytest.approx(fitter.fit([(0, 1)])[0].deviance, rel=2e-5)


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_a_spent_budget_leaves_a_true_gap(family):
    X, y = mixed(family)
    X = X.join(pd.DataFrame(np.random.default_rng(0).normal(size=(len(X), 3))).add_prefix("z"))
    full, short = (hghs(family, proof_budget=budget, **NO_SEARCH).fit(X, y) for budget in (None, 1))
    assert full.certified_ and full.certificate_.gap == 0
    assert not short.certified_ and "budget of 1 fits" in short.summary().replace("\n ", "")
    assert short.best_score_ <= full.best_score_ <= short.best_score_ + short.certificate_.gap <= 1


@pytest.mark.parametrize("seed", sampled(range(6), 3))
def test_a_partial_proof_holds_of_the_subsets_that_it_names(seed):
    rng, family = np.random.default_rng(seed), BASIC_FAMILIES[seed % 4]
    X = pd.DataFrame(rng.normal(size=(200, 13)) + 0.5 * rng.normal(size=(200, 1))).add_prefix("x")
    y = draw_target(family, 0.3 * X.iloc[:, :3].sum(axis=1).to_numpy(), rng)
    model = hghs(family, proof_budget=80).fit(X, y)
    certificate, selected = model.certificate_, set(model.selected_features_)
    assert not certificate.certified and certificate.is_local_best and selected <= set(certificate.among)

    def is_covered(names):
        return names <= set(certificate.among) or max(len(names - selected), len(selected - names)) <= 1

    assert model.best_score_ == pytest.approx(brute_force(model, X, y, None, is_covered), abs=1e-9)
    assert "adds, drops or swaps any one feature" in str(certificate)


@pytest.mark.parametrize(("family", "criterion"), [("beta", "adjusted"), ("gaussian", "r.sq")])
def test_without_a_bound_every_subset_is_fitted(family, criterion):
    X, y = mixed(family)
    model = hghs(family, criterion=criterion, population=1, generations=1).fit(X, y)
    assert model.certified_ and not model.certificate_.n_bounds
    assert model.best_score_ == pytest.approx(brute_force(model, X, y), abs=1e-9)


@pytest.mark.parametrize(
    "options", [{"measure": "observed"}, {"criterion": "r.sq", "proof_budget": 2}, {"certify": False}]
)
def test_nothing_is_claimed_without_a_bound(options):
    model = HGHSRegressor(**options).fit(*mixed())
    assert not model.certified_
    assert np.isnan(model.certificate_.gap)
    assert "Not certified" in model.summary()
