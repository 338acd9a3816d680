"""A GAM as a formula."""

import numpy as np
import pandas as pd
import pytest
import sympy
from numpy.testing import assert_allclose
from sklearn.linear_model import PoissonRegressor
from sklearn.metrics import mean_poisson_deviance

import itgam
from itgam import GAMRegressor, HGHSClassifier, HGHSRegressor, InputError
from itgam.errors import NoveltyWarning
from tests.tables import TRUE_FEATURES, gam, mixed


def evaluate(expression, X):
    columns = dict(X.select_dtypes("number").items()) | {f"{name}[missing]": X[name].isna() for name in X}
    if "group" in X:
        columns |= {f"group[{level}]": X.group == level for level in "abc"}
    if "flag" in X:
        columns |= {f"flag[{level}]": X.flag == level for level in (0, 1)}
    symbols = list(expression.free_symbols)
    return sympy.lambdify(symbols, expression, dummify=True)(
        *(columns[symbol.name].to_numpy() for symbol in symbols)
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_three_forms_are_returned(seed):
    rng = np.random.default_rng(seed + 100)
    X = rng.uniform([0.5, -2, 0], [5, 2, 6], (800, 3))
    y = 2 * np.log(X[:, 0]) + X[:, 1] ** 2 + np.sin(X[:, 2] * np.pi / 3) + rng.normal(0, 0.2, 800)
    formula = GAMRegressor(kinds={"x2": ("cyclic", 0, 6)}).fit(X, y).to_formula()
    x0, x1, x2 = sympy.symbols("x0 x1 x2")
    weights = formula.sympy(clip=False).expand().as_coefficients_dict()
    assert [float(weights[form]) for form in (sympy.log(x0), x1**2)] == pytest.approx([2, 1], abs=0.05)
    assert formula.n_terms_ == 3 and formula.terms_.follows.all()
    hours = np.linspace(-6, 12, 50)
    wave = sympy.lambdify(x2, formula.pieces[2].sympy(None, True))(hours)
    assert_allclose(wave, np.sin(hours * np.pi / 3), atol=0.05)


def test_a_curve_that_is_not_cyclic_gets_no_wave():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.uniform(0, 12, 800)})
    formula = GAMRegressor().fit(X, np.sin(X.x) + rng.normal(0, 0.3, 800)).to_formula()
    assert not formula.sympy().has(sympy.sin, sympy.cos, sympy.tan)
    assert formula.terms_.follows["x"] and np.std(formula.predict(X) - np.sin(X.x)) < 0.1


@pytest.mark.parametrize("seed", range(4))
def test_a_weak_curve_keeps_a_term_and_a_rising_one_never_falls(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(0, 1, (300, 2)), columns=["weak", "rising"])
    y = 0.25 * X.weak + 2 * np.tanh(4 * X.rising) + X.rising + rng.normal(0, 0.3, 300)
    model = GAMRegressor().fit(X, y)
    formula, grid = model.to_formula(), pd.DataFrame({"weak": 0.5, "rising": np.linspace(-0.2, 1.2, 500)})
    assert model.terms_.p_value["weak"] < 0.05 and formula.terms_.n_terms["weak"] > 0
    assert np.diff(model.predict(grid)).min() >= 0 and np.diff(formula.predict(grid)).min() > -1e-12


def test_a_formula_inside_the_band_does_not_follow_if_it_predicts_worse():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": np.linspace(0, 2, 200)})
    model = GAMRegressor().fit(
        X, X.x + 0.6 * np.abs(X.x - 0.7) - 0.9 * np.abs(X.x - 1.3) + rng.normal(0, 0.3, 200)
    )
    short, long = (model.to_formula(max_terms=most).terms_.loc["x"] for most in (1, 12))
    assert short.distance < 1 and short.loss > 0.002 and not short.follows
    assert long.follows


