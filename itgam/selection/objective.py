"""The score that subsets are ranked by. Higher is better."""

from dataclasses import dataclass

import numpy as np

from itgam.gam.families import Family
from itgam.gam.fitting import Fit

CRITERIA = ("adjusted", "aic", "bic", "r.sq")


@dataclass(frozen=True)
class Objective:
    """A criterion, measured against the model that has only an intercept and the offset."""

    criterion: str
    family: Family
    n_rows: int
    null: Fit

    @property
    def name(self) -> str:
        if self.criterion != "adjusted":
            return {"aic": "minus AIC", "bic": "minus BIC", "r.sq": "mgcv's r.sq"}[self.criterion]
        names = {"gaussian": "adjusted R²", "binomial": "adjusted McFadden R²"}
        return names.get(
            self.family.name, f"adjusted {'deviance' if self.family.deviance else 'likelihood'} R²"
        )

    def score(self, fit: Fit) -> float:
        if fit.failure:
            return np.nan
        if self.criterion == "r.sq":
            return fit.r_squared
        if self.criterion != "adjusted":
            return -fit.aic - (self.cost_of_edf - 2) * fit.edf
        if self.family.deviance is None:
            # The penalised log-likelihood, on a scale like that of R² and free of the target's units.
            return float(-np.expm1(np.minimum((fit.aic - self.null.aic) / self.n_rows, 100)))
        return self.at(fit.deviance, fit.edf)

    @property
    def cost_of_edf(self) -> float:
        """What one degree of freedom costs, in units of χ²."""
        if self.criterion == "bic":
            return float(np.log(self.n_rows))
        is_like_r_squared = self.family.deviance is not None and not self.family.known_scale
        return (
            1.0 if self.criterion == "r.sq" or (self.criterion == "adjusted" and is_like_r_squared) else 2.0
        )

    @property
    def why_unbounded(self) -> str:
        """Why a low deviance does not bound the score, or nothing if it does."""
        if self.family.deviance is None:
            return f"the {self.family.name} family estimates a shape, so its deviance bounds nothing"
        if self.criterion == "r.sq" or (self.criterion != "adjusted" and self.family.name == "gamma"):
            return f"no bound is known for criterion={self.criterion!r} with the {self.family.name} family"
        return ""

    def at(self, deviance: float, edf: float) -> float:
        """The score of a fit with this deviance and edf. It falls as either grows."""
        n, null = self.n_rows, self.null.deviance
        if self.criterion == "adjusted":
            if self.family.known_scale:
                return 1 - (deviance + 2 * edf) / null
            return 1 - (deviance / (n - edf)) / (null / (n - 1)) if edf < n else -np.inf
        misfit = deviance - null if self.family.known_scale else n * np.log(max(deviance / null, 1e-300))
        return float(2 * self.null.edf - self.null.aic - misfit - self.cost_of_edf * edf)

    def deviance_for(self, score: float, edf: float) -> float:
        """The deviance at which a fit with this edf has this score: the inverse of `at`."""
        null = self.null.deviance
        if self.criterion != "adjusted" and not self.family.known_scale:
            return float(null * np.exp((self.at(null, edf) - score) / self.n_rows))
        return null * (self.at(0, edf) - score) / (self.at(0, edf) - self.at(null, edf))
