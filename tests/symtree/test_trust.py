"""Where no law is true, the formula is tame, says what it is, and prints as it predicts."""

import logging

import numpy as np
import pandas as pd
import pytest
import sympy

from itgam import SymTreeRegressor
from itgam.symtree import tuning
from itgam.symtree.expression.free import Free
from itgam.symtree.expression.functions import EXP, WIDE_FUNCTIONS
from itgam.symtree.expression.grammar import Grammar
from itgam.symtree.expression.intervals import Box
from itgam.symtree.expression.terms import applied, variable
from itgam.symtree.numerics.guards import Surroundings, has_cancelling_terms, has_term_for_few_rows
from itgam.symtree.numerics.least_squares import Sample
from itgam.symtree.state import SearchState
from itgam.symtree.steps import power_laws


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_wave_must_repeat(rng):
    t = rng.uniform(0, 10, (400, 1))
    bend, season = (
        SymTreeRegressor().fit(t, np.sin(w * t[:, 0]) + rng.normal(0, 0.5, 400)) for w in (0.4, 4)
    )
    assert not bend.sympy().has(sympy.sin, sympy.cos)
    assert season.sympy().has(sympy.sin, sympy.cos)
    assert np.abs(season.predict(t) - np.sin(4 * t[:, 0])).max() < 0.15


def test_the_week_is_found_in_two_years_of_days(rng):
    day = np.arange(730.0)[:, None]
    truth = 0.01 * day[:, 0] + np.sin(2 * np.pi * day[:, 0] / 7 + 1)
    model = SymTreeRegressor(keep=["x0"]).fit(day, truth + rng.normal(0, 1, 730))
    assert np.abs(model.predict(day) - truth).mean() < 0.15


def test_two_odd_rows_at_the_edge_buy_no_spike(rng):
    x = np.r_[rng.uniform(1, 2, 150), 2.1, 2.12]
    y = 3 * x + rng.normal(0, 0.3, 152) + 4 * (x > 2.05) * (x - 1) ** 3
    assert SymTreeRegressor().fit(x[:, None], y).predict([[2.4]])[0] < 30


def test_a_far_row_outside_the_searchs_sample_does_not_empty_the_formula(rng, monkeypatch):
    monkeypatch.setattr(tuning, "SEARCH_ROWS", 200)
    X = rng.uniform(1, 3, (3000, 3))
    y = X[:, 0] ** 3 + 8 * X[:, 1] + 8 * X[:, 2] + rng.normal(0, 3, 3000)
    X[1234, 0] = 40
    assert SymTreeRegressor(wide_forms=False).fit(X, y).formula_.total.columns >= {1, 2}


def test_the_guards_tell_spikes_and_cancellation_from_plain_terms(rng):
    X = np.r_[rng.uniform(1, 2, 100), 2.2, 2.21][:, None]
    sample, x = Sample(X, X[:, 0] ** 2 + rng.normal(0, 0.1, 102) + 3 * (X[:, 0] > 2.1)), variable(0)
    plain, spiked = sample.fit([variable(0, 2)]), sample.fit([x, applied(EXP, x, Free(40.0))])
    assert [has_term_for_few_rows(formula, sample) for formula in (plain, spiked)] == [False, True]
    assert [Surroundings(sample).is_tame(formula) for formula in (plain, spiked)] == [True, False]
    twins = sample.fit([variable(0, 1.7), variable(0, 1.70001)])
    assert [has_cancelling_terms(formula, sample) for formula in (plain, twins)] == [False, True]


def test_the_verdict_and_the_stability_of_terms(rng):
    X = pd.DataFrame(rng.uniform(1, 4, (200, 2)), columns=["a", "b"])
    X["twin"] = X.b + rng.normal(0, 0.01, 200)
    exact, law, rough = (
        SymTreeRegressor().fit(X, 4 * X.a + X.b + rng.normal(0, s, 200)) for s in (0, 0.01, 1)
    )
    assert [model.verdict_ for model in (exact, law, rough)] == ["exact", "law", "approximation"]
    assert law.terms_.stability[1:].min() > 0.9
    strong, confounded = rough.terms_.stability[1:]
    assert confounded < 0.8 < strong
    assert "an approximation, not a law" in rough.summary()
    assert "80% of resamples: 1 of 2" in rough.summary()


def test_a_close_fit_that_leaves_a_pattern_is_no_law():
    x = np.linspace(0, 1, 300)
    assert (
        SymTreeRegressor(max_terms=1, wide_forms=False).fit(x[:, None], np.floor(20 * x)).verdict_
        == "approximation"
    )


def test_a_narrow_range_that_cannot_tell_two_forms_apart_shows_no_law(rng):
    def verdict(low, high):
        x = np.geomspace(low, high, 100)
        return SymTreeRegressor().fit(x[:, None], 9 * x / (x + 3) + rng.normal(0, 0.03, 100)).verdict_

    assert [verdict(2, 5), verdict(0.1, 50)] == ["approximation", "law"]


def test_every_formula_that_is_shown_reproduces_its_predictions(rng):
    X = pd.DataFrame({"year": rng.uniform(1990, 2020, 200)})
    y = 0.0123456 * (X.year - 2004.3) ** 2 + rng.normal(0, 0.2, 200)
    model = SymTreeRegressor(wide_forms=False).fit(X, y)

    def error(text, size=None):
        return np.abs(sympy.lambdify("year", sympy.sympify(text))(X.year) - model.predict(X, size)).max()

    assert error(model.text(digits=4)) > 0.1
    shown = model.summary()
    assert error(shown.headline[0].partition(" = ")[2]) < 0.01
    addends = (
        f"{weight}*{term}"
        for term, weight in zip(["1", *shown.table.term[1:]], shown.table.weight, strict=True)
    )
    assert error(" + ".join(addends)) < 0.01
    assert all(error(row.formula, row.n_terms) < 0.01 for row in model.equations_.itertuples())


def test_a_step_runs_alone(rng):
    X = rng.uniform(1, 4, (50, 2))
    state = SearchState(Sample(X, 3 * X[:, 0] ** 0.37 / X[:, 1]), Grammar(Box(X), WIDE_FUNCTIONS))
    power_laws.run(state)
    assert state.front.is_solved
    assert [float(k) for _, k in state.front.best.formula.terms[0].powers] == pytest.approx([0.37, -1])


def test_the_search_logs_its_steps(rng, caplog):
    with caplog.at_level(logging.INFO, "itgam.symtree"):
        SymTreeRegressor().fit(X := rng.uniform(1, 4, (50, 2)), X.sum(axis=1))
    assert "After sums: 2 terms" in caplog.text
