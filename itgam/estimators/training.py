"""Turn a GAM estimator's settings and the arguments of its ``fit`` into encoded training rows."""

import warnings
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from sklearn.base import is_classifier

from itgam.checks import check_choice, check_number
from itgam.data.columns import as_numbers, describe_column
from itgam.data.targets import two_classes
from itgam.errors import InputError
from itgam.estimators.inference import infer_family
from itgam.estimators.inputs import Given, column_name, column_names, given_rows
from itgam.estimators.workers import check_workers
from itgam.gam.encoding import Choices, Training, encode_training
from itgam.gam.families import FAMILIES, get_family
from itgam.gam.response import Response
from itgam.gam.terms import get_kind

BASES = ("adaptive", "dissertation")
AUTO = "auto"


def read_training(
    estimator: Any,
    X: Any,
    y: Any,
    sample_weight: Any,
    basis: str | None = None,
    keep_out: Collection[str | int] | None = None,
    force_in: Collection[str | int] | None = None,
) -> Training:
    """Check the settings and the data. `basis` overrides the estimator's."""
    check_workers(estimator)
    check_number("max_k", estimator.max_k, 3)
    check_choice("basis", estimator.basis, BASES)
    given = given_rows(estimator, X, y, sample_weight)
    named = {column_name(estimator, column): kind for column, kind in (estimator.kinds or {}).items()}
    choices = Choices(
        {name: get_kind(name, kind) for name, kind in named.items()},
        column_names(estimator, keep_out),
        column_names(estimator, force_in),
        is_adaptive=(basis or estimator.basis) == "adaptive",
    )
    given, notes = _with_exposure(estimator, given)
    family = estimator.family
    if family == AUTO and is_classifier(estimator):
        family = "binomial"
    elif family == AUTO:
        family, reason = infer_family(estimator, given)
        notes.append(f"The family is {family}, because {reason}.")
    training = encode_training(*given, _response(estimator, family, given), choices)
    for caution in training.cautions:
        warnings.warn(caution, stacklevel=3)
    return replace(training, assumptions=(*notes, *training.assumptions))


def _with_exposure(estimator: Any, given: Given) -> tuple[Given, list[str]]:
    """The rows, less those in which nothing was at risk and nothing happened, and a note on them."""
    if estimator.exposure is None:
        return given, []
    exposure = as_numbers(given.frame[column_name(estimator, estimator.exposure)])
    kept = (exposure != 0) | (given.y != 0).to_numpy(dtype=bool)
    if kept.all():
        return given, []
    note = f"Dropped {(~kept).sum():,} rows with no exposure and a target of 0."
    warnings.warn(note, stacklevel=4)
    return Given(given.frame[kept], given.y[kept], given.weights[kept], given.n_dropped), [note]


def _response(estimator: Any, family_name: str, given: Given) -> Response:
    family = get_family(family_name)
    classes: tuple[object, ...] = ()
    if is_classifier(estimator):
        choices = [name for name, other in FAMILIES.items() if other.has_classes]
        check_choice("family for a classifier called", family.name, choices)
        estimator.classes_ = two_classes(given.y)
        classes = tuple(estimator.classes_.tolist())
    if estimator.exposure is not None and not family.takes_exposure:
        raise InputError(f"An exposure needs a family with a log link, such as poisson, not {family.name}.")
    offset, exposure = (
        None if name is None else describe_column(given.frame, column_name(estimator, name), "number")
        for name in (estimator.offset, estimator.exposure)
    )
    return Response(str(given.y.name), family, classes, offset, exposure)
