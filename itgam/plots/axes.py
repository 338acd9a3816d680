"""Axes in the user's units: a feature on the scale that it was fitted on, and effects as ratios."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator, NullLocator
from scipy.interpolate import make_interp_spline

from itgam.arrays import Floats
from itgam.plots.canvas import plain

LABELLED_LEVELS = 25
_TICKS = 5
_MOST_RATIO_TICKS = 8


class FeatureAxis:
    """An axis on which a curve's grid is evenly spaced, from the place 0 to the place 1."""

    def __init__(self, grid: Floats) -> None:
        self._grid = np.unique(grid)
        places = np.linspace(0, 1, len(self._grid))
        self.place = make_interp_spline(self._grid, places, k=1)
        self.value = make_interp_spline(places, self._grid, k=1)

    def set_on(self, ax: Any, is_date: bool, n_apart: int, step: float) -> None:
        """There is room for `n_apart` levels to the right of the curve, each `step` further."""
        low, high = self._grid[[0, -1]]
        is_even = np.allclose(self.place((low + high) / 2), 0.5, atol=0.01)
        is_even &= np.allclose(self.place((3 * low + high) / 4), 0.25, atol=0.01)
        if not is_even:
            ax.set_xscale("function", functions=(self.place, self.value))
            ax.xaxis.set_minor_locator(NullLocator())
        ax.set_xlim(self.value(-0.04), self.value(1.04 + step * (n_apart + 0.4 * bool(n_apart))))
        if is_date:
            ax.xaxis.set_major_locator(locator := AutoDateLocator(minticks=2, maxticks=7))
            ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))
            return
        ticks = MaxNLocator(_TICKS, steps=[1, 2, 5, 10]).tick_values(low, high) if is_even else self._ticks()
        ticks = [tick for tick in ticks if -0.02 <= self.place(tick) <= 1.02]
        ax.set_xticks(ticks, [short_number(tick) for tick in ticks])

    def _ticks(self) -> Floats:
        """The roundest number near each of some evenly spaced places."""
        ticks = []
        for place in np.linspace(0, 1, _TICKS):
            low, high = self.value(np.clip([place - 0.06, place + 0.06], 0, 1))
            steps = np.outer(10.0 ** (np.ceil(np.log10(max(abs(low), abs(high)))) - np.arange(16)), [1, 0.5])
            ticks += [
                np.ceil(low / step) * step for step in steps.flat if np.ceil(low / step) * step <= high
            ][:1]
        return np.array(ticks)


def short_number(value: float) -> str:
    """A tick's label, with k or M for thousands or millions where that leaves it round."""
    for size, letter, least in ((1e6, "M", 1e6), (1e3, "k", 1e4)):
        if least <= abs(value) < 1e4 * size and value % (size / 10) == 0:
            return f"{value / size:g}{letter}"
    return f"{value + 0.0:.10g}".replace("-", "−")


def label_levels(ax: Any, levels: Sequence[str]) -> None:
    """Name the places 0, 1, ... of the horizontal axis, or as many of them as can be read."""
    shown = range(0, len(levels), 1 + (len(levels) - 1) // LABELLED_LEVELS)
    labels = [plain(levels[i], 16) for i in shown]
    tilted = {"rotation": 60, "ha": "right", "rotation_mode": "anchor", "fontsize": "small"}
    ax.set_xticks(shown, labels, **(tilted if len(labels) * (1 + max(map(len, labels))) > 36 else {}))
    ax.set_xlim(-0.6, len(levels) - 0.4)


def label_as_ratios(ax: Any) -> None:
    """Label a vertical axis of logarithms with the ratios that they stand for."""
    low, high = np.clip(ax.get_ylim(), -200, 200)
    if high - low < np.log(4):
        ratios = np.array(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(np.exp(low), np.exp(high)))
    else:
        powers = np.arange(np.floor(low / np.log(10)), np.ceil(high / np.log(10)) + 1)
        stride = int(np.ceil(len(powers) / _MOST_RATIO_TICKS))
        multiples = [1, 2, 5] if high - low < np.log(500) else [1, 3] if len(powers) < 6 else [1]
        ratios = np.outer(10 ** powers[powers % stride == 0], multiples).ravel()
    ratios = ratios[(ratios >= np.exp(low)) & (ratios <= np.exp(high))]
    ax.set_yticks(np.log(ratios), [f"{ratio:g}" for ratio in ratios])
