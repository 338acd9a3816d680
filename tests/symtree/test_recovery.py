"""The default search finds known laws, and finds nothing in noise."""

from types import SimpleNamespace

import numpy as np
import pytest
import sympy
from joblib import parallel_config
from sklearn.datasets import make_friedman1

from benchmarks.symtree_feynman import is_recovered, sampled, true_formula
from benchmarks.symtree_laws import recovers
from itgam import InputError, SymTreeRegressor, datasets
from itgam.symtree import tuning
from itgam.symtree.problems import _TABLE_1, table1_problem, table3_cells, table3_problem


def law(formula):
    names = sorted(symbol.name for symbol in sympy.sympify(formula).free_symbols)
    return SimpleNamespace(formula=formula, variables=names, ranges=[(1, 4)] * len(names))


@pytest.mark.parametrize("noise", [0, 0.01])
@pytest.mark.parametrize(
    "formula",
    [
        "a*b**2*c/(4*pi*d**3*sqrt(e))",
        "a*(b**2 + c**2 + d**2)/2",
        "a*b/(a + b)",
        "a*sqrt(b**2 + c**2)",
        "a*sin(b*c)/d",
        "a*(1 - exp(-b/c))",
        "(a + b)/(1 + a*b/c**2)",
        "2*log(a) + b**2 + sin(c)",
    ],
)
def test_laws_are_recovered_symbolically(formula, noise):
    X, y = sampled(law(formula), noise, seed=1, rows=500)
    model = SymTreeRegressor().fit(X, y)
    assert is_recovered(model.sympy(), true_formula(law(formula)), X), model.text(digits=4)


@pytest.mark.parametrize(
    ("found", "verdict"),
    [
        ("0.501*a/sqrt(1 - 0.0624*b**2)", True),
        ("2.001*a/sqrt(16 - b**2)", True),
        ("0.6*a/sqrt(1 - b**2/16)", False),
        ("a/2/sqrt(1 - b**2/16) + 1e-6", False),
        ("a/2/sqrt(1 - b**2/16) + 1e-9*b", False),
        ("a/2*(1 + b**2/32 + 3*b**4/2048)", False),
        ("1.5", False),
    ],
)
def test_the_judge_allows_rounding_and_nothing_else(found, verdict):
    row = law("a/2/sqrt(1 - b**2/16)")
    assert is_recovered(sympy.sympify(found), true_formula(row), sampled(row, 0, 0)[0]) == verdict


@pytest.mark.parametrize(
    ("formula", "inputs"),
    [
        ("5.2*p/(3.1 + p**0.6)**(1/0.6)", "p 0.1 500 log"),
        ("0.045 - 0.036*(1 - exp(-t/1.8))/t", "t 0.1 30 log"),
        ("4.2*s*exp(-0.003*s)", "s 10 1500"),
        ("1/(1.13e-3 + 2.34e-4*log(r) + 8.8e-8*log(r)**3)", "r 300 3e5 log"),
        ("1/(exp((e - 0.55)*11604/t) + 1)", "e 0.3 0.8; t 300 900"),
        ("0.002*(g - 0.7)**2*(1 + 0.04*d)", "g 1 4; d 4 12"),
        ("3*exp(-2*(x - 2)**2) + 1.5*exp(-(x - 4.5)**2/1.2) + 0.2", "x 0 7"),
        ("1.5 - 1.05*exp(-0.6*t)*sin(1.9*t + 1.27)", "t 0 8"),
        ("12 + 0.1*u + 0.08*Max(u - 200, 0) + 0.1*Max(u - 500, 0)", "u 0 900"),
        ("Min(Max(x - 500, 0), 4000) + 40", "x 0 8000"),
        ("Min(900, b*i)", "b 20 200; i 0.5 30 log"),
    ],
)
@pytest.mark.filterwarnings("ignore:These lie far outside")
def test_laws_with_close_mimics_are_found_in_their_short_form(formula, inputs):
    model = SymTreeRegressor()
    assert recovers(model, SimpleNamespace(formula=formula, inputs=inputs, rows=200), 0), model.text(digits=4)
    assert model.verdict_ == "exact"


def test_table_1(papers_data):
    errors, r2 = [], []
    for number in range(1, 18):
        data = datasets.load_symtree(number)
        model = SymTreeRegressor().fit(data.X_train, data.y_train)
        errors.append(np.abs(model.predict(data.X_test) - data.y_test).mean())
        r2.append(model.score(data.X_test, data.y_test))
    assert np.sum(np.less(errors, 1e-8)) >= 16
    assert np.sum(np.greater(r2, 0.999)) >= 16


@pytest.mark.parametrize("number", range(1, 18))
def test_the_generators_are_the_functions_behind_the_authors_samples(papers_data, number):
    data = datasets.load_symtree(number)
    np.testing.assert_allclose(_TABLE_1[number](*data.X_train.to_numpy().T), data.y_train, atol=1e-9)
    assert table1_problem(number).X_train.shape == data.X_train.shape


@pytest.mark.parametrize("search", ["beam", "paper"])
def test_one_polynomial_of_each_cell_of_table_3(search):
    cells = list(table3_cells())
    assert len(cells) == 30
    for cell in cells:
        data, truth = table3_problem(*cell, random_state=99)
        found = SymTreeRegressor(search).fit(data.X_train, data.y_train).formula_.total
        assert dict(found.items()) == pytest.approx(dict(truth.items()))


