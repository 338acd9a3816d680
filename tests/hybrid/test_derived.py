"""Features that are derived from several columns."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import itgam
from itgam import GAMRegressor, HGHSClassifier, HGHSRegressor, InputError
from itgam.data.columns import Column
from itgam.hybrid.derived.forms import Quantity, forms_of
from itgam.hybrid.derived.trials import Trials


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
    assert "2 derived features joined the candidates" in " ".join(model.summary().split())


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
        y = np.sin(3 * X.x1) + X.x2**2 + np.log(X.x3) + X.x4 + X.x5 + rng.normal(0, 0.3 * X.x6)
        model = HGHSRegressor(interactions=True, certify=False).fit(X, y)
        chosen += not set(model.selected_features_) <= set(X.columns)
    assert chosen <= 1


def test_no_pole_is_proposed_and_gaps_carry_over():
    X, rng = positive_table(0, n=1500, m=4)
    X["x2"] -= 1.5
    y = rng.random(len(X)) < 1 / (1 + np.exp(-6 * (X.x1 - 1.5) * X.x2 - 3 * X.x2 * X.x1))
    X.loc[:19, "x1"] = np.nan
    model = HGHSClassifier(interactions=True).fit(X, y)
    assert not any(name.endswith("/x2") for name in model.selection_.features)
    assert model.selection_.n_tried == 6
    assert np.isfinite(model.predict_proba(X)).all()
    assert set(model.selection_.rules.proposed) & set(model.selected_features_)
    assert set(model.selection_.features) == set(model.explain().index)


def related_table(n=500):
    rng = np.random.default_rng(0)
    size = rng.lognormal(3, 0.5, n)
    X = pd.DataFrame({name: size * rng.lognormal(0, 0.12, n) for name in ("cost", "price")})
    return X.assign(other=rng.normal(size=n)), rng


@pytest.mark.parametrize(
    ("law", "name"), [("log(price/cost)", "price/cost"), ("(cost-price)/30", "cost-price")]
)
def test_what_the_limit_loses_is_won_back(law, name, tmp_path):
    X, rng = related_table()
    y = X.eval(law) + X.other / 10 + rng.normal(0, 0.03, len(X))
    plain, model = (HGHSRegressor(interactions=on).fit(X, y) for on in (False, True))
    (derived,) = set(model.selected_features_) - {"other"}
    assert derived in (name, "cost/price" if "/" in name else "price-cost")
    assert model.certified_ and model.best_score_ > 0.9 > 0.6 > plain.best_score_
    why = model.explain()
    assert "raises the score by" in why.reason[derived] and derived in why.reason["cost"]
    assert why.reason[derived] in " ".join(model.summary().split())

    model.save(tmp_path / "model.itgam")
    loaded = itgam.load(tmp_path / "model.itgam")
    assert_allclose(loaded.predict(X), model.predict(X))
    assert loaded.summary() == model.summary()


def test_items_that_measure_one_thing_are_averaged():
    rng = np.random.default_rng(0)
    trait = rng.normal(size=(600, 1))
    X = pd.DataFrame((3 + trait + rng.normal(0, 0.6, (600, 5))).round().clip(1, 5), columns=list("vwxyz"))
    X["age"] = rng.uniform(20, 70, 600)
    model = HGHSRegressor(interactions=True).fit(X, trait[:, 0] + X.age / 30 + rng.normal(0, 0.3, 600))
    assert model.selected_features_ == ["age", "mean(v, w, 3 more)"]
    assert "v, w, x, y and z are too closely related" in model.explain().reason["mean(v, w, 3 more)"]
    X.loc[:4, "w"] = np.nan
    for exported in (model, model.to_formula()):
        module = {}
        exec(exported.export("python"), module)
        with pytest.warns(UserWarning, match="has no value in 5 rows"):
            expected = exported.predict(X[:30])
        assert_allclose([module["predict"](row) for row in X[:30].to_dict("records")], expected, atol=0.01)


def test_a_flag_gets_a_curve_for_each_level_and_coordinates_a_surface():
    rng, n = np.random.default_rng(0), 1500
    X = pd.DataFrame({"north": rng.uniform(38, 39, n), "west": rng.uniform(-122, -121, n)})
    X["diesel"], X["mileage"] = rng.integers(0, 2, n), rng.uniform(1, 9, n)
    y = 3 * np.exp(-12 * ((X.north - 38.4) ** 2 + (X.west + 121.6) ** 2)) + (X.diesel - 0.2) * np.sqrt(
        X.mileage
    )
    model = HGHSRegressor(interactions=True).fit(X, y + rng.normal(0, 0.3, n))
    assert model.terms_.kind.to_dict() == {"north:west": "surface", "mileage:diesel": "curves"}
    assert "It replaces north and west" in model.explain().reason["north:west"]


def test_a_forced_feature_is_part_of_no_other():
    X, rng = positive_table(0, m=3)
    model = HGHSRegressor(interactions=True, force_in=["x1"]).fit(X, X.x1 / X.x2 + rng.normal(0, 0.1, len(X)))
    assert model.selected_features_ == ["x1", "x2"]


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("load", np.linspace(20, 400, 100), {"age*load", "age/load", "load/age"}),
        ("Saab", np.arange(100) % 2, set()),
        ("sand", np.linspace(700, 950, 100), set()),  # its ratio would be age in disguise
        ("built", np.linspace(1950, 2020, 100), set()),
        ("airTemp", np.linspace(120, 900, 100), set()),
        ("balance", np.linspace(-900, 900, 100), {"age*balance", "balance/age"}),
        ("partner_age", np.linspace(3, 110, 100), {"age*partner_age", "age/partner_age", "partner_age/age", "partner_age-age", "age+partner_age"}),
    ],
)  # fmt: skip
def test_only_meaningful_arithmetic_is_offered(name, values, expected):
    age = Quantity(Column("age", "number"), np.linspace(1, 90, 100))
    assert {form.name for form in forms_of(age, Quantity(Column(name, "number"), 1.0 * values))} == expected


def test_trials_are_least_squares():
    rng = np.random.default_rng(0)
    one, a, b, new = np.ones((80, 1)), *rng.normal(size=(3, 80, 3))
    y = rng.normal(size=80) + (a + b + new).sum(axis=1)

    def rss(*blocks):
        return np.linalg.lstsq(np.hstack(blocks), y)[1].item()

    trials = Trials(y, {"one": one, "a": a, "b": b}, has_scale=True)
    full, now = rss(one, a, b, new), rss(one, a, b)
    assert trials.add(new).gain == pytest.approx(now - full - 2 * 3 * full / 70)
    assert trials.swap(new, ["a"]).gain == pytest.approx(now - rss(one, b, new))


def test_a_zero_divisor_is_named():
    X, rng = positive_table(0, m=2)
    model = HGHSRegressor(interactions=True, strict=True).fit(X, X.x1 / X.x2 + rng.normal(0, 0.1, len(X)))
    with pytest.raises(InputError, match="x1/x2 is not defined"):
        model.predict(X.assign(x2=0))


def test_the_dissertations_basis_has_them_too():
    X, rng = positive_table(0, m=3)
    model = HGHSRegressor(search="dissertation", interactions=True)
    assert model.fit(X, X.x1 * X.x2 + rng.normal(0, 0.1, len(X))).selected_features_ == ["x1*x2"]


def test_concrete(concrete):
    model = HGHSRegressor(interactions=True, certify=False).fit(concrete.X_train, concrete.y_train)
    assert "Age" in model.selected_features_ and model.concurvity_.max() <= 0.5
    assert np.sqrt(np.mean((model.predict(concrete.X_test) - concrete.y_test) ** 2)) <= 6.55
