"""Turn what an estimator is given into a DataFrame with one distinct text name for each column."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from itgam.errors import InputError


def training_frame(estimator: Any, X: Any) -> pd.DataFrame:
    """Check the `X` given to ``fit``, and set ``n_features_in_`` and, for a table, ``feature_names_in_``.

    The columns of an array, and those of a table that are labelled 0, 1, ..., are named x0, x1, ...
    """
    frame, is_table = _as_frame(X)
    if np.array_equal(frame.columns, np.arange(frame.shape[1])):
        frame = frame.set_axis(_default_names(frame.shape[1]), axis=1)
    frame = frame.set_axis([str(name) for name in frame.columns], axis=1)
    estimator.n_features_in_ = frame.shape[1]
    if is_table:
        estimator.feature_names_in_ = frame.columns.to_numpy(dtype=object)
    else:
        vars(estimator).pop("feature_names_in_", None)
    return frame


def prediction_frame(estimator: Any, X: Any) -> pd.DataFrame:
    """Check the `X` given to a fitted estimator.

    Columns are matched by name where both tables have names, whole numbers included, so their order is free
    and only those that the model uses are needed. Otherwise they are matched by position.
    """
    frame, is_table = _as_frame(X)
    frame = frame.set_axis([str(name) for name in frame.columns], axis=1)
    given, names = list(frame.columns), input_names(estimator)
    positions = _positions(len(names))
    if is_table and hasattr(estimator, "feature_names_in_"):
        if not set(given).isdisjoint(names):
            return frame
        if names == _default_names(len(names)):
            if not set(given).isdisjoint(positions):
                return frame.rename(columns=dict(zip(positions, names, strict=True)))
        elif given != _positions(len(given)):
            return frame  # A column that the model needs is reported when it is read.
    elif sorted(given) == sorted(names):
        return frame
    elif given != positions and sorted(given) == sorted(positions):
        raise InputError(
            f"The columns are labelled {', '.join(given[:6])}, out of order, and the model was fitted "
            "without labels. Put them in the order of the training columns, and pass X.to_numpy()."
        )
    if len(given) != len(names):
        raise InputError(
            f"X has {len(given)} features, but {type(estimator).__name__} is expecting {len(names)} features "
            "as input."
        )
    return frame.set_axis(names, axis=1)


def input_names(estimator: Any) -> list[str]:
    """The names of the columns that the estimator was fitted on: their own, or x0, x1, ..."""
    return list(getattr(estimator, "feature_names_in_", _default_names(estimator.n_features_in_)))


def check_distinct(names: Iterable[str]) -> None:
    """Refuse a table in which two columns have one name."""
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{count} columns are named {name!r}. Give each column its own name.")


def _default_names(count: int) -> list[str]:
    return [f"x{j}" for j in range(count)]


def _positions(count: int) -> list[str]:
    return [str(j) for j in range(count)]


def _as_frame(X: Any) -> tuple[pd.DataFrame, bool]:
    """`X` as a DataFrame, and whether it came as a table and not as an array."""
    if not isinstance(X, pd.DataFrame) and hasattr(X, "to_pandas"):
        X = X.to_pandas()
    is_table = isinstance(X, pd.DataFrame)
    if not is_table:
        # A list of mixed rows would otherwise become an array of text.
        array = check_array(X, dtype=object if isinstance(X, list) else None, ensure_all_finite=False)
        X = pd.DataFrame(array)
    if 0 in X.shape:
        raise InputError(f"The table has {X.shape[0]} rows and {X.shape[1]} columns; it needs some of each.")
    check_distinct(map(str, X.columns))
    return X.infer_objects(), is_table
