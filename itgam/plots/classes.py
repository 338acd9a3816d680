"""The effects and checks of a model of three or more classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from itgam.plots.canvas import GREY, panels, plain

_GROUPS = 8  # enough to show a bend, with some dozen rows in each on an ordinary test table
_LABELLED_LEVELS = 25


def draw_classes(ax: Any, rows: pd.DataFrame, is_date: bool, has_legend: bool) -> None:
    """One feature's rows of ``effects()``, with a colour for each class. Levels stand right of any curve."""
    classes, x = rows.groupby("class", sort=False), rows["x"].dropna()
    levels = rows.loc[rows["x"].isna(), "level"].unique()
    start, step = (x.max(), 0.14 * np.ptp(x)) if len(x) else (0, 1)
    places = start + step * np.arange(1, len(levels) + 1)
    handles = []
    for number, (_, own) in enumerate(classes):
        curve, apart, color = own[own["x"].notna()], own[own["x"].isna()], f"C{number + 1}"
        ax.fill_between(curve["x"], curve["lower"], curve["upper"], color=color, alpha=0.15, linewidth=0)
        handles += ax.plot(curve["x"], curve["effect"], color=color)
        beside = places + 0.6 * step * ((number + 0.5) / len(classes) - 0.5)
        ax.vlines(beside, apart["lower"], apart["upper"], color=color)
        ax.plot(beside, apart["effect"], "o", color=color, markersize=4)
    ticks = (
        [tick for tick in MaxNLocator(4).tick_values(x.min(), x.max()) if x.min() <= tick <= start]
        if len(x)
        else []
    )
    labels = [str(np.datetime64(int(tick), "D")) if is_date else f"{tick:g}" for tick in ticks]
    shown = slice(None, None, 1 + len(levels) // _LABELLED_LEVELS)
    labels += [plain(level.strip("()"), 16) for level in levels[shown]]
    tilted = {"rotation": 60, "ha": "right", "rotation_mode": "anchor", "fontsize": "small"}
    ax.set_xticks(
        [*ticks, *places[shown]], labels, **(tilted if len(labels) * max(map(len, labels)) > 30 else {})
    )
    if not len(x):
        ax.set_xlim(0.4, len(levels) + 0.6)
    if has_legend:
        ax.legend(handles, [plain(name, 24) for name, _ in classes], frameon=False, fontsize="small")


def plot_class_calibration(table: pd.DataFrame, classes: Sequence[object]) -> Figure:
    """Each class's observed share against its predicted probability, in groups of equal size."""
    figure, (ax,) = panels(size=(4.6, 3.8))
    ax.axline((0, 0), slope=1, color=GREY, linewidth=1)
    for code in range(len(classes)):
        predicted, weight = table[f"probability_{code}"], table["weight"]
        parts = pd.DataFrame({"predicted": predicted, "observed": table["observed"] == code, "weight": 1.0})
        sums = parts.mul(weight, axis=0).groupby(np.ceil(predicted.rank(pct=True).to_numpy() * _GROUPS)).sum()
        means = sums.div(sums["weight"], axis=0)
        ax.plot(means["predicted"], means["observed"], marker="o", markersize=4)
    ax.set(xlabel="Predicted probability", ylabel="Observed share")
    ax.legend(ax.lines[1:], [plain(name, 24) for name in classes], frameon=False, fontsize="small")
    return figure


def plot_confusion(table: pd.DataFrame, classes: Sequence[object]) -> Figure:
    """How the rows of each observed class are shared among the likeliest classes."""
    counts = np.zeros((len(classes), len(classes)))
    np.add.at(counts, (table["observed"].astype(int), table["predicted"].astype(int)), table["weight"])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    side = 3 + 0.25 * len(classes)
    figure, (ax,) = panels(size=(side + 0.5, side))
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(counts):
        color = "white" if shares[row, column] > 0.6 else "black"
        ax.text(column, row, f"{count:,.0f}", ha="center", va="center", fontsize="small", color=color)
    names = [plain(name, 16) for name in classes]
    ax.set_xticks(range(len(names)), names, rotation=40, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(len(names)), names)
    ax.set(xlabel="Likeliest class", ylabel="Observed class")
    ax.spines[:].set_visible(False)
    return figure
