"""The target and the sample weights that an estimator is given."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import type_of_target

from itgam.arrays import Floats
from itgam.data.columns import as_numbers, first_cell, label
from itgam.errors import InputError


def target_series(y: Any, frame: pd.DataFrame) -> pd.Series:
    """`y` as a named Series with the rows of `frame`, matched by position."""
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        y = y.iloc[:, 0]
    if isinstance(y, pd.Categorical):  # which may have an order
        y = pd.Series(y)
    if getattr(y, "shape", ())[1:] == (2,):
        raise InputError(
            "y should be a 1d array, and it has two columns. A time with its event needs HGHSSurvival or "
            "GAMSurvival, and successes need their trials as a column of X, named by trials."
        )
    if not isinstance(y, pd.Series):
        y = pd.Series(column_or_1d(np.asarray(y, dtype=object if isinstance(y, list) else None), warn=True))
    if len(y) != len(frame):
        raise InputError(f"X has {len(frame):,} rows and y has {len(y):,}. They must have the same rows.")
    return y.set_axis(frame.index).rename("y" if y.name is None else str(y.name)).infer_objects()


def sample_weights(sample_weight: Any, frame: pd.DataFrame) -> Floats:
    """One finite weight of at least 0 for each row."""
    if sample_weight is None:
        return np.ones(len(frame))
    name = getattr(sample_weight, "name", None) or "sample_weight"
    given = np.asarray(sample_weight)
    if given.shape not in ((), (len(frame),)):
        raise InputError(
            f"sample_weight has shape {given.shape}. It needs one number for each of {len(frame):,} rows."
        )
    values = pd.Series(np.broadcast_to(given, len(frame)), index=frame.index, name=name)
    weights = as_numbers(values)
    if not (weights >= 0).all():
        raise InputError(f"{first_cell(values, ~(weights >= 0))}. Give every row a weight of 0 or more.")
    if not weights.any():
        raise InputError("Every sample weight is zero. At least one must be positive.")
    return weights


def class_labels(y: pd.Series) -> np.ndarray:
    """The labels of a target that has no missing values, in sorted order."""
    if pd.api.types.is_float_dtype(y):
        as_numbers(y)
    labels = np.asarray(pd.Series(np.asarray(y.unique())).infer_objects())
    if len(labels) == 1:
        raise InputError(f"The target {y.name!r} has one class, {label(labels[0])!r}. It needs rows of two.")
    if len(labels) > 2 and labels.dtype.kind == "f" and type_of_target(labels) == "continuous":
        raise InputError(f"Unknown label type: the target {y.name!r} is continuous. Use a regressor for it.")
    return sorted_labels(labels)


def sorted_labels(labels: np.ndarray) -> np.ndarray:
    return np.sort(labels) if labels.dtype != object else np.array(sorted(labels, key=str), dtype=object)


def two_classes(y: pd.Series) -> np.ndarray:
    """The same, for a method that takes only two."""
    if len(labels := class_labels(y)) > 2:
        shown = ", ".join(repr(label(value)) for value in labels[:6])
        more = ", ..." if len(labels) > 6 else ""
        raise InputError(
            f"Only binary classification is supported, and the target {y.name!r} has {len(labels)} classes "
            f"({shown}{more}). Recode it as one class against the rest."
        )
    return labels


def is_ordered(y: pd.Series) -> bool:
    """Whether a target is an ordered category."""
    return isinstance(y.dtype, pd.CategoricalDtype) and bool(y.dtype.ordered)


def lifetimes(y: Any) -> pd.Series:
    """A survival target as one column of pairs (time, event), named after the time.

    It is given as two columns, the time and then the event, or as scikit-survival's record array, which has
    the event first. A row that lacks either is missing. What this returns can be given again.
    """
    if holds_lifetimes(y):
        return y
    if getattr(getattr(y, "dtype", None), "names", None):
        y = pd.DataFrame(y)
        y = y.iloc[:, ::-1] if y.dtypes.iloc[0].kind == "b" else y
    if np.ndim(y) != 2 or np.shape(y)[1] != 2:
        raise InputError("A survival model needs y with two columns: the time, and then the event as 1 or 0.")
    if not isinstance(y, pd.DataFrame):
        y = pd.DataFrame(y, columns=["time", "event"])
    times, events = y.iloc[:, 0], y.iloc[:, 1]
    time, event = as_numbers(times), _events(events)
    if (time < 0).any():
        raise InputError(f"{first_cell(times, time < 0)}. A time to an event cannot be negative.")
    pairs = pd.Series(list(zip(time.tolist(), event.tolist(), strict=True)), y.index, object, times.name)
    return pairs.mask(np.isnan(time + event))


def holds_lifetimes(y: Any) -> bool:
    """Whether a target is as `lifetimes` returns it."""
    return (
        isinstance(y, pd.Series) and y.dtype == object and all(isinstance(pair, tuple) for pair in y.dropna())
    )


def _events(cells: pd.Series) -> Floats:
    is_event, is_censored = (
        cells.astype(object).map(label).str.strip().str.lower().isin(words).to_numpy()
        for words in (("1", "true", "yes"), ("0", "false", "no"))
    )
    if (is_other := ~(is_event | is_censored) & cells.notna().to_numpy()).any():
        raise InputError(
            f"{first_cell(cells, is_other)}, but it is taken for the event, which comes after the time. It "
            "must be 1 where the event happened, and 0 where the time is censored."
        )
    return np.select([is_event, is_censored], [1.0, 0.0], np.nan)
