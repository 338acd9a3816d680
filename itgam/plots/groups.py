"""Actual against expected, in groups of rows.

Each table has ``observed``, ``predicted`` and ``weight``, and may have each row's ``exposure``. Its
``variance`` is that of the weighted target, and by default that of a target of 0 and 1.
"""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from itgam.plots.axes import label_levels
from itgam.plots.canvas import BLUE, GREY, ORANGE, message, panels, plain


def plot_deciles(table: pd.DataFrame, what: str = "Mean") -> Figure:
    """The actual and the expected mean in ten groups of equal exposure, from the lowest prediction up."""
    figure, (ax,) = panels(size=(4.6, 3.6))
    groups = by_rank(table, 10)
    _draw_groups(ax, groups, [str(int(number)) for number in groups.index])
    ax.set(xlabel="Decile of the prediction", ylabel=plain(what))
    ax.legend(frameon=False, fontsize="small", loc="upper left")
    return figure


def plot_by_feature(table: pd.DataFrame, what: str = "Mean") -> Figure:
    """The same at each ``value`` of each ``feature``."""
    if table.empty:
        return message("The model has no feature to group the rows by.")
    features = table.groupby("feature", sort=False)
    figure, axes = panels(len(features), (3.4, 2.9))
    for ax, (name, rows) in zip(axes, features, strict=True):
        groups = group_means(rows, rows["value"].to_numpy())
        _draw_groups(ax, groups, list(groups.index))
        ax.set_xlabel(plain(name))
    handles, names = axes[0].get_legend_handles_labels()
    figure.legend(handles, names, frameon=False, fontsize="small", loc="outside upper left", ncols=2)
    figure.supylabel(plain(what), fontsize="medium")
    return figure


def plot_lift(table: pd.DataFrame) -> Figure:
    """The share of the target's total in the rows with the highest predictions."""
    if not table["observed"].sum() > 0:
        return message("Lift needs rows with a target above zero.")
    figure, (ax,) = panels(size=(4.2, 3.6))
    groups = by_rank(table, 200)[::-1]
    totals = (groups["size"], groups["size"] * groups["observed"])
    rows, caught = (np.r_[0, total.cumsum() / total.sum()] for total in totals)
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=1)
    ax.plot(rows, caught, color=BLUE, label=f"The top 10% have {np.interp(0.1, rows, caught):.0%}")
    unit = "exposure" if "exposure" in table and table["exposure"].nunique() > 1 else "rows"
    ax.set(xlabel=f"Share of the {unit}, highest predictions first", ylabel="Share of the actual total")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    ax.legend(frameon=False, loc="lower right")
    return figure


def by_rank(table: pd.DataFrame, count: int) -> pd.DataFrame:
    """`group_means` in groups of equal exposure, by the predicted rate. Equal rates stay together."""
    exposure = table.get("exposure", 1.0)
    rates, sizes = (table["predicted"] / exposure).to_numpy(), (table["weight"] * exposure).to_numpy()
    ranks = np.unique(rates.astype(np.float32), return_inverse=True)[1]  # dividing may have parted equal ones
    totals = np.bincount(ranks, sizes)
    middles = (np.cumsum(totals) - totals / 2) / totals.sum()
    return group_means(table, np.floor(middles * count)[ranks] + 1).sort_index()


def group_means(table: pd.DataFrame, groups: Any) -> pd.DataFrame:
    """Each group's ``size``, its two means, and the ``margin`` within which chance alone would keep them."""
    weight, predicted = table["weight"], table["predicted"]
    parts = {
        "size": weight * table.get("exposure", 1.0),
        "predicted": weight * predicted,
        "observed": weight * table["observed"],
        "variance": table.get("variance", weight**2 * (predicted * (1 - predicted)).clip(lower=0)),
    }
    sums = pd.DataFrame(parts).groupby(groups, sort=False).sum()
    means = sums[["predicted", "observed"]].assign(margin=1.96 * np.sqrt(sums["variance"]))
    return means.div(sums["size"], axis=0).assign(size=sums["size"])


def _draw_groups(ax: Any, groups: pd.DataFrame, labels: list[str]) -> None:
    places, expected, margin = np.arange(len(groups)), groups["predicted"], groups["margin"]
    lowest = 0 if (groups[["observed", "predicted"]] >= 0).all(axis=None) else -np.inf
    ax.plot(
        places, expected, "_", color=BLUE, markersize=12, markeredgewidth=2, label="Expected, with 95% range"
    )
    ax.plot(places, groups["observed"], "o", color=ORANGE, markersize=4, label="Actual")
    low, high = ax.get_ylim()
    ax.vlines(
        places, (expected - margin).clip(lower=lowest), expected + margin, BLUE, alpha=0.25, linewidth=5
    )
    # The range of a group of few rows would flatten the others.
    reach = (high - low) / 3
    ax.set_ylim(max(ax.get_ylim()[0], low - reach), min(ax.get_ylim()[1], high + reach))
    label_levels(ax, labels)
