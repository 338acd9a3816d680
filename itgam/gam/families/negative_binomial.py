"""Counts with overdispersion."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betaln, digamma, xlogy

from itgam.arrays import Bools, Floats
from itgam.gam.families.base import Family, peak
from itgam.gam.families.bounds import ProfileBound
from itgam.gam.families.distributions import counts
from itgam.gam.families.links import LOG
from itgam.gam.families.poisson import COUNTS, is_count, off_zero

# At the upper end the counts are Poisson, and beyond it the score is lost to rounding.
_LOG_THETAS = (-10, 12)


class NegativeBinomial(Family):
    name = "negative_binomial"
    other_names = ("nb",)
    r_call = "nb()"
    link = LOG
    domain = COUNTS
    is_discrete = True
    is_reducible = True
    shape_names = ("θ",)
    bound = ProfileBound()

    def accepts(self, y: Floats) -> Bools:
        return is_count(y)

    def draw(self, eta: Floats, shape: Floats, scale: float, random: np.random.Generator) -> Floats:
        (theta,) = shape
        return random.negative_binomial(theta, theta / (theta + np.exp(eta))).astype(float)

    def is_on_boundary(self, y: Floats) -> Bools:
        return y == 0

    def softened_arguments(self, y: Floats, weights: Floats, shape: Floats) -> dict[str, object]:
        return {"family": f"nb({shape[0]:.17g})", "y": off_zero(y, weights), "weights": weights}

    def deviances(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> Floats:
        (theta,), mu = shape, LOG.inverse(eta)
        return (
            2 * weights * (xlogy(y, y) - y * eta - (y + theta) * (np.log1p(y / theta) - np.log1p(mu / theta)))
        )

    def misfit(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> float:
        (theta,), mu, (index, distinct) = shape, LOG.inverse(eta), pd.factorize(y)
        # In this form it keeps its digits when θ is huge, as it is for counts that are Poisson.
        coefficient = -betaln(theta, distinct + 1) - np.log(theta + distinct)
        rows = coefficient[index] + y * (eta - np.log(theta)) - (y + theta) * np.log1p(mu / theta)
        return float(-2 * weights @ rows)

    def likelier_shape(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> Floats:
        mu, (index, distinct) = LOG.inverse(eta), pd.factorize(y)
        totals = np.bincount(index, weights)

        def score(log_theta: float) -> float:
            theta = np.exp(log_theta)
            rows = (mu - y) / (theta + mu) - np.log1p(mu / theta)
            return float(theta * (weights @ rows + totals @ (digamma(distinct + theta) - digamma(theta))))

        return np.exp([peak(score, *_LOG_THETAS)])

    def distribution(self, mean: Floats, variance: Floats, shape: Floats) -> Any:
        return counts(mean, variance)

    def variance(self, mu: Floats, shape: Floats) -> Floats:
        return mu + mu**2 / shape[0]
