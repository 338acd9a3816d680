"""Shares strictly between 0 and 1."""

from typing import Any

import numpy as np
from scipy.special import betaln, digamma, expit, logit

from itgam.arrays import Bools, Floats
from itgam.gam.families.base import Family
from itgam.gam.families.distributions import shares
from itgam.gam.families.links import LOGIT

_NEWTON_STEPS = 30  # three or so are taken, unless a share is extremely near an end


class Beta(Family):
    name = "beta"
    other_names = ("betar",)
    r_call = "betar()"
    link = LOGIT
    domain = "numbers strictly between 0 and 1"
    is_reducible = True
    shape_names = ("φ",)

    def accepts(self, y: Floats) -> Bools:
        return (y > 0) & (y < 1)

    def draw(self, eta: Floats, shape: Floats, scale: float, random: np.random.Generator) -> Floats:
        return random.beta(shape[0] * expit(eta), shape[0] * expit(-eta)).clip(1e-9, 1 - 1e-9)

    def deviances(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> Floats:
        (phi,) = shape
        return 2 * weights * (_log_density(y, _likeliest_eta(y, phi), phi) - _log_density(y, eta, phi))

    def misfit(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> float:
        return float(-2 * weights @ _log_density(y, eta, shape[0]))

    def likelier_shape(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> Floats:
        """Newton's step in 1 / φ, which is nearly a variance. It changes φ at most tenfold."""
        (phi,), mu, rest = shape, expit(eta), expit(-eta)
        scores = (
            digamma(phi) + mu * (np.log(y) - digamma(phi * mu)) + rest * (np.log1p(-y) - digamma(phi * rest))
        )
        information = mu**2 * _trigamma(phi * mu) + rest**2 * _trigamma(phi * rest) - _trigamma(phi)
        return shape / np.clip(1 - weights @ scores / (phi * weights @ information), 0.1, 10)

    def null_deviance(self, y: Floats, offset: Floats, weights: Floats, shape: Floats) -> float:
        if offset.any():
            return super().null_deviance(y, offset, weights, shape)
        # As in mgcv, at the mean, which is not quite the likeliest intercept.
        return self.deviance(y, np.full(len(y), logit(np.average(y, weights=weights))), weights, shape)

    def linearise(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> tuple[Floats, Floats]:
        residuals, information = _scoring_step(y, eta, shape[0])
        return residuals, weights * information

    def distribution(self, mean: Floats, variance: Floats, shape: Floats) -> Any:
        return shares(mean, variance)

    def variance(self, mu: Floats, shape: Floats) -> Floats:
        return mu * (1 - mu) / (1 + shape[0])


def _trigamma(x: Floats) -> Floats:
    """To eight digits. SciPy's takes five times as long, and would take most of a fit's time."""
    return (digamma(x * (1 + 1e-4)) - digamma(x * (1 - 1e-4))) / (2e-4 * x)


def _log_density(y: Floats, eta: Floats, phi: float) -> Floats:
    a, b = phi * expit(eta), phi * expit(-eta)
    return (a - 1) * np.log(y) + (b - 1) * np.log1p(-y) - betaln(a, b)


def _scoring_step(y: Floats, eta: Floats, phi: float) -> tuple[Floats, Floats]:
    """Each row's score over its information, and that information. The sufficient statistic is logit y."""
    a, b = phi * expit(eta), phi * expit(-eta)
    variance, derivative = _trigamma(a) + _trigamma(b), a * b / phi
    return (logit(y) - digamma(a) + digamma(b)) / (variance * derivative), variance * derivative**2


def _likeliest_eta(y: Floats, phi: float) -> Floats:
    """The saturated model, whose mean is not y itself."""
    eta = logit((0.5 + max(phi - 1, 0) * y) / max(phi, 1))  # since ψ(a) is near log(a − ½)
    for _ in range(_NEWTON_STEPS):
        step, _information = _scoring_step(y, eta, phi)
        eta += step.clip(-2, 2)
        if np.abs(step).max() < 1e-6:
            break
    return eta
