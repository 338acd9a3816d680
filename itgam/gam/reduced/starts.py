"""Smoothing parameters for mgcv to start from, so near to its REML optimum that it seldom needs a step.

Each of mgcv's own steps costs about ten of these, since its penalties need not be diagonal.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from itgam.arrays import Floats
from itgam.errors import FitError
from itgam.gam.algebra import inverse_from_root

_MOST_STEPS, _HALVINGS = 60, 12
_LONGEST_STEP = 5.0  # in a log smoothing parameter, as in mgcv
_FLAT = 2e-5  # a gradient of the criterion. It leaves each edf about as near to its optimum
# A penalty that leaves less edf than this, and whose Newton step is nearly 1, is on its way to infinity.
_FADING_EDF, _FADING_STEP = 0.3, 0.7
_REVIVED_EDF = 0.02  # from here Newton's method climbs back in a few steps
_RIDGE = 1e-12  # lets a fit through whose terms are aliased, though it is then not well conditioned
_MOST_INFLATION = 1e8  # of a coefficient's variance by the others: cross-products then keep eight digits
_LEAST_RESIDUAL = 1e-9  # as a share of the total: below it, a difference of cross-products is mostly rounding


class Problem(NamedTuple):
    """Penalised least squares, in coordinates in which each penalty is diagonal.

    Attributes
    ----------
    gram, moments, total
        X′WX, X′Wz and z′Wz.
    diagonals : array
        A row for each penalty.
    spare : int or None
        If the scale is estimated, the rows less the unpenalised coefficients.
    """

    gram: Floats
    moments: Floats
    total: float
    diagonals: Floats
    spare: int | None

    def middling(self) -> Floats:
        """Log smoothing parameters that leave each term about half of its degrees of freedom."""
        is_penalised, sizes = self.diagonals > 0, self.gram.diagonal()
        logs = np.log(sizes.clip(min=1e-12 * sizes.max())) - np.log(np.where(is_penalised, self.diagonals, 1))
        return (logs * is_penalised).sum(axis=1) / is_penalised.sum(axis=1)


class Point:
    """A problem's solution at the log smoothing parameters `rho`, and its REML criterion."""

    def __init__(self, problem: Problem, rho: Floats) -> None:
        self.rho, self._problem = rho, problem
        self._penalties = np.exp(rho)[:, None] * problem.diagonals
        self.penalty = self._penalties.sum(axis=0)
        matrix = np.array(problem.gram, order="F")
        matrix.flat[:: len(matrix) + 1] += self.penalty + _RIDGE * problem.gram.diagonal()
        self._root, failed = lapack.dpotrf(matrix, lower=True, overwrite_a=True)
        if failed:
            raise FitError("the coefficients are not identifiable")
        self.coefficients = lapack.dpotrs(self._root, problem.moments, lower=True)[0]
        misfit, self.scale = problem.total - problem.moments @ self.coefficients, 1.0
        if problem.spare is not None:
            if not (problem.spare > 0 and misfit > _LEAST_RESIDUAL * problem.total):
                raise FitError("the fit leaves no residual")
            self.scale = float(misfit / problem.spare)
            misfit = problem.spare * np.log(misfit)
        self._divisors = np.where(self.penalty > 0, self.penalty, 1)
        self.criterion = misfit / 2 + np.log(self._root.diagonal() / np.sqrt(self._divisors)).sum()

    @cached_property
    def covariance(self) -> Floats:
        """(X′WX + S)⁻¹, which is the coefficients' for a scale of 1."""
        return inverse_from_root(self._root)

    @property
    def is_well_conditioned(self) -> bool:
        inflations = self.covariance.diagonal() * (self._problem.gram.diagonal() + self.penalty)
        return bool(inflations.max() < _MOST_INFLATION)

    def derivatives(self) -> tuple[Floats, Floats, Floats]:
        """The criterion's gradient and Hessian, and the edf that each penalty leaves."""
        covariance, penalties = self.covariance, self._penalties
        shares, pulls = penalties / self._divisors, penalties * (self.coefficients / self.scale**0.5)
        edfs = shares.sum(axis=1) - penalties @ covariance.diagonal()
        roughness = pulls @ self.coefficients / self.scale**0.5
        gradient = (roughness - edfs) / 2
        hessian = (shares @ shares.T - penalties @ covariance**2 @ penalties.T) / 2
        hessian -= pulls @ covariance @ pulls.T
        hessian.flat[:: len(hessian) + 1] += gradient
        if self._problem.spare is not None:
            hessian -= roughness[:, None] * roughness / (2 * self._problem.spare)
        return gradient, hessian, edfs


def near_optimum(problem: Problem, rho: Floats, slack: float = 0.0) -> Point:
    """The point that Newton's method reaches from `rho`. It may stop at a gradient of `slack`."""
    point = Point(problem, rho)
    for number in range(_MOST_STEPS * bool(len(rho))):
        gradient, hessian, edfs = point.derivatives()
        # Near infinity the criterion is flat, so a parameter that an earlier problem sent there would stay.
        if (
            number == 0
            and (stuck := (edfs < _REVIVED_EDF / 10) & (gradient > _REVIVED_EDF * edfs + 1e-12)).any()
        ):
            point = Point(problem, rho + stuck * np.log(edfs.clip(min=1e-12) / _REVIVED_EDF))
            continue
        if np.abs(gradient).max() < max(slack, _FLAT):
            break
        step = _newton_step(gradient, hessian)
        step[(edfs < _FADING_EDF) & (step > _FADING_STEP)] = _LONGEST_STEP
        for _ in range(_HALVINGS):
            trial = Point(problem, point.rho + step)
            if trial.criterion < point.criterion + 1e-12 * (abs(point.criterion) + 100):
                break
            step /= 2
        else:
            break
        point = trial
    return point


def _newton_step(gradient: Floats, hessian: Floats) -> Floats:
    """It goes downhill whatever the curvature, and leaves the parameters alone in which all is flat."""
    moving = np.flatnonzero((np.abs(gradient) > _FLAT / 2) | (np.abs(hessian.diagonal()) > _FLAT))
    curvatures, directions, _ = lapack.dsyev(hessian[moving][:, moving])
    step = np.zeros(len(gradient))
    step[moving] = -directions @ (gradient[moving] @ directions / (np.abs(curvatures) + 1e-12))
    return step * min(1, _LONGEST_STEP / np.abs(step).max())
