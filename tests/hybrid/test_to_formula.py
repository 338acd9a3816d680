"""A GAM as a formula."""

import numpy as np
import pandas as pd
import pytest
import sympy
from numpy.testing import assert_allclose
from sklearn.linear_model import PoissonRegressor

from itgam import GAMRegressor, HGHSClassifier, HGHSRegressor, InputError
from tests.tables import TRUE_FEATURES, gam, mixed


def evaluate(expression, X):
    columns = dict(X.select_dtypes("number").items()) | {f"{name}[missing]": X[name].isna() for name in X}
    if "group" in X:
        columns |= {f"group[{level}]": X.group == level for level in "abc"}
    symbols = list(expression.free_symbols)
    return sympy.lambdify(symbols, expression, dummify=True)(
        *(columns[symbol.name].to_numpy() for symbol in symbols)
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_three_forms_are_returned(seed):
    rng = np.random.default_rng(seed + 100)
    X = rng.uniform([0.5, -2, 0], [5, 2, 6], (800, 3))
    y = 2 * np.log(X[:, 0]) + X[:, 1] ** 2 + np.sin(X[:, 2]) + rng.normal(0, 0.2, 800)
    formula = GAMRegressor().fit(X, y).to_formula()
    x0, x1, x2 = sympy.symbols("x0 x1 x2")
    weights = {
        form: float(weight) for form, weight in formula.sympy().as_coefficients_dict().items() if form != 1
    }
    assert weights == pytest.approx({sympy.log(x0): 2, x1**2: 1, sympy.sin(x2): 1}, abs=0.05)
    assert formula.terms_.follows.all()
    with pytest.raises(InputError, match=r"log\(x0\) is undefined in row 0"):
        formula.predict([[-1, 0, 0]])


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
    formula = GAMRegressor("poisson", exposure="years").fit(X, y).to_formula()
    columns = np.hstack([piece.columns(X) for piece in formula.pieces])
    truth = PoissonRegressor(alpha=0, solver="newton-cholesky", tol=1e-10).fit(columns, y / X.years, X.years)
    assert_allclose(formula.predict(X), truth.predict(columns) * X.years, rtol=1e-6)
    assert_allclose(evaluate(formula.sympy(), X), formula.predict(X))


def test_a_product_is_written_in_its_columns():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(-3, -1, (600, 2)), columns=["a", "b"])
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
