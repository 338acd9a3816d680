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


def two_classes(y: pd.Series) -> np.ndarray:
    """The two labels of a target that has no missing values, in sorted order."""
    if pd.api.types.is_float_dtype(y):
        as_numbers(y)
    labels = np.asarray(pd.Series(np.asarray(y.unique())).infer_objects())
    if len(labels) == 1:
        raise InputError(f"The target {y.name!r} has one class, {label(labels[0])!r}. It needs rows of two.")
    if len(labels) > 2 and labels.dtype.kind == "f" and type_of_target(labels) == "continuous":
        raise InputError(f"Unknown label type: the target {y.name!r} is continuous. Use a regressor for it.")
    if len(labels) > 2:
        shown = ", ".join(repr(label(value)) for value in labels[:6])
        more = ", ..." if len(labels) > 6 else ""
        raise InputError(
            f"Only binary classification is supported, and the target {y.name!r} has {len(labels)} classes "
            f"({shown}{more}). Recode it as one class against the rest."
        )
    return np.sort(labels) if labels.dtype != object else np.array(sorted(labels, key=str), dtype=object)
