"""A p-value that a feature cannot go below, in any Gaussian fit that would beat the best one.

No bound on the deviance rules out an unrelated smooth, but this one often does. Take coordinates in which the
feature's Gram matrix is I and its penalty is diag(d), and let β̂ be the unpenalised fit on a set of features
with Gram matrix G. For a penalised fit of any subset of them, with any smoothing parameters:

1. To beat the best, its residual sum of squares exceeds β̂'s by at most some δ. So the projection z of the
   feature's partial residuals lies in the ellipsoid β̂ⱼ + √δ·C^½·u with |u| ≤ 1, where C = (G⁻¹)ⱼⱼ − I.
2. Its coefficients are s·z with s = 1 / (1 + λd), and their Wald statistic is at most Σ s·z² / scale.
3. Its edf is at least Σ 1 / (1 + λd·λmax(I + C)), and mgcv's test has at least that many degrees of freedom.

So for each whole number of degrees of freedom there is a least λ, a largest statistic, and a least p-value.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh
from scipy.special import chdtrc

from itgam.arrays import Floats, Ints
from itgam.gam.algebra import invert_gram, spans
from itgam.gam.table import Subset
from itgam.selection.quadratic import Quadratic

# mgcv averages the p-values of two statistics. One is at most Wald's, and the other this times Wald's.
_FRACTIONAL_RANK = (1 + 2**0.5) / 2
_DAVIES_ERROR = 4e-5  # twice that of mgcv's tail probabilities
_LARGEST_P = 0.1  # up to here, the tail of F that mgcv uses is no lighter than that of χ²
_LARGEST_INFLATION = 10  # past it mgcv might drop columns, and the bound is of no use anyway


class _Spectrum(NamedTuple):
    """The map to a feature's own coordinates, and λd at the least λ for each of its test's degrees."""

    to_own: Floats
    degrees: Ints
    penalties: Floats


class PValueBound:
    """Lower bounds on the p-values in one least-squares problem."""

    def __init__(self, problem: Quadratic, n_rows: int) -> None:
        self._problem, self._n_rows = problem, n_rows
        self._spectrum = cache(self._find_spectrum)

    def least(self, union: Subset, features: Subset, deviance: float) -> Floats:
        """For each of `features`, a bound that holds in all fits within `union` up to this deviance.

        The feature itself must be fitted at the problem's basis size. The others may have smaller ones.
        """
        problem = self._problem
        gram, moments = problem.of(union)
        inverse, least = invert_gram(gram), problem.least_deviance(union)
        if least <= 0:
            return np.zeros(len(features))
        scale = least / problem.unit / self._n_rows
        coefficients, reach = inverse @ moments / np.sqrt(scale), self._n_rows * max(deviance / least - 1, 0)
        places = dict(zip(union, spans([problem.widths[j] for j in union]), strict=True))
        return np.array(
            [self._least(j, coefficients[places[j]], inverse[places[j], places[j]], reach) for j in features]
        )

    def _least(self, j: int, coefficients: Floats, inverse: Floats, reach: float) -> float:
        if (spectrum := self._spectrum(j)) is None:
            return 0.0
        to_own, degrees, penalties = spectrum
        spread = to_own @ inverse @ to_own.T - np.eye(len(inverse))
        inflation = 1 + max(np.linalg.eigvalsh(spread)[-1], 0)
        if inflation > _LARGEST_INFLATION:
            return 0.0
        roots = (1 + penalties / inflation) ** -0.5
        radii = np.linalg.eigvalsh(roots[:, :, None] * spread * roots[:, None, :])[:, -1].clip(min=0)
        wald = (np.linalg.norm(roots * (to_own @ coefficients), axis=1) + np.sqrt(reach * radii)) ** 2
        stretch = np.where((degrees > 1) & penalties.any(), _FRACTIONAL_RANK, 1)
        p_values = (chdtrc(degrees, wald) + chdtrc(degrees, stretch * wald)) / 2
        return min(float(p_values.min()), _LARGEST_P) - _DAVIES_ERROR

    def _find_spectrum(self, j: int) -> _Spectrum | None:
        if (penalty := self._problem.penalties[j]) is None:
            return None
        gram, width = self._problem.of((j,))[0], len(penalty)
        if np.linalg.cond(gram) > _LARGEST_INFLATION**2:  # the weights all but leave out some of its rows
            return None
        roughness, directions = eigh(penalty, gram)
        if not penalty.any():
            return _Spectrum(directions.T @ gram, np.array([width]), np.zeros((1, width)))
        grid = np.r_[0, np.geomspace(1e-2, 1e12, 600)][:, None] * (roughness / roughness[-1]).clip(min=0)
        degrees, edfs = np.arange(1, width), (1 / (1 + grid)).sum(axis=1)
        last = [np.flatnonzero(edfs >= count + 1)[-1] for count in degrees]
        return _Spectrum(directions.T @ gram, degrees, grid[last])
