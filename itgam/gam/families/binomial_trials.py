"""Successes out of trials. The target is their share, and the trials are its weights."""

import numpy as np
from scipy.special import betaln, expit, xlogy

from itgam.arrays import Bools, Floats
from itgam.gam.families.base import DevianceFamily, Family
from itgam.gam.families.binomial import LogisticBound, off_the_ends, working_eta
from itgam.gam.families.links import LOGIT


def _saturated(y: Floats) -> Floats:
    return xlogy(y, y) + xlogy(1 - y, 1 - y)


class BinomialTrials(DevianceFamily):
    """What ``family="binomial"`` is when a column of trials is named."""

    name = "binomial_trials"
    r_call = "binomial()"
    link = LOGIT
    domain = "shares from 0 to 1"
    needs_trials = True
    bound = LogisticBound()

    def for_trials(self) -> Family:
        return self

    def accepts(self, y: Floats) -> Bools:
        return (y >= 0) & (y <= 1)

    def draw(self, eta: Floats, shape: Floats, scale: float, random: np.random.Generator) -> Floats:
        return random.binomial(1, expit(eta)).astype(float)

    def is_on_boundary(self, y: Floats) -> Bools:
        return (y == 0) | (y == 1)

    def softened_arguments(self, y: Floats, weights: Floats, shape: Floats) -> dict[str, object]:
        softened = off_the_ends(y, weights.sum())
        return {"family": "quasibinomial()", "y": softened, "weights": weights, "options": {"scale": 1}}

    def deviances(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> Floats:
        return 2 * weights * (_saturated(y) + np.logaddexp(0, eta) - y * eta)

    def misfit_at(self, deviance: float, y: Floats, weights: Floats) -> float:
        log_choose = -np.log1p(weights) - betaln(weights * y + 1, weights * (1 - y) + 1)
        return float(deviance - 2 * (weights @ _saturated(y) + log_choose.sum()))

    def variance(self, mu: Floats, shape: Floats) -> Floats:
        return mu * (1 - mu)

    def linearise(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> tuple[Floats, Floats]:
        return super().linearise(y, working_eta(eta), weights, shape)
