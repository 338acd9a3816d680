"""Choose a family from the target."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from itgam.arrays import Floats
from itgam.data.columns import as_numbers
from itgam.data.targets import is_ordered
from itgam.errors import InputError
from itgam.estimators.inputs import Given, column_name
from itgam.gam.adaptive.isolated import is_wild_target
from itgam.gam.evaluation import prediction_table
from itgam.gam.families.poisson import is_count
from itgam.gam.response import Response

_LOW_COUNT = 3  # counts of events come down to about here, and amounts do not
_LEAST_AMOUNT = 20  # a median below it is of counts, even if low ones are rare
_SKEWNESS = 1  # that of a gamma distribution whose standard deviation is half its mean
_POISSON_TOLERANCE = 1.25  # a variance within this factor leaves the standard errors within a tenth
_AMOUNT_DISPERSION = 100  # past it, the Poisson part of the variance is negligible
_ROUNDED_RATE = 0.01  # of a count: a rate in a file has lost digits
_QUICK = {"certify": False, "interactions": False, "checkpoint": None, "search": "guided"}


class Inferred(NamedTuple):
    """A family's name, and why it was chosen."""

    family: str
    reason: str


def holds_classes(y: pd.Series, has_exposure: bool) -> bool:
    """Whether a target calls for a classifier."""
    is_numeric = pd.api.types.is_numeric_dtype(y) or pd.api.types.is_timedelta64_dtype(y)
    return not is_numeric or (y.nunique() == 2 and not has_exposure)


def class_family(y: pd.Series) -> Inferred:
    """The family that suits a target of classes."""
    if y.nunique() <= 2:
        return Inferred("binomial", "the target holds classes")
    if is_ordered(y):
        return Inferred("ordinal", "the target holds classes in an order")
    return Inferred("multinomial", "the target holds more than two classes, with no order given")


def rate_advice(response: Response, given: Given) -> list[str]:
    """Point a rate that is weighted by its exposure or its trials to the model of its counts.

    That is an error if the family cannot take the rate, and else a note.
    """
    if np.ptp(given.weights) == 0 or response.trials or not pd.api.types.is_float_dtype(given.y):
        return []
    y = as_numbers(given.y)
    counts = y * given.weights
    is_rate = y.min() >= 0 and np.allclose(counts, np.round(counts), rtol=0, atol=_ROUNDED_RATE)
    # Halves times even weights are whole by chance, but a rate of few values is no rate.
    if not is_rate or is_count(y).all() or not (counts > 0.5).any() or len(np.unique(y)) < 3:
        return []
    advice = (
        f"{response.name!r} times its weights gives whole numbers, so it looks like a rate. Make those "
        "counts the target, and name the column of weights as the exposure"
    )
    advice += ", or as the trials." if y.max() <= 1 and is_count(given.weights).all() else "."
    if not response.family.accepts(y).all():
        raise InputError(f"The {response.family.name} family takes {response.family.domain}. {advice}")
    return [] if response.family.accepts(-y).all() else [advice]


def infer_family(regressor: Any, given: Given) -> Inferred:
    """The family that suits a numeric target.

    Whether counts are Poisson depends on their spread around a model, so the regressor makes a quick one.
    """
    y, has_exposure = as_numbers(given.y), regressor.exposure is not None
    if regressor.trials is not None:
        return _trials_family(regressor, given)
    if np.isin(y, (0, 1)).all():
        if has_exposure:
            return Inferred("poisson", "the target counts events during an exposure")
        return Inferred("binomial", "the target is 0 or 1")
    if y.min() < 0:
        return Inferred("gaussian", "the target has negative values")
    if y.max() <= 1 and not has_exposure:
        return Inferred("beta" if y.min() > 0 and y.max() < 1 else "quasibinomial", "the target is a share")
    if is_count(y).all() and not _are_amounts(y, has_exposure):
        return _count_family(regressor, given, y)
    return _amount_family(y, has_exposure)


def _are_amounts(y: Floats, has_exposure: bool) -> bool:
    """Whether whole numbers are amounts, such as costs, whose zeros have few small values beside them."""
    if y.min() > 0:
        return bool(y.min() > _LOW_COUNT and not has_exposure)
    positive = y[y > 0]
    return bool(np.median(positive) > _LEAST_AMOUNT and np.sum(y == 0) > 5 * np.sum(positive <= _LOW_COUNT))


def _amount_family(y: Floats, has_exposure: bool) -> Inferred:
    tame = y[~is_wild_target(y)]
    is_skewed = np.mean((tame - tame.mean()) ** 3) > _SKEWNESS * tame.std() ** 3
    has_heap_at_zero = np.mean(y == 0) > 0.1
    if not (has_exposure or is_skewed or has_heap_at_zero):
        return Inferred("gaussian", "the target is an amount without a long tail")
    what = "an amount with an exposure" if has_exposure else "a skewed amount"
    if y.min() > 0:
        return Inferred("gamma", f"the target is {what}")
    return Inferred("tweedie", f"the target is {what}, and sometimes zero")


def _quick_fit(regressor: Any, family: str, given: Given) -> tuple[pd.DataFrame, float]:
    """The predictions of a quick model at its own rows, and its residual degrees of freedom."""
    quick = {name: value for name, value in _QUICK.items() if name in regressor.get_params()}
    with warnings.catch_warnings(action="ignore"):
        model = clone(regressor).set_params(family=family, **quick).fit(given.frame, given.y, given.weights)
    table = prediction_table(model.model_, given.frame, given.y, sample_weight=given.weights)
    return table, max(1, len(table) - model.edf_)


def _tolerance(spare: float) -> float:
    """The dispersion that passes for 1: a little more, or three of its standard errors."""
    return max(_POISSON_TOLERANCE, 1 + 3 * np.sqrt(2 / spare))


def _trials_family(regressor: Any, given: Given) -> Inferred:
    table, spare = _quick_fit(regressor, "binomial", given)
    trials, mean = as_numbers(given.frame[column_name(regressor, regressor.trials)]), table["predicted"]
    trials = trials[trials > 0]
    squares = trials * (table["observed"] - mean) ** 2 / (mean * (1 - mean)).clip(lower=1e-12)
    dispersion = np.average(squares, weights=table["weight"] / trials) * len(table) / spare
    reason = f"the target holds successes with {dispersion:.2g} times the binomial variance"
    # One trial has only one possible variance.
    return Inferred(
        "quasibinomial" if dispersion > _tolerance(spare) and trials.max() > 1 else "binomial", reason
    )


def _count_family(regressor: Any, given: Given, y: Floats) -> Inferred:
    has_exposure = regressor.exposure is not None
    table, spare = _quick_fit(regressor, "poisson", given)
    squares = (table["observed"] - table["predicted"]) ** 2 / table["predicted"]
    dispersion = np.average(squares, weights=table["weight"]) * len(table) / spare
    tolerance = _tolerance(spare)
    reason = f"the target holds counts with {dispersion:.2g} times Poisson's variance"
    if dispersion > _AMOUNT_DISPERSION and y.min() > 0:
        return _amount_family(y, has_exposure)
    if dispersion < 1 / tolerance and not has_exposure and y.mean() > 1:  # as ratings have
        return Inferred("gaussian", reason)
    return Inferred("negative_binomial" if dispersion > tolerance else "poisson", reason)
