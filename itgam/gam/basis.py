"""The columns that stand for one feature in a model matrix. They are plain arrays, and need no R."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from itgam.arrays import Bools, Floats
from itgam.schema import stored


def is_missing(x: Floats) -> Bools:
    """Which rows of a feature's values have a gap, in any column if it has two."""
    return np.isnan(x) if x.ndim == 1 else np.isnan(x).any(axis=1)


class Functions(ABC):
    """Some functions of a feature, given by a table of `values` with a column for each function."""

    values: Floats

    @abstractmethod
    def __call__(self, x: Floats) -> Floats:
        """A row for each value. It is NaN where the functions are not defined."""

    @abstractmethod
    def times(self, matrix: Floats) -> Self:
        """The functions that are these combinations of the present ones."""

    @abstractmethod
    def plus(self, row: Floats) -> Self:
        """The functions with a constant added to each."""


@stored("Spline", "knots", "values", "derivatives")
@dataclass(frozen=True, eq=False)
class Spline(Functions):
    """Functions that are cubic between increasing knots, and linear beyond them."""

    knots: Floats
    values: Floats
    derivatives: Floats

    def __call__(self, x: Floats) -> Floats:
        inside = x.clip(self.knots[0], self.knots[-1])
        rows = CubicHermiteSpline(self.knots, self.values, self.derivatives)(inside)
        beyond = np.flatnonzero(x != inside)
        distance = x[beyond] - inside[beyond]
        rows[beyond] += distance[:, None] * self.derivatives[np.where(distance > 0, -1, 0)]
        return rows

    def times(self, matrix: Floats) -> Self:
        return replace(self, values=self.values @ matrix, derivatives=self.derivatives @ matrix)

    def plus(self, row: Floats) -> Self:
        return replace(self, values=self.values + row)


@stored("Lookup", "keys", "values")
@dataclass(frozen=True, eq=False)
class Lookup(Functions):
    """Functions that are defined only at some increasing keys, such as the codes of a factor's levels."""

    keys: Floats
    values: Floats

    def __call__(self, x: Floats) -> Floats:
        positions = np.searchsorted(self.keys, x).clip(max=len(self.keys) - 1)
        rows = self.values[positions]
        rows[self.keys[positions] != x] = np.nan
        return rows

    def times(self, matrix: Floats) -> Self:
        return replace(self, values=self.values @ matrix)

    def plus(self, row: Floats) -> Self:
        return replace(self, values=self.values + row)


@stored("Penalty", "matrix", "rank")
@dataclass(frozen=True, eq=False)
class Penalty:
    """A quadratic penalty on a term's coefficients. mgcv chooses a smoothing parameter for each."""

    matrix: Floats
    rank: int


@stored("Basis", "functions", "penalties", "missing")
@dataclass(frozen=True, eq=False)
class Basis:
    """A term's columns. In a model, each has mean zero over the training rows.

    Attributes
    ----------
    functions : Functions
    penalties : tuple of Penalty
    missing : array or None
        The row for a missing value, if training had one. The last column is then its indicator.
    """

    functions: Functions
    penalties: tuple[Penalty, ...] = ()
    missing: Floats | None = None

    @property
    def width(self) -> int:
        return self.functions.values.shape[-1]

    @property
    def own_width(self) -> int:
        """The leading columns, on which concurvity is measured: all but the level for missing values.

        Otherwise one row with two empty cells would make those two features fully concurve.
        """
        return max(1, self.width - (self.missing is not None))

    @property
    def n_unpenalised(self) -> int:
        """The dimension of the functions that no penalty touches."""
        if len(self.penalties) < 2:
            return self.width - sum(penalty.rank for penalty in self.penalties)
        total = sum(penalty.matrix / np.linalg.norm(penalty.matrix) for penalty in self.penalties)
        return self.width - int(np.linalg.matrix_rank(total, hermitian=True))

    def __call__(self, x: Floats) -> Floats:
        """The rows of the model matrix at `x`. They are NaN where the basis does not cover a value."""
        rows = self.functions(x)
        if self.missing is not None:
            rows[is_missing(x)] = self.missing
        return rows

    def effect(self, coefficients: Floats, x: Floats) -> Floats:
        """``self(x) @ coefficients``, without forming the matrix."""
        matrix = coefficients.reshape(self.width, -1)
        combined = Basis(
            self.functions.times(matrix), (), None if self.missing is None else self.missing @ matrix
        )
        return combined(x).reshape(len(x), *coefficients.shape[1:])

    def centred(self, x: Floats, counts: Floats) -> "Basis":
        """The basis less its mean over rows that have the values `x` this often."""
        mean = counts @ self(x) / counts.sum()
        missing = None if self.missing is None else self.missing - mean
        return replace(self, functions=self.functions.plus(-mean), missing=missing)

    def standardised(self, x: Floats, counts: Floats) -> "Basis":
        """Each column at a mean square of 1. mgcv scales its own bases so, and its optimiser starts there."""
        scale = 1 / np.sqrt(counts @ self(x) ** 2 / counts.sum())
        penalties = tuple(Penalty(p.matrix * np.outer(scale, scale), p.rank) for p in self.penalties)
        return Basis(self.functions.times(np.diag(scale)), penalties)

    def with_missing_level(self, share: float) -> "Basis":
        """As in mgcv's ``missing.data``: zero where the feature is missing, and an indicator of that."""
        indicator = np.eye(self.width + 1)[-1]
        return Basis(
            self.functions.times(np.eye(self.width, self.width + 1)).plus(-share * indicator),
            tuple(Penalty(np.pad(penalty.matrix, (0, 1)), penalty.rank) for penalty in self.penalties),
            (1 - share) * indicator,
        )
