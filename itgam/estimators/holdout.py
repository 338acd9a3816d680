"""Performance on rows that neither the search nor the fit has seen."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from itgam.arrays import Floats, Ints
from itgam.data.columns import Column, first_cell
from itgam.errors import InputError, ItgamError
from itgam.estimators.inputs import column_name
from itgam.estimators.predictors import predictor_of
from itgam.gam.diagnostics import deviance_metrics, with_exposure
from itgam.gam.evaluation import Predictor, prediction_table, table_metrics
from itgam.gam.families.base import NO_SHAPE
from itgam.gam.families.links import IDENTITY
from itgam.metrics import LABELS

_LEAST_ROWS = 20
_EVERY = 4
_ENOUGH_ROWS = 250  # with fewer, or half as many events, R² and AUC have a standard error above about 0.03
_MOST_CELLS = 200_000  # on a larger table each search takes minutes
# A GAM that is fitted on so many rows, in all and for each degree of freedom, has a test error within
# about 1% of what any more would give.
_AMPLE_ROWS, _AMPLE_ROWS_PER_EDF = 10_000, 100


class Rows(NamedTuple):
    """The arguments of ``fit``."""

    X: pd.DataFrame
    y: pd.Series
    weights: pd.Series | None = None

    def take(self, positions: Any) -> "Rows":
        return Rows(
            self.X.iloc[positions],
            self.y.iloc[positions],
            None if self.weights is None else self.weights.iloc[positions],
        )


@dataclass(frozen=True)
class Trial:
    """A model, some rows that it was not fitted on, and its `prediction_table` of those that it covers."""

    model: Any
    rows: Rows
    table: pd.DataFrame

    @classmethod
    def of(cls, model: Any, rows: Rows) -> "Trial":
        return cls(model, rows, predictions(predictor_of(model, str(rows.y.name)), rows))

    @property
    def rows_used(self) -> Rows:
        return self.rows.take(self.table["position"])


@dataclass(frozen=True)
class HeldOut:
    """The `final` model's trial on test rows, or the trials of its twins, each fitted without some rows.

    `n_fitted` counts the rows of a twin that was given only a sample of the others.
    """

    final: Any
    trials: list[Trial]
    by_time: str | None = None
    n_fitted: int | None = None

    @property
    def model(self) -> Any:
        """That of the first trial, as are the `rows`."""
        return self.trials[0].model

    @property
    def rows(self) -> Rows:
        return self.trials[0].rows

    @property
    def is_twin(self) -> bool:
        return self.model is not self.final

    @cached_property
    def table(self) -> pd.DataFrame:
        """The predictions of all the trials."""
        return pd.concat([trial.table for trial in self.trials])

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The rows behind them."""
        return pd.concat([trial.rows_used.X for trial in self.trials])

    @cached_property
    def metrics(self) -> dict[str, float]:
        return self.metrics_of(self.table)

    def metrics_of(self, table: pd.DataFrame) -> dict[str, float]:
        """The metrics of any predictions of this target, those that suit its family first."""
        predictor = predictor_of(self.final)
        response, metrics = predictor.response, table_metrics(table, predictor.response.family)
        if response.classes or not response.family.has_mean or response.family.link is IDENTITY:
            return metrics
        return deviance_metrics(table, response, getattr(predictor, "shape", NO_SHAPE)) | metrics

    @property
    def main_metrics(self) -> list[str]:
        """The names of those that a report shows. The rest serve the dissertation's comparisons."""
        return list(self.metrics)[: 3 + ("mean_deviance" in self.metrics)]

    @property
    def headline(self) -> str:
        """The two main metrics, and whether they belong to other features."""
        main = (f"{LABELS[name]} {value:.4g}" for name, value in list(self.metrics.items())[:2])
        how = "Cross-validated" if len(self.trials) > 1 else "On held-out rows"
        return f"{how}: {', '.join(main)}. {self._other_features}".strip()

    @property
    def _other_features(self) -> str:
        own, chosen = _features(self.final), [_features(trial.model) for trial in self.trials]
        others = [names for names in chosen if set(names) != set(own)]
        if not others:
            return ""
        changes = {
            "left out": [name for name in own if any(name not in names for names in others)],
            "added": list(dict.fromkeys(name for names in others for name in names if name not in own)),
        }
        what = " and ".join(f"{verb} {', '.join(names)}" for verb, names in changes.items() if names)
        if len(chosen) == 1:
            return f"These figures belong to other features: without those rows, the search {what}."
        who = f"{len(others)} of {len(chosen)} searches" + " between them" * (len(others) > 1)
        return f"These figures belong in part to other features: {who} {what}."

    def __str__(self) -> str:
        count = len(self.table)
        text = f"The model was tried on {count:,} test rows."
        again = "The search was run again" if _searches(self.final) else "The model was fitted again"
        if len(self.trials) > 1:
            text = (
                f"{again} {len(self.trials)} times, each time without one part of the {count:,} rows, and "
                "tried on that part. The final model uses all rows."
            )
        elif self.n_fitted:
            text = (
                f"{again} on a sample of {self.n_fitted:,} rows, and that model was tried on {count:,} "
                "others. The final model uses all rows, and should do slightly better."
            )
        elif self.is_twin:
            text = (
                f"{again} on three quarters of the rows, and that model was tried on the other {count:,}. "
                "The final model uses all rows."
            )
        if self.by_time:
            text += f" The rows that were held out are the latest by {self.by_time}."
        elif self.is_twin and getattr(self.final, "groups", None) is not None:
            text += " Whole groups were held out."
        if skipped := sum(len(trial.rows.y) for trial in self.trials) - count:
            text += (
                f" Another {skipped:,} rows could not be scored, for want of a target, weight, exposure "
                "or values that the model knows."
            )
        return text