def test_the_loss_is_that_in_new_rows():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.uniform(0, 10, 6000)})
    y = np.sin(X.x) + X.x / 3 + rng.normal(0, 0.5, 6000)
    model = GAMRegressor().fit(X[:3000], y[:3000])
    formula = model.to_formula(X[3000:], y[3000:], max_terms=1)
    of_gam, of_formula = formula.scores_.query("rows == 'test'").r2
    assert of_gam - of_formula > 0.1
    assert formula.terms_.loss["x"] == pytest.approx(of_gam - of_formula, rel=0.1)


def test_rows_unlike_those_of_training_are_predicted_as_the_gam_does(tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"dose": rng.uniform(1, 9, 400), "group": rng.choice(list("abc"), 400)})
    y = 3 * np.log(X.dose) + (X.group == "b") + rng.normal(0, 0.2, 400)
    new = pd.DataFrame({"dose": [-5, 0, 1e6, np.nan, 4, 4], "group": [*"abca", "z", None]})
    model = GAMRegressor().fit(X, y)
    model.to_formula().save(tmp_path / "formula.itgam")
    formula = itgam.load(tmp_path / "formula.itgam")
    with pytest.warns(NoveltyWarning) as caught:
        assert_allclose(formula.predict(new), model.predict(new), atol=0.15)
        beyond = formula.predict(new[:3])
    assert str(caught[0].message) == str(caught[1].message)
    assert_allclose(evaluate(formula.sympy(), new[:3]), beyond)
    text = formula.text().replace("`group[b]`", "0").replace("`group[c]`", "0")
    assert eval(text, {"log": np.log, "dose": -5}) == pytest.approx(beyond[0])
    strict = model.set_params(strict=True).to_formula()
    with pytest.raises(InputError, match="'z' in row 4"):
        strict.predict(new[4:5])
    with pytest.raises(InputError, match="dose is missing"):
        strict.predict(new[3:4])


@pytest.mark.parametrize("other", ["group", "flag", "width"])
def test_a_pair_has_a_formula(other, tmp_path):
    rng = np.random.default_rng(0)
    values = {"group": rng.choice(list("abc"), 600), "flag": rng.integers(0, 2, 600)}
    X = pd.DataFrame({"dose": rng.uniform(1, 5, 600), other: values.get(other, rng.uniform(1, 3, 600))})
    truth = np.log(X.dose) * (X[other].map({"a": 2, "b": -1, "c": 0}) if other == "group" else 2 * X[other])
    y, X.loc[:19, "dose"] = truth + rng.normal(0, 0.1, 600), np.nan
    model = GAMRegressor(pairs=[("dose", other)]).fit(X, y)
    model.to_formula().save(tmp_path / "formula.itgam")
    formula = itgam.load(tmp_path / "formula.itgam")
    predicted = formula.predict(X)
    assert formula.n_terms_ <= 6 and formula.terms_.follows.all() and formula.plot().axes
    assert_allclose(predicted[20:], truth[20:], atol=0.08)
    assert_allclose(predicted[:20], model.predict(X[:20]), atol=0.01)
    assert_allclose(evaluate(formula.pieces[0].sympy(None, True), X[20:]) + formula.intercept, predicted[20:])
    new, module = pd.concat([X[15:40], X[40:41].assign(**{other: "z" if other == "group" else 7})]), {}
    exec(formula.export("python"), module)
    with pytest.warns(NoveltyWarning):
        assert_allclose([module["predict"](row) for row in new.to_dict("records")], formula.predict(new))


@pytest.mark.parametrize("family", ["gaussian", "binomial", "gamma", "negative_binomial"])
def test_sympy_equals_predict_with_factors_and_gaps(family):
    X, y = mixed(family)
    X = X[TRUE_FEATURES]
    X.loc[::8, "bend"], X.loc[::9, "group"] = np.nan, None
    formula = gam(family).fit(X, y).to_formula()
    predicted = formula.predict_proba(X)[:, 1] if family == "binomial" else formula.predict(X)
    assert_allclose(evaluate(formula.sympy(), X), predicted, rtol=1e-9, atol=1e-12)
    assert "if bend is missing" in formula.text()
    assert r"\mathrm{wave}" in formula.latex()


