"""The score that subsets are ranked by. Higher is better."""

from functools import cache

import numpy as np
from scipy.optimize import brentq

from itgam.gam.families.base import DevianceFamily
from itgam.gam.fitting import Fit
from itgam.gam.table import Table

_LIKE_R_SQUARED = ("gcv", "adjusted")
CRITERIA = ("adjusted", "aic", "bic", "r.sq", "gcv")
_NAMES = {"aic": "minus AIC", "bic": "minus BIC", "r.sq": "mgcv's r.sq"}
_MARGINAL = "adjusted marginal likelihood R²"
_LOG_REACH = 80  # how far from the null deviance a deviance can be, as a log ratio, before it is rounding


class Objective:
    """A criterion, measured against the model that has only an intercept and the offset.

    The family's one likelihood scores that model, every subset and every bound.
    """

    def __init__(self, criterion: str, table: Table, null: Fit) -> None:
        self.criterion, self.family, self._table, self._null = criterion, table.family, table, null
        self._size = self.family.sample_size(table.y, table.weights)
        # With groups, or with a shape, deviances do not compare, and the adjusted score is of the likelihood.
        self._is_of_deviance = isinstance(self.family, DevianceFamily) and table.group is None
        self._is_of_variance = self._is_of_deviance and self.family.has_scale
        self.deviance_for = cache(self._deviance_for)

    @property
    def name(self) -> str:
        if self.criterion == "gcv" and self._is_of_variance:
            return "R² by generalised cross-validation"
        return _NAMES.get(self.criterion, self.family.score_name if self._table.group is None else _MARGINAL)

    def score(self, fit: Fit) -> float:
        if fit.failure:
            return np.nan
        if self.criterion == "r.sq":
            return fit.r_squared
        if self.criterion not in _LIKE_R_SQUARED:
            return -fit.aic - (self.cost_of_edf - 2) * (fit.edf - fit.random_edf)
        if self._is_of_deviance:
            return self.at(fit.deviance, fit.edf)
        return self._like_r_squared(fit.aic)

    def _like_r_squared(self, aic: float) -> float:
        """The penalised log-likelihood, on a scale like that of R² and free of the target's units."""
        return float(-np.expm1(np.minimum((aic - self._null.aic) / self._size, 100)))

    def gain(self, before: Fit, after: Fit) -> float:
        """How far one fit is ahead of another in the adjusted score, which is like R²."""
        adjusted = Objective("adjusted", self._table, self._null)
        return adjusted.score(after) - adjusted.score(before)

    @property
    def cost_of_edf(self) -> float:
        """What one degree of freedom costs, in units of χ²."""
        if self.criterion == "bic":
            return max(float(np.log(self._size)), 1.0)
        return (
            1.0
            if self.criterion == "r.sq" or (self.criterion == "adjusted" and self._is_of_variance)
            else 2.0
        )

    @property
    def why_unbounded(self) -> str:
        """Why no bound limits the score, or nothing if one does."""
        if self.family.bound is None and self.family.shape_names:
            return f"the {self.family.name} family estimates a shape, so its deviance bounds nothing"
        if self.family.bound is None:
            return f"no bound is known for the deviance of the {self.family.name} family"
        return "no bound is known for criterion='r.sq'" if self.criterion == "r.sq" else ""

    def at(self, deviance: float, edf: float) -> float:
        """The score of a fit with this deviance and edf. It falls as either grows.

        With a shape, the deviance is −2 log-likelihood, as in the family's bound.
        """
        table, null = self._table, self._null
        if self.criterion not in _LIKE_R_SQUARED or not self._is_of_deviance:
            misfit = deviance
            if isinstance(self.family, DevianceFamily):
                misfit = self.family.misfit_at(deviance, table.y, table.weights)
            penalised = misfit + 2 * self.family.n_nuisance + self.cost_of_edf * edf
            return self._like_r_squared(penalised) if self.criterion in _LIKE_R_SQUARED else -penalised
        if not self.family.has_scale:
            return 1 - (deviance + 2 * edf) / null.deviance
        n = table.n_rows
        # The adjusted R² estimates the variance of the noise, and with the square, GCV the error in new rows.
        return (
            1 - deviance / null.deviance * ((n - 1) / (n - edf)) ** self.cost_of_edf if edf < n else -np.inf
        )

    def _deviance_for(self, score: float, edf: float) -> float:
        """The deviance below which a fit with this edf beats this score: the inverse of `at`."""

        def margin(log_ratio: float) -> float:
            return self.at(self._null.deviance * np.exp(log_ratio), edf) - score

        if not margin(-_LOG_REACH) > 0:
            return 0.0
        if margin(_LOG_REACH) > 0:
            return np.inf
        return float(
            self._null.deviance * np.exp(brentq(margin, -_LOG_REACH, _LOG_REACH, xtol=1e-14, maxiter=500))
        )
