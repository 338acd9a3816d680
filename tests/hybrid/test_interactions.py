"""Products and ratios as GAM features."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from itgam import GAMRegressor, HGHSClassifier, HGHSRegressor, InputError


def positive_table(seed, n=600, m=10):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.uniform(0.5, 2.5, (n, m)), columns=[f"x{j + 1}" for j in range(m)]), rng


@pytest.mark.parametrize("seed", range(3))
def test_a_product_and_a_ratio_are_both_found(seed):
    X, rng = positive_table(seed)
    y = np.sin(X.x1 * X.x2) + X.x3 / X.x4 + rng.normal(0, 0.2, len(X))
    model = HGHSRegressor(interactions=True, certify=False).fit(X, y)
    assert sorted(model.selected_features_) in (["x1*x2", "x3/x4"], ["x1*x2", "x4/x3"])
    by_hand = pd.DataFrame({name: X.eval(name) for name in model.selected_features_})
    assert_allclose(model.predict(X), GAMRegressor().fit(by_hand, y).predict(by_hand), atol=1e-8)
    assert list(model.get_feature_names_out()) == ["x1", "x2", "x3", "x4"]
    assert "covers those proposed" in " ".join(model.summary().split())


@pytest.mark.parametrize("seed", range(3))
def test_products_do_not_mimic_a_plain_column(seed):
    rng = np.random.default_rng(seed + 20)
    X = pd.DataFrame(
        rng.uniform([150, 130, 600, 1], [500, 230, 900, 90], (900, 4)), columns=["c", "w", "sand", "age"]
    )
    y = 14 * X.c / X.w + 5 * np.log(X.age) + rng.normal(0, 2, 900)
    assert HGHSRegressor(interactions=True).fit(X, y).selected_features_ in (["age", "c/w"], ["age", "w/c"])


def test_none_is_chosen_on_additive_data():
    chosen = 0
    for seed in range(20):
        X, rng = positive_table(seed, m=6)
        X["x5"] += 2 * X.x1  # a product could smuggle this one past the concurvity limit
        y = np.sin(3 * X.x1) + X.x2**2 + np.log(X.x3) + X.x4 + X.x5 + rng.normal(0, 0.3 * X.x6)
        model = HGHSRegressor(interactions=True, certify=False).fit(X, y)
        chosen += not set(model.selected_features_) <= set(X.columns)
    assert chosen <= 2


def test_no_pole_is_proposed_and_gaps_carry_over():
    X, rng = positive_table(0, n=1500, m=4)
    X["x2"] -= 1.5
    y = rng.random(len(X)) < 1 / (1 + np.exp(-6 * (X.x1 - 1.5) * X.x2 - 3 * X.x2 * X.x1))
    X.loc[:19, "x1"] = np.nan
    model = HGHSClassifier(interactions=True).fit(X, y)
    assert not any(name.endswith("/x2") for name in model.selection_.features)
    assert model.selection_.n_tried == 15
    assert np.isfinite(model.predict_proba(X)).all()
    assert set(model.selection_.rules.proposed) & set(model.selected_features_)
    assert set(model.selection_.features) == set(model.explain().index)


def test_concrete(concrete):
    model = HGHSRegressor(basis="dissertation", interactions=True, certify=False)
    model.fit(concrete.X_train, concrete.y_train)
    assert {"Water/Cement", "Cement/Water"} & set(model.selected_features_)
    assert model.concurvity_.max() <= 0.5
    assert model.best_score_ >= 0.865
    assert np.sqrt(np.mean((model.predict(concrete.X_test) - concrete.y_test) ** 2)) <= 6.55
    with pytest.raises(InputError, match="is not defined"):
        model.set_params(strict=True).predict(concrete.X_test.assign(Cement=0, Water=0))
