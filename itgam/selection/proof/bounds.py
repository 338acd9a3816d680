"""A deviance that no fit of a subset can go below, from the family's bound. This runs on a worker."""

import numpy as np

from itgam.gam.algebra import side_by_side
from itgam.gam.design import Design
from itgam.gam.fitting import Fit, fitted_eta


def least_deviance(design: Design, reference: Fit, sizes: dict[int, int], goal: float | None = None) -> float:
    """A lower bound on the deviance of every model within these bases.

    The work starts at the `reference` fit, and stops once it is clear whether the bound reaches `goal`.
    """
    table = design.table
    assert table.family.bound is not None
    intercept = np.full((table.n_rows, 1), table.n_rows**-0.5)
    X = side_by_side([intercept, *(design.block(j, k).orthonormal for j, k in sizes.items())], table.n_rows)
    with np.errstate(all="ignore"):
        return table.family.bound.least_deviance(table, X, fitted_eta(design, reference), goal)
