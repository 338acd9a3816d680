"""The small optimisation problems that several methods share."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky, solve_triangular
from scipy.optimize import brentq, nnls

from itgam.arrays import Floats
from itgam.gam.families import Family

# A share of a Gram matrix's diagonal: enough to factorise it when columns are collinear, and too small to
# move any other solution.
_RIDGE = 1e-10
# Fisher scoring settles in a few steps. These limits end it where the classes can be separated.
_MAX_STEPS = 50
_MAX_HALVINGS = 30


class Linear(NamedTuple):
    """An intercept and coefficients."""

    intercept: float
    coefficients: Floats

    def __call__(self, columns: Floats) -> Floats:
        return self.intercept + columns @ self.coefficients


class NormalEquations(NamedTuple):
    """The normal equations of one step of Fisher scoring, with the intercept eliminated.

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

    def with_intercept(self, coefficients: Floats) -> Linear:
        """These coefficients with the intercept that suits them best."""
        return Linear(float(self.level - self.centre @ coefficients), coefficients)


def normal_equations(family: Family, y: Floats, columns: Floats, eta: Floats) -> NormalEquations:
    """The weighted least-squares problem that approximates the deviance around `eta`."""
    residuals, weights = family.linearise(y, eta, np.nan)
    root_weights = np.sqrt(weights)
    shares = weights / weights.sum()
    working_response = eta + residuals
    centre = shares @ columns
    level = float(shares @ working_response)
    response = root_weights * (working_response - level)
    scaled = columns - centre
    scaled *= root_weights[:, None]
    # A level that a fold lacks has a constant column, and what rounding leaves of it must not be fitted.
    is_constant = np.einsum("ij,ij->j", scaled, scaled) < 1e-20 * weights.sum() * centre**2
    scaled[:, is_constant] = 0
    return NormalEquations(scaled.T @ scaled, response @ scaled, float(response @ response), centre, level)


def deviances(family: Family, y: Floats, eta: Floats) -> Floats:
    """Each row's deviance. Taken from η, it is finite even where a probability rounds to 0 or 1."""
    return (y - eta) ** 2 if family.name == "gaussian" else 2 * (np.logaddexp(0, eta) - y * eta)


def null_intercept(family: Family, y: Floats) -> float:
    """The intercept of the model with no feature. It is finite even if a fold has one class."""
    mean = y.mean() if family.name == "gaussian" else np.clip(y.mean(), 1e-6, 1 - 1e-6)
    return float(family.link.apply(np.asarray(mean)))


def corrected_aic(family: Family, deviance: float, df: float, n_rows: int) -> float:
    """AIC with the small-sample correction of Hurvich, Simonoff and Tsai, up to a constant."""
    count = df if family.known_scale else df + 1  # an estimated scale is a parameter too
    if count >= n_rows - 1:
        return np.inf
    misfit = deviance if family.known_scale else n_rows * np.log(max(deviance, 1e-300))
    return float(misfit + 2 * count * n_rows / (n_rows - count - 1))


def fisher_scoring(
    family: Family,
    y: Floats,
    columns: Floats,
    solve: Callable[[NormalEquations], Floats],
    cost: Callable[[Floats], float] = lambda coefficients: 0.0,
    eta: Floats | None = None,
) -> Linear:
    """Minimise the deviance plus `cost`, where `solve` does so for least squares. `eta` is a first guess."""
    fit = Linear(null_intercept(family, y), np.zeros(columns.shape[1]))

    def objective(trial: Linear) -> float:
        return deviances(family, y, trial(columns)).sum() + cost(trial.coefficients)

    value = objective(fit)
    for _ in range(_MAX_STEPS):
        normal = normal_equations(family, y, columns, fit(columns) if eta is None else eta)
        new = normal.with_intercept(solve(normal))
        if family.name == "gaussian":
            return new
        for _ in range(_MAX_HALVINGS):  # halve a step that overshoots
            if (new_value := objective(new)) <= value:
                break
            new = Linear((fit.intercept + new.intercept) / 2, (fit.coefficients + new.coefficients) / 2)
        has_settled = eta is None and value - new_value < 1e-7 * (1 + value)
        fit, value, eta = new, new_value, None
        if has_settled:
            break
    return fit


def penalised_fit(
    family: Family, y: Floats, columns: Floats, penalty: Floats, eta: Floats | None = None
) -> Linear:
    """Minimise the deviance plus β′·penalty·β."""
    return fisher_scoring(
        family,
        y,
        columns,
        lambda normal: solve_symmetric(normal.gram + penalty, normal.moment),
        lambda coefficients: float(coefficients @ penalty @ coefficients),
        eta,
    )


def solve_symmetric(matrix: Floats, right: Floats) -> Floats:
    """Solve equations whose matrix is positive semidefinite."""
    return cho_solve(cho_factor(_definite(matrix)), right)


def capped_nonnegative(gram: Floats, moment: Floats, cap: float) -> Floats:
    """Minimise c′·gram·c − 2·moment′c over c ≥ 0 with Σc ≤ cap."""
    if cap <= 0 or moment.max(initial=0) <= 0:
        return np.zeros(len(moment))
    root = cholesky(_definite(gram))

    def lasso(multiplier: float) -> Floats:
        """The nonnegative lasso, with the cap's Lagrange multiplier scaled so that 1 gives c = 0."""
        if multiplier >= 1:
            return np.zeros(len(moment))
        target = solve_triangular(root, moment - multiplier * moment.max(), trans="T")
        return nnls(root, target, maxiter=100 * len(moment))[0]

    uncapped = lasso(0)
    if uncapped.sum() <= cap:
        return uncapped
    multiplier = brentq(lambda value: lasso(value).sum() - cap, 0, 1, xtol=1e-14, maxiter=500)
    solution = lasso(multiplier)
    return solution * cap / max(cap, solution.sum())  # rounding may leave the sum just above the cap


def _definite(matrix: Floats) -> Floats:
    """The matrix with a tiny ridge. A column of zeros gets 1 on the diagonal, and so a coefficient of 0."""
    diagonal = np.diag(matrix)
    return matrix + np.diag(np.where(diagonal > 0, _RIDGE * diagonal, 1))
