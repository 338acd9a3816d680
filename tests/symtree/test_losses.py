"""Classes, counts and wild rows are fitted by their own likelihoods."""

import numpy as np
import pandas as pd
import pytest
import sympy
from scipy.special import expit
from scipy.stats import poisson
from sklearn.linear_model import LogisticRegression, PoissonRegressor

import itgam
from itgam import InputError, SymTreeClassifier, SymTreeRegressor
from itgam.symtree import tuning
from itgam.symtree.numerics.losses import Poisson


def table(rows, seed=0):
    rng = np.random.default_rng(seed)
    return rng, pd.DataFrame(rng.uniform(1, 4, (rows, 3)), columns=["a", "b", "c"])


def test_the_classifier_finds_the_log_odds_and_gives_logistic_regressions_weights(tmp_path):
    rng, X = table(1500)
    y = pd.Series(np.where(rng.random(1500) < expit(0.83 * X.a * X.b - 4.7), "yes", "no"), name="sold")
    SymTreeClassifier().fit(X, y).save(tmp_path / "model.itgam")
    model = itgam.load(tmp_path / "model.itgam")
    assert list(model.terms_.term[1:]) == ["a*b"]
    expected = LogisticRegression(C=np.inf, tol=1e-10).fit((X.a * X.b).to_frame(), y)
    np.testing.assert_allclose(model.terms_.weight, [*expected.intercept_, *expected.coef_[0]], rtol=0.01)
    assert model.summary().startswith("P(sold = yes) = 1/(1 + exp(-(")
    for expression in (model.sympy(), sympy.sympify(model.text())):
        np.testing.assert_allclose(sympy.lambdify("a, b", expression)(X.a, X.b), model.predict_proba(X)[:, 1])


def test_separable_classes_get_a_finite_formula():
    _, X = table(200)
    model = SymTreeClassifier().fit(X, X.a > X.b)
    _, new = table(500, seed=1)
    assert model.score(new, new.a > new.b) > 0.97
    assert model.n_terms_ <= 2


def test_classes_of_pure_noise_give_a_constant():
    sizes = [
        SymTreeClassifier().fit(X, rng.random(150) < 0.3).n_terms_
        for rng, X in (table(150, s) for s in range(6))
    ]
    assert sizes == [0] * 6


def test_counts_with_an_exposure_give_poisson_regressions_weights(tmp_path):
    rng, X = table(1000)
    X["years"] = rng.uniform(0.1, 5, 1000)
    y = rng.poisson(X.years * np.exp(0.63 * X.a / X.b - 0.77))
    SymTreeRegressor(loss="poisson", exposure="years").fit(X, y).save(tmp_path / "model.itgam")
    model = itgam.load(tmp_path / "model.itgam")
    assert list(model.terms_.term[1:]) == ["a/b"]
    expected = PoissonRegressor(alpha=0, tol=1e-10).fit((X.a / X.b).to_frame(), y / X.years, X.years)
    np.testing.assert_allclose(model.terms_.weight, [expected.intercept_, *expected.coef_], rtol=1e-4)
    for expression in (model.sympy(), sympy.sympify(model.text())):
        np.testing.assert_allclose(
            sympy.lambdify("a, b, years", expression)(X.a, X.b, X.years), model.predict(X)
        )
    with pytest.raises(InputError, match="exposure above 0"):
        model.predict(X.assign(years=0))


@pytest.mark.parametrize("model", [SymTreeClassifier(), SymTreeRegressor(loss="poisson")])
def test_rare_events_show_their_curve_in_a_small_sample(model, monkeypatch):
    monkeypatch.setattr(tuning, "SEARCH_ROWS", 500)
    rng, X = table(20_000)
    eta = 1.2 * (X.a - 2.5) ** 2 - 5.8
    model.set_params(wide_forms=False).fit(X, 1 * (rng.random(len(X)) < expit(eta)))
    assert np.abs(model.formula_.linear_predictor(X) - eta).mean() < 0.15


def test_thinned_moments_are_those_of_the_rows_that_are_kept():
    counts, eta, thinning = np.arange(60), np.array([-3.0, 0.5]), 0.1
    chances = poisson.pmf(counts[:, None], np.exp(eta)) * np.where(counts, 1, thinning)[:, None]
    chances /= chances.sum(axis=0)
    mean, variance = Poisson().thinned_moments(counts, eta, thinning)
    np.testing.assert_allclose([mean, variance + mean**2], [counts @ chances, counts**2 @ chances])


def test_a_rare_level_with_a_strong_effect_gets_its_weight():
    rng, X = table(1500)
    X["flag"] = 1.0 * (X.index < 30)
    y = rng.random(1500) < expit(0.5 * X.a + 5.5 * X.flag - 4.5)
    weights = SymTreeClassifier(wide_forms=False).fit(X, y).terms_.set_index("term").weight
    assert weights["flag"] == pytest.approx(5.5, abs=1.2)


def test_a_jump_at_zero_gets_no_vanishing_exponent():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"spent": rng.lognormal(4, 2, 1000) * (rng.random(1000) < 0.7), "age": rng.random(1000)})
    model = SymTreeClassifier().fit(X, (X.spent > 0) | (rng.random(1000) < 0.07))
    assert model.n_terms_ and all(abs(power.exp) >= 0.05 for power in model.sympy().atoms(sympy.Pow))


def test_overdispersed_counts_buy_no_terms():
    rng, X = table(400)
    assert SymTreeRegressor(loss="poisson").fit(X, rng.negative_binomial(1, 0.05, 400)).n_terms_ == 0


@pytest.mark.parametrize("noise", [0, 0.05])
def test_the_robust_loss_sees_through_wild_rows(noise):
    rng, X = table(200)
    truth = 2.3 * X.a**2 / X.b
    y = (truth + rng.normal(0, noise, 200)).mask(X.index % 12 == 0, rng.normal(100, 200, 200))
    model = SymTreeRegressor(loss="robust").fit(X, y)
    assert list(model.terms_.term[1:]) == ["a**2/b"]
    np.testing.assert_allclose(model.predict(X), truth, rtol=max(noise / 10, 1e-8))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (SymTreeRegressor(loss="poison"), "Did you mean 'poisson'"),
        (SymTreeRegressor(loss="poisson"), "must be 0 or more"),
        (SymTreeRegressor(exposure="a"), "An exposure is for counts"),
        (SymTreeRegressor("paper", loss="robust"), "loss is not part of search='paper'"),
        (SymTreeClassifier(), "continuous"),
    ],
)
def test_a_loss_that_does_not_suit_is_explained(model, message):
    _, X = table(30)
    with pytest.raises(InputError, match=message):
        model.fit(X, X.a - 2)
