"""The distributions that a target can have, each with one link."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, xlogy

from itgam.arrays import Bools, Floats
from itgam.errors import unknown_name


@dataclass(frozen=True)
class Link:
    """A link function, its inverse, and dμ/dη as a function of μ."""

    name: str
    apply: Callable[[Floats], Floats]
    inverse: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]


@dataclass(frozen=True)
class Family:
    """An exponential family.

    Attributes
    ----------
    name : str
    link : Link
    variance : callable
        V(μ, shape).
    accepts : callable
        Which values of a target the family can have.
    domain : str
        The same in words.
    known_scale : bool
    deviance : callable or None
        Each row's deviance, of (y, μ). None where a shape is estimated, because the deviances of two
        fits are then not comparable.
    """

    name: str
    link: Link
    variance: Callable[[Floats, float], Floats]
    accepts: Callable[[Floats], Bools]
    domain: str
    known_scale: bool = False
    deviance: Callable[[Floats, Floats], Floats] | None = None

    def __reduce__(self) -> tuple[Callable[[str], "Family"], tuple[str]]:
        return get_family, (self.name,)

    def linearise(self, y: Floats, eta: Floats, shape: float) -> tuple[Floats, Floats]:
        """The working residuals and weights of one step of Fisher scoring from `eta`."""
        mu = self.link.inverse(np.clip(eta, -30, 30) if self.link is _LOGIT else eta)
        slope = self.link.slope(mu)
        return (y - mu) / slope, slope**2 / self.variance(mu, shape)


def _is_count(y: Floats) -> Bools:
    return (y >= 0) & (y == np.round(y))


_IDENTITY = Link("identity", np.asarray, np.asarray, np.ones_like)
_LOG = Link("log", np.log, lambda eta: np.exp(np.clip(eta, -300, 300)), np.asarray)
_LOGIT = Link("logit", logit, expit, lambda mu: mu * (1 - mu))
_COUNTS = "whole numbers from 0 up"

FAMILIES = {
    family.name: family
    for family in (
        Family(
            "gaussian",
            _IDENTITY,
            lambda mu, shape: np.ones_like(mu),
            np.isfinite,
            "any number",
            deviance=lambda y, mu: (y - mu) ** 2,
        ),
        Family(
            "binomial",
            _LOGIT,
            lambda mu, shape: mu * (1 - mu),
            lambda y: (y == 0) | (y == 1),
            "0 or 1",
            known_scale=True,
            deviance=lambda y, mu: -2 * (xlogy(y, mu) + xlogy(1 - y, 1 - mu)),
        ),
        Family(
            "poisson",
            _LOG,
            lambda mu, shape: mu,
            _is_count,
            _COUNTS,
            known_scale=True,
            deviance=lambda y, mu: 2 * (xlogy(y, y) - xlogy(y, mu) - y + mu),
        ),
        Family(
            "gamma",
            _LOG,
            lambda mu, shape: mu**2,
            lambda y: y > 0,
            "numbers above 0",
            deviance=lambda y, mu: 2 * (y / mu - 1 - np.log(y / mu)),
        ),
        Family("negative_binomial", _LOG, lambda mu, shape: mu + mu**2 / shape, _is_count, _COUNTS),
        Family("tweedie", _LOG, lambda mu, shape: mu**shape, lambda y: y >= 0, "numbers from 0 up"),
        Family(
            "beta",
            _LOGIT,
            lambda mu, shape: mu * (1 - mu),
            lambda y: (y > 0) & (y < 1),
            "numbers strictly between 0 and 1",
        ),
    )
}
_MGCV_NAMES = {"nb": "negative_binomial", "tw": "tweedie", "betar": "beta"}


def get_family(name: str) -> Family:
    """The family of that name, in any letter case. mgcv's own short names are accepted too."""
    key = str(name).lower().replace("-", "_").replace(" ", "_")
    if (family := FAMILIES.get(_MGCV_NAMES.get(key, key))) is None:
        raise unknown_name("family", name, FAMILIES)
    return family
