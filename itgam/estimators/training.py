"""Turn a GAM estimator's settings and the arguments of its ``fit`` into encoded training rows."""

import warnings
from collections.abc import Collection
from typing import Any

from sklearn.base import is_classifier

from itgam.checks import check_choice, check_number
from itgam.data.columns import Column
from itgam.data.targets import two_classes
from itgam.errors import InputError
from itgam.estimators.inputs import Given, column_name, column_names, given_rows
from itgam.estimators.workers import check_workers
from itgam.gam.encoding import Training, encode_training
from itgam.gam.families import FAMILIES, get_family
from itgam.gam.response import Response
from itgam.gam.terms import get_kind


def read_training(
    estimator: Any, X: Any, y: Any, sample_weight: Any, keep_out: Collection[str | int] | None = None
) -> Training:
    """Check the settings and the data. Nothing has been started yet."""
    check_workers(estimator)
    check_number("max_k", estimator.max_k, 3)
    given = given_rows(estimator, X, y, sample_weight)
    named = {column_name(estimator, column): kind for column, kind in (estimator.kinds or {}).items()}
    kinds = {name: get_kind(name, kind) for name, kind in named.items()}
    response = _response(estimator, given)
    training = encode_training(*given, response, kinds, column_names(estimator, keep_out))
    for caution in training.cautions:
        warnings.warn(caution, stacklevel=3)
    return training


def _response(estimator: Any, given: Given) -> Response:
    family = get_family(estimator.family)
    classes: tuple[object, ...] = ()
    if is_classifier(estimator):
        choices = [name for name, other in FAMILIES.items() if other.has_classes]
        check_choice("family for a classifier called", family.name, choices)
        estimator.classes_ = two_classes(given.y)
        classes = tuple(estimator.classes_.tolist())
    if estimator.exposure is not None and not family.takes_exposure:
        raise InputError(f"An exposure needs a family with a log link, such as poisson, not {family.name}.")
    offset, exposure = (
        None if name is None else Column(column_name(estimator, name), "number")
        for name in (estimator.offset, estimator.exposure)
    )
    return Response(str(given.y.name), family, classes, offset, exposure)
