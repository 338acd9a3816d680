"""Exports of risks, of the chances of several classes, and of expected successes."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from itgam import GAMClassifier, GAMRegressor, GAMSurvival
from tests.export.engines import ENGINES, r_session
from tests.gam.test_targets import features, grades, kinds_of, lifetimes

FAMILIES = ["cox", "multinomial", "ordinal", "binomial"]


@cache
def fitted(family):
    """A model, and its training rows with their target."""
    X, eta, rng = features()
    X = X.drop(columns="b")
    if family == "cox":
        y = lifetimes(eta, rng)
        return GAMSurvival(max_k=5).fit(X, y), X.join(y)
    if family == "binomial":
        X["n"] = rng.integers(1, 9, len(X))
        X["y"] = rng.binomial(X["n"], expit(eta))
        return GAMRegressor(family, trials="n", max_k=5).fit(X.drop(columns="y"), X["y"]), X
    y = (grades if family == "ordinal" else kinds_of)(eta, rng).rename("y")
    return GAMClassifier(max_k=5).fit(X, y), X.join(y)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("family", FAMILIES)
def test_an_export_predicts_as_the_model_does(family, engine, tmp_path):
    model, rows = fitted(family)
    X = rows[list(model.feature_names_in_)][:20]
    expected = model.predict(X)[:, None]
    if classes := model.model_.response.classes:
        expected = model.predict_proba(X)[:, [list(model.classes_).index(name) for name in classes]]
    assert_allclose(ENGINES[engine](model, X, tmp_path), expected, rtol=0.005)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_r_script_fits_the_same_model(family, tmp_path):
    model, rows = fitted(family)
    weights = "d$event" if family == "cox" else 1
    eta = r_session(model, tmp_path, f"list(eta = predict(refit(d, {weights}), prepare(d)))", d=rows)["eta"]
    gaps = eta - model.predict_link(rows[list(model.feature_names_in_)])
    assert np.abs(gaps - gaps.mean() * (family == "cox")).max() < 0.01
