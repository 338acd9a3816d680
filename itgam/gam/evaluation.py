"""A fitted model's predictions set beside the target."""

from typing import Any, Protocol

import numpy as np
import pandas as pd

from itgam.arrays import Bools, Floats
from itgam.data.columns import Column
from itgam.data.targets import sample_weights, target_series
from itgam.errors import InputError
from itgam.gam.families import Family
from itgam.gam.response import Response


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
    """The ``observed`` target, ``predicted`` mean, its ``link`` and the ``weight`` of rows with a target."""
    y, weights = target_series(y, frame), sample_weights(sample_weight, frame)
    used = y.notna().to_numpy() & (weights > 0) & (True if rows is None else rows)
    if not used.any():
        raise InputError("No row has both a target and values that the model knows. Check the test table.")
    eta = model.linear_predictor(frame[used])
    columns = {
        "observed": model.response.encode(y[used]),
        "predicted": model.response.family.link.inverse(eta),
        "link": eta,
        "weight": weights[used],
    }
    return pd.DataFrame(columns, frame.index[used])


def table_metrics(table: pd.DataFrame, family: Family) -> dict[str, float]:
    """The metrics of a `prediction_table`."""
    observed, predicted, weights = (table[name].to_numpy() for name in ("observed", "predicted", "weight"))
    return family.metrics(observed, predicted, weights)


def held_out_metrics(
    model: Predictor, frame: pd.DataFrame, y: Any, rows: Bools | None = None
) -> dict[str, float]:
    """The model's metrics on a test table."""
    return table_metrics(prediction_table(model, frame, y, rows), model.response.family)


def with_residuals(table: pd.DataFrame, response: Response, shape: Floats) -> pd.DataFrame:
    """A `prediction_table` with its deviance ``residual``."""
    y, eta, weights = (table[name].to_numpy() for name in ("observed", "link", "weight"))
    with np.errstate(all="ignore"):
        squares = np.nan_to_num(response.family.deviances(y, eta, weights, shape)).clip(0, 1e100)
    return table.assign(residual=np.sign(y - table["predicted"]) * np.sqrt(squares))
