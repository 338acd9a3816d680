"""One test of a term over all the linear predictors, where mgcv tests it in each by itself."""

import numpy as np
from scipy.linalg import block_diag
from scipy.special import chdtrc

from itgam.arrays import Floats

_SPARE_EDF = 0.05  # mgcv's allowance, where it rounds the degrees of freedom of a test


def joint_p_value(loadings: Floats, coefficients: Floats, covariance: Floats, edfs: Floats) -> float:
    """The Wald test that a term has no effect in any predictor.

    As in mgcv's own test (Wood, 2013), a smooth is tested only in the directions that its penalty leaves
    free: those of the largest variance, as many as it has degrees of freedom.

    Parameters
    ----------
    loadings : array (width, width)
        The map from its coefficients to those of orthonormal columns.
    coefficients : array (width, predictors)
    covariance : array
        Of those, one predictor after another.
    edfs : array (predictors,)
        The degrees of freedom for its tests, which mgcv calls ``edf1``.
    """
    width, maps = len(coefficients), []
    for predictor, edf in enumerate(edfs):
        own = slice(predictor * width, (predictor + 1) * width)
        directions = np.linalg.eigh(loadings @ covariance[own, own] @ loadings.T).eigenvectors
        rank = int(np.clip(np.ceil(edf - _SPARE_EDF), 1, width))
        maps.append(directions[:, -rank:].T @ loadings)
    tested = block_diag(*maps)
    effects = tested @ coefficients.ravel(order="F")
    solution, _, rank, _ = np.linalg.lstsq(tested @ covariance @ tested.T, effects)
    return float(chdtrc(max(rank, 1), effects @ solution))
