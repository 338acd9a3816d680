"""Shares from 0 to 1, ends included: the fractional logit model."""

from typing import Any

import numpy as np
from scipy.special import expit

from itgam.arrays import Floats
from itgam.gam.families.binomial import ShareFamily, off_the_ends
from itgam.gam.families.distributions import shares
from itgam.gam.families.units import Units, weight_unit


class Quasibinomial(ShareFamily):
    name = "quasibinomial"
    r_call = "quasibinomial()"
    has_scale = True

    def draw(self, eta: Floats, shape: Floats, scale: float, random: np.random.Generator) -> Floats:
        """The family names no distribution. This is the beta distribution with its mean and variance."""
        precision = 1 / min(scale, 0.999) - 1
        return random.beta(precision * expit(eta), precision * expit(-eta))

    def units(self, y: Floats, weights: Floats) -> Units:
        return Units(weight=weight_unit(weights))

    def softened_arguments(self, y: Floats, weights: Floats, shape: Floats) -> dict[str, object]:
        return self.r_arguments(off_the_ends(y, len(y)), weights)

    def misfit_at(self, deviance: float, y: Floats, weights: Floats) -> float:
        """Nelder and Pregibon's extended quasi-likelihood, without its terms in y alone."""
        scale = max(deviance / len(y), np.finfo(float).tiny)
        return float(len(y) * np.log(scale) - np.log(weights).sum())

    def distribution(self, mean: Floats, variance: Floats, shape: Floats) -> Any:
        return shares(mean, variance)
