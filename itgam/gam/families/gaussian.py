"""Any number, with errors of one variance."""

from typing import Any

import numpy as np

from itgam.arrays import Bools, Floats
from itgam.gam.families.base import DevianceFamily
from itgam.gam.families.bounds import DualBound
from itgam.gam.families.links import IDENTITY
from itgam.gam.families.units import Units, weight_unit

# bam's tolerance grows with the residual variance, so on a target such as house prices it stops long before
# the smoothing parameters converge. Between these standard deviations it does not.
_ORDINARY_SPREADS = (0.01, 300)
_FARTHEST_MEAN = 100  # in standard deviations: past it, bam's sums of squares start to lose their digits


class _Bound(DualBound):
    def derivatives(self, y: Floats, eta: Floats) -> tuple[Floats, Floats]:
        return eta - y, np.ones_like(y)

    def eta_at(self, y: Floats, gradient: Floats) -> Floats:
        return y + gradient


class Gaussian(DevianceFamily):
    name = "gaussian"
    r_call = "gaussian()"
    link = IDENTITY
    domain = "any number"
    has_scale = True
    is_least_squares = True
    is_reducible = True
    score_name = "adjusted R²"
    bound = _Bound()

    def accepts(self, y: Floats) -> Bools:
        return np.isfinite(y)

    def draw(self, eta: Floats, shape: Floats, scale: float, random: np.random.Generator) -> Floats:
        return random.normal(eta, np.sqrt(scale))

    def units(self, y: Floats, weights: Floats) -> Units:
        weight = weight_unit(weights)
        spread = np.std(y) * np.sqrt(weights.mean() / weight)
        is_ordinary = _ORDINARY_SPREADS[0] <= spread <= _ORDINARY_SPREADS[1] or spread == 0
        unit = 1.0 if is_ordinary else float(10 ** np.floor(np.log10(spread)))
        origin = float(y.mean()) if abs(y.mean()) > _FARTHEST_MEAN * np.std(y) else 0.0
        return Units(unit, origin, weight, stretch=unit, shift=origin)

    def deviances(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> Floats:
        return weights * (y - eta) ** 2

    def misfit_at(self, deviance: float, y: Floats, weights: Floats) -> float:
        variance = max(deviance / len(y), np.finfo(float).tiny)
        return float(len(y) * (np.log(2 * np.pi * variance) + 1) - np.log(weights).sum())

    def distribution(self, mean: Floats, variance: Floats, shape: Floats) -> Any:
        from scipy.stats import norm

        return norm(mean, np.sqrt(variance))

    def variance(self, mu: Floats, shape: Floats) -> Floats:
        return np.ones_like(mu)
