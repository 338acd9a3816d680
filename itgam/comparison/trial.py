"""Fit one estimator on some rows and predict others. This runs on a worker."""

import pickle
import time
import warnings
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.pipeline import Pipeline

from itgam.arrays import Floats, Ints
from itgam.cluster.deadline import Deadline
from itgam.comparison.method import Method
from itgam.data.columns import describe_columns
from itgam.errors import ItgamError
from itgam.estimators.base import BaseGAM
from itgam.estimators.symtree import SymTreeClassifier, SymTreeRegressor
from itgam.gam.terms.base import MISSING
from itgam.symtree.inputs import features_of


@dataclass(frozen=True, eq=False)
class Dataset:
    """Every row of a comparison. A binary target is coded as 0 and 1."""

    frame: pd.DataFrame
    y: pd.Series
    is_binary: bool
    group: str | None = None

    @property
    def without_group(self) -> pd.DataFrame:
        return self.frame if self.group is None else self.frame.drop(columns=self.group)


@dataclass(frozen=True, eq=False)
class Trial:
    """What one fit gave.

    Attributes
    ----------
    predicted : array
        The expected target, or the probability of the second class, at each test row.
    features : tuple of str
    concurvity : dict or None
        Each feature's worst concurvity, if the estimator knows it.
    failure : str
        Why there is no result, if there is none.
    is_stopped : bool
        Whether that is the time limit.
    """

    predicted: Floats = field(default_factory=lambda: np.empty(0))
    features: tuple[str, ...] = ()
    concurvity: dict[str, float] | None = None
    seconds: float = np.nan
    notes: tuple[str, ...] = ()
    failure: str = ""
    is_stopped: bool = False


def run_pickled(
    data: Dataset, pickled: bytes, deadline: Deadline | None, train: Ints, test: Ints
) -> Trial | None:
    """`run_trial` within any `deadline`, or None if this worker cannot import the estimator."""
    try:
        estimator = pickle.loads(pickled)
    except Exception:
        return None
    run = partial(run_trial, data, estimator, train, test)
    if deadline is None:
        return run()
    reason = f"A fit passed the time limit of {deadline.seconds:g} s. Raise that limit to wait for it."
    return deadline.call(run, Trial(failure=reason, is_stopped=True))


def run_trial(data: Dataset, estimator: Any, train: Ints, test: Ints) -> Trial:
    """Fit and predict. A failure is a result, so that the other methods can go on."""
    frame = data.without_group if getattr(estimator, "groups", None) is None else data.frame
    X_train, X_test, y = frame.iloc[train], frame.iloc[test], data.y.iloc[train]
    try:
        try:
            return _attempt(estimator, X_train, X_test, y, data.is_binary, {})
        except (ValueError, TypeError):
            # The estimator may have refused text or gaps, which is worth a second try with numbers alone.
            if _is_complete_and_numeric(data.frame) or isinstance(estimator, Method | BaseGAM):
                raise
        X_train, X_test, owners = numeric_tables(X_train, X_test)
        return _attempt(estimator, X_train, X_test, y, data.is_binary, owners)
    except Exception as error:
        kind = "" if isinstance(error, ItgamError) else f"{type(error).__name__}: "
        return Trial(failure=" ".join(f"{kind}{error}".split()))


def _is_complete_and_numeric(frame: pd.DataFrame) -> bool:
    return all(dtype.kind in "biuf" for dtype in frame.dtypes) and bool(frame.notna().all(axis=None))


def numeric_tables(
    train: pd.DataFrame, test: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, str]]:
    """Both tables with indicators for levels and gaps, medians in the gaps, and each new column's source."""
    both = pd.concat([train, test])
    columns, owners = {}, {}
    for feature in features_of(describe_columns(train, keep_row_numbers=True)[0]):
        values = feature.column.encode(both)
        if feature.level is not None:
            values = (values == feature.level).astype(float)
        columns[feature.name] = np.nan_to_num(values, nan=np.nanmedian(values[: len(train)]))
        name = feature.column.name
        owners[feature.name] = name
        if train[name].hasnans:
            indicator = f"{name}{MISSING}"
            columns[indicator] = both[name].isna().to_numpy(float)
            owners[indicator] = name
    table = pd.DataFrame(columns, both.index)
    return table.iloc[: len(train)], table.iloc[len(train) :], owners


def _attempt(
    estimator: Any,
    train: pd.DataFrame,
    test: pd.DataFrame,
    y: pd.Series,
    is_binary: bool,
    owners: dict[str, str],
) -> Trial:
    with warnings.catch_warnings(record=True, action="always") as caught:
        started = time.perf_counter()
        model = clone(estimator, safe=False)
        model.fit(train, y)
        seconds = time.perf_counter() - started
        predicted = _predict(model, test, is_binary) if len(test) else np.empty(0)
    if not np.isfinite(predicted).all():
        return Trial(failure="Some of its predictions are not finite.")
    notes = []
    if owners:
        notes.append("It was given numbers: indicators for levels and gaps, and medians in the gaps.")
    notes += [" ".join(str(w.message).split()) for w in caught if issubclass(w.category, UserWarning)]
    features = tuple(dict.fromkeys(owners.get(name, name) for name in _features(model, list(train.columns))))
    return Trial(predicted, features, _own_concurvity(model), seconds, tuple(notes))


def _own_concurvity(model: Any) -> dict[str, float] | None:
    """Each feature's worst concurvity, if the fitted estimator has measured it."""
    if isinstance(model, Method):
        return dict(model.concurvity_)
    if isinstance(model, BaseGAM):
        return dict(model.terms_["concurvity"].dropna())
    return None


def _predict(model: Any, test: pd.DataFrame, is_binary: bool) -> Floats:
    if is_binary and hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(test), dtype=float)[:, 1]
    if hasattr(model, "__sklearn_tags__") and is_classifier(model):
        raise ItgamError(
            "It gives no probabilities. Wrap it in CalibratedClassifierCV."
            if is_binary
            else "It is a classifier, and the target is continuous."
        )
    predicted = np.asarray(model.predict(test), dtype=float).reshape(len(test))
    return predicted.clip(0, 1) if is_binary else predicted


def _features(model: Any, names: list[str]) -> list[str]:
    """The columns that a fitted estimator uses, as far as it tells. Otherwise all of them."""
    if isinstance(model, SymTreeRegressor | SymTreeClassifier):
        return [model.formula_.features[j].column.name for j in sorted(model.formula_.total.columns)]
    if isinstance(model, BaseGAM):
        return [term.name for term in model.model_.terms if not term.kind.is_grouping]
    if isinstance(model, Method):
        return model.selected_features_
    if isinstance(model, Pipeline):
        try:
            passed = list(model[:-1].get_feature_names_out(names)) if len(model) > 1 else names
        except (AttributeError, ValueError):
            return names
        return _features(model[-1], passed) if set(passed) <= set(names) else names
    if hasattr(model, "best_estimator_"):
        return _features(model.best_estimator_, names)
    for attribute in ("support_", "coef_", "feature_importances_"):
        weights = np.ravel(getattr(model, attribute, ()))
        if len(weights) == len(names) and weights.dtype.kind in "bf":
            return [name for name, weight in zip(names, weights, strict=True) if weight]
    return names
