"""A fitted model's predictions set beside the target."""

from typing import Any, Protocol

import numpy as np
import pandas as pd

from itgam.arrays import Bools, Floats
from itgam.data.columns import Column
from itgam.data.targets import sample_weights, target_series
from itgam.errors import InputError
from itgam.gam.response import Response
from itgam.metrics import prediction_metrics


class Predictor(Protocol):
    """A fitted model of any kind."""

    @property
    def response(self) -> Response: ...

    @property
    def columns(self) -> list[Column]:
        """The input columns that it needs."""

    def covers(self, frame: pd.DataFrame) -> Bools:
        """Which rows it can predict."""

    def linear_predictor(self, frame: pd.DataFrame) -> Floats: ...


def prediction_table(
    model: Predictor, frame: pd.DataFrame, y: Any, rows: Bools | None = None, sample_weight: Any = None
) -> pd.DataFrame:
    """The ``observed`` target, ``predicted`` mean and ``weight`` of those `rows` that have a target."""
    y, weights = target_series(y, frame), sample_weights(sample_weight, frame)
    used = y.notna().to_numpy() & (weights > 0) & (True if rows is None else rows)
    if not used.any():
        raise InputError("No row has both a target and values that the model knows. Check the test table.")
    predicted = model.response.family.link.inverse(model.linear_predictor(frame[used]))
    columns = {"observed": model.response.encode(y[used]), "predicted": predicted, "weight": weights[used]}
    return pd.DataFrame(columns, frame.index[used])


def table_metrics(table: pd.DataFrame, is_binary: bool) -> dict[str, float]:
    """The metrics of a `prediction_table`."""
    observed, predicted, weights = (table[name].to_numpy() for name in ("observed", "predicted", "weight"))
    return prediction_metrics(observed, predicted, is_binary, weights)


def held_out_metrics(
    model: Predictor, frame: pd.DataFrame, y: Any, rows: Bools | None = None
) -> dict[str, float]:
    """The model's metrics on a test table."""
    return table_metrics(prediction_table(model, frame, y, rows), model.response.family.name == "binomial")


def with_residuals(table: pd.DataFrame, response: Response, shape: float) -> pd.DataFrame:
    """A `prediction_table` with its deviance ``residual``, or Pearson's where a shape is estimated."""
    family, y, mu = response.family, table["observed"].to_numpy(), table["predicted"].to_numpy()
    with np.errstate(all="ignore"):
        squares = family.deviance(y, mu) if family.deviance else (y - mu) ** 2 / family.variance(mu, shape)
    return table.assign(
        residual=np.sign(y - mu) * np.sqrt(table["weight"] * np.nan_to_num(squares).clip(0, 1e100))
    )
