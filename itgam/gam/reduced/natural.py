"""A term's natural coordinates, in which its penalties are diagonal (Demmler and Reinsch 1975)."""

from typing import NamedTuple

import numpy as np

from itgam.arrays import Floats
from itgam.errors import FitError
from itgam.gam.basis import Basis

_ROUNDING = 1e-8  # of a penalty whose largest entry is 1


class Natural(NamedTuple):
    """The natural coordinates of one term. As in its basis, the levels for gaps and codes come last.

    Attributes
    ----------
    to_basis, to_orthonormal : array
        From natural coefficients to those of the basis, and to those of its orthonormal columns.
    diagonals : array
        A row for each penalty. One that overlaps no other is 1 wherever it is not 0.
    blocks : list of int
        A number for each penalty, which those that overlap share.
    """

    to_basis: Floats
    to_orthonormal: Floats
    diagonals: Floats
    blocks: list[int]


def natural(basis: Basis, loadings: Floats) -> Natural:
    """The coordinates of a basis that is ``orthonormal @ loadings`` at the training rows."""
    width, own = basis.width, basis.own_width
    matrices = [penalty.matrix / np.abs(penalty.matrix).max() for penalty in basis.penalties]
    # The levels for gaps and codes have a penalty of their own, which overlaps none of the others.
    blocks = [int(not matrix[:own, :own].any()) for matrix in matrices]
    parts = []
    for block, span in enumerate([slice(own), slice(own, width)]):
        members = [i for i in range(len(blocks)) if blocks[i] == block]
        columns = np.eye(width)[:, span]
        total = sum((matrices[i][span, span] for i in members), np.zeros((columns.shape[1],) * 2))
        sizes, directions = np.linalg.eigh(total)
        ranks = [basis.penalties[i].rank for i in members]
        n_free = len(sizes) - (np.linalg.matrix_rank(total, hermitian=True) if len(ranks) > 1 else sum(ranks))
        free, rest = (
            columns @ directions[:, :n_free],
            columns @ directions[:, n_free:] / np.sqrt(sizes[n_free:]),
        )
        # Neither step changes a penalty. They make the columns as near to orthogonal as may be.
        rest -= free @ np.linalg.lstsq(loadings @ free, loadings @ rest)[0]
        second = matrices[members[0]] if len(members) > 1 else loadings.T @ loadings
        parts += [free, rest @ np.linalg.eigh(rest.T @ second @ rest).eigenvectors]
    to_basis = np.hstack(parts)
    changed = np.reshape(
        [to_basis.T @ matrix @ to_basis for matrix in matrices], (len(matrices), width, width)
    )
    diagonals = np.einsum("kii->ki", changed).copy()
    if not np.abs(changed - diagonals[:, :, None] * np.eye(width)).max(initial=0) < 1e3 * _ROUNDING:
        raise FitError("the term's penalties cannot all be made diagonal")
    for i, block in enumerate(blocks):
        is_single = blocks.count(block) == 1
        diagonals[i] = diagonals[i].round() if is_single else diagonals[i] * (diagonals[i] > _ROUNDING)
    return Natural(to_basis, loadings @ to_basis, diagonals, blocks)
