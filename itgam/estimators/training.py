"""Turn a GAM estimator's settings and the arguments of its ``fit`` into encoded training rows."""

import warnings
from collections.abc import Collection
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from itgam.checks import check_choice, check_number
from itgam.data.columns import as_numbers
from itgam.data.targets import lifetimes
from itgam.errors import InputError
from itgam.estimators.inference import class_family, infer_family, rate_advice
from itgam.estimators.inputs import Given, column_name, column_names, given_rows
from itgam.estimators.responses import response_for
from itgam.estimators.workers import check_workers
from itgam.gam.candidates import Choices
from itgam.gam.encoding import Training, encode_training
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
        group=None if estimator.groups is None else _group_name(estimator),
        pairs=_pairs(estimator),
        is_selection=hasattr(estimator, "max_concurvity"),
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


def _group_name(estimator: Any) -> str:
    if not isinstance(estimator.groups, str | Integral):
        raise InputError(
            "groups must name one column of X. Put the groups in X, and give that column's name."
        )
    return column_name(estimator, estimator.groups)  # type: ignore[arg-type]


def _pairs(estimator: Any) -> list[tuple[str, str]]:
    pairs = list(estimator.pairs or ())
    if any(isinstance(pair, str) or np.shape(pair) != (2,) for pair in pairs):
        raise InputError(f'pairs must be a list of pairs of columns, as in [("x", "z")], and is {pairs!r}.')
    return list(dict.fromkeys((column_name(estimator, a), column_name(estimator, b)) for a, b in pairs))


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
