"""Amounts with exact zeros: the sum of a Poisson number of gamma amounts."""

from typing import Any

import numpy as np
from scipy.special import expit

from itgam.arrays import Bools, Floats
from itgam.gam.families.base import Family
from itgam.gam.families.distributions import CompoundPoisson
from itgam.gam.families.links import LOG
from itgam.gam.families.units import Units, power_of_ten
from itgam.rbridge import session

_NEWTON_STEPS = 30
_CLOSE_ENOUGH = 1e-3  # of log-likelihood. Newton's own forecast of the rest is then added


class Tweedie(Family):
    name = "tweedie"
    other_names = ("tw",)
    r_call = "tw()"
    link = LOG
    domain = "numbers from 0 up"
    has_scale = True
    is_reducible = True
    shape_names = ("power",)

    def accepts(self, y: Floats) -> Bools:
        return y >= 0

    def draw(self, eta: Floats, shape: Floats, scale: float, random: np.random.Generator) -> Floats:
        (power,), mu = shape, np.exp(eta)
        counts = random.poisson(mu ** (2 - power) / (scale * (2 - power)))
        return random.gamma(counts * (2 - power) / (power - 1), scale * (power - 1) * mu ** (power - 1))

    def units(self, y: Floats, weights: Floats) -> Units:
        # bam estimates the power at a fixed scale, which depends on the units. It also takes the weights as
        # precisions for the scale and as frequencies for the power, which agree only at a mean of 1.
        unit = power_of_ten(np.average(y, weights=weights))
        return Units(unit, weight=float(weights.mean()), shift=float(np.log(unit)))

    def is_on_boundary(self, y: Floats) -> Bools:
        return y == 0

    def softened_arguments(self, y: Floats, weights: Floats, shape: Floats) -> dict[str, object]:
        softened, power = np.where(y > 0, y, 0.5 * y[y > 0].mean() / len(y)), np.clip(shape[0], 1.02, 1.98)
        return {"family": f"tw({power:.17g})", "y": softened, "weights": weights}

    def deviances(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> Floats:
        (p,), mu = shape, LOG.inverse(eta)
        saturated = y ** (2 - p) / ((1 - p) * (2 - p))
        return 2 * weights * (saturated - y * mu ** (1 - p) / (1 - p) + mu ** (2 - p) / (2 - p))

    def misfit(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> float:
        """At the likeliest scale and power for these means, with each row's scale divided by its weight."""
        return self._likeliest(y, eta, weights, shape)[0]

    def likelier_shape(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> Floats:
        return np.array([self._likeliest(y, eta, weights, shape)[1]])

    def null_start(self, y: Floats, offset: Floats, weights: Floats) -> tuple[float, Floats]:
        return super().null_start(y, offset, weights)[0], np.array([1.5])

    def _likeliest(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> tuple[float, float]:
        """The least misfit of these means, and the power that gives it."""
        unit = np.average(y, weights=weights)
        y, eta, weights = y / unit, eta - np.log(unit), weights / weights.mean()
        scale = max(self.deviance(y, eta, weights, shape) / len(y), 1e-6)
        greatest, theta = _greatest_log_likelihood(y, LOG.inverse(eta), weights, scale, shape[0])
        return float(-2 * greatest + 2 * np.count_nonzero(y) * np.log(unit)), 1.01 + 0.98 * expit(theta)

    def distribution(self, mean: Floats, variance: Floats, shape: Floats) -> Any:
        return CompoundPoisson(mean, variance, shape[0])

    def variance(self, mu: Floats, shape: Floats) -> Floats:
        return mu ** shape[0]


def _greatest_log_likelihood(
    y: Floats, mu: Floats, weights: Floats, scale: float, power: float
) -> tuple[float, float]:
    """It and its θ, by Newton's method in the log scale and in mgcv's θ, for the powers from 1.01 to 1.99."""

    def at(point: Floats) -> tuple[float, Floats, Floats]:
        parts = session.call("tweedie_density", y=y, mu=mu, rho=point[0] - np.log(weights), theta=point[1])
        return parts["value"].item(), parts["gradient"], parts["hessian"]

    power = float(np.clip(power, 1.02, 1.98))
    point = np.log([scale, (power - 1.01) / (1.99 - power)])
    value, gradient, hessian = at(point)
    for _ in range(_NEWTON_STEPS):
        curvatures, directions = np.linalg.eigh(-hessian)
        step = directions @ (gradient @ directions / np.abs(curvatures).clip(min=1e-8))
        if (gain := gradient @ step / 2) < _CLOSE_ENOUGH:
            return float(value + gain), point[1] + step[1]
        step /= max(1, np.abs(step).max())
        while not (trial := at(point + step))[0] >= value:
            step /= 2
            if np.abs(step).max() < 1e-6:
                return value, point[1]
        point, (value, gradient, hessian) = point + step, trial
    return value, point[1]
