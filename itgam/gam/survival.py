"""Sums over risk sets, and what a Cox model keeps of them: its baseline hazard and a test of its premise."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import chdtrc

from itgam.arrays import Floats, Ints
from itgam.gam.algebra import weighted_gram
from itgam.schema import stored

_LEAST_LOG_RISK = -600  # below the largest, so that no risk set sums to zero


@lru_cache(maxsize=1)  # each step of a fit asks again, and sorting takes most of that step's time
def _timeline(time_bytes: bytes, event_bytes: bytes) -> tuple[Floats, Ints]:
    """The distinct times of events, and how many of them each row is at risk at."""
    time = np.frombuffer(time_bytes)
    times = np.unique(time[np.frombuffer(event_bytes, bool)])
    return times, np.searchsorted(times, time, side="right")


class RiskSets:
    """The rows still at risk at each time of an event, each weighted by its relative risk.

    Attributes
    ----------
    times, n_events : array
        The distinct times of events in increasing order, and the weight of the events at each.
    events : array
        Each row's weight if it ends in an event, and else 0.
    """

    def __init__(self, y: Floats, eta: Floats, weights: Floats) -> None:
        self.events, self._weights = weights * y[:, 1], weights
        self.times, self._n_sets = _timeline(y[:, 0].astype(float).tobytes(), (self.events > 0).tobytes())
        self.last_time = float(y[:, 0].max())
        self._level = eta[weights > 0].max(initial=-np.inf)
        self._eta = (eta - self._level).clip(_LEAST_LOG_RISK, 0)
        self._risks = weights * np.exp(self._eta)
        self._totals = self._sums(self._risks)
        self.n_events = np.bincount(self._n_sets, self.events, len(self.times) + 1)[1:]

    def deviances(self) -> Floats:
        """Each row's part of the partial deviance. It is 0 for one that is censored."""
        logs = np.r_[0, np.log(self._totals / self.n_events)]
        return 2 * self.events * (logs[self._n_sets] - self._eta)

    def expected(self, factors: Floats | float = 1.0) -> Floats:
        """The events that each row is expected to have had. Those at each time are multiplied by a factor."""
        return self._risks * np.r_[0, np.cumsum(factors * self.n_events / self._totals)][self._n_sets]

    def means(self, X: Floats) -> Floats:
        """The mean of each column in each risk set."""
        sums = [self._sums(column * self._risks) for column in X.T]
        return (np.reshape(sums, (len(sums), len(self.times))) / self._totals).T

    def information(self, X: Floats, factors: Floats | float = 1.0) -> Floats:
        """The covariance of the columns within the risk set, summed over the events times their factors."""
        return weighted_gram(X, self.expected(factors)) - weighted_gram(
            self.means(X), factors * self.n_events
        )

    def score(self, X: Floats, factors: Floats) -> Floats:
        """The Schoenfeld residuals of the columns, summed over the events times their factors."""
        return (self.events * np.r_[0, factors][self._n_sets] - self.expected(factors)) @ X

    def least_deviations(self, values: Floats) -> Floats:
        """Each row's value less the largest mean of a risk set that it is in."""
        largest = np.r_[-np.inf, np.maximum.accumulate(self.means(values[:, None])[:, 0])]
        return np.where(self._weights > 0, values - largest[self._n_sets], np.inf)

    def log_cumulative_hazard(self) -> Floats:
        """Breslow's estimate at η = 0, for each of the times."""
        return np.log(np.cumsum(self.n_events / self._totals)) - self._level

    def kaplan_meier(self) -> Floats:
        """The share that is still free of the event after each of the times."""
        return np.cumprod(1 - self.n_events / self._sums(self._weights)).clip(min=0)

    def _sums(self, values: Floats) -> Floats:
        return np.cumsum(np.bincount(self._n_sets, values, len(self.times) + 1)[:0:-1])[::-1]


@stored("Hazard", "times", "log_cumulative", "last_time", "trends")
@dataclass(frozen=True, eq=False)
class Hazard:
    """The part of a Cox model that concerns time.

    Attributes
    ----------
    times, log_cumulative : array
        The times of events, and the logarithm of the cumulative hazard at each where η is 0.
    last_time : float
        The end of follow-up.
    trends : array
        For each term, the z statistic of a trend in the size of its effect. Above 0 it grows with time.
    """

    times: Floats
    log_cumulative: Floats
    last_time: float
    trends: Floats

    @classmethod
    def of(cls, sets: RiskSets, effects: Floats) -> "Hazard":
        """From the risk sets of a fit, and a column for each term's effect."""
        return cls(sets.times, sets.log_cumulative_hazard(), sets.last_time, _trends(sets, effects))

    @property
    def p_values(self) -> Floats:
        """Of proportional hazards, for each term."""
        return chdtrc(1, self.trends**2)

    def survival(self, eta: Floats, times: Floats) -> Floats:
        """The chance of being free of the event, for each row at each time."""
        logs = np.r_[-np.inf, self.log_cumulative][np.searchsorted(self.times, times, side="right")]
        with np.errstate(over="ignore"):
            return np.exp(-np.exp(np.add.outer(eta, logs)))


def _trends(sets: RiskSets, effects: Floats) -> Floats:
    """Grambsch and Therneau's score test, as in ``cox.zph``, with time on the Kaplan-Meier scale."""
    effects = effects / np.maximum(effects.std(axis=0), np.finfo(float).tiny)
    time = 1 - np.r_[1, sets.kaplan_meier()[:-1]]
    plain, mixed, timed = (sets.information(effects, time**power) for power in range(3))
    # What a change in the size of the effects would explain as well does not count.
    slopes = np.linalg.lstsq(plain, mixed)[0]
    scores = sets.score(effects, time) - sets.score(effects, np.ones_like(time)) @ slopes
    variances = np.diag(timed - mixed @ slopes)
    return scores / np.sqrt(np.where(variances > 1e-9, variances, np.nan))
