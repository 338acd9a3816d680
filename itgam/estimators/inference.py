"""Choose a family, and with it an estimator, from the target."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from itgam.data.columns import as_numbers
from itgam.estimators.hghs import HGHSClassifier, HGHSRegressor
from itgam.gam.evaluation import prediction_table
from itgam.gam.families import get_family

_LARGEST_LOW_COUNT = 3


def selector_for(family: str, **settings: Any) -> HGHSRegressor | HGHSClassifier:
    """The HGHS estimator of a family."""
    chosen = get_family(family)
    return (HGHSClassifier if chosen.has_classes else HGHSRegressor)(chosen.name, **settings)


def infer_family(
    X: pd.DataFrame, y: pd.Series, sample_weight: Any = None, **settings: Any
) -> tuple[str, str]:
    """The family that suits a target, and the reason. `settings` are those of `HGHSRegressor`.

    Whether counts are Poisson depends on their spread around a model, so for them a quick one is selected.
    """
    has_exposure = settings.get("exposure") is not None
    if not pd.api.types.is_numeric_dtype(y):
        return "binomial", "the target holds labels"
    if y.nunique() == 2 and not has_exposure:
        return "binomial", "the target has two values"
    values = as_numbers(y.dropna())
    if not len(values) or not get_family("poisson").accepts(values).all():
        if has_exposure:
            return "gamma" if (values > 0).all() else "tweedie", "the target is an amount with an exposure"
        return "gaussian", "the target is continuous"
    if not has_exposure and values.min() > _LARGEST_LOW_COUNT:
        return "gaussian", "the target's whole numbers stay far from zero"
    quick: dict[str, Any] = {"certify": False, "interactions": False, "checkpoint": None, "search": "guided"}
    with warnings.catch_warnings(action="ignore"):
        model = HGHSRegressor("poisson", **settings | quick).fit(X, y, sample_weight)
    table = prediction_table(model.model_, X, y, sample_weight=sample_weight)
    squares = (table["observed"] - table["predicted"]) ** 2 / table["predicted"]
    spare = max(1, len(table) - model.edf_)
    dispersion = np.average(squares, weights=table["weight"]) * len(table) / spare
    tolerance = max(1.25, 1 + 3 * np.sqrt(2 / spare))
    reason = f"the target holds counts with {dispersion:.2g} times Poisson's variance"
    if dispersion < 1 / tolerance and not has_exposure and values.mean() > 1:
        return "gaussian", reason
    return "negative_binomial" if dispersion > tolerance else "poisson", reason
