"""Distributions with a given mean and variance. Each has a ``cdf`` and a ``ppf``, as SciPy's have.

SciPy's statistics are imported on use, since workers load every family and need none of this.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betainc, gammainc, gammaincinv, gammaln, xlogy

from itgam.arrays import Floats

_POISSON_SIZE = 1e9  # a negative binomial of this size is Poisson to seven digits
_MOST_EVENTS = 100  # with more expected, a Tweedie sum is as good as gamma: their skewness is below 0.3
_TOLERANCE = 1e-4


def counts(mean: Floats, variance: Floats) -> Any:
    """The negative binomial, which is Poisson's if the variance is no more than the mean."""
    from scipy.stats import nbinom

    size = mean / np.maximum(variance / mean - 1, np.maximum(mean / _POISSON_SIZE, 1e-9))
    return nbinom(size, size / (size + mean))


def shares(mean: Floats, variance: Floats) -> Any:
    """The beta distribution. No variance can exceed that of a target of 0 and 1."""
    from scipy.stats import beta

    precision = np.maximum(mean * (1 - mean) / variance - 1, 1e-3)
    return beta(precision * mean, precision * (1 - mean))


@dataclass(frozen=True, eq=False)
class Successes:
    """The binomial distribution, widened as if each trial were worth 1 / `dispersion` of one."""

    trials: Floats
    share: Floats
    dispersion: Floats

    def cdf(self, y: Floats) -> Floats:
        above, below = (
            np.maximum(count, 0) / self.dispersion + 0.5 for count in (self.trials - y - 0.5, y + 0.5)
        )
        return np.select([y < 0, y >= self.trials], [0, 1], betainc(above, below, 1 - self.share))

    def ppf(self, share: Floats | float) -> Floats:
        low, high = np.zeros_like(self.trials), self.trials
        while (low < high).any():
            middle = (low + high) // 2
            is_enough = self.cdf(middle) >= share
            low, high = np.where(is_enough, low, middle + 1), np.where(is_enough, middle, high)
        return high


@dataclass(frozen=True, eq=False)
class CompoundPoisson:
    """Tweedie's distribution: the sum of a Poisson number of gamma amounts."""

    mean: Floats
    variance: Floats
    power: float

    def cdf(self, y: Floats) -> Floats:
        return _compound_cdf(y, self.mean, self.variance, self.power)

    def ppf(self, share: Floats | float) -> Floats:
        from scipy.optimize.elementwise import bracket_root, find_root

        def excess(log_y: Floats, mean: Floats, variance: Floats, share: Floats) -> Floats:
            return _compound_cdf(np.exp(log_y), mean, variance, self.power) - share

        share = np.broadcast_to(share, self.mean.shape)
        quantiles = np.zeros(len(share))
        is_positive = self.cdf(quantiles) < share
        mean, variance, share = given = tuple(v[is_positive] for v in (self.mean, self.variance, share))
        start = np.log(np.maximum(gammaincinv(mean**2 / variance, share) * variance / mean, mean / 100))
        with np.errstate(over="ignore"):
            bracket = bracket_root(excess, start - 0.2, start + 0.2, args=given).bracket
            root = find_root(excess, bracket, args=given, tolerances={"xatol": _TOLERANCE})
        quantiles[is_positive] = np.exp(root.x)
        return quantiles


def _compound_cdf(y: Floats, mean: Floats, variance: Floats, power: float) -> Floats:
    events, shape = mean**2 / variance / (2 - power), (2 - power) / (power - 1)
    amounts, is_few = np.maximum(y, 0) * events * shape / mean, events <= _MOST_EVENTS
    total = np.exp(-events)
    reach = 5 * np.sqrt(events) + 3  # beyond it, a number of events has no chance worth adding
    for count in range(1, int((events + reach)[is_few].max(initial=0)) + 1):
        rows = is_few & (np.abs(count - events) <= reach)
        chance = np.exp(xlogy(count, events[rows]) - events[rows] - gammaln(count + 1))
        total[rows] += chance * gammainc(count * shape, amounts[rows])
    many = ~is_few
    total[many] = gammainc((mean**2 / variance)[many], (np.maximum(y, 0) * mean / variance)[many])
    return np.where(y < 0, 0, total)
