"""Gram matrices, and matrices made of blocks of columns."""

from itertools import accumulate, pairwise

import numpy as np
from scipy.linalg import lapack

from itgam.arrays import Floats, Ints

# Far below any figure that is reported, and enough to invert G when two columns are the same.
_RIDGE = 1e-11
_CELLS_AT_ONCE = 2**17  # of a model matrix: they then stay in the processor's cache


def invert_gram(gram: Floats) -> Floats:
    """The inverse of a Gram matrix with a diagonal near 1. It is huge, not undefined, where G is singular."""
    if not len(gram):
        return gram
    if (factor := _cholesky(gram)) is None:
        values, vectors = np.linalg.eigh(gram)
        return vectors / values.clip(min=_RIDGE) @ vectors.T
    return inverse_from_root(factor)


def inverse_from_root(root: Floats) -> Floats:
    """The inverse of a matrix, from its lower Cholesky factor."""
    lower = lapack.dpotri(root, lower=True)[0]
    inverse = lower + lower.T
    inverse.flat[:: len(root) + 1] = lower.diagonal()
    return inverse


def explained(gram: Floats, moments: Floats) -> float:
    """``moments @ invert_gram(gram) @ moments``, in a quarter of the time."""
    if not len(gram) or (factor := _cholesky(gram)) is None:
        return float(np.sum(moments * (invert_gram(gram) @ moments)))
    return float(np.sum(lapack.dtrtrs(factor, moments, lower=True)[0] ** 2))


def whitened(gram: Floats, moments: Floats) -> Floats:
    """The moments of the columns once each has been made orthonormal to those before it."""
    if not len(gram):
        return moments
    factor = _cholesky(gram)
    if factor is None:  # rounding has outweighed the ridge
        factor = np.linalg.cholesky(gram + 1e4 * _RIDGE * np.eye(len(gram)))
    return lapack.dtrtrs(factor, moments, lower=True)[0]


def widened(covariance: Floats, wider: Floats, most: float) -> Floats:
    """The `wider` covariance, held to `most` times the first in every direction."""
    scale = np.sqrt(covariance.diagonal().clip(min=1e-300))
    values, vectors = np.linalg.eigh(covariance / np.outer(scale, scale))
    is_kept = values > _RIDGE
    root, inverse = (vectors[:, is_kept] * values[is_kept] ** power for power in (0.5, -0.5))
    ratios, directions = np.linalg.eigh(inverse.T @ ((wider - covariance) / np.outer(scale, scale)) @ inverse)
    added = scale[:, None] * (root @ directions) * np.sqrt(ratios.clip(0, most - 1))
    return covariance + added @ added.T


def unexplained_worst(inverse_block: Floats) -> float:
    """The largest share of any function of a term that the others explain, from its block of G⁻¹.

    That block is the inverse of what the others leave unexplained of the term's orthonormal columns.
    """
    if not len(inverse_block):
        return 0.0
    return max(0.0, 1 - 1 / lapack.dsyev(inverse_block, compute_v=False)[0][-1])


def largest_correlations(gram: Floats, columns: list[Ints]) -> Floats:
    """The largest squared canonical correlation of each two sets of orthonormal columns."""
    table = np.zeros((len(columns), len(columns)))
    # Sets of one width are stacked, so that LAPACK is entered once for each set and width.
    for width in {len(own) for own in columns} - {0}:
        group = [j for j, own in enumerate(columns) if len(own) == width]
        stacked = np.array([columns[j] for j in group])
        for j, own in enumerate(columns):
            if len(own) >= width:
                blocks = gram[own][:, stacked].transpose(1, 0, 2)
                largest = np.linalg.eigvalsh(blocks.transpose(0, 2, 1) @ blocks)[:, -1]
                table[j, group] = table[group, j] = largest.clip(0, 1)
    np.fill_diagonal(table, 0)
    return table


def _cholesky(gram: Floats) -> Floats | None:
    ridged = np.array(gram.T, order="F")  # it is symmetric, and this way the copy is a plain one
    ridged.flat[:: len(gram) + 1] += _RIDGE
    factor, failed = lapack.dpotrf(ridged, lower=True, overwrite_a=True)
    return None if failed else factor


def side_by_side(matrices: list[Floats], n_rows: int) -> Floats:
    """Matrices joined into one that is stored by columns, as R and BLAS like it."""
    return np.concatenate([np.empty((0, n_rows)), *(matrix.T for matrix in matrices)]).T


def block_diagonal(matrices: list[Floats]) -> Floats:
    """As SciPy's ``block_diag``, whose checks take longer than a small fit."""
    joined = np.zeros(
        (sum(matrix.shape[0] for matrix in matrices), sum(matrix.shape[1] for matrix in matrices))
    )
    row = column = 0
    for matrix in matrices:
        n_rows, n_columns = matrix.shape
        joined[row : row + n_rows, column : column + n_columns] = matrix
        row, column = row + n_rows, column + n_columns
    return joined


def cross_products(blocks: list[Floats], response: Floats, weights: Floats) -> Floats:
    """X′WX, where X has a column of ones, the blocks of columns, and the response."""
    places = spans([block.shape[1] for block in blocks], start=1)
    width, root = 2 + sum(block.shape[1] for block in blocks), np.sqrt(weights)
    products, at_once = np.zeros((width, width)), max(_CELLS_AT_ONCE // width, 4 * width)
    for start in range(0, len(root), at_once):
        rows = slice(start, start + at_once)
        scaled = np.empty((width, len(root[rows])))
        scaled[0], scaled[-1] = root[rows], root[rows] * response[rows]
        for block, place in zip(blocks, places, strict=True):
            np.multiply(block[rows].T, root[rows], out=scaled[place])
        products += scaled @ scaled.T
    return products


def weighted_gram(X: Floats, weights: Floats) -> Floats:
    """X′WX, for weights that are not negative."""
    return cross_products([X], weights, weights)[1:-1, 1:-1]


def cosines(n_points: int, count: int) -> Floats:
    """Orthogonal columns at evenly spaced points. The first is 1, and the others have a variance of ½."""
    return np.cos(np.pi * np.outer(np.arange(n_points) + 0.5, np.arange(count)) / n_points)


def spans(widths: list[int], start: int = 0) -> list[slice]:
    """Where blocks of these widths lie when they are side by side."""
    return [slice(*pair) for pair in pairwise(accumulate(widths, initial=start))]


def by_predictor(*arrays: Floats) -> list[tuple[Floats, ...]]:
    """Each linear predictor's column of these arrays. With one predictor, that is the arrays themselves."""
    return list(zip(*(np.atleast_2d(array.T) for array in arrays), strict=True))
