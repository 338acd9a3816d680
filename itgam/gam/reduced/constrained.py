"""A model with monotone curves, which mgcv's ``scasm`` fits to a few rows that stand for all.

Least squares knows the rows only by their means and covariances. So each step of Fisher scoring is fitted to
made-up rows that have those of the working problem. They have no offset, which scasm 1.9-4 would count as
noise when it estimates the scale.
"""

import numpy as np

from itgam.arrays import Floats
from itgam.errors import FitError
from itgam.gam.algebra import cosines, cross_products
from itgam.gam.estimates import Estimates
from itgam.gam.fisher_scoring import Target
from itgam.gam.mgcv import Call

_MOST_STEPS = 10  # it takes one where no constraint binds, and two to four where one does
# Of χ², for a step and for the change in the scale. scasm's own smoothing parameters are no more exact.
_SETTLED = 0.5
# On fewer rows, as many stand in as there are, so that scasm's tests allow for the estimated scale. On more,
# that changes a p-value of 0.003 by under 2%.
_LONG = 1000


def with_constraints(call: Call, target: Target, fit: Estimates) -> Estimates:
    """The call's fit, from a fit of the same terms without their constraints."""
    table = call.design.table
    columns = [call.design.block(j, k).orthonormal for j, k in call.ks.items()]
    eta, scale = fit.linear_predictor - table.offset, fit.scale
    residuals, weights = target.linearise(eta)
    width = call.design.width(call.ks)
    count = table.n_rows if table.family.has_scale and width < table.n_rows < _LONG else 2 * width + 2
    for _ in range(_MOST_STEPS):
        # In these units the noise is of size 1, as scasm's tolerances expect.
        level, unit = np.average(eta, weights=weights), np.sqrt(scale / weights.mean())
        products = cross_products(columns, (eta - level + residuals) / unit, weights / weights.mean())
        fit = call.fit_stand_ins(_stand_ins(products, count), level, unit, scale, target.shape)
        step = fit.linear_predictor - table.offset - eta
        eta, change = eta + step, weights @ step**2 / scale
        if target.family.shape_names and call.softened_at is None:
            target = target.at_likelier_shape(eta)
        residuals, weights = target.linearise(eta)
        if target.family.has_scale:
            scale = float(weights @ residuals**2 / (table.n_rows - fit.edf.sum()))
            change += table.n_rows / 2 * np.log(scale / fit.scale) ** 2
        if change < _SETTLED or (table.family.is_least_squares and count == table.n_rows):
            return fit.with_r_squared(table)
    raise FitError("Fisher scoring did not converge")


def _stand_ins(products: Floats, count: int) -> Floats:
    """Rows of equal weight that have these cross-products, the first of which are with a column of ones."""
    means = products[0, 1:] / products[0, 0]
    variances, directions = np.linalg.eigh(products[1:, 1:] / products[0, 0] - np.outer(means, means))
    waves = cosines(count, 1 + len(means))[:, 1:]
    return means + waves @ (directions * np.sqrt(2 * variances.clip(min=0))).T