def test_the_weights_are_those_of_the_glm():
    X, y = mixed("poisson")
    X = X[["wave", "bend", "flag"]].assign(years=np.random.default_rng(0).uniform(1, 2, len(X)))
    formula = GAMRegressor("poisson", exposure="years").fit(X, y).to_formula(X, y)
    columns = np.hstack([piece.terms_at(piece.source.encode(X)) for piece in formula.pieces])
    truth = PoissonRegressor(alpha=0, solver="newton-cholesky", tol=1e-10).fit(columns, y / X.years, X.years)
    assert_allclose(formula.predict(X), truth.predict(columns) * X.years, rtol=1e-6)
    assert_allclose(evaluate(formula.sympy(), X), formula.predict(X))
    assert list(formula.scores_.mean_deviance[1::2]) == pytest.approx(
        [mean_poisson_deviance(y, formula.predict(X))] * 2
    )
    assert "Mean deviance on the test rows" in formula.summary()


def test_a_product_is_written_in_its_columns():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(1, 3, (600, 2)), columns=["a", "b"])
    model = HGHSRegressor(interactions=True).fit(X, 3 * np.sqrt(X.a * X.b) + rng.normal(0, 0.05, 600))
    formula = model.to_formula()
    assert model.selected_features_ == ["a*b"]
    assert_allclose(evaluate(formula.sympy(), X), 3 * np.sqrt(X.a * X.b), atol=0.05)


def test_a_smooth_that_no_short_formula_follows_is_reported():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"jagged": rng.random(2000)})
    y = np.interp(X.jagged, np.linspace(0, 1, 9), rng.normal(size=9)) + rng.normal(0, 0.05, 2000)
    formula = GAMRegressor().fit(X, y).to_formula(max_terms=2)
    assert not formula.terms_.follows["jagged"]
    assert "No short formula follows the effect of jagged" in formula.summary()


def test_a_constant_is_shown_with_few_digits():
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame({"noise": rng.random(100)}), rng.normal(5, 1, 100)
    with pytest.warns(UserWarning, match="No "):
        formula = HGHSRegressor().fit(X, y).to_formula()
    assert repr(formula) == f"{y.mean():.4g}"


def test_concrete(concrete):
    formula = (
        HGHSRegressor(basis="dissertation")
        .fit(concrete.X_train, concrete.y_train)
        .to_formula(concrete.X_test, concrete.y_test)
    )
    rmse = np.sqrt(np.mean((formula.predict(concrete.X_test) - concrete.y_test) ** 2))
    assert formula.n_terms_ <= 12
    assert list(formula.scores_.query("rows == 'test'").rmse) == pytest.approx([6.799805, rmse])
    assert rmse <= 1.05 * 6.799805


def test_credit(credit):
    model = HGHSClassifier(certify=False).fit(credit.X_train, credit.y_train)
    of_gam, of_formula = model.to_formula(credit.X_test, credit.y_test).scores_.query("rows == 'test'").auc
    assert of_formula >= of_gam - 0.005


def test_the_formula_that_is_shown_reproduces_the_predictions():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"year": rng.uniform(1990, 2020, 400)})
    y = 1234567.8 + 0.0123456 * (X.year - 2004.3) ** 2 + rng.normal(0, 0.1, 400)
    formula = GAMRegressor().fit(X, y).to_formula()
    shown = sympy.sympify(formula.summary().headline[0].partition(" = ")[2])
    assert np.abs(evaluate(shown, X) - formula.predict(X)).max() < 0.01
    assert np.abs(evaluate(formula.sympy(digits=4), X) - formula.predict(X)).max() > 1