def held_out(
    model: Any, training: Rows, test: Rows | None, by_time: str | None = None, **settings: Any
) -> HeldOut | None:
    """Try a fitted model on `test`, or else try its procedure on a quarter of the training rows.

    Where a quarter is too few, each quarter has its turn. `settings` are changed for those fits. Where the
    rows are too few for any, there is a warning and no result. Groups are kept whole, and with `by_time` the
    quarter is the latest by that column. On a long table a GAM is fitted on a sample of the other rows.
    """
    if test is not None:
        return HeldOut(model, [Trial.of(model, test)])
    rows = training.take(np.flatnonzero(training.y.notna()))
    try:
        if len(rows.y) < _LEAST_ROWS:
            raise ItgamError(f"There are only {len(rows.y)} rows.")
        trials = []
        group = getattr(model, "groups", None)
        splits = (
            _latest(rows, by_time)
            if by_time
            else _splits(rows, None if group is None else column_name(model, group))
        )
        splits, n_fitted = splits[: _EVERY if _is_too_few(model, rows) else 1], None
        if len(splits) == 1 and (ample := _ample_rows(model, rows)) < len(splits[0][0]):
            (fitted, tried), n_fitted = splits[0], ample
            splits = [(_spread_sample(fitted, ample), tried)]
        for fitted, tried in splits:
            with warnings.catch_warnings(action="ignore"):  # the final model has given them
                twin = clone(model).set_params(**settings).fit(*rows.take(fitted))
                trials.append(Trial.of(twin, rows.take(tried)))
        return HeldOut(model, trials, by_time, n_fitted)
    except ItgamError as error:
        warnings.warn(f"No rows could be held out to measure performance. {error}", stacklevel=2)
        return None


def predictions(predictor: Predictor, rows: Rows) -> pd.DataFrame:
    """The `prediction_table` of the rows that a model covers, with their exposures."""
    table = prediction_table(predictor, rows.X, rows.y, predictor.covers(rows.X), rows.weights)
    return with_exposure(table, predictor.response, rows.X.iloc[table["position"]])


def _splits(rows: Rows, group: str | None) -> list[tuple[Ints, Ints]]:
    """The positions of the rows to fit and of those to try, for each quarter."""
    # Rows are dealt out in the order of the target, so every part has its whole range and both classes.
    content = pd.util.hash_pandas_object(rows.X[sorted(rows.X.columns)], index=False).to_numpy()
    order = np.lexsort((content, pd.factorize(rows.y, sort=True)[0]))
    parts = (np.arange(len(order)) - 1) % _EVERY
    if group is not None:  # the groups are dealt out instead, in the order of their middle rows
        groups = pd.factorize(rows.X[group].iloc[order], use_na_sentinel=False)[0]
        ranks = pd.Series(np.arange(len(order))).groupby(groups).median().rank(method="first").to_numpy()
        parts = ranks.astype(int)[groups] % _EVERY
    return [(order[parts != part], order[parts == part]) for part in range(_EVERY)]


def _latest(rows: Rows, name: str) -> list[tuple[Ints, Ints]]:
    """The one split at the time that leaves about a quarter of the rows after it."""
    time = time_of(rows.X, name)
    is_later = time > np.quantile(time, 1 - 1 / _EVERY, method="lower")
    if not is_later.any():
        raise ItgamError(f"Over a quarter of the rows have the last value of {name}.")
    return [(np.flatnonzero(~is_later), np.flatnonzero(is_later))]


def time_of(X: pd.DataFrame, name: str) -> Floats:
    """A column of dates or numbers that puts every row in order."""
    time = Column(name, "number" if pd.api.types.is_numeric_dtype(X[name]) else "date").encode(X)
    if np.isnan(time).any():
        raise InputError(f"{first_cell(X[name], np.isnan(time))}. To hold out by time, every row needs one.")
    return time


def _is_too_few(model: Any, rows: Rows) -> bool:
    """Whether a quarter of the rows is too few to judge by, and three more searches can be afforded."""
    if getattr(model, "verdict_", None) == "exact":  # a formula with no error has none to measure
        return False
    return _worth_of_row(model) * len(rows.y) / _EVERY < _ENOUGH_ROWS and rows.X.size <= _MOST_CELLS


def _ample_rows(model: Any, rows: Rows) -> int:
    """How many rows fit a GAM about as well as all of them would. It is at least a quarter."""
    if not hasattr(model, "edf_"):
        return len(rows.y)
    needed = max(_AMPLE_ROWS, _AMPLE_ROWS_PER_EDF * model.edf_) / _worth_of_row(model)
    return round(max(needed, len(rows.y) / _EVERY))


def _spread_sample(positions: Ints, count: int) -> Ints:
    """One from each of `count` equal stretches, drawn so as not to fall in step with a cycle in the rows."""
    edges = np.linspace(0, len(positions), count + 1).astype(int)
    return positions[np.random.default_rng(0).integers(edges[:-1], edges[1:])]


def _worth_of_row(model: Any) -> float:
    table = model._training.table if hasattr(model, "_training") else None
    return table.family.worth_of_row(table.y) if table else 1.0


def _searches(model: Any) -> bool:
    return hasattr(model, "selection_") or hasattr(model, "formula_")


def _features(model: Any) -> list[str]:
    if hasattr(model, "model_"):
        return [term.name for term in model.model_.terms]
    return [column.name for column in predictor_of(model).columns]
