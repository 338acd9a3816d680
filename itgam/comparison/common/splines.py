"""P-splines (Eilers and Marx): B-splines on equidistant knots, with a penalty on differences."""

import numpy as np
from scipy.interpolate import BSpline

from itgam.arrays import Floats
from itgam.gam.algebra import side_by_side
from itgam.gam.basis import Basis, Penalty, Spline
from itgam.gam.table import Feature, Table

# So many that the penalty, and not the knots, limits the curve. They make 21 intervals, as mboost's do.
INTERIOR_KNOTS = 20


def p_spline(feature: Feature, degree: int, differences: int) -> Basis:
    """A feature's centred P-spline, reparameterised so that its penalty is diagonal.

    The constant is left to the intercept. Beyond the range of the feature the spline is a straight line.
    """
    x = feature.observed
    knots = np.linspace(x[0], x[-1], INTERIOR_KNOTS + 2)
    count = INTERIOR_KNOTS + degree + 1
    difference_matrix = np.diff(np.eye(count), differences, axis=0)
    eigenvalues, eigenvectors = np.linalg.eigh(difference_matrix.T @ difference_matrix)
    # The penalty leaves the polynomials of lower order alone.
    powers = np.vander(np.linspace(-1, 1, count), differences, increasing=True)[:, 1:]
    coefficients = np.hstack([powers, eigenvectors[:, differences:]])
    penalty = np.diag(np.r_[np.zeros(differences - 1), eigenvalues[differences:]])
    spline = BSpline(np.arange(-degree, len(knots) + degree), coefficients, degree)
    grid = np.arange(len(knots))
    functions = Spline(knots, spline(grid), spline(grid, 1) / (knots[1] - knots[0]))
    return feature.completed(Basis(functions, (Penalty(penalty, count - differences),)))


def rival_basis(feature: Feature, degree: int, differences: int) -> Basis:
    """A P-spline for a curve, and else the feature's usual columns."""
    if feature.kind.is_curved:
        return p_spline(feature, degree, differences)
    return feature.kind.basis(feature, feature.kind.first_size(feature))


def penalty_of(basis: Basis) -> Floats:
    """The one penalty of a rival's basis, or zeros if it has none."""
    return basis.penalties[0].matrix if basis.penalties else np.zeros((basis.width, basis.width))


def model_matrix(table: Table, bases: list[Basis]) -> Floats:
    """Each feature's basis at the training rows, side by side."""
    blocks = [basis(f.distinct)[f.index] for basis, f in zip(bases, table.features, strict=True)]
    return side_by_side(blocks, table.n_rows)
