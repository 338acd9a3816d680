"""Intervals for new observations, against R and against simulated rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

from itgam import GAMClassifier, GAMRegressor, InputError
from itgam.gam.families.distributions import CompoundPoisson
from itgam.gam.families.tweedie import Tweedie
from tests.literal import run_r
from tests.tables import TRUE_FEATURES, mixed


@pytest.mark.parametrize(
    "family", ["gaussian", "poisson", "gamma", "negative_binomial", "tweedie", "beta", "quasibinomial"]
)
def test_95_percent_of_new_rows_are_covered(family):
    drawn = "beta" if family == "quasibinomial" else family
    (X, y), (X_new, y_new) = mixed(drawn, n=1000), mixed(drawn, n=10_000, seed=1)
    bounds = GAMRegressor(family).fit(X[TRUE_FEATURES], y).predict_interval(X_new)
    assert 0.93 <= y_new.between(bounds.lower, bounds.upper).mean() <= 0.97


def test_a_weighted_linear_model_has_the_interval_of_lm():
    X, y = mixed(n=25)
    X, weights = X[["wave", "bend"]], np.linspace(1, 4, 25)
    model = GAMRegressor(kinds=dict.fromkeys(X, "linear")).fit(X, y, weights)
    expected = run_r(
        'list(bounds = predict(lm(y ~ wave + bend, d, weights = w), d, interval = "prediction", level = 0.8, weights = d$w))',
        d=X.assign(y=y, w=weights),
    )
    assert_allclose(model.predict_interval(X, 0.8, weights), expected["bounds"][:, 1:], rtol=1e-5)


@pytest.mark.filterwarnings("ignore::itgam.errors.NoveltyWarning")
@pytest.mark.parametrize("basis", ["adaptive", "dissertation"])
def test_the_error_of_a_curve_widens_the_interval(basis):
    X, y = mixed(n=80)
    X.loc[::7, "wave"] = np.nan
    model = GAMRegressor(basis=basis).fit(X[["wave", "bend", "echo"]], y)
    X = X.assign(bend=X.bend * 2)
    bounds, (_, errors) = model.predict_interval(X, 2 * norm.cdf(1) - 1), model.predict(X, return_std=True)
    assert_allclose((bounds.upper - bounds.lower) / 2, np.sqrt(model.model_.scale + errors**2), rtol=0.012)


@pytest.mark.parametrize(("mean", "power"), [(0.05, 1.5), (3, 1.2), (3, 1.9), (5000, 1.3)])
def test_tweedie_quantiles_are_those_of_its_draws(mean, power):
    draws = Tweedie().draw(np.full(200_000, np.log(mean)), np.array([power]), 2, np.random.default_rng(0))
    shares = np.array([0.3, 0.85, 0.99])
    quantiles = CompoundPoisson(np.full(3, float(mean)), np.full(3, 2 * mean**power), power).ppf(shares)
    assert_allclose(quantiles, np.quantile(draws, shares), rtol=0.03)


def test_a_class_has_no_interval():
    X, y = mixed("binomial")
    with pytest.raises(InputError, match="no interval"):
        GAMClassifier().fit(X[["flag"]], y).predict_interval(X)