def test_friedman_1_keeps_its_five_columns_and_its_wave():
    X, y = make_friedman1(2000, noise=1, random_state=3)
    model = SymTreeRegressor().fit(X[:1000], y[:1000])
    assert {symbol.name for symbol in model.sympy().free_symbols} == {"x0", "x1", "x2", "x3", "x4"}
    assert model.score(X[1000:], y[1000:]) > 0.95
    assert model.sympy().has(sympy.sin, sympy.cos)


def test_pure_noise_gives_a_constant():
    rngs = map(np.random.default_rng, range(1000, 1040))
    sizes = [
        SymTreeRegressor().fit(rng.uniform(1, 5, (100, 2)), rng.normal(size=100)).n_terms_ for rng in rngs
    ]
    assert sizes.count(0) >= 38


@pytest.mark.parametrize("formula", ["a**2/b + 3*c", "a*exp(-b/3) + sin(c)"])
def test_the_units_of_the_target_do_not_change_the_terms(formula):
    X, y = sampled(law(formula), 0.05, seed=2, rows=200)
    models = [SymTreeRegressor().fit(X, scale * y) for scale in (1, 1e6, 1e-6)]
    assert models[0].score(X, y) > 0.95
    assert list(models[0].terms_.term) == list(models[1].terms_.term) == list(models[2].terms_.term)


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_the_units_of_a_column_do_not_change_a_power_law(scale):
    X, y = sampled(law("a**3/(b*sqrt(c))"), 0.02, seed=3, rows=200)
    model = SymTreeRegressor().fit(X.assign(a=X.a * scale), y)
    assert list(model.terms_.term[1:]) == ["a**3/(b*sqrt(c))"]


def test_a_pole_in_range_is_kept_only_if_the_rows_bear_it_out():
    rng = np.random.default_rng(4)
    X = rng.uniform(-2, 2, (200, 1))
    y, grid = 1 / X[:, 0], np.r_[np.linspace(X.min(), X.max(), 10_001), 0][:, None]
    exact = SymTreeRegressor().fit(X, y)
    assert exact.text() == "1/x0"
    with pytest.raises(InputError, match=r"1/x0 is undefined .* row 10001"):
        exact.predict(grid)
    noisy = y + rng.normal(0, 0.05, 200)
    for model in (
        SymTreeRegressor(poles="exact").fit(X, noisy),
        SymTreeRegressor().fit(X, y + rng.normal(0, 2, 200)),
        SymTreeRegressor(poles="never").fit(X, y),
    ):
        assert all(np.isfinite(model.predict(grid, size)).all() for size in model.equations_.n_terms)
    for poles in ("law", "always"):
        assert SymTreeRegressor(poles=poles).fit(X, noisy).terms_.term[1] == "1/x0"


def test_a_long_table_is_searched_in_part_and_fitted_in_full(monkeypatch):
    monkeypatch.setattr(tuning, "SEARCH_ROWS", 200)
    rng = np.random.default_rng(5)
    X = rng.uniform(1, 5, (5000, 2))
    y = 1.37 * X[:, 0] ** 2 / X[:, 1] + 7.77 + rng.normal(0, 0.5, 5000)
    weights = SymTreeRegressor().fit(X, y).terms_.weight
    np.testing.assert_allclose(weights[::-1], np.polyfit(X[:, 0] ** 2 / X[:, 1], y, 1))


def test_errors_that_grow_with_the_target_buy_no_spare_terms():
    X, y = sampled(law("a*b**2/c**2"), 0, seed=6, rows=300)
    for measured in (y.astype(np.float32), y * np.random.default_rng(6).normal(1, 0.01, 300)):
        assert list(SymTreeRegressor().fit(X, measured).terms_.term[1:]) == ["a*b**2/c**2"]


def test_a_peak_on_a_baseline():
    rng = np.random.default_rng(7)
    t = rng.uniform(0, 10, (300, 1))
    truth = 5 * np.exp(-((t[:, 0] - 6.2) ** 2) / 2.5) + 1
    model = SymTreeRegressor().fit(t, truth + rng.normal(0, 0.03, 300))
    assert model.n_terms_ == 1
    np.testing.assert_allclose(model.predict(t), truth, atol=0.03)


@pytest.mark.parametrize(
    ("formula", "text"),
    [
        ("11 + 27*a**0.8", "27*a**0.8 + 11"),
        ("b*(7*exp(-1.7*a) + exp(-0.3*a))", "7*b*exp(-1.7*a) + b*exp(-3*a/10)"),
        ("9*exp(-17*exp(-1.3*a))", "9*exp(-17*exp(-1.3*a))"),
        ("b + 3*Max(a - 2.7, 0)", "b + 3*max(a - 2.7, 0)"),
        ("b**2 + a*b/(a + 1.7)", "b**2 + a*b/(a + 1.7)"),
        ("a*(1 + b)**c", "a*(b + 1)**c"),
        ("c*Min(a, b)", "c*min(a, b)"),
    ],
)
def test_real_exponents_and_inner_constants_are_found_and_printed_plainly(formula, text):
    X, y = sampled(law(formula), 0, seed=8, rows=150)
    assert SymTreeRegressor().fit(X, y).text() == text


def test_effort_searches_on_and_does_not_depend_on_the_processes():
    X, y = sampled(law("a/(1 + 0.3*a**2.6)"), 0.01, seed=9, rows=40)
    quick = SymTreeRegressor().fit(X, y)
    with parallel_config("threading"):
        deep = [SymTreeRegressor(effort=3, n_jobs=n_jobs).fit(X, y) for n_jobs in (1, 2)]
    assert deep[0].text() == deep[1].text()
    assert deep[0].n_nodes_ > quick.n_nodes_ + 10
    assert deep[0].equations_.score.min() <= quick.equations_.score.min()
