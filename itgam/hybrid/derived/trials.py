"""Quick tests of what some columns would add to a GAM, by least squares around its fit."""

from collections.abc import Collection, Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtrc

from itgam.arrays import Floats
from itgam.gam.algebra import explained, invert_gram, side_by_side, spans
from itgam.hybrid.derived.forms import trimmed

_ALIASED = 1e-7  # of a column's sum of squares: if the model leaves less of it, it adds nothing


class Outcome(NamedTuple):
    """What some columns add to a model.

    Attributes
    ----------
    gain : float
        The fall in the deviance, less two units of χ² for each column, as in AIC.
    chi2 : float
        The same in units of χ².
    p_value : float
        Of a score test whose variance is robust to unequal noise.
    """

    gain: float
    chi2: float
    p_value: float


class Trials:
    """A least-squares model, to which columns are added on trial. All come times the roots of the weights.

    Parameters
    ----------
    response : array
    blocks : dict
        The columns of each term, the intercept among them.
    has_scale : bool
        Whether the variance is to be estimated. If not, it is taken to be at least 1.
    """

    def __init__(self, response: Floats, blocks: Mapping[Any, Floats], has_scale: bool) -> None:
        self._response, self._blocks, self._has_scale = response, dict(blocks), has_scale
        self._X = _unit(side_by_side(list(blocks.values()), len(response)))
        self._inverse = invert_gram(self._X.T @ self._X)
        self._spans = dict(zip(blocks, spans([block.shape[1] for block in blocks.values()]), strict=True))
        self.residuals = self.left_of(response)

    def __contains__(self, term: Hashable) -> bool:
        return term in self._blocks

    def with_terms(self, blocks: Mapping[Any, Floats]) -> "Trials":
        return Trials(self._response, self._blocks | dict(blocks), self._has_scale)

    def left_of(self, columns: Floats) -> Floats:
        """What the model does not explain of some columns."""
        return columns - self._X @ (self._inverse @ (self._X.T @ columns))

    def beyond(self, columns: Floats) -> Floats:
        """Orthonormal columns for the same."""
        return _orthonormal(self.left_of(_unit(columns)))

    def add(self, columns: Floats, beside: Floats | None = None) -> Outcome:
        """Add columns, after any that `beyond` has given."""
        new, residuals = self.left_of(_unit(columns)), self.residuals
        if beside is not None:
            new, residuals = new - beside @ (beside.T @ new), residuals - beside @ (residuals @ beside)
        new = _orthonormal(new)
        scores, count = new * residuals[:, None], new.shape[1]
        moments, total = scores.sum(axis=0), float(residuals @ residuals) + 1e-300
        robust = explained(scores.T @ scores * len(scores) / total, moments * np.sqrt(len(scores) / total))
        return self._outcome(float(moments @ moments), count, total, chdtrc(max(count, 1), robust))

    def swap(self, columns: Floats, terms: Collection[Hashable]) -> Outcome:
        """Put columns in the place of those of some terms that the model has."""
        own = side_by_side([self._inverse[:, self._spans[t]] for t in terms if t in self], len(self._inverse))
        freed, columns = _orthonormal(_unit(self._X @ own)), _unit(columns)
        new = _orthonormal(self.left_of(columns) + freed @ (freed.T @ columns))
        fall = np.sum((self._response @ new) ** 2) - np.sum((self._response @ freed) ** 2)
        return self._outcome(fall, new.shape[1] - freed.shape[1], np.sum(self.residuals**2), np.nan)

    def _outcome(self, fall: float, count: int, total: float, p_value: float) -> Outcome:
        spare = max(len(self._X) - self._X.shape[1] - count, 1)
        scale = max((total - fall) / spare, 1e-12 * total + 1e-300 if self._has_scale else 1)
        return Outcome(fall - 2 * count * scale, fall / scale - 2 * count, p_value)


def curve(values: Floats, count: int) -> Floats:
    """`count` functions of some values on which no row has much leverage, and a flag for any gaps.

    They are the values themselves, trimmed, and cosines of their rank.
    """
    is_known = np.isfinite(values)
    columns = np.zeros((len(values), count + (not is_known.all())), order="F")
    if is_known.any():
        x = trimmed(values[is_known])
        _, index, counts = np.unique(values[is_known], return_inverse=True, return_counts=True)
        shares = (np.cumsum(counts) - counts / 2) / len(x)
        cosines = np.polynomial.chebyshev.chebvander(np.cos(np.pi * shares), count - 1)[index, 1:]
        columns[is_known, :count] = np.column_stack([(x - x.mean()) / (x.std() or 1), cosines])
    columns[~is_known, count:] = 1
    return columns


def _unit(columns: Floats) -> Floats:
    return columns / (np.sqrt(np.einsum("ij,ij->j", columns, columns)) + 1e-300)


def _orthonormal(columns: Floats) -> Floats:
    """For what columns of length up to 1 span, without the directions that are only rounding."""
    sizes, directions = np.linalg.eigh(columns.T @ columns)
    return columns @ (directions[:, sizes > _ALIASED] / np.sqrt(sizes[sizes > _ALIASED]))
