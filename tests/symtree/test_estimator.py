"""The estimator's settings, inputs, budgets and tables."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.stats import linregress
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

import itgam
from itgam import InputError, SymTreeClassifier, SymTreeRegressor
from itgam.symtree import Function, PaperSettings
from itgam.symtree.budget import Budget
from itgam.symtree.expression.operators import interaction_of
from itgam.symtree.expression.terms import applied


@pytest.fixture
def X():
    return pd.DataFrame(np.random.default_rng(0).uniform(1, 4, (150, 2)), columns=["a", "b"])


@pytest.fixture
def noise():
    return np.random.default_rng(1).normal(0, 0.05, 150)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks(
    [SymTreeRegressor(max_nodes=40), SymTreeRegressor("paper", max_nodes=10), SymTreeClassifier(max_nodes=10)]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_fitting_loads_neither_r_nor_dask_nor_sympy_nor_matplotlib():
    script = (
        "import sys, itgam; itgam.SymTreeRegressor().fit([[k] for k in range(9)], range(9));"
        "print({'rpy2', 'dask', 'distributed', 'sympy', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_every_row_of_the_table_predicts_with_the_error_it_states(X, noise):
    y = X.a**2 + 3 / X.b + noise
    model = SymTreeRegressor().fit(X, y)
    assert list(model.equations_.n_terms[:3]) == [0, 1, 2]
    assert model.equations_.query("chosen").n_terms.item() == model.n_terms_ == 2
    for row in model.equations_.itertuples():
        assert np.sqrt(np.mean((model.predict(X, row.n_terms) - y) ** 2)) == pytest.approx(row.rmse)
    with pytest.raises(InputError, match="No formula has 77 terms"):
        model.predict(X, 77)


def test_the_order_of_the_rows_and_a_pickle_change_nothing(X, noise):
    y = np.sin(2.3 * X.a) * X.b + noise
    model = SymTreeRegressor().fit(X, y)
    assert pickle.loads(pickle.dumps(SymTreeRegressor().fit(X[::-1], y[::-1]))).text() == model.text()


def test_standard_errors_are_those_of_ordinary_regression(X, noise):
    y = 1.37 * X.a * X.b + 7.77 + noise
    expected, terms = linregress(X.a * X.b, y), SymTreeRegressor().fit(X, y).terms_
    np.testing.assert_allclose(terms.weight, [expected.intercept, expected.slope])
    np.testing.assert_allclose(terms.std_error, [expected.intercept_stderr, expected.stderr])


def test_constants_are_snapped_only_where_the_data_allows(X, noise):
    assert SymTreeRegressor().fit(X, np.pi * X.a**2 + noise).text() == "pi*a**2"
    assert SymTreeRegressor().fit(X, 3.13 * X.a**2 + noise).text(digits=3) == "3.13*a**2"


@pytest.mark.parametrize("search", ["beam", "paper"])
def test_weights_give_weighted_least_squares_whatever_their_scale(X, noise, search):
    spread = np.where(np.arange(150) % 2, 1.0, 20.0)
    y = 1.37 * X.a + 7.77 + noise * spread
    model = SymTreeRegressor(search, max_terms=1).fit(X, y, sample_weight=1e6 / spread**2)
    np.testing.assert_allclose(model.terms_.weight[::-1], np.polyfit(X.a, y, 1, w=1 / spread))


def test_copies_of_rows_are_no_evidence(X, noise):
    assert SymTreeRegressor().fit(pd.concat([X[:40]] * 10), np.tile(noise[:40], 10)).n_terms_ == 0


def test_limits_on_terms_exponents_and_functions_hold_in_every_row(X):
    y = X.a**5 / X.b**2 + 30 * np.sin(X.a * X.b)
    model = SymTreeRegressor(max_terms=3, exponent_range=(0, 2), functions=["cos"]).fit(X, y)
    terms = [term for formula in model.formulas_.values() for term in formula.total.walk()]
    assert model.equations_.n_terms.max() == 3
    assert {k for term in terms for _, k in term.powers} <= {1, 2}
    assert {factor.function.name for term in terms for factor in term.factors} <= {"cos", "id"}
    assert all(factor.power > 0 for term in terms for factor in term.factors)


def test_without_wide_forms_every_term_is_a_plain_it_term(X):
    y = X.a * np.sin(1.7 * X.b)
    assert SymTreeRegressor().fit(X, y).text() == "a*sin(1.7*b)"
    formulas = SymTreeRegressor(wide_forms=False).fit(X, y).formulas_.values()
    terms = [term for formula in formulas for term in formula.total.terms]
    transformed = [term for term in terms if term.factors]
    assert transformed
    assert all(term == applied(term.factors[0].function, interaction_of(term)) for term in transformed)


def test_the_users_own_functions(X):
    assert SymTreeRegressor(functions=[np.sinh]).fit(X, 2 * np.sinh(X.a / X.b)).text() == "2*sinh(a/b)"
    bump = Function("bump", lambda z: np.exp(-(z**2)))
    model = SymTreeRegressor(functions=[bump]).fit(X, 3 * bump.evaluate(2 * X.a - 5))
    assert model.text() in ("3*bump(2*a - 5)", "3*bump(5 - 2*a)")


@pytest.mark.parametrize("search", ["beam", "paper"])
def test_start_terms_reach_what_the_search_would_not(X, search):
    y = np.sin(X.a**5 / X.b**3) + X.b
    model = SymTreeRegressor(search, start_terms=["b", ("sin", {"a": 5, "b": -3})]).fit(X, y)
    assert model.text(digits=6) == "b + sin(a**5/b**3)"


def test_text_columns_become_indicators(X):
    X["colour"] = np.resize(["red", "green", "blue"], 150)
    X["serial"], X["same"] = [f"n{k}" for k in range(150)], 1.0
    model = SymTreeRegressor().fit(X, X.a**2 + 2 * X.b * (X.colour == "green"))
    assert model.text() == "a**2 + 2*b*`colour[green]`"
    assert set(model.left_out_) == {"serial", "same"}
    assert model.predict(pd.DataFrame({"colour": ["green", "red"], "b": 5, "a": 1})) == pytest.approx([11, 1])


def test_rows_with_no_target_are_dropped_and_counted(X):
    y = (X.a * X.b).mask(X.index < 7)
    with pytest.warns(UserWarning, match="Dropped 7 of 150 rows"):
        model = SymTreeRegressor().fit(X.mask(X.a[0] == X), y)
    assert (model.n_dropped_, model.text()) == (7, "a*b")


def test_gaps_are_filled_and_marked_and_a_new_gap_is_named(X, tmp_path):
    X["colour"] = np.resize(["red", None, "blue", "red"], 150)
    y = X.a**2 + 3 * X.b.mask(X.index % 5 == 0, 10) + 2 * (X.colour == "blue")
    X["b"] = X.b.mask(X.index % 5 == 0)
    SymTreeRegressor().fit(X, y).save(tmp_path / "model.itgam")
    model = itgam.load(tmp_path / "model.itgam")
    np.testing.assert_allclose(model.predict(X), y)
    assert set(model.terms_.term[1:]) == {"a**2", "b", "`b[missing]`", "`colour[blue]`"}
    assert f"Where b is missing, b is taken as {X.b.median():.12g}" in model.summary()
    X.loc[[3, 9], "a"] = np.nan
    with pytest.raises(InputError, match=r"'a' in rows 3, 9\. Fill"):
        model.predict(X)


def test_rows_far_out_of_range_are_named(X):
    model, new = (
        SymTreeRegressor().fit(X, X.a * X.b),
        pd.DataFrame({"a": [5, 2, 40], "b": [2, -9, 2]}, list("pqr")),
    )
    with pytest.warns(UserWarning, match=r"far outside .* 'a' in row r; 'b' in row q\."):
        assert model.predict(new) == pytest.approx([10, -18, 80])


def test_outside_a_domain_predict_names_the_term_and_the_rows(X):
    model = SymTreeRegressor().fit(X, X.a + np.log(X.b))
    with pytest.raises(InputError, match=r"log\(b\) is undefined or overflows in rows q, r\."):
        model.predict(pd.DataFrame({"a": 1, "b": [1, 0, -1]}, index=list("pqr")))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"search": "bean"}, "Did you mean 'beam'"),
        ({"functions": ["sine"]}, "Did you mean 'sin'"),
        ({"functions": [lambda z: z]}, "needs a name"),
        ({"functions": [Function("sin", np.cos)]}, "name of its own"),
        ({"functions": [Function("total", np.sum)]}, "one value for each"),
        ({"max_terms": 0}, "max_terms must be a whole number of at least 1"),
        ({"max_time": "1s"}, "max_time must be a number"),
        ({"exponent_range": 3}, "must be a pair"),
        ({"poles": "no"}, "rule for poles"),
        ({"start_terms": ["A"]}, "Did you mean 'a'"),
        ({"start_terms": [{"a": 30}]}, "exponent that is not allowed"),
        ({"start_terms": [("tan", "a")]}, "undefined within the range"),
    ],
)
def test_bad_settings_are_explained(X, settings, message):
    with pytest.raises(InputError, match=message):
        SymTreeRegressor(**settings).fit(X, X.a)


def test_bad_paper_settings_and_weights_are_explained(X):
    with pytest.raises(InputError, match="folds must be a whole number of at least 1"):
        PaperSettings(folds=0)
    with pytest.raises(InputError, match="'-1' in row 0"):
        SymTreeRegressor().fit(X, X.a, sample_weight=np.arange(150) - 1)


@pytest.mark.parametrize("search", ["beam", "paper"])
def test_ctrl_c_keeps_the_best_so_far(X, noise, search, monkeypatch):
    spend = Budget.spend

    def interrupt_the_fourth(budget):
        if budget.nodes == 3 and budget.max_time:
            raise KeyboardInterrupt
        spend(budget)

    monkeypatch.setattr(Budget, "spend", interrupt_the_fourth)
    y = X.a**2 - 5 * X.b + noise
    with pytest.warns(ConvergenceWarning, match="Ctrl-C"):
        model = SymTreeRegressor(search, max_time=1e6).fit(X, y)
    assert model.score(X, y) > 0.98


@pytest.mark.parametrize("budget", [{"max_nodes": 2}, {"max_time": 0}])
def test_a_budget_ends_the_search_and_says_so(X, noise, budget):
    with pytest.warns(ConvergenceWarning, match=next(iter(budget))):
        model = SymTreeRegressor(**budget).fit(X, X.a / X.b + noise)
    assert model.n_nodes_ <= 2
    assert model.terms_.term[1] == "a/b"


def test_progress_goes_to_standard_error_when_asked_for(X, capsys):
    SymTreeRegressor().fit(X, X.a)
    assert capsys.readouterr() == ("", "")
    SymTreeRegressor(verbose=True).fit(X, X.a)
    assert "Searching for a formula" in capsys.readouterr().err
