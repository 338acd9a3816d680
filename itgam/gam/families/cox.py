"""The time to an event, under proportional hazards. The target is the time, and 1 or 0 for the event."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import xlogy

from itgam.arrays import Bools, Floats
from itgam.errors import InputError
from itgam.gam.families.base import DevianceFamily
from itgam.gam.families.bounds import Choice, ChoiceBound
from itgam.gam.families.links import LOG
from itgam.gam.survival import Hazard, RiskSets
from itgam.metrics import survival_metrics


class _Bound(ChoiceBound):
    """Each event picks one row from those at risk. A row that is dropped leaves every risk set."""

    def choice(self, y: Floats, eta: Floats, weights: Floats, X: Floats, dropped: Bools | None) -> Choice:
        sets = RiskSets(y, eta, weights if dropped is None else weights * ~dropped)
        return Choice(
            float(sets.deviances().sum()),
            (sets.events - sets.expected()) @ X,
            sets.information(X),
            lambda step: sets.least_deviations(X @ step),
        )


class Cox(DevianceFamily):
    """Cox's partial likelihood, with Breslow's rule for ties."""

    name = "cox"
    other_names = ("cox.ph",)
    r_call = "cox.ph()"
    fitters = ("gam",)
    link = replace(LOG, scale_name="log hazard", ratio_name="hazard ratio")
    domain = "a time from 0 up, and whether it ended in the event"
    is_survival = True
    has_mean = False
    has_intercept = False
    has_weights = False
    is_coupled = True
    is_reducible = True
    can_soften = False
    score_name = "adjusted partial-likelihood R²"
    bound = _Bound()

    def accepts(self, y: Floats) -> Bools:
        return (y[:, 0] >= 0) & np.isin(y[:, 1], (0, 1))

    def encode(self, y: pd.Series) -> Floats:
        return np.array(y.tolist(), dtype=float)

    def check_target(self, name: str, y: Floats) -> None:
        time, is_event = y[:, 0], y[:, 1] == 1
        if not is_event.any():
            raise InputError(f"Every time in {name!r} is censored. The event column must be 1 for an event.")
        if is_event[time >= time[is_event].min()].all() and np.ptp(time[is_event]) == 0:
            raise InputError(f"All who are at risk have the event at one time in {name!r}. Check the column.")

    def draw(self, eta: Floats, shape: Floats, scale: float, random: np.random.Generator) -> Floats:
        """Exponential times, censored at random. They are rounded up, so that some are tied."""
        event, end = random.exponential(np.exp(-eta)), random.exponential(2, len(eta))
        return np.column_stack([np.ceil(100 * np.minimum(event, end)) / 100, event <= end])

    def distribution(self, mean: Floats, variance: Floats, shape: Floats) -> Any:
        raise InputError(
            "A Cox model has no interval for a new time. predict_survival() gives its distribution."
        )

    def r_arguments(self, y: Floats, weights: Floats) -> dict[str, Any]:
        return {"family": self.r_call, "y": y[:, 0], "weights": y[:, 1]}

    def is_on_boundary(self, y: Floats) -> Bools:
        return y[:, 1] == 0

    def excludable(self, y: Floats) -> list[Bools]:
        return [y[:, 1] == 1]

    def deviances(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> Floats:
        return RiskSets(y, eta, weights).deviances()

    def deviance_residuals(
        self, y: Floats, eta: Floats, weights: Floats, shape: Floats, deviances: Floats
    ) -> Floats:
        """Therneau's, from the martingale residuals of rows of weight 1."""
        event, expected = y[:, 1], RiskSets(y, eta, weights).expected() / weights
        squares = 2 * (expected - event - xlogy(event, expected))
        return np.copysign(np.sqrt(squares.clip(min=0)), event - expected)

    def misfit_at(self, deviance: float, y: Floats, weights: Floats) -> float:
        tied = RiskSets(y, np.zeros(len(y)), weights).n_events
        return float(deviance + 2 * xlogy(tied, tied).sum())

    def sample_size(self, y: Floats, weights: Floats) -> float:
        return float(weights @ y[:, 1])  # the events, as is usual for BIC

    def variance(self, mu: Floats, shape: Floats) -> Floats:
        return mu

    def linearise(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> tuple[Floats, Floats]:
        """Martingale residuals over their mean variance, since a row's own would depend on its outcome."""
        sets, share = RiskSets(y, eta, weights), np.average(y[:, 1], weights=weights)
        return (sets.events - sets.expected()) / weights / share, weights * share

    def information(self, y: Floats, eta: Floats, weights: Floats, X: Floats) -> Floats:
        return RiskSets(y, eta, weights).information(X)

    def worth_of_row(self, y: Floats) -> float:
        return min(1.0, 2 * float(y[:, 1].mean()))

    def hazard(self, y: Floats, eta: Floats, weights: Floats, effects: Iterable[Floats]) -> Hazard:
        return Hazard.of(RiskSets(y, eta, weights), np.reshape(list(effects), (-1, len(y))).T)

    def prediction_columns(self, y: Floats, mean: Floats) -> dict[str, Floats]:
        return {"observed": y[:, 0], "event": y[:, 1], "predicted": mean}

    def table_metrics(self, table: pd.DataFrame) -> dict[str, float]:
        return survival_metrics(*table[["observed", "event", "predicted", "weight"]].to_numpy().T)
