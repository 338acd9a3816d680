"""Amounts above 0, whose spread is proportional to their mean."""

from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import gammaln

from itgam.arrays import Bools, Floats
from itgam.gam.families.base import DevianceFamily
from itgam.gam.families.bounds import DualBound
from itgam.gam.families.links import LOG
from itgam.gam.families.units import Units, power_of_ten, weight_unit

_LARGE_SHAPE = 1e4  # from here Stirling's series is exact to rounding, and the plain formula is not


class _Bound(DualBound):
    def derivatives(self, y: Floats, eta: Floats) -> tuple[Floats, Floats]:
        ratio = y / LOG.inverse(eta)
        return 1 - ratio, ratio

    def eta_at(self, y: Floats, gradient: Floats) -> Floats:
        return np.log(y / (1 - gradient))


class Gamma(DevianceFamily):
    name = "gamma"
    r_call = 'Gamma(link = "log")'
    link = LOG
    domain = "numbers above 0"
    has_scale = True
    is_reducible = True
    bound = _Bound()

    def accepts(self, y: Floats) -> Bools:
        return y > 0

    def draw(self, eta: Floats, shape: Floats, scale: float, random: np.random.Generator) -> Floats:
        return random.gamma(1 / scale, scale * np.exp(eta))

    def units(self, y: Floats, weights: Floats) -> Units:
        # bam starts its scale from the target's variance, and stops too soon if that is far off.
        unit = power_of_ten(np.exp(np.log(y).mean()))
        unit = 1.0 if 0.1 <= unit <= 10 else unit
        return Units(unit, weight=weight_unit(weights), shift=float(np.log(unit)))

    def deviances(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> Floats:
        log_ratio = np.log(y) - eta
        return 2 * weights * (np.expm1(log_ratio) - log_ratio)

    def misfit_at(self, deviance: float, y: Floats, weights: Floats) -> float:
        distinct, counts = np.unique(weights, return_counts=True)
        deviance = max(deviance, 1e-100)

        def at(log_precision: float) -> float:
            """A row's shape is its weight times the precision, which is 1 over the scale."""
            precision = np.exp(log_precision)
            return float(precision * deviance - 2 * counts @ _saturated(precision * distinct))

        # The likeliest precision is between one and two times this estimate of it.
        estimate = np.log(len(y) / deviance)
        least = minimize_scalar(at, bounds=(estimate - 0.1, estimate + 0.8), options={"xatol": 1e-7})
        return float(least.fun + 2 * np.log(y).sum())

    def distribution(self, mean: Floats, variance: Floats, shape: Floats) -> Any:
        from scipy.stats import gamma

        return gamma(mean**2 / variance, scale=variance / mean)

    def variance(self, mu: Floats, shape: Floats) -> Floats:
        return mu**2


def _saturated(shapes: Floats) -> Floats:
    """The log density of a gamma variable with a mean of 1, at 1."""
    stirling = np.log(shapes / (2 * np.pi)) / 2 - 1 / (12 * shapes)
    return np.where(shapes < _LARGE_SHAPE, shapes * np.log(shapes) - shapes - gammaln(shapes), stirling)
