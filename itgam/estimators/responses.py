"""Settle what a GAM estimator is to predict, and refuse before any fit what mgcv could not do."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier

from itgam.checks import check_choice
from itgam.data.columns import Column, describe_column, label
from itgam.data.targets import class_labels, is_ordered
from itgam.errors import InputError, unknown_name
from itgam.estimators.inputs import Given, column_name
from itgam.gam.encoding import MAX_ROWS
from itgam.gam.families import FAMILIES, Family
from itgam.gam.response import Response


def response_for(estimator: Any, family: Family, given: Given) -> Response:
    """The target under this family and the estimator's settings. It sets a classifier's ``classes_``."""
    name, classes = str(given.y.name), ()
    if is_classifier(estimator):
        family, classes = _classes(estimator, family, given)
    elif family.has_classes and not family.has_mean:
        raise InputError(f"The {family.name} family is for classes. Use HGHSClassifier or GAMClassifier.")
    offset, exposure, trials = (number_column(estimator, s, given) for s in ("offset", "exposure", "trials"))
    if trials:
        family = family.for_trials()
    elif family.needs_trials:
        raise InputError(f"The {family.name} family needs trials, the name of the column that counts them.")
    if exposure and family.is_survival:
        raise InputError("A survival model has no exposure: the time in its target is the time at risk.")
    if exposure and not family.takes_exposure:
        raise InputError(f"An exposure needs a family with a log link, such as poisson, not {family.name}.")
    if offset and family.n_predictors > 1:
        raise InputError(
            "An offset has no meaning where each class has its own predictor. Make it a feature."
        )
    _check_weights(family, given)
    response = Response(name, family, classes, offset, exposure, trials)
    if getattr(estimator, "interactions", False):
        response.need_mean("The search for interactions")
    if getattr(estimator, "criterion", "") == "r.sq":
        response.need_mean("criterion='r.sq'")
    if classes:
        estimator.classes_ = response.labels
    return response


def number_column(estimator: Any, setting: str, given: Given) -> Column | None:
    """The column of numbers that a setting names, if it names one."""
    name = getattr(estimator, setting, None)
    return None if name is None else describe_column(given.frame, column_name(estimator, name), "number")


def _classes(estimator: Any, family: Family, given: Given) -> tuple[Family, Any]:
    """The family for the target's classes, and those in the order of their codes."""
    choices = [name for name, other in FAMILIES.items() if other.has_classes]
    check_choice("family for a classifier called", family.name, choices)
    y, labels = given.y, class_labels(given.y).tolist()
    family = family.for_classes(str(y.name), len(labels))
    if len(labels) > 2 and y.dtype == "category":
        labels = [name for name in y.cat.categories.tolist() if name in labels]
    if family.is_ordered and not is_ordered(y) and any(isinstance(name, str) for name in labels):
        raise InputError(
            f"The classes of {y.name!r} have no order. Give it as pd.Categorical(y, [lowest, ..., highest], "
            "ordered=True), or to a command with --ordered."
        )
    if (positive := estimator.positive_class) is not None:
        if len(labels) > 2:
            raise InputError(
                f"positive_class is for two classes, and {y.name!r} has {len(labels)}. Leave it out."
            )
        is_positive = [name == positive or label(name) == label(positive) for name in labels]
        if not any(is_positive):
            raise unknown_name("class", positive, [label(name) for name in labels])
        labels = labels if is_positive[1] else labels[::-1]
    return family, tuple(labels)


def _check_weights(family: Family, given: Given) -> None:
    weights = given.weights
    if not family.has_weights and ((weights != np.round(weights)).any() or weights.sum() > MAX_ROWS):
        raise InputError(
            f"mgcv has no weights for the {family.name} family, so a weight can only repeat its row. Give "
            f"whole numbers that add up to at most {MAX_ROWS:,}, or leave the weights out."
        )
