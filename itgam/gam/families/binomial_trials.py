"""Successes out of trials. The target is their share, and the trials are its weights."""

import numpy as np
from scipy.special import betaln, expit

from itgam.arrays import Floats
from itgam.gam.families.binomial import ShareFamily, off_the_ends, saturated


class BinomialTrials(ShareFamily):
    """What ``family="binomial"`` is when a column of trials is named."""

    name = "binomial_trials"
    r_call = "binomial()"
    needs_trials = True

    def draw(self, eta: Floats, shape: Floats, scale: float, random: np.random.Generator) -> Floats:
        return random.binomial(1, expit(eta)).astype(float)

    def softened_arguments(self, y: Floats, weights: Floats, shape: Floats) -> dict[str, object]:
        softened = off_the_ends(y, weights.sum())
        return {"family": "quasibinomial()", "y": softened, "weights": weights, "options": {"scale": 1}}

    def misfit_at(self, deviance: float, y: Floats, weights: Floats) -> float:
        log_choose = -np.log1p(weights) - betaln(weights * y + 1, weights * (1 - y) + 1)
        return float(deviance - 2 * (weights @ saturated(y) + log_choose.sum()))
