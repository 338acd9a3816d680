"""The bound on p-values, against those of mgcv."""

import numpy as np
import pandas as pd
import pytest

from itgam import HGHSRegressor
from itgam.gam.workers import open_pool
from itgam.selection.proof.significance import PValueBound
from tests.selection.test_certificate import brute_force, subsets_of
from tests.tables import fitter_for

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def near_the_threshold(seed, n_features):
    """One strong feature, and others of every kind whose p-values lie on both sides of any usual level."""
    rng = np.random.default_rng(seed)
    n = int(rng.choice([300, 1500]))
    common = rng.normal(size=n)
    columns, y = {"strong": common}, np.sin(2 * common) + rng.normal(size=n)
    for j in range(n_features - 1):
        x = rng.choice([0, 0, 0.1, 0.6]) * common + rng.normal(size=n)
        shape = [x, x**2, np.sin(2 * x), np.sin(4 * x)][rng.integers(4)]
        y += rng.uniform(0, 4.5) * shape / shape.std() / np.sqrt(n)
        kinds = [x, x, np.exp(x), x.round(), pd.qcut(x, 4, list("abcd")), x > 0, np.where(rng.random(n) < 0.1, np.nan, x)]  # fmt: skip
        columns[f"x{j}"] = kinds[rng.integers(len(kinds))]
    return pd.DataFrame(columns), y * 10 ** rng.uniform(-3, 4), rng.uniform(0.5, 3, n) if seed % 2 else None


def bounds_and_p_values(seed):
    """For each term of each subset, its bound within the subset and within all features, and its p-value."""
    X, y, weights = near_the_threshold(seed, 4)
    with open_pool() as pool:
        fitter = fitter_for(HGHSRegressor(), X, y, pool, weights)
        every = tuple(range(4))
        fits = [fit for fit in fitter.fit(subsets_of(every)) if fit.subset and not fit.failure]
        sizes = {j: max(fit.sizes.get(j, 0) for fit in fits) for j in every}
        bound = PValueBound(fitter.problem(fitter.null, sizes), len(X))
    return [
        (*(bound.least(union, (j,), fit.deviance).item() for union in (fit.subset, every)), p_value)
        for fit in fits
        for j, p_value in zip(fit.subset, fit.p_values, strict=True)
        if fit.sizes[j] == sizes[j]
    ]


def test_no_p_value_is_below_its_bound():
    narrow, wide, p_values = np.concatenate([bounds_and_p_values(seed) for seed in range(10)]).T
    assert (np.maximum(narrow, wide) <= p_values).all()
    is_close_call = (p_values > 1e-3) & (p_values < 0.1)
    assert (narrow[is_close_call] > p_values[is_close_call] / 2).sum() > 20


@pytest.mark.parametrize("seed", range(4))
def test_the_proof_equals_brute_force_near_the_threshold(seed):
    X, y, weights = near_the_threshold(100 + seed, 6)
    model = HGHSRegressor(search="dissertation", population=1, generations=1).fit(X, y, weights)
    assert model.certified_
    assert model.best_score_ == pytest.approx(brute_force(model, X, y, weights), abs=1e-9)


def test_unrelated_features_need_not_double_the_proof():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (20_000, 16)).round(2)
    model = HGHSRegressor().fit(X, np.sin(3 * X[:, 0]) + X[:, 1] + rng.normal(size=len(X)))
    assert (model.selected_features_, model.certified_) == (["x0", "x1"], True)
    assert model.n_fits_ < 40  # of the 2¹⁴ supersets that no bound on the deviance closes
