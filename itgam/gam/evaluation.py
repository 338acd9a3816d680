"""A fitted model's predictions set beside the target."""

from typing import Any, Protocol

import numpy as np
import pandas as pd

from itgam.arrays import Bools, Floats
from itgam.data.columns import Column
from itgam.data.targets import lifetimes, sample_weights, target_series
from itgam.errors import InputError
from itgam.gam.families import Family
from itgam.gam.response import Response
from itgam.gam.survival import Hazard, RiskSets

_RISK_GROUPS = ("Lowest third of risk", "Middle third", "Highest third")
_ROWS_AVERAGED = 500  # evenly spread over a group's risks, they give its mean curve to about 0.001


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
    """The ``observed`` target, ``predicted`` mean, its ``link`` and the ``weight`` of rows with a target.

    Each has its ``position`` in `frame`. Successes are given as shares, weighted by their trials. A
    family may add columns of its own, and one with several predictors has no ``link``.
    """
    response, family = model.response, model.response.family
    y = target_series(lifetimes(y) if family.is_survival else y, frame)
    weights = sample_weights(sample_weight, frame)
    used = y.notna().to_numpy() & (weights > 0) & (True if rows is None else rows)
    if response.trials:
        used[used] = response.n_trials(frame[used]) > 0
    if response.exposure:  # a row in which nothing was at risk says nothing of the model
        used[used] = response.exposure.encode(frame[used]) != 0
    if not used.any():
        raise InputError("No row has both a target and values that the model knows. Check the test table.")
    eta = model.linear_predictor(frame[used])
    y, weights = response.per_trial(frame[used], y[used], weights[used])
    columns = family.prediction_columns(response.encode(y), family.link.inverse(eta))
    link = {"link": eta} if eta.ndim == 1 else {}
    return pd.DataFrame(
        columns | link | {"weight": weights, "position": np.flatnonzero(used)}, frame.index[used]
    )


def table_metrics(table: pd.DataFrame, family: Family) -> dict[str, float]:
    """The metrics of a `prediction_table`."""
    return family.table_metrics(table)


def held_out_metrics(
    model: Predictor, frame: pd.DataFrame, y: Any, rows: Bools | None = None
) -> dict[str, float]:
    """The model's metrics on a test table."""
    return table_metrics(prediction_table(model, frame, y, rows), model.response.family)


def survival_curves(table: pd.DataFrame, hazard: Hazard) -> pd.DataFrame:
    """For each third of a `prediction_table` by risk, the Kaplan-Meier curve and the mean predicted one."""
    thirds = np.ceil(table["link"].rank(pct=True).to_numpy() * len(_RISK_GROUPS)).astype(int) - 1
    curves = []
    for third, rows in table.groupby(thirds):
        eta, weights = rows["link"].to_numpy(), rows["weight"].to_numpy()
        sets = RiskSets(rows[["observed", "event"]].to_numpy(), eta, weights)
        times, observed = np.r_[0, sets.times, sets.last_time], np.r_[1, sets.kaplan_meier()]
        levels = (np.arange(_ROWS_AVERAGED) + 0.5) / _ROWS_AVERAGED
        typical = np.quantile(eta, levels, weights=weights, method="inverted_cdf")
        curve = {
            "group": _RISK_GROUPS[third] if np.ptp(thirds) else "All rows",
            "time": times,
            "observed": np.r_[observed, observed[-1]],
            "predicted": hazard.survival(typical, times).mean(axis=0),
        }
        curves.append(pd.DataFrame(curve))
    return pd.concat(curves, ignore_index=True)
