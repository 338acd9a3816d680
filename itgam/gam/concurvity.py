"""mgcv's three measures of concurvity, from the Gram matrix of centred, orthonormal bases.

With G that matrix for a model's terms, the block of G⁻¹ that belongs to a term is the inverse of the
part of that term which the others leave unexplained. Every measure follows from that block. In an
adaptive model, the worst measure is that of `itgam.gam.adaptive.probes` instead.
"""

from collections.abc import Mapping

import numpy as np

from itgam.arrays import Floats
from itgam.gam.algebra import invert_gram, unexplained_worst
from itgam.gam.design import Design

MEASURES = ("worst", "observed", "estimate")


def concurvity(design: Design, ks: Mapping[int, int], coefficients: Floats) -> Floats:
    """Each term's three measures of concurvity, as an array (terms, 3).

    A feature that is exempt from the limit is measured against all the others, but explains none of them.
    A random intercept takes no part, and has NaN.
    """
    own = {j: coefficients[span] for j, span in zip(ks, design.spans(ks), strict=True)}
    judged = {j: k for j, k in ks.items() if not design.table.features[j].is_exempt}
    fixed = {j: k for j, k in ks.items() if j != design.table.group}
    rows = among(design, fixed, own) if len(judged) < len(fixed) else {}
    rows |= among(design, judged, own)
    return np.reshape([rows.get(j, [np.nan] * 3) for j in ks], (len(ks), 3))


def among(
    design: Design, ks: Mapping[int, int], coefficients: Mapping[int, Floats]
) -> dict[int, list[float]]:
    """The measures of each of these terms with the others of them."""
    inverse = invert_gram(design.gram(ks))
    rows = {}
    for (j, k), span in zip(ks.items(), design.spans(ks), strict=True):
        width = design.basis(j, k).own_width
        own = slice(span.start - 1, span.start - 1 + width)
        loadings = design.block(j, k).loadings[:width, :width]
        rows[j] = _all_measures(inverse[own, own], loadings, coefficients[j][:width])
        if design.probes:
            rows[j][0] = design.probes.concurvity(j, tuple(i for i in ks if i != j))
    return rows


def _all_measures(inverse_block: Floats, loadings: Floats, coefficients: Floats) -> list[float]:
    """The worst, observed and estimated concurvity of a term whose columns are orthonormal @ `loadings`."""
    values, vectors = np.linalg.eigh(inverse_block)
    shares = (1 - 1 / values.clip(min=1)).clip(0, 1)

    def share(functions: Floats) -> float:
        sizes = ((vectors.T @ functions) ** 2).sum(axis=1)
        return float(shares @ sizes / sizes.sum()) if sizes.any() else np.nan

    return [
        unexplained_worst(inverse_block),
        share(loadings @ coefficients.reshape(len(loadings), -1)),
        share(loadings),
    ]
