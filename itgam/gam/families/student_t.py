"""Any number, with errors whose heavy tails leave wild values little say."""

from typing import Any

import numpy as np
from scipy.special import betaln, digamma

from itgam.arrays import Bools, Floats
from itgam.gam.families.base import Family, peak
from itgam.gam.families.links import IDENTITY
from itgam.gam.families.units import Units, power_of_ten
from itgam.metrics import robust_metrics

_ORDINARY_SPREADS = (0.01, 300)  # as for a Gaussian target
_FARTHEST_CENTRE = 100  # in spreads
_FIRST_DEGREES = 4.0  # the usual choice where they are not estimated
_LOG_DEGREES = (np.log(3), 12.0)  # from mgcv's least, to where the errors are normal
_LOG_REACH = 3.0  # of a change in σ


def _centre_and_spread(y: Floats) -> tuple[float, float]:
    """The median, and the median distance from it of the other values."""
    centre = float(np.median(y))
    distances = np.abs(y - centre)
    return centre, float(np.median(distances[distances > 0])) if distances.any() else 1.0


class StudentT(Family):
    """mgcv's scaled t. It estimates the degrees of freedom ν, from 3 up, and the scale σ."""

    name = "student_t"
    other_names = ("scat", "t")
    r_call = "scat()"
    link = IDENTITY
    domain = "any number"
    is_robust = True
    is_reducible = True
    shape_names = ("ν", "σ")

    def accepts(self, y: Floats) -> Bools:
        return np.isfinite(y)

    def draw(self, eta: Floats, shape: Floats, scale: float, random: np.random.Generator) -> Floats:
        return eta + shape[1] * random.standard_t(shape[0], len(eta))

    def distribution(self, mean: Floats, variance: Floats, shape: Floats) -> Any:
        from scipy.stats import t

        return t(shape[0], mean, np.sqrt(variance * (shape[0] - 2) / shape[0]))

    def units(self, y: Floats, weights: Floats) -> Units:
        centre, spread = _centre_and_spread(y)
        unit = 1.0 if _ORDINARY_SPREADS[0] <= spread <= _ORDINARY_SPREADS[1] else power_of_ten(spread)
        origin = centre if abs(centre) > _FARTHEST_CENTRE * spread else 0.0
        return Units(unit, origin, stretch=unit, shift=origin, shape=np.array([1, unit]))

    def deviances(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> Floats:
        nu, sigma = shape
        return weights * (nu + 1) * np.log1p(((y - eta) / sigma) ** 2 / nu)

    def misfit(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> float:
        nu, sigma = shape
        constant = 2 * betaln(nu / 2, 0.5) + np.log(nu * sigma**2)
        return float(self.deviance(y, eta, weights, shape) + weights.sum() * constant)

    def likelier_shape(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> Floats:
        """The likeliest σ at this ν, and then the likeliest ν at that σ."""
        (nu, sigma), shares = shape, weights / weights.sum()
        squares = ((y - eta) / sigma) ** 2

        def spread_score(log_ratio: float) -> float:
            return float((nu + 1) * shares @ (squares / (squares + nu * np.exp(2 * log_ratio))) - 1)

        def degrees_score(log_nu: float) -> float:
            nu = np.exp(log_nu)
            rows = (nu + 1) * squares / (squares + nu) - nu * np.log1p(squares / nu)
            return float(nu * (digamma((nu + 1) / 2) - digamma(nu / 2)) - 1 + shares @ rows)

        ratio = np.exp(peak(spread_score, -_LOG_REACH, _LOG_REACH))
        squares /= ratio**2
        return np.array([np.exp(peak(degrees_score, *_LOG_DEGREES)), sigma * ratio])

    def variance(self, mu: Floats, shape: Floats) -> Floats:
        nu, sigma = shape
        return np.full_like(mu, sigma**2 * nu / (nu - 2))

    def linearise(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> tuple[Floats, Floats]:
        nu, sigma = shape
        error = y - eta
        return (nu + 3) * error / (nu + (error / sigma) ** 2), weights * (nu + 1) / (nu + 3) / sigma**2

    def null_start(self, y: Floats, offset: Floats, weights: Floats) -> tuple[float, Floats]:
        centre, spread = _centre_and_spread(y - offset)
        return centre, np.array([_FIRST_DEGREES, spread])

    def metrics(self, y: Floats, predicted: Floats, weights: Floats) -> dict[str, float]:
        return robust_metrics(y, predicted, weights)
