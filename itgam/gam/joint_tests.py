"""One test of a term over all the linear predictors, where mgcv tests it in each by itself."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag
from scipy.special import chdtrc

from itgam.arrays import Floats
from itgam.gam.design import Design
from itgam.gam.estimates import Estimates

_SPARE_EDF = 0.05  # mgcv's allowance, where it rounds the degrees of freedom of a test
_LEAST_EDF = 1e-3  # a smoothing parameter on its way to infinity stops well below this


def with_tests(
    design: Design, ks: Mapping[int, int], fit: Estimates, by_predictor: Floats, test_edf: Floats
) -> Estimates:
    """The fit with each term's p-value, from mgcv's in each predictor. `test_edf` is mgcv's ``edf1``."""
    count, width = len(by_predictor), len(fit.coefficients)
    p_values = np.minimum(count * by_predictor.min(axis=0), 1)
    for i, ((j, k), span) in enumerate(zip(ks.items(), design.spans(ks), strict=True)):
        # Wald's test is wrong for a random effect, so mgcv's own tests stay, joined by Bonferroni's rule.
        if count > 1 and design.basis(j, k).n_unpenalised():
            own = np.arange(count * width).reshape(count, width)[:, span].ravel()
            p_values[i] = joint_p_value(
                design.block(j, k).loadings,
                fit.coefficients[span],
                fit.covariance[np.ix_(own, own)],
                test_edf[span].sum(axis=0),
            )
        # A term that is shrunk to nothing, or would go against its direction, makes mgcv's test 0 / 0.
        elif np.isnan(p_values[i]) and fit.edf[span].sum() < _LEAST_EDF:
            p_values[i] = 1
    return replace(fit, p_values=p_values)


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
