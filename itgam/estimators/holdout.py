"""Performance on rows that neither the search nor the fit has seen."""

import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from itgam.errors import ItgamError
from itgam.estimators.predictors import predictor_of
from itgam.gam.evaluation import prediction_table, table_metrics
from itgam.metrics import LABELS

_LEAST_ROWS = 20
_EVERY = 4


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
class HeldOut:
    """A model's predictions of rows that it was not fitted on.

    Attributes
    ----------
    model
        The model that made them: the final one, or a twin fitted without these rows.
    table : DataFrame
        ``observed``, ``predicted`` and ``weight``, for the rows that the model can predict.
    """

    model: Any
    rows: Rows
    table: pd.DataFrame
    is_twin: bool

    @property
    def metrics(self) -> dict[str, float]:
        return table_metrics(self.table, predictor_of(self.model).response.family)

    @property
    def headline(self) -> str:
        """The two main metrics."""
        main = (f"{LABELS[name]} {value:.4g}" for name, value in list(self.metrics.items())[:2])
        return f"On held-out rows: {', '.join(main)}."

    def __str__(self) -> str:
        text = f"The model was tried on {len(self.table):,} test rows."
        if self.is_twin:
            text = (
                f"The search was run again on three quarters of the rows, and that model was tried on "
                f"the other {len(self.table):,}. The final model uses all rows."
            )
        if skipped := len(self.rows.y) - len(self.table):
            text += f" {skipped:,} more had no target or weight, or a value that is new to the model."
        return text


def held_out(model: Any, training: Rows, test: Rows | None, **settings: Any) -> HeldOut | None:
    """Try a fitted model on `test`, or else try its procedure on a quarter of the training rows.

    `settings` are changed for that second fit. Where the rows are too few for it, there is a
    warning and no result.
    """
    if test is not None:
        return HeldOut(model, test, _predictions(model, test), is_twin=False)
    # Rows are dealt out in the order of the target, so both parts have its whole range and both classes.
    rows = training.take(np.flatnonzero(training.y.notna()))
    content = pd.util.hash_pandas_object(rows.X[sorted(rows.X.columns)], index=False).to_numpy()
    order = np.lexsort((content, pd.factorize(rows.y, sort=True)[0]))
    is_test = np.arange(len(order)) % _EVERY == 1
    try:
        if len(order) < _LEAST_ROWS:
            raise ItgamError(f"There are only {len(order)} rows.")
        with warnings.catch_warnings(action="ignore"):  # the final model has given them
            twin, test = (
                clone(model).set_params(**settings).fit(*rows.take(order[~is_test])),
                rows.take(order[is_test]),
            )
        return HeldOut(twin, test, _predictions(twin, test), is_twin=True)
    except ItgamError as error:
        warnings.warn(f"No rows could be held out to measure performance. {error}", stacklevel=2)
        return None


def _predictions(model: Any, rows: Rows) -> pd.DataFrame:
    predictor = predictor_of(model, str(rows.y.name))
    return prediction_table(predictor, rows.X, rows.y, predictor.covers(rows.X), rows.weights)
