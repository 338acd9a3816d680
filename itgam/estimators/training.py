"""Turn a GAM estimator's settings and the arguments of its ``fit`` into encoded training rows."""

import warnings
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from sklearn.base import is_classifier

from itgam.checks import check_choice, check_number
from itgam.data.columns import as_numbers
from itgam.data.targets import lifetimes
from itgam.errors import InputError
from itgam.estimators.inference import class_family, infer_family, rate_advice
from itgam.estimators.inputs import Given, column_name, column_names, given_rows
from itgam.estimators.responses import response_for
from itgam.estimators.workers import check_workers
from itgam.gam.encoding import Choices, Training, encode_training
from itgam.gam.families import get_family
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
    given = given_rows(estimator, X, _target(estimator, y), sample_weight)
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
        family = class_family(given.y).family
    elif family == AUTO:
        family, reason = infer_family(estimator, given)
        notes.append(f"The family is {family}, because {reason}.")
    response = response_for(estimator, get_family(family), given)
    notes += rate_advice(response, given)
    given, dropped = _per_trial(given, response)
    training = encode_training(*given, response, choices)
    for caution in training.cautions:
        warnings.warn(caution, stacklevel=3)
    return replace(training, assumptions=(*notes, *dropped, *training.assumptions))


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


def _target(estimator: Any, y: Any) -> Any:
    """`y` with one value for each row, if the estimator and its family agree on what it is."""
    is_survival = hasattr(estimator, "predict_survival")
    if is_survival != (estimator.family != AUTO and get_family(estimator.family).is_survival):
        raise InputError("The cox family goes with HGHSSurvival and GAMSurvival, and they take no other.")
    return lifetimes(y) if is_survival else y


def _per_trial(given: Given, response: Response) -> tuple[Given, list[str]]:
    """The rows with shares for their successes, less those that had no trial, and a note on them."""
    y, weights = response.per_trial(*given[:3])
    kept = weights > 0
    if kept.all():
        return given._replace(y=y, weights=weights), []
    note = f"Dropped {(~kept).sum():,} rows with no trials."
    return Given(given.frame[kept], y[kept], weights[kept], given.n_dropped), [note]
