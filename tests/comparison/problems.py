"""Simulated tables whose true features are known."""

import numpy as np
import pandas as pd
from scipy.special import expit

from itgam.comparison.method import encode

TRUE = ["wave", "slope", "group"]
FAMILIES = ["gaussian", "binomial"]


def easy(family, n_rows=600, seed=0):
    """Three features that matter and three that do not, the target, and its true mean."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(size=(n_rows, 5)), columns=["wave", "slope", "a", "b", "c"])
    X.insert(2, "group", rng.choice(["low", "mid", "top"], n_rows))
    eta = 2 * np.sin(5 * X.wave) + 5 * (X.slope - 0.5) + X.group.map({"low": -1.5, "mid": 0, "top": 1.5})
    if family == "gaussian":
        return X, (eta + rng.normal(0, 0.5, n_rows)).rename("y"), eta
    return X, (rng.uniform(size=n_rows) < expit(eta)).astype(int).rename("y"), expit(eta)


def table_of(X, y, family):
    return encode(X, y, family).table


def frame_of(table):
    """A table's features and target, in its own order of rows and columns."""
    return pd.DataFrame({feature.name: feature.values for feature in table.features}).assign(y=table.y)


def fitted_means(model, table):
    return model.mean({j: feature.values for j, feature in enumerate(table.features)}, table.n_rows)
