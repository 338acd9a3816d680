"""mgcv's three measures of concurvity, from the Gram matrix of centred, orthonormal bases.

With G that matrix for a model's terms, the block of G⁻¹ that belongs to a term is the inverse of the
part of that term which the others leave unexplained. Every measure follows from that block.
"""

from collections.abc import Mapping

import numpy as np
from scipy.linalg import lapack

from itgam.arrays import Floats
from itgam.gam.algebra import invert_gram, side_by_side
from itgam.gam.design import Design

MEASURES = ("worst", "observed", "estimate")


def worst(inverse_block: Floats) -> float:
    """The largest share of any function of the term that the other terms can explain."""
    return max(0.0, 1 - 1 / lapack.dsyev(inverse_block, compute_v=False)[0][-1])


def concurvity(design: Design, ks: Mapping[int, int], coefficients: Floats) -> Floats:
    """Each term's three measures of concurvity with the other terms, as an array (terms, 3)."""
    columns = side_by_side([design.block(j, k).orthonormal for j, k in ks.items()], design.table.n_rows)
    inverse = invert_gram(columns.T @ columns)
    rows = []
    for (j, k), span in zip(ks.items(), design.spans(ks), strict=True):
        width = design.basis(j, k).own_width
        own = slice(span.start - 1, span.start - 1 + width)
        loadings = design.block(j, k).loadings[:width, :width]
        rows.append(_all_measures(inverse[own, own], loadings, coefficients[span][:width]))
    return np.reshape(rows, (len(ks), 3))


def _all_measures(inverse_block: Floats, loadings: Floats, coefficients: Floats) -> list[float]:
    """The worst, observed and estimated concurvity of a term whose columns are orthonormal @ `loadings`."""
    values, vectors = np.linalg.eigh(inverse_block)
    shares = (1 - 1 / values.clip(min=1)).clip(0, 1)

    def share(functions: Floats) -> float:
        sizes = ((vectors.T @ functions) ** 2).sum(axis=1)
        return float(shares @ sizes / sizes.sum()) if sizes.any() else np.nan

    return [worst(inverse_block), share(loadings @ coefficients.reshape(len(loadings), -1)), share(loadings)]
