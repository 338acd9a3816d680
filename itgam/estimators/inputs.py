"""The arguments of ``fit``, checked. Every estimator starts here."""

import warnings
from collections.abc import Collection
from numbers import Integral
from typing import Any, NamedTuple

import pandas as pd

from itgam.arrays import Floats
from itgam.data.frames import input_names, training_frame
from itgam.data.targets import sample_weights, target_series
from itgam.errors import InputError, unknown_name


class Given(NamedTuple):
    """The rows that have a target and a weight above zero, and how many had no target."""

    frame: pd.DataFrame
    y: pd.Series
    weights: Floats
    n_dropped: int


def given_rows(estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> Given:
    """Check the arguments of ``fit``, and set ``n_features_in_`` and ``feature_names_in_``."""
    return usable_rows(training_frame(estimator, X), y, sample_weight)


def usable_rows(frame: pd.DataFrame, y: Any, sample_weight: Any = None) -> Given:
    """The rows of a checked table that can be learnt from. A warning counts those with no target."""
    y, weights = target_series(y, frame), sample_weights(sample_weight, frame)
    is_missing = y.isna().to_numpy()
    used = ~is_missing & (weights > 0)
    if not used.any():
        raise InputError("No row has both a target and a weight: y is missing (NaN) in all that count.")
    if n_dropped := int(is_missing.sum()):
        warnings.warn(f"Dropped {n_dropped:,} of {len(y):,} rows with no target.", stacklevel=4)
    if used.all():
        return Given(frame, y, weights, 0)
    return Given(frame[used], y[used], weights[used], n_dropped)


def column_name(estimator: Any, given: str | int) -> str:
    """The name of a column that a setting gave by name or by position."""
    names = input_names(estimator)
    if str(given) in names:
        return str(given)
    if isinstance(given, Integral) and 0 <= given < len(names):
        return names[given]
    raise unknown_name("column", given, names)


def column_names(estimator: Any, given: Collection[str | int] | None) -> list[str]:
    """The same for a setting that is a list of columns, one name, or None."""
    if given is None:
        return []
    return [column_name(estimator, name) for name in ([given] if isinstance(given, str) else given)]
