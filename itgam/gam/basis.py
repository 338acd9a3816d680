"""The columns that stand for one feature in a model matrix. They are plain arrays, and need no R."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from itgam.arrays import Bools, Floats
from itgam.schema import stored

_FAR = 0.5  # of the training range. A new row from the same source is almost never so far beyond it


def is_missing(x: Floats) -> Bools:
    """Which rows of a feature's values have a gap, in any column if it has two."""
    return np.isnan(x) if x.ndim == 1 else np.isnan(x).any(axis=1)


def is_far(x: Floats, low: float, high: float) -> Bools:
    """Which values lie far outside a training range."""
    return np.abs(x - x.clip(low, high)) > _FAR * (high - low)


class Functions(ABC):
    """Some functions of a feature."""

    @property
    @abstractmethod
    def width(self) -> int:
        """How many they are."""

    def is_far(self, x: Floats) -> Bools:
        """Which values lie so far from the training rows that the functions say little of them."""
        return np.zeros(len(x), dtype=bool)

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

    @property
    def width(self) -> int:
        return self.values.shape[1]

    def is_far(self, x: Floats) -> Bools:
        return is_far(x, self.knots[0], self.knots[-1])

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

    @property
    def width(self) -> int:
        return self.values.shape[1]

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


@stored("Basis", "functions", "penalties", "missing", "codes", "n_nonnegative")
@dataclass(frozen=True, eq=False)
class Basis:
    """A term's columns. In a model, each has mean zero over the training rows.

    Attributes
    ----------
    functions : Functions
    penalties : tuple of Penalty
    missing : array or None
        The row for a missing value, if training had one. The last column is then its indicator.
    codes : Lookup or None
        The rows for values that stand apart, such as -999. Each has an indicator, before that one.
    n_nonnegative : int
        How many of the leading coefficients may not be negative.
    """

    functions: Functions
    penalties: tuple[Penalty, ...] = ()
    missing: Floats | None = None
    codes: Lookup | None = None
    n_nonnegative: int = 0

    @property
    def width(self) -> int:
        return self.functions.width

    @property
    def own_width(self) -> int:
        """The leading columns, on which concurvity is measured: all but those for gaps and codes.

        Otherwise one row with two empty cells would make those two features fully concurve.
        """
        n_codes = 0 if self.codes is None else len(self.codes.keys)
        return max(1, self.width - n_codes - (self.missing is not None))

    def n_unpenalised(self, width: int | None = None) -> int:
        """The dimension of the functions that no penalty touches, among the first `width` columns or all."""
        width = self.width if width is None else width
        penalties = [penalty for penalty in self.penalties if penalty.matrix[:width, :width].any()]
        if len(penalties) < 2:
            return width - sum(penalty.rank for penalty in penalties)
        total = sum(p.matrix[:width, :width] / np.linalg.norm(p.matrix) for p in penalties)
        return width - int(np.linalg.matrix_rank(total, hermitian=True))

    def is_code(self, x: Floats) -> Bools:
        return np.zeros(len(x), dtype=bool) if self.codes is None else np.isin(x, self.codes.keys)

    def __call__(self, x: Floats) -> Floats:
        """The rows of the model matrix at `x`. They are NaN where the basis does not cover a value."""
        rows = self.functions(x)
        if self.codes is not None:
            is_code = self.is_code(x)
            rows[is_code] = self.codes(x[is_code])
        if self.missing is not None:
            rows[is_missing(x)] = self.missing
        return rows

    def effect(self, coefficients: Floats, x: Floats) -> Floats:
        """``self(x) @ coefficients``, without forming the matrix."""
        return self.times(coefficients.reshape(self.width, -1))(x).reshape(len(x), *coefficients.shape[1:])

    def times(self, matrix: Floats) -> "Basis":
        """The functions that are these combinations of the columns."""
        missing = None if self.missing is None else self.missing @ matrix
        return Basis(self.functions.times(matrix), (), missing, self.codes and self.codes.times(matrix))

    def centred(self, x: Floats, counts: Floats) -> "Basis":
        """The basis less its mean over rows that have the values `x` this often."""
        mean = counts @ self(x) / counts.sum()
        missing = None if self.missing is None else self.missing - mean
        codes = self.codes and self.codes.plus(-mean)
        return replace(self, functions=self.functions.plus(-mean), missing=missing, codes=codes)

    def standardised(self, x: Floats, counts: Floats) -> "Basis":
        """Each column at a mean square of 1. mgcv scales its own bases so, and its optimiser starts there."""
        scale = 1 / np.sqrt(counts @ self(x) ** 2 / counts.sum())
        penalties = tuple(Penalty(p.matrix * np.outer(scale, scale), p.rank) for p in self.penalties)
        return Basis(self.functions.times(np.diag(scale)), penalties)

    def with_levels_apart(self, codes: Floats, shares: Floats, is_shrunk: bool) -> "Basis":
        """The basis with an indicator for each code, and one for missing values if `shares` has one more.

        As in mgcv's ``missing.data``, the other columns are zero in those rows. With `is_shrunk`, one ridge
        penalty keeps a level of few rows from fitting noise, and levels that features share apart.
        """
        indicators = np.eye(self.width + len(shares))[self.width :]
        mean = shares @ indicators
        penalties = [Penalty(np.pad(p.matrix, (0, len(shares))), p.rank) for p in self.penalties]
        return Basis(
            self.functions.times(np.eye(self.width, len(mean))).plus(-mean),
            (*penalties, *[Penalty(indicators.T @ indicators, len(shares))] * is_shrunk),
            indicators[-1] - mean if len(shares) > len(codes) else None,
            Lookup(codes, indicators[: len(codes)] - mean) if len(codes) else None,
            self.n_nonnegative,
        )
