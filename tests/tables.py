"""Simulated tables whose truth is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from itgam import GAMClassifier, GAMRegressor, HGHSClassifier, HGHSRegressor
from itgam.estimators.training import read_training
from itgam.gam.design import Design
from itgam.gam.families import get_family
from itgam.selection.fitter import Fitter

BASIC_FAMILIES = ["gaussian", "binomial", "poisson", "gamma"]
R_FAMILIES = {
    "gaussian": "gaussian()",
    "binomial": "binomial()",
    "poisson": "poisson()",
    "gamma": 'Gamma(link = "log")',
    "negative_binomial": "nb()",
    "tweedie": "tw()",
    "beta": "betar()",
}
SHAPES = {"θ": 3.0, "power": 1.4, "φ": 12.0, "ν": 12.0, "σ": 0.7, "cut 1": -1.0, "cut 2": 0.5}


def draw_target(family, eta, rng):
    mean, n = np.exp(eta), len(eta)
    if family == "tweedie":
        return rng.gamma(2 * rng.poisson(mean) + 1e-300, 0.5).round(6)
    return {
        "gaussian": lambda: eta + rng.normal(0, 0.5, n),
        "binomial": lambda: rng.binomial(1, expit(2 * eta)),
        "poisson": lambda: rng.poisson(mean),
        "gamma": lambda: rng.gamma(4, mean / 4),
        "negative_binomial": lambda: rng.negative_binomial(3, 3 / (3 + mean)),
        "beta": lambda: rng.beta(12 * expit(eta), 12 * expit(-eta)).clip(1e-6, 1 - 1e-6),
    }[family]()


def mixed(family="gaussian", n=400, seed=0):
    """wave, group, bend and flag matter. echo is a noisy copy of wave, and noise is unrelated."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "wave": rng.uniform(0, 1, n),
            "group": rng.choice(["a", "b", "c"], n),
            "bend": rng.lognormal(0, 0.5, n),
            "flag": rng.integers(0, 2, n),
            "noise": rng.normal(size=n),
        }
    )
    X["echo"] = X.wave**2 + rng.normal(0, 0.08, n)
    eta = np.sin(6 * X.wave) + X.group.map({"a": -0.5, "b": 0, "c": 0.6}) + np.log(X.bend) + 0.7 * X.flag
    return X, pd.Series(draw_target(family, eta.to_numpy(float) - 0.3, rng), name="y")


TRUE_FEATURES = ["wave", "group", "bend", "flag"]


def gam(family, **settings):
    return GAMClassifier(**settings) if family == "binomial" else GAMRegressor(family, **settings)


def hghs(family, **settings):
    return HGHSClassifier(**settings) if family == "binomial" else HGHSRegressor(family, **settings)


def training_for(estimator, X, y, weights=None):
    basis = "dissertation" if estimator.search == "dissertation" else None
    return read_training(estimator, X, y, weights, basis, force_in=estimator.force_in)


def design_of(name, X, eta, weights=None, **settings):
    """The design of a target of any family, drawn from one η. Further predictors are multiples of it."""
    rng, family = np.random.default_rng(0), get_family(name)
    etas = np.multiply.outer(eta, [1, -0.5][: family.n_predictors]).squeeze()
    y = family.draw(etas, np.array([SHAPES[name] for name in family.shape_names]), 0.25, rng)
    table = training_for(HGHSRegressor(**settings), X, eta, weights).table
    order = pd.Index(eta).get_indexer(table.y)  # the table has its rows in an order of its own
    return Design(replace(table, y=y[order], family=family))


def fitter_for(estimator, X, y, pool, weights=None):
    """Fits of any subset of a table, encoded as the estimator would."""
    return Fitter(Design(training_for(estimator, X, y, weights).table), pool)
