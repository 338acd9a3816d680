"""Splines whose coefficients are their values at the knots, as in mgcv's ``bs="cr"`` and ``bs="cc"``."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.interpolate import CubicSpline

from itgam.arrays import Bools, Floats
from itgam.gam.basis import Functions, Spline
from itgam.schema import stored


def cardinal_spline(knots: Floats, is_periodic: bool = False) -> tuple[Spline, Floats]:
    """Natural or periodic cubic splines that are 1 at one knot each and sum to 1, and their wiggliness."""
    values = np.eye(len(knots))
    if is_periodic:
        values = np.vstack([values[:-1, :-1], values[:1, :-1]])
    cubic = CubicSpline(knots, values, bc_type="periodic" if is_periodic else "natural")
    return Spline(knots, values, cubic(knots, 1)), wiggliness(knots, cubic(knots, 2))


def wiggliness(knots: Floats, curvatures: Floats) -> Floats:
    """∫ f″ f″ᵀ of cubic splines with these second derivatives at the knots, in units of their range."""
    left, right = curvatures[:-1] * np.ptp(knots) ** 2, curvatures[1:] * np.ptp(knots) ** 2
    lengths = np.diff(knots)[:, None] / np.ptp(knots)
    return ((left * lengths).T @ (2 * left + right) + (right * lengths).T @ (left + 2 * right)) / 6


@stored("Periodic", "spline")
@dataclass(frozen=True, eq=False)
class Periodic(Functions):
    """A spline that repeats from its first knot to its last."""

    spline: Spline

    @property
    def width(self) -> int:
        return self.spline.width

    def __call__(self, x: Floats) -> Floats:
        start, end = self.spline.knots[[0, -1]]
        return self.spline(start + (x - start) % (end - start))

    def times(self, matrix: Floats) -> Self:
        return replace(self, spline=self.spline.times(matrix))

    def plus(self, row: Floats) -> Self:
        return replace(self, spline=self.spline.plus(row))


@stored("Tensor", "first", "second", "weights")
@dataclass(frozen=True, eq=False)
class Tensor(Functions):
    """Functions of two columns: sums of products of a function of each. Each set of those sums to 1.

    `weights` is indexed by the first column's function, the second's, and the result.
    """

    first: Functions
    second: Functions
    weights: Floats

    @property
    def width(self) -> int:
        return self.weights.shape[2]

    def __call__(self, x: Floats) -> Floats:
        first, second = self.first(x[:, 0]), self.second(x[:, 1])
        rows = np.zeros((len(x), self.width))
        for j, factor in enumerate(second.T):
            rows += factor[:, None] * (first @ self.weights[:, j])
        return rows

    def is_far(self, x: Floats) -> Bools:
        return self.first.is_far(x[:, 0]) | self.second.is_far(x[:, 1])

    def times(self, matrix: Floats) -> Self:
        return replace(self, weights=self.weights @ matrix)

    def plus(self, row: Floats) -> Self:
        return replace(self, weights=self.weights + row)
