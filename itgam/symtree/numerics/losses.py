"""Likelihoods other than the normal. Each turns itself into weighted least squares near a given fit."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from scipy.special import expit, logit, xlogy

from itgam.arrays import Bools, Floats
from itgam.symtree import tuning


class Loss(ABC):
    """How a target depends on the linear predictor η, which is the formula plus any offset."""

    #: A key of `itgam.symtree.formula.LINKS`.
    link: str

    @abstractmethod
    def start(self, y: Floats, weights: Floats, offset: Floats) -> float:
        """The intercept of the model with no term, or nearly."""

    @abstractmethod
    def working(self, y: Floats, weights: Floats, eta: Floats) -> tuple[Floats, Floats]:
        """The working response and the weights of one step of iteratively reweighted least squares."""

    @abstractmethod
    def deviance(self, y: Floats, weights: Floats, eta: Floats) -> float:
        """−2 times the log likelihood, but for a constant."""

    def adjusted(self, y: Floats, weights: Floats, leverage: Callable[[], Floats]) -> tuple[Floats, Floats]:
        """The target and the weights to fit, which may be corrected for the bias of maximum likelihood."""
        return y, weights

    def informative_rows(self, y: Floats, eta: Floats) -> float:
        """How many rows of a normal target would say as much."""
        return len(y)

    def events(self, y: Floats) -> Bools:
        """The rows that say most when they are rare, if the loss has such rows."""
        return np.zeros(len(y), dtype=bool)

    def thinned_moments(self, y: Floats, eta: Floats, thinning: float) -> tuple[Floats, Floats]:
        """The mean and variance of y if other rows are kept `thinning` times as often as events."""
        raise NotImplementedError

    def dispersion(self, y: Floats, weights: Floats, eta: Floats) -> float:
        """What the deviance is divided by when formulas are compared."""
        return 1.0


class Logistic(Loss):
    """Two classes, coded 0 and 1. Half a row is added to each, so that separable ones have a finite fit."""

    link = "logit"

    def start(self, y: Floats, weights: Floats, offset: Floats) -> float:
        return float(logit(np.average(self._softened(y), weights=weights)))

    def working(self, y: Floats, weights: Floats, eta: Floats) -> tuple[Floats, Floats]:
        chance = expit(eta)
        variance = np.maximum(chance * (1 - chance), tuning.LEAST_VARIANCE)
        return eta + (self._softened(y) - chance) / variance, weights * variance

    def deviance(self, y: Floats, weights: Floats, eta: Floats) -> float:
        return float(2 * weights @ (np.logaddexp(0, eta) - self._softened(y) * eta))

    def adjusted(self, y: Floats, weights: Floats, leverage: Callable[[], Floats]) -> tuple[Floats, Floats]:
        """Firth's correction. Without it a rare level whose rows are of one class would predict certainty."""
        extra = leverage() / weights
        return (y + extra / 2) / (1 + extra), weights * (1 + extra)

    def informative_rows(self, y: Floats, eta: Floats) -> float:
        """Rows whose class is nearly certain say nearly nothing."""
        return float(np.sum(expit(eta) * expit(-eta))) + 1

    def events(self, y: Floats) -> Bools:
        """The rows of the smaller class."""
        return y == (y.mean() < 0.5)

    def thinned_moments(self, y: Floats, eta: Floats, thinning: float) -> tuple[Floats, Floats]:
        chance = expit(eta - np.log(thinning) * (1 if y.mean() < 0.5 else -1))
        return chance, chance * (1 - chance)

    @staticmethod
    def _softened(y: Floats) -> Floats:
        return (len(y) * y + 0.5) / (len(y) + 1)


class Poisson(Loss):
    """Counts, with a log link. Overdispersion is allowed for, as in quasi-Poisson regression."""

    link = "log"

    def start(self, y: Floats, weights: Floats, offset: Floats) -> float:
        return float(np.log((weights @ y) / (weights @ np.exp(offset))))

    def working(self, y: Floats, weights: Floats, eta: Floats) -> tuple[Floats, Floats]:
        mean = np.exp(eta)
        variance = np.maximum(mean, tuning.LEAST_VARIANCE * np.median(y[y > 0]))
        return eta + (y - mean) / variance, weights * variance

    def deviance(self, y: Floats, weights: Floats, eta: Floats) -> float:
        return float(2 * weights @ (xlogy(y, y) - y * eta - y + np.exp(eta)))

    def events(self, y: Floats) -> Bools:
        """The rows with a count."""
        return y > 0

    def thinned_moments(self, y: Floats, eta: Floats, thinning: float) -> tuple[Floats, Floats]:
        rate = np.exp(eta)
        mean = rate / (thinning * np.exp(-rate) - np.expm1(-rate))
        return mean, mean * (1 + rate - mean)

    def informative_rows(self, y: Floats, eta: Floats) -> float:
        """A row says at most as much as a normal one, and one that expects no event says nearly nothing."""
        return float(np.sum(-np.expm1(-np.exp(eta)))) + 1

    def dispersion(self, y: Floats, weights: Floats, eta: Floats) -> float:
        response, working = self.working(y, weights, eta)
        return max(float(np.mean(working * (response - eta) ** 2)), tuning.EXACT**2 * float(y.mean()))


class Robust(Loss):
    """Student's t, whose scale is estimated. The further out a row lies, the less it counts."""

    link = "identity"

    def start(self, y: Floats, weights: Floats, offset: Floats) -> float:
        return float(np.median(y))

    def working(self, y: Floats, weights: Floats, eta: Floats) -> tuple[Floats, Floats]:
        squares = (y - eta) ** 2 * weights
        return y, weights / (tuning.ROBUST_DF + squares / self._variance(squares, y))

    def deviance(self, y: Floats, weights: Floats, eta: Floats) -> float:
        squares, df = (y - eta) ** 2 * weights, tuning.ROBUST_DF
        variance = self._variance(squares, y)
        return float((df + 1) * np.log1p(squares / (df * variance)).sum() + len(y) * np.log(variance))

    @staticmethod
    def _variance(squares: Floats, y: Floats) -> float:
        """The squared scale, by the EM algorithm."""
        df, floor = tuning.ROBUST_DF, max(tuning.EXACT**2 * float(np.median(y**2)), 1e-200)
        variance = float(np.median(squares) or squares.mean()) + floor
        for _ in range(tuning.MAX_ITERATIONS):
            variance = float(np.mean((df + 1) * squares / (df + squares / variance))) + floor
        return variance


#: The regressor's losses. Squared error needs no reweighting, and has no class.
LOSSES: dict[str, Loss | None] = {"squared": None, "robust": Robust(), "poisson": Poisson()}
