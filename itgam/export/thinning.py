"""A curve as a few cubic pieces."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.polynomial import polyfit, polyval

from itgam.arrays import Floats

Function = Callable[[Floats], Floats]

# Chebyshev's extrema: a cubic through them is nearly the best one, and meets its neighbours at the ends.
_NODES = np.array([0, 0.25, 0.75, 1])
_DIGITS = 12


@dataclass(frozen=True, eq=False)
class Pieces:
    """Polynomials between increasing `breaks`, with one more before the first and one after the last.

    Attributes
    ----------
    coefficients : array (pieces, 4)
        Of the powers 0 to 3 of the distance from the piece's origin.
    """

    breaks: Floats
    origins: Floats
    coefficients: Floats

    def __call__(self, x: Floats) -> Floats:
        piece = np.searchsorted(self.breaks, x, side="right")
        return np.asarray(polyval(x - self.origins[piece], self.coefficients[piece].T, tensor=False), float)


def thinned(function: Function, grid: Floats, tolerance: float, is_level_beyond: bool) -> Pieces:
    """Pieces within `tolerance` of a function on an increasing grid. Beyond it they are level, or a line."""
    grid = np.unique(grid)
    values, ends, length = function(grid), grid[[0, -1]], np.ptp(grid)

    def piece(start: int, stop: int, nodes: Floats = _NODES) -> Floats:
        width = grid[stop] - grid[start]
        unit = polyfit(nodes, function(grid[start] + width * nodes), len(nodes) - 1)
        return np.pad(unit / width ** np.arange(len(nodes)), (0, len(_NODES) - len(nodes)))

    def misses(start: int, stop: int, nodes: Floats = _NODES) -> bool:
        inside = slice(start, stop + 1)
        errors = polyval(grid[inside] - grid[start], piece(start, stop, nodes)) - values[inside]
        return bool(np.abs(errors).max() > tolerance)

    last = len(grid) - 1
    if not misses(0, last, _NODES[[0, -1]]):
        starts, inner = [0, last], [piece(0, last, _NODES[[0, -1]])]
    else:
        starts, inner = [0], []
        while (start := starts[-1]) < last:
            stops = range(start + 2, last + 1)
            starts.append(start + 1 + bisect_left(stops, True, key=lambda stop: misses(starts[-1], stop)))
            inner.append(piece(start, starts[-1]))
    slopes = np.zeros(2)
    if not is_level_beyond:
        steps = np.array([-length, length])
        slopes = (function(ends + steps) - values[[0, -1]]) / steps
        if np.allclose(np.array(inner)[:, 1:], [[slopes[0], 0, 0]], rtol=1e-9, atol=0):
            return Pieces(np.empty(0), ends[:1], _rounded(np.array(inner)))  # it is one straight line
    before, after = np.pad(np.column_stack([values[[0, -1]], slopes]), ((0, 0), (0, 2)))
    return Pieces(grid[starts], grid[[0, *starts]], _rounded(np.array([before, *inner, after])))


def _rounded(numbers: Floats) -> Floats:
    return np.array([float(f"{number:.{_DIGITS}g}") for number in numbers.flat]).reshape(numbers.shape)
