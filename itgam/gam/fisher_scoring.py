"""Fisher scoring: a generalised linear model on given columns, without R."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from itgam.arrays import Floats
from itgam.gam.algebra import side_by_side
from itgam.gam.families.base import NO_SHAPE, Family

_MOST_STEPS = 50  # twice R's default for glm
_HALVINGS = 30


class Target(NamedTuple):
    """What is fitted. Without weights the rows count alike."""

    family: Family
    y: Floats
    weights: Floats | None = None
    offset: Floats | float = 0.0
    shape: Floats = NO_SHAPE

    @property
    def prior_weights(self) -> Floats:
        return np.ones(len(self.y)) if self.weights is None else self.weights

    def deviances(self, eta: Floats) -> Floats:
        """Each row's deviance. Here and below, `eta` is without the offset."""
        return self.family.deviances(*self._at(eta))

    def misfit(self, eta: Floats) -> float:
        return self.family.misfit(*self._at(eta))

    def linearise(self, eta: Floats) -> tuple[Floats, Floats]:
        """The working residuals and weights."""
        return self.family.linearise(*self._at(eta))

    def at_likelier_shape(self, eta: Floats) -> "Target":
        return self._replace(shape=self.family.likelier_shape(*self._at(eta)))

    def expansion(self, blocks: list[Floats], eta: Floats) -> tuple[Floats, Floats, float]:
        """G, m and c such that a coupled family's deviance is near c − 2β′m + β′Gβ, around η.

        β is for a column of ones and the blocks of columns, in one linear predictor after another.
        """
        y, full, weights, _ = self._at(eta)
        count, (residuals, working_weights) = self.family.n_predictors, self.linearise(eta)
        # η's own columns come last, so that one product gives the information about them too.
        X = side_by_side([np.ones((len(y), 1)), *blocks, eta.reshape(-1, count)], len(y))
        places = np.arange(count * X.shape[1]).reshape(count, -1)
        wanted, own = places[:, :-count].ravel(), places[:, -count:].diagonal()
        information = self.family.information(y, full, weights, X)
        score = ((working_weights * residuals).T @ X).ravel()
        moments = score + information[:, own].sum(axis=1)
        total = self.deviances(eta).sum() + score[own].sum() + moments[own].sum()
        return information[np.ix_(wanted, wanted)], moments[wanted], float(total)

    def _at(self, eta: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The arguments of the family's methods."""
        return self.y, (eta.T + self.offset).T, self.prior_weights, self.shape

    def mean_intercept(self) -> float:
        """The link of the mean, less the mean offset. It is finite even if a fold has one class."""
        mean = np.average(self.y, weights=self.weights)
        with np.errstate(divide="ignore"):
            intercept = float(self.family.link.apply(np.asarray(mean)))
        if not np.isfinite(intercept):
            intercept = float(self.family.link.apply(np.clip(mean, 1e-6, 1 - 1e-6)))
        return intercept - float(np.mean(self.offset))


class LinearFit(NamedTuple):
    """An intercept and coefficients."""

    intercept: float
    coefficients: Floats

    def __call__(self, columns: Floats) -> Floats:
        return self.intercept + columns @ self.coefficients


class NormalEquations(NamedTuple):
    """The equations of one step of Fisher scoring, with the intercept eliminated.

    Attributes
    ----------
    gram, moment : array
        X′WX and X′Wz, for columns and a working response that are centred under the weights.
    total : float
        z′Wz.
    centre, level
        The weighted means of the columns and of the working response.
    """

    gram: Floats
    moment: Floats
    total: float
    centre: Floats
    level: float

    def with_intercept(self, coefficients: Floats) -> LinearFit:
        """These coefficients with the intercept that suits them best."""
        return LinearFit(float(self.level - self.centre @ coefficients), coefficients)

    def solve(self) -> Floats:
        """The least-squares coefficients."""
        return np.linalg.lstsq(self.gram, self.moment)[0]


def normal_equations(target: Target, columns: Floats, eta: Floats) -> NormalEquations:
    """The weighted least-squares problem that approximates the deviance around `eta`."""
    residuals, weights = target.linearise(eta)
    root, shares = np.sqrt(weights), weights / weights.sum()
    centre, level = shares @ columns, float(shares @ (eta + residuals))
    scaled, response = columns - centre, root * (eta + residuals - level)
    scaled *= root[:, None]
    # A level that a fold lacks has a constant column, and what rounding leaves of it must not be fitted.
    scaled[:, np.einsum("ij,ij->j", scaled, scaled) < 1e-20 * weights.sum() * centre**2] = 0
    return NormalEquations(scaled.T @ scaled, response @ scaled, float(response @ response), centre, level)


def fisher_scoring(
    target: Target,
    columns: Floats,
    solve: Callable[[NormalEquations], Floats] = NormalEquations.solve,
    cost: Callable[[Floats], float] = lambda coefficients: 0.0,
    eta: Floats | None = None,
    tolerance: float = 1e-7,
) -> LinearFit:
    """Minimise the deviance plus `cost`, where `solve` does so for least squares. `eta` is a first guess."""
    fit = LinearFit(target.mean_intercept(), np.zeros(columns.shape[1]))

    def objective(trial: LinearFit) -> float:
        return target.deviances(trial(columns)).sum() + cost(trial.coefficients)

    value = objective(fit)
    for _ in range(_MOST_STEPS):
        equations = normal_equations(target, columns, fit(columns) if eta is None else eta)
        new = equations.with_intercept(solve(equations))
        if target.family.is_least_squares:
            return new
        for _ in range(_HALVINGS):
            if (new_value := objective(new)) <= value:
                break
            new = LinearFit((fit.intercept + new.intercept) / 2, (fit.coefficients + new.coefficients) / 2)
        has_settled = eta is None and value - new_value < tolerance * (1 + value)
        fit, value, eta = new, new_value, None
        if has_settled:
            break
    return fit
