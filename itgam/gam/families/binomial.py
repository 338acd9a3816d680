"""One of two classes."""

import numpy as np
from scipy.special import expit, logit, xlogy

from itgam.arrays import Bools, Floats
from itgam.gam.families.base import FAMILIES, DevianceFamily, Family
from itgam.gam.families.bounds import DualBound
from itgam.gam.families.links import LOGIT
from itgam.metrics import class_metrics

_LARGEST_ETA = 30  # as in R: past it a probability is 0 or 1 to rounding, and its variance would vanish


class LogisticBound(DualBound):
    def derivatives(self, y: Floats, eta: Floats) -> tuple[Floats, Floats]:
        mu = expit(eta)
        return mu - y, mu * (1 - mu)

    def eta_at(self, y: Floats, gradient: Floats) -> Floats:
        return logit(y + gradient)


def _softplus(eta: Floats) -> Floats:
    """log(1 + exp η), in a third of the time of ``np.logaddexp``."""
    return np.maximum(eta, 0) + np.log1p(np.exp(-np.abs(eta)))


def working_eta(eta: Floats) -> Floats:
    return np.clip(eta, -_LARGEST_ETA, _LARGEST_ETA)


def off_the_ends(y: Floats, sample_size: float) -> Floats:
    nudge = 0.5 / max(sample_size, len(y))
    return y.clip(nudge, 1 - nudge)


def saturated(y: Floats) -> Floats:
    """The log-likelihood of a share at its own value."""
    return xlogy(y, y) + xlogy(1 - y, 1 - y)


class ShareFamily(DevianceFamily):
    """What the families of shares with the binomial deviance have in common."""

    link = LOGIT
    domain = "shares from 0 to 1"
    is_reducible = True
    bound = LogisticBound()

    def for_trials(self) -> Family:
        return self

    def accepts(self, y: Floats) -> Bools:
        return (y >= 0) & (y <= 1)

    def is_on_boundary(self, y: Floats) -> Bools:
        return (y == 0) | (y == 1)

    def deviances(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> Floats:
        return 2 * weights * (saturated(y) + _softplus(eta) - y * eta)

    def variance(self, mu: Floats, shape: Floats) -> Floats:
        return mu * (1 - mu)

    def linearise(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> tuple[Floats, Floats]:
        return super().linearise(y, working_eta(eta), weights, shape)


class Binomial(ShareFamily):
    name = "binomial"
    r_call = "binomial()"
    domain = "0 or 1"
    has_classes = True
    score_name = "adjusted McFadden R²"

    def for_trials(self) -> Family:
        return FAMILIES["binomial_trials"]()

    def accepts(self, y: Floats) -> Bools:
        return (y == 0) | (y == 1)

    def draw(self, eta: Floats, shape: Floats, scale: float, random: np.random.Generator) -> Floats:
        return random.binomial(1, expit(eta)).astype(float)

    def softened_arguments(self, y: Floats, weights: Floats, shape: Floats) -> dict[str, object]:
        softened = off_the_ends(y, weights.sum())
        return {"family": "quasibinomial()", "y": softened, "weights": weights, "options": {"scale": 1}}

    def deviances(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> Floats:
        # Taken from η, it is finite even where a probability rounds to 0 or 1.
        return 2 * weights * (_softplus(eta) - y * eta)

    def misfit_at(self, deviance: float, y: Floats, weights: Floats) -> float:
        # R's own binomial AIC rounds the weights, so that a weight of 0.49 would count for nothing.
        return deviance

    def probabilities(self, mean: Floats) -> Floats:
        return np.column_stack([1 - mean, mean])

    def metrics(self, y: Floats, predicted: Floats, weights: Floats) -> dict[str, float]:
        return class_metrics(y, predicted, weights)
