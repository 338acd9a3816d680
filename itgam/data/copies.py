"""Rows that are copies of one another, as in a table that was resampled or pasted twice."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from itgam.arrays import Floats

#: A column with fewer values than this is discrete, and equal rows arise by chance.
_LEAST_DISTINCT = 8


def without_copies(
    inputs: Sequence[np.ndarray], outcomes: Sequence[np.ndarray], weights: Floats, least_share: float = 0.0
) -> tuple[NDArray[np.intp], Floats]:
    """Join the copies of each row into its weight.

    A copy would vouch for its original, in a test of significance or when one row is left out, and so let
    noise in. Equal rows count as copies only if one input by itself tells all the different rows apart.
    Otherwise the inputs are discrete, equal rows are separate observations, and every row is kept.

    Parameters
    ----------
    inputs : sequence of ndarray of shape (rows,)
        The columns, as numbers or codes. NaN equals NaN.
    outcomes : sequence of ndarray of shape (rows,)
        Whatever else a copy must share, such as the target and the offset.
    weights : ndarray of shape (rows,)
    least_share : float
        Every row is kept unless at least this share of the rows are copies.

    Returns
    -------
    rows : ndarray
        The positions of the rows to keep, in their order.
    weights : ndarray
        The weight of each, with those of its copies added.
    """
    everything = np.arange(len(weights)), weights
    if not len(inputs):
        return everything
    key = max(inputs, key=lambda column: len(np.unique(column)))
    _, first, group = np.unique(key, return_index=True, return_inverse=True)
    if not _LEAST_DISTINCT <= len(first) <= (1 - least_share) * len(weights):
        return everything
    original = first[group]
    if not all(np.array_equal(column[original], column, equal_nan=True) for column in (*inputs, *outcomes)):
        return everything
    rows = np.sort(first)
    return rows, np.bincount(original, weights)[rows].astype(float)
