"""Terms of two columns: a surface for two numbers, and a curve for each level for a number and a factor."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from itgam.arrays import Floats
from itgam.data.sources import Source, shown_value
from itgam.gam.adaptive.evidence import Evidence
from itgam.gam.basis import Basis, Functions, Lookup, Penalty, is_missing
from itgam.gam.cardinal import Tensor, cardinal_spline
from itgam.gam.residual_checks import is_saturated
from itgam.gam.terms.adaptive_smooth import AdaptiveSmooth
from itgam.gam.terms.base import MISSING, Growth, Residuals, TermKind
from itgam.gam.terms.factor import Factor
from itgam.schema import stored

if TYPE_CHECKING:
    from itgam.gam.table import Feature

_KNOTS = (3, 5, 9, 17)  # for one column. Each grid has the one before it
_FIRST_ROWS, _LEAST_ROWS = 10, 20  # for each function: of the first basis, and of a larger one
_SURFACE_SATURATED = 0.6  # the corners of a grid hold few rows, so a surface never uses all its functions
_GRID = 30  # points along each side of a surface in the effect table


@dataclass(frozen=True)
class OfTwoColumns(TermKind):
    """A tensor product, which includes each column's own effect.

    Attributes
    ----------
    curves : tuple of AdaptiveSmooth
        The scale, range and knots of each numeric column.
    sizes : tuple of int
        The k of each basis that it may have, the first first.
    """

    is_choice = False
    is_curved = True
    n_columns = 2

    curves: tuple[AdaptiveSmooth, ...] = ()
    sizes: tuple[int, ...] = ()

    @abstractmethod
    def _fitted_to(self, sides: list["Feature"], n_rows: float) -> "OfTwoColumns":
        """The kind with its curves and sizes."""

    def suited_to(self, feature: "Feature") -> TermKind:
        return self if self.sizes else self._fitted_to(feature.sides, feature.observed_counts.sum())

    def adapted(self, feature: "Feature", evidence: Evidence) -> TermKind:
        return self._fitted_to(feature.sides, evidence.n_rows(feature))

    def first_size(self, feature: "Feature") -> int:
        return self.sizes[0]

    def largest_size(self, feature: "Feature", max_k: int) -> int:
        return self.sizes[max(0, len([count for count in self._knot_counts() if count <= max_k]) - 1)]

    def next_size(self, k: int) -> int:
        return self.sizes[self.sizes.index(k) + 1]

    @property
    def is_bounded(self) -> bool:
        return True

    @abstractmethod
    def _knot_counts(self) -> list[int]:
        """How many knots a numeric column has at each of the sizes."""

    def _margin(self, position: int, k: int) -> tuple[Functions, Floats]:
        """A numeric column's functions at this size, and their wiggliness."""
        curve, count = self.curves[position], self._knot_counts()[self.sizes.index(k)]
        spline, penalty = cardinal_spline(curve.knots[:: (len(curve.knots) - 1) // (count - 1)])
        return curve.held(spline), penalty / np.linalg.norm(penalty, 2)

    def _products(self, feature: "Feature", probes: list[Floats]) -> Floats:
        """The products of each side's probes and the constant, at the observed pairs."""
        rows = [
            np.column_stack([np.ones(len(own)), own])[np.searchsorted(side.observed, x)]
            for own, side, x in zip(probes, feature.sides, feature.observed.T, strict=True)
        ]
        return (rows[0][:, :, None] * rows[1][:, None, :]).reshape(len(feature.observed), -1)[:, 1:]


def _tensor(first: Functions, second: Functions, penalties: list[tuple[Any, int]]) -> Basis:
    """All the products but one, which is left to the intercept since they sum to 1."""
    size = first.width * second.width
    weights = np.eye(size)[:, 1:].reshape(first.width, second.width, size - 1)
    return Basis(
        Tensor(first, second, weights), tuple(Penalty(matrix[1:, 1:], rank) for matrix, rank in penalties)
    )


def _sizes(of_knots: dict[int, int], n_rows: float, most: int) -> tuple[int, ...]:
    """The sizes that the rows can bear, and that have no more than `most` knots to a column."""
    smallest, usual, *_ = of_knots.values()
    first = usual if n_rows >= _FIRST_ROWS * usual and most >= _KNOTS[1] else smallest
    later = [k for count, k in of_knots.items() if k > first and count <= most and n_rows >= _LEAST_ROWS * k]
    return (first, *later)


@stored("term:surface", "curves", "sizes")
class Surface(OfTwoColumns):
    """mgcv's ``te(x, z)``."""

    name = "surface"

    def _fitted_to(self, sides: list["Feature"], n_rows: float) -> OfTwoColumns:
        curves = tuple(AdaptiveSmooth.around(side.observed, side.observed_counts) for side in sides)
        most = min(side.n_values for side in sides)
        return replace(self, curves=curves, sizes=_sizes({count: count**2 for count in _KNOTS}, n_rows, most))

    def _knot_counts(self) -> list[int]:
        return [round(k**0.5) for k in self.sizes]

    def build(self, feature: "Feature", k: int) -> Basis:
        (first, along), (second, across) = self._margin(0, k), self._margin(1, k)
        same, rank = np.eye(first.width), first.width * (first.width - 2)
        return _tensor(first, second, [(np.kron(along, same), rank), (np.kron(same, across), rank)])

    def probes(self, feature: "Feature", count: int, least_rows: int) -> Floats:
        each = 1 + (count > 4)
        own = [
            curve.probes(side, each, least_rows)
            for curve, side in zip(self.curves, feature.sides, strict=True)
        ]
        return self._products(feature, own)

    def growth(self, feature: "Feature", k: int, edf: float, effect: Floats, residuals: Residuals) -> Growth:
        return Growth.NEEDED if edf > _SURFACE_SATURATED * (k - 1) else Growth.ENOUGH

    def grid(self, basis: Basis, points: int) -> Floats:
        sides = [curve.grid(basis, min(points, _GRID)) for curve in self.curves]
        return np.column_stack([side.ravel() for side in np.meshgrid(*sides, indexing="ij")])

    def positions(self, source: Source, basis: Basis, x: Floats) -> dict[str, Any]:
        levels = pd.Series([MISSING if gap else None for gap in is_missing(x)], dtype="str")
        return {"x": x[:, 0], "x2": x[:, 1], "level": levels}


@stored("term:curves", "curves", "sizes", "levels")
@dataclass(frozen=True)
class CurveByLevel(OfTwoColumns):
    """mgcv's ``f + s(x, by=f, bs="cr", id=1)``: the curves share one smoothing parameter.

    Attributes
    ----------
    levels : tuple of float
        The codes of the second column.
    """

    name = "curves"

    levels: tuple[float, ...] = ()

    def _fitted_to(self, sides: list["Feature"], n_rows: float) -> OfTwoColumns:
        number, factor = sides
        curve, levels = AdaptiveSmooth.around(number.observed, number.observed_counts), factor.observed
        sizes = _sizes({count: count * len(levels) for count in _KNOTS}, n_rows, number.n_values)
        return replace(self, curves=(curve,), sizes=sizes, levels=tuple(levels.tolist()))

    def _knot_counts(self) -> list[int]:
        return [k // len(self.levels) for k in self.sizes]

    def build(self, feature: "Feature", k: int) -> Basis:
        (curve, penalty), each = self._margin(0, k), np.eye(len(self.levels))
        rank = len(each) * (curve.width - 2)
        return _tensor(curve, Lookup(np.array(self.levels), each), [(np.kron(penalty, each), rank)])

    def least_edf(self, feature: "Feature", basis: Basis) -> int:
        return 0  # a level with a single value has no line of its own

    def probes(self, feature: "Feature", count: int, least_rows: int) -> Floats:
        number, factor = feature.sides
        own = [
            self.curves[0].probes(number, min(count, 3), least_rows),
            Factor().probes(factor, count, least_rows),
        ]
        return self._products(feature, own)

    def growth(self, feature: "Feature", k: int, edf: float, effect: Floats, residuals: Residuals) -> Growth:
        return Growth.NEEDED if is_saturated(k, edf) else Growth.ENOUGH

    def grid(self, basis: Basis, points: int) -> Floats:
        x = self.curves[0].grid(basis, points)
        return np.column_stack([np.tile(x, len(self.levels)), np.repeat(self.levels, len(x))])

    def positions(self, source: Source, basis: Basis, x: Floats) -> dict[str, Any]:
        factor = source.columns[1]
        levels = [MISSING if np.isnan(code) else shown_value(factor, code) for code in x[:, 1]]
        return {"x": x[:, 0], "level": pd.Series(levels, dtype="str")}
