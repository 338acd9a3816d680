"""Shares from 0 to 1, ends included: the fractional logit model."""

from typing import Any

import numpy as np
from scipy.special import expit, xlogy

from itgam.arrays import Bools, Floats
from itgam.gam.families.base import DevianceFamily, Family
from itgam.gam.families.binomial import LogisticBound, off_the_ends, working_eta
from itgam.gam.families.distributions import shares
from itgam.gam.families.links import LOGIT
from itgam.gam.families.units import Units, weight_unit


class Quasibinomial(DevianceFamily):
    name = "quasibinomial"
    r_call = "quasibinomial()"
    link = LOGIT
    domain = "shares from 0 to 1"
    has_scale = True
    bound = LogisticBound()

    def for_trials(self) -> Family:
        return self

    def accepts(self, y: Floats) -> Bools:
        return (y >= 0) & (y <= 1)

    def draw(self, eta: Floats, shape: Floats, scale: float, random: np.random.Generator) -> Floats:
        """The family names no distribution. This is the beta distribution with its mean and variance."""
        precision = 1 / min(scale, 0.999) - 1
        return random.beta(precision * expit(eta), precision * expit(-eta))

    def units(self, y: Floats, weights: Floats) -> Units:
        return Units(weight=weight_unit(weights))

    def is_on_boundary(self, y: Floats) -> Bools:
        return (y == 0) | (y == 1)

    def softened_arguments(self, y: Floats, weights: Floats, shape: Floats) -> dict[str, object]:
        return self.r_arguments(off_the_ends(y, len(y)), weights)

    def deviances(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> Floats:
        return 2 * weights * (xlogy(y, y) + xlogy(1 - y, 1 - y) + np.logaddexp(0, eta) - y * eta)

    def misfit_at(self, deviance: float, y: Floats, weights: Floats) -> float:
        """Nelder and Pregibon's extended quasi-likelihood, without its terms in y alone."""
        scale = max(deviance / len(y), np.finfo(float).tiny)
        return float(len(y) * np.log(scale) - np.log(weights).sum())

    def distribution(self, mean: Floats, variance: Floats, shape: Floats) -> Any:
        return shares(mean, variance)

    def variance(self, mu: Floats, shape: Floats) -> Floats:
        return mu * (1 - mu)

    def linearise(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> tuple[Floats, Floats]:
        return super().linearise(y, working_eta(eta), weights, shape)
