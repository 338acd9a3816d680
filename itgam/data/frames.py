"""Turn what an estimator is given into a DataFrame with one distinct text name for each column."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from itgam.errors import InputError


def training_frame(estimator: Any, X: Any) -> pd.DataFrame:
    """Check the `X` given to ``fit``, and set ``n_features_in_`` and ``feature_names_in_``."""
    frame, is_named = _as_frame(X)
    estimator.n_features_in_ = frame.shape[1]
    if is_named:
        estimator.feature_names_in_ = frame.columns.to_numpy(dtype=object)
    else:
        vars(estimator).pop("feature_names_in_", None)
    return frame


def prediction_frame(estimator: Any, X: Any) -> pd.DataFrame:
    """Check the `X` given to a fitted estimator.

    Columns are matched by name where both tables have names, so their order is free and only those that
    the model uses are needed. Otherwise they are matched by position.
    """
    frame, is_named = _as_frame(X)
    if is_named and hasattr(estimator, "feature_names_in_"):
        return frame
    if frame.shape[1] != estimator.n_features_in_:
        raise InputError(
            f"X has {frame.shape[1]} features, but {type(estimator).__name__} is expecting "
            f"{estimator.n_features_in_} features as input."
        )
    return frame.set_axis(input_names(estimator), axis=1)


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


def _as_frame(X: Any) -> tuple[pd.DataFrame, bool]:
    if not isinstance(X, pd.DataFrame) and hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if not isinstance(X, pd.DataFrame):
        # A list of mixed rows would otherwise become an array of text.
        array = check_array(X, dtype=object if isinstance(X, list) else None, ensure_all_finite=False)
        X = pd.DataFrame(array)
    if 0 in X.shape:
        raise InputError(f"The table has {X.shape[0]} rows and {X.shape[1]} columns; it needs some of each.")
    is_named = not np.array_equal(X.columns, np.arange(X.shape[1]))
    names = [str(name) for name in X.columns] if is_named else _default_names(X.shape[1])
    check_distinct(names)
    return X.set_axis(names, axis=1).infer_objects(), is_named
