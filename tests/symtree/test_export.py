"""Printed, saved and plotted formulas say what `predict` computes."""

import json

import numpy as np
import pandas as pd
import pytest
import sympy
from matplotlib.figure import Figure
from matplotlib.mathtext import MathTextParser

from itgam import InputError, SymTreeRegressor
from itgam.symtree import Formula, Function
from itgam.symtree.problems import table1_problem

NAMES = ["E", "gamma", "lambda", "a b", "$x_1$", "I", "__import__('os')", "50%_{of}#&"]


def evaluated(expression, frame):
    return sympy.lambdify([sympy.Symbol(name) for name in frame], expression, dummify=True)(
        *frame.to_numpy().T
    )


@pytest.fixture(scope="module", params=[("beam", 7), ("beam", 11), ("beam", 12), ("beam", 17), ("paper", 6)])
def fitted(request):
    search, number = request.param
    X, y, X_test, _ = table1_problem(number, rows=150)
    return SymTreeRegressor(search).fit(X, y), pd.DataFrame(X_test).add_prefix("x")


def test_sympy_and_text_equal_predict_in_every_row_of_the_table(fitted):
    model, X = fitted
    for size in model.equations_.n_terms:
        for expression in (model.sympy(size), sympy.sympify(model.text(size))):
            np.testing.assert_allclose(
                evaluated(expression, X), model.predict(X, size), rtol=1e-9, atol=1e-11
            )


def test_a_formula_survives_json(fitted):
    for formula in fitted[0].formulas_.values():
        assert Formula.from_dict(json.loads(json.dumps(formula.to_dict()))) == formula


def test_rounding_for_reading():
    X = np.linspace(1, 2, 50)[:, None]
    model = SymTreeRegressor().fit(X, np.e * X[:, 0] ** 2)
    assert model.text(digits=3) == str(model.sympy(digits=3)) == "2.72*x0**2"
    assert model.latex(digits=3) == "2.72 x_{0}^{2}"
    assert float(model.sympy().subs("x0", 1)) == pytest.approx(np.e, rel=1e-14)


def test_growth_over_calendar_years_does_not_overflow():
    X = pd.DataFrame({"year": np.linspace(2000, 2020, 80)})
    y = np.exp(0.41 * (X.year - 2000))
    np.testing.assert_allclose(
        sympy.lambdify("year", SymTreeRegressor().fit(X, y).sympy())(X.year), y, rtol=1e-6
    )


def test_names_stay_text():
    X = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (60, len(NAMES))), columns=NAMES)
    model = SymTreeRegressor().fit(X, X.prod(axis=1))
    assert model.sympy() == sympy.Mul(*map(sympy.Symbol, NAMES))
    for piece in (r"\gamma", r"\lambda", r"\mathrm{a\ b}", r"\mathrm{\$x\_1\$}", r"50\%\_\{of\}\#\&"):
        assert piece in model.latex()
    MathTextParser("path").parse("$" + model.latex().replace(r"\&", "") + "$")
    assert "`a b`*`$x_1$`" in model.text()


def test_the_users_function_is_exported_and_must_be_given_again_on_loading():
    soft = Function("soft", lambda z: np.logaddexp(0, z))
    X = pd.DataFrame({"u": np.linspace(-3, 3, 60)})
    model = SymTreeRegressor(functions=[soft]).fit(X, soft.evaluate(X.u))
    assert str(model.sympy()) == "soft(u)"
    np.testing.assert_allclose(evaluated(model.sympy(), X), soft.evaluate(X.u))
    assert Formula.from_dict(model.formula_.to_dict(), [soft]) == model.formula_
    with pytest.raises(InputError, match="'soft', whose code is not stored"):
        Formula.from_dict(model.formula_.to_dict())


def test_the_plot_draws_the_table_and_keeps_names_as_text():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({r"$\nonsense$": rng.uniform(1, 2, 80)})
    model = SymTreeRegressor().fit(X, X.iloc[:, 0] ** 2 + rng.normal(0, 0.01, 80))
    figure = model.plot(Figure().subplots())
    figure.draw_without_rendering()
    line, chosen = figure.axes[0].lines
    np.testing.assert_array_equal(line.get_xydata(), model.equations_[["n_terms", "rmse"]])
    assert list(chosen.get_xdata()) == [model.n_terms_]
    assert r"$\nonsense$" in figure.axes[0].get_title()
