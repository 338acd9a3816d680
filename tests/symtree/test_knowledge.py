"""What the user knows beforehand: units, and formulas of their own."""

import numpy as np
import pandas as pd
import pytest
import sympy
from scipy.optimize import curve_fit
from scipy.special import expit

import itgam
from itgam import InputError, SymTreeClassifier, SymTreeRegressor
from itgam.symtree.expression.free import Free
from itgam.symtree.expression.functions import EXP, IDENTITY, SIN
from itgam.symtree.expression.parsing import Written
from itgam.symtree.expression.terms import Sum, Values, applied, monomial, variable, wrapped
from itgam.symtree.expression.units import PhysicalUnits, parsed_unit

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def table(rows, *names):
    rng = np.random.default_rng(0)
    return rng, pd.DataFrame(rng.uniform(1, 5, (rows, len(names))), columns=names)


def test_constants_get_their_units(tmp_path):
    rng, X = table(200, "mass", "speed", "height")
    y = X.mass * X.speed**2 / 2 + 9.81 * X.mass * X.height + rng.normal(0, 0.2, 200)
    model = SymTreeRegressor(units={"mass": "kg", "speed": "m/s", "height": "m"}, target_unit="J").fit(X, y)
    model.save(tmp_path / "model.itgam")
    constants = itgam.load(tmp_path / "model.itgam").constants_.set_index("multiplies")
    assert constants.unit.to_dict() == {"mass*speed**2": "", "mass*height": "m/s**2"}
    assert constants.constant.tolist() == pytest.approx([0.5, 9.81], rel=0.002)


def test_a_rate_of_exactly_one_keeps_its_unit():
    _, X = table(100, "t")
    model = SymTreeRegressor(units={"t": "h"}, target_unit="mg/L").fit(X, 7 * np.exp(-X.t))
    assert model.text() == "7*exp(-t)"
    assert model.constants_.unit.tolist() == ["mg/l", "1/h"]


def test_units_choose_among_formulas_that_the_rows_cannot_tell_apart():
    rng, X = table(12, "length", "g")
    X["mass"] = X.length * rng.normal(1, 0.002, 12)
    y = 2 * np.pi * np.sqrt(X.mass / X.g) * rng.normal(1, 0.005, 12)
    model = SymTreeRegressor(units={"length": "m", "g": "m/s**2", "mass": "kg"}, target_unit="s").fit(X, y)
    assert list(model.terms_.term[1:]) == ["sqrt(length)/sqrt(g)"]


@pytest.mark.parametrize(
    ("term", "is_consistent"),
    [
        (applied(SIN, variable(0)), False),
        (applied(SIN, variable(0), Free(1.0)), True),
        (applied(EXP, monomial([(1, 1), (2, -1)])), True),
        (wrapped(IDENTITY, Sum((variable(0), variable(1)), (1.0, 1.0)), -1), False),
        (wrapped(IDENTITY, Sum((variable(1), variable(2)), (1.0, 1.0)), -1), True),
        (applied(IDENTITY, variable(1), 1, 1, -1), False),
        (applied(IDENTITY, variable(1), 1, Free(1.0), -1), True),
    ],
)
def test_only_a_fitted_constant_may_carry_a_unit(term, is_consistent):
    units = PhysicalUnits([parsed_unit(name, "") for name in ("s", "m", "km")], parsed_unit("", ""))
    assert units.is_consistent(term) == is_consistent


@pytest.mark.parametrize(
    "text",
    [
        "k*x**p/(c + y)**2 - 3",
        "(x*y)^p + y**x",
        "-abs(x - y) + min(x, c*y)*max(k, y)",
        "sqrt((-x)*(-y))*exp(-k*x)/log(pi*c)",
    ],
)
def test_a_written_formula_has_sympys_values(text):
    X, values = table(20, "x", "y")[1], {"k": 2.5, "p": 0.7, "c": 1.3}
    expected = sympy.lambdify("x, y", sympy.sympify(text).subs(values))(X.x, X.y)
    np.testing.assert_allclose(
        Values(X.to_numpy()).of_sum(Written(text, ["x", "y"]).with_values(values)), expected
    )


