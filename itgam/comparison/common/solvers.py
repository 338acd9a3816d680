"""The small optimisation problems that several methods share."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky, solve_triangular
from scipy.optimize import brentq, nnls

from itgam.arrays import Floats
from itgam.gam.families import Family
from itgam.gam.fisher_scoring import LinearFit, Target, fisher_scoring

# A share of a Gram matrix's diagonal: enough to factorise it when columns are collinear, and too small to
# move any other solution.
_RIDGE = 1e-10


def corrected_aic(family: Family, deviance: float, df: float, n_rows: int) -> float:
    """AIC with the small-sample correction of Hurvich, Simonoff and Tsai, up to a constant."""
    count = df + family.n_nuisance
    if count >= n_rows - 1:
        return np.inf
    misfit = n_rows * np.log(max(deviance, 1e-300)) if family.has_scale else deviance
    return float(misfit + 2 * count * n_rows / (n_rows - count - 1))


def penalised_fit(target: Target, columns: Floats, penalty: Floats, eta: Floats | None = None) -> LinearFit:
    """Minimise the deviance plus β′·penalty·β."""
    return fisher_scoring(
        target,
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
