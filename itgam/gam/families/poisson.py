"""Counts whose variance is their mean."""

from typing import Any

import numpy as np
from scipy.special import gammaln, xlogy

from itgam.arrays import Bools, Floats
from itgam.gam.families.base import DevianceFamily
from itgam.gam.families.bounds import DualBound
from itgam.gam.families.distributions import counts
from itgam.gam.families.links import LOG

COUNTS = "whole numbers from 0 up"


def is_count(y: Floats) -> Bools:
    return (y >= 0) & (y == np.round(y))


def off_zero(y: Floats, weights: Floats) -> Floats:
    return y.clip(min=0.5 / max(weights.sum(), len(y)))


class _Bound(DualBound):
    def derivatives(self, y: Floats, eta: Floats) -> tuple[Floats, Floats]:
        mu = LOG.inverse(eta)
        return mu - y, mu

    def eta_at(self, y: Floats, gradient: Floats) -> Floats:
        return np.log(y + gradient)


class Poisson(DevianceFamily):
    name = "poisson"
    r_call = "poisson()"
    link = LOG
    domain = COUNTS
    is_discrete = True
    is_reducible = True
    bound = _Bound()

    def accepts(self, y: Floats) -> Bools:
        return is_count(y)

    def draw(self, eta: Floats, shape: Floats, scale: float, random: np.random.Generator) -> Floats:
        return random.poisson(np.exp(eta)).astype(float)

    def is_on_boundary(self, y: Floats) -> Bools:
        return y == 0

    def softened_arguments(self, y: Floats, weights: Floats, shape: Floats) -> dict[str, object]:
        return {
            "family": "quasipoisson()",
            "y": off_zero(y, weights),
            "weights": weights,
            "options": {"scale": 1},
        }

    def deviances(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> Floats:
        return 2 * weights * (xlogy(y, y) - y * eta - y + LOG.inverse(eta))

    def misfit_at(self, deviance: float, y: Floats, weights: Floats) -> float:
        saturated = weights @ (xlogy(y, y) - y - gammaln(y + 1))
        return float(deviance - 2 * saturated)

    def distribution(self, mean: Floats, variance: Floats, shape: Floats) -> Any:
        return counts(mean, variance)

    def variance(self, mu: Floats, shape: Floats) -> Floats:
        return mu