def test_guesses_have_scipys_estimates_and_are_scored_beside_the_search(tmp_path):
    def oral(t, dose, ka, ke):
        return dose * ka / (ka - ke) * (np.exp(-ke * t) - np.exp(-ka * t))

    rng, t = np.random.default_rng(0), np.linspace(10, 1500, 80)
    X, y = pd.DataFrame({"time (min)": t}), oral(t, 40, 0.02, 0.003) + rng.normal(0, 0.3, 80)
    text = "D*ka/(ka - ke)*(exp(-ke*`time (min)`) - exp(-ka*`time (min)`))"
    guesses = [(text, {"ka": 0.05}), "a*`time (min)` + b"]
    SymTreeRegressor(guesses=guesses, reweight=False, max_nodes=5).fit(X, y).save(tmp_path / "model.itgam")
    model = itgam.load(tmp_path / "model.itgam")
    estimates, covariance = curve_fit(oral, t, y, [40, 0.02, 0.003])
    np.testing.assert_allclose(model.guess_constants_.estimate[:3], estimates, rtol=1e-3)
    np.testing.assert_allclose(
        model.guess_constants_.std_error[:3], np.sqrt(covariance.diagonal()), rtol=1e-2
    )
    np.testing.assert_allclose(model.guess_formulas_[0].predict(X), oral(t, *estimates), rtol=1e-3)
    assert model.guesses_.score[0] < model.guesses_.score[1] - 100
    assert "Your a*`time (min)` + b fits as" in model.summary()


def test_a_guess_needs_no_starting_values_and_the_found_formula_scores_as_itself():
    rng, X = table(100, "S")
    X *= 1000
    y = 7.7 * X.S / (X.S + 2300) + rng.normal(0, 0.01, 100)
    model = SymTreeRegressor(guesses="Vmax*S/(Km + S)").fit(X, y)
    assert model.guess_constants_.estimate.tolist() == pytest.approx([7.7, 2300], rel=0.01)
    assert model.guesses_.score[0] == pytest.approx(model.equations_.query("chosen").score.item(), abs=0.1)


def test_a_classifiers_guess_is_of_the_log_odds():
    rng, X = table(2000, "dose")
    model = SymTreeClassifier(guesses=["b*log(dose/half)"], max_nodes=1)
    model.fit(X, rng.random(2000) < expit(4 * np.log(X.dose / 2.5)))
    assert model.guess_constants_.estimate.tolist() == pytest.approx([4, 2.5], rel=0.1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"guesses": ["open('made', 'w')"]}, "function"),
        ({"guesses": ["speed.sum()"]}, "is not a number, a name or arithmetic"),
        ({"guesses": ["y = a*speed"]}, "right side alone"),
        ({"guesses": ["a*sped"]}, "Did you mean 'speed'"),
        ({"guesses": ["min(speed)"]}, "takes 2 arguments"),
        ({"guesses": ["a*log(-speed)"]}, "undefined on some training rows"),
        ({"guesses": [("a*speed", {"b": 1})]}, "constant"),
        ({"guesses": [3]}, "guesses holds 3"),
        ({"units": {"speed": "m/s"}}, "target_unit"),
        ({"units": {"sped": "m/s"}, "target_unit": "m"}, "Did you mean 'speed'"),
        ({"units": {"speed": "furlongs per forever"}, "target_unit": "m"}, "unit of 'speed'"),
    ],
)
def test_bad_guesses_and_units_are_explained_and_never_run(settings, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    _, X = table(20, "speed")
    with pytest.raises(InputError, match=message):
        SymTreeRegressor(**settings).fit(X, X.speed)
    assert not list(tmp_path.iterdir())
