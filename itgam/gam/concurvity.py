"""mgcv's three measures of concurvity, from the Gram matrix of centred, orthonormal bases.

With G that matrix for a model's terms, the block of G⁻¹ that belongs to a term is the inverse of the
part of that term which the others leave unexplained. Every measure follows from that block.
"""

import numpy as np
from scipy.linalg import lapack

from itgam.arrays import Floats

MEASURES = ("worst", "observed", "estimate")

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
        return float(moments @ invert_gram(gram) @ moments)
    return float(np.sum(lapack.dtrtrs(factor, moments, lower=True)[0] ** 2))


def _cholesky(gram: Floats) -> Floats | None:
    ridged = np.array(gram.T, order="F")  # it is symmetric, and this way the copy is a plain one
    ridged.flat[:: len(gram) + 1] += _RIDGE
    factor, failed = lapack.dpotrf(ridged, lower=True, overwrite_a=True)
    return None if failed else factor


def worst(inverse_block: Floats) -> float:
    """The largest share of any function of the term that the other terms can explain."""
    return max(0.0, 1 - 1 / lapack.dsyev(inverse_block, compute_v=False)[0][-1])


def all_measures(inverse_block: Floats, loadings: Floats, coefficients: Floats) -> list[float]:
    """The worst, observed and estimated concurvity of a term whose columns are orthonormal @ `loadings`."""
    values, vectors = np.linalg.eigh(inverse_block)
    shares = (1 - 1 / values.clip(min=1)).clip(0, 1)

    def share(functions: Floats) -> float:
        sizes = ((vectors.T @ functions) ** 2).sum(axis=1)
        return float(shares @ sizes / sizes.sum()) if sizes.any() else np.nan

    return [worst(inverse_block), share(loadings @ coefficients[:, None]), share(loadings)]
