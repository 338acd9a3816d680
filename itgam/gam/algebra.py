"""Gram matrices, and matrices made of blocks of columns."""

from itertools import pairwise

import numpy as np
from scipy.linalg import lapack

from itgam.arrays import Floats

# Far below any figure that is reported, and enough to invert G when two columns are the same.
_RIDGE = 1e-11


def invert_gram(gram: Floats) -> Floats:
    """The inverse of a Gram matrix with a diagonal near 1. It is huge, not undefined, where G is singular."""
    if not len(gram):
        return gram
    if (factor := _cholesky(gram)) is None:
        values, vectors = np.linalg.eigh(gram)
        return vectors / values.clip(min=_RIDGE) @ vectors.T
    root = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
    return root.T @ root


def explained(gram: Floats, moments: Floats) -> float:
    """``moments @ invert_gram(gram) @ moments``, in a quarter of the time."""
    if not len(gram) or (factor := _cholesky(gram)) is None:
        return float(np.sum(moments * (invert_gram(gram) @ moments)))
    return float(np.sum(lapack.dtrtrs(factor, moments, lower=True)[0] ** 2))


def _cholesky(gram: Floats) -> Floats | None:
    ridged = np.array(gram.T, order="F")  # it is symmetric, and this way the copy is a plain one
    ridged.flat[:: len(gram) + 1] += _RIDGE
    factor, failed = lapack.dpotrf(ridged, lower=True, overwrite_a=True)
    return None if failed else factor


def side_by_side(matrices: list[Floats], n_rows: int) -> Floats:
    """Matrices joined into one that is stored by columns, as R and BLAS like it."""
    return np.concatenate([np.empty((0, n_rows)), *(matrix.T for matrix in matrices)]).T


def spans(widths: list[int], start: int = 0) -> list[slice]:
    """Where blocks of these widths lie when they are side by side."""
    edges = np.cumsum([start, *widths]).tolist()
    return [slice(*pair) for pair in pairwise(edges)]
