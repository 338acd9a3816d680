"""The figures of the replication, each drawn from a table."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from itgam.plots.canvas import BLUE, GREY, ORANGE, panels


def plot_subsets(subsets: pd.DataFrame) -> Figure:
    """Every subset's score against its largest concurvity."""
    figure, (ax,) = panels(size=(6.5, 3.8))
    admissible = subsets[subsets["admissible"]]
    for rows, label, color, size in [
        (subsets[~subsets["admissible"]], "breaks a rule", GREY, 12),
        (admissible, "admissible", BLUE, 18),
        (admissible.nlargest(1, "score"), "the optimum", ORANGE, 60),
    ]:
        ax.scatter(rows["concurvity"], rows["score"], size, color, label=label, alpha=0.8, linewidths=0)
    ax.axvline(0.5, color=GREY, linestyle="--", linewidth=1)
    ax.set(xlabel="Largest concurvity (the dashed line is the limit)", ylabel="Adjusted R²")
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure


def plot_sensitivity(table: pd.DataFrame) -> Figure:
    """The share of runs that find the optimum, in a panel for each setting."""
    groups = table.groupby("setting", sort=False)
    figure, axes = panels(len(groups), size=(3.2, 2.7), sharey=True)
    for ax, (setting, rows) in zip(axes, groups, strict=True):
        x = rows["value"].astype(float)
        ax.fill_between(x, rows["lower"], rows["upper"], color=BLUE, alpha=0.2, linewidth=0)
        ax.plot(x, rows["ours"], ".-", color=BLUE, label="ours, with 95% interval")
        ax.plot(x, rows["published"], "o", color=ORANGE, label="published")
        ax.plot(x, rows["blind"], "--", color=GREY, label="as many subsets drawn blind")
        ax.set(xlabel=setting, ylim=(0, 0.7))
    figure.supylabel("Share of runs that find the optimum", fontsize="medium")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    return figure


def plot_fit_times(seconds: pd.Series) -> Figure:
    """A histogram of fit times, on logarithmic axes so that single outliers show."""
    figure, (ax,) = panels(size=(6.5, 3))
    timed = seconds[seconds > 0]  # a fit that failed has no time
    ax.hist(timed, np.geomspace(0.9 * timed.min(), 1.1 * timed.max(), 40).tolist(), color=BLUE, log=True)
    ax.set(xscale="log", xlabel="Seconds for one fit", ylabel="Fits", ylim=(0.7, None))
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter("{x:g}")
    ax.minorticks_off()
    return figure


def plot_speed_up(table: pd.DataFrame) -> Figure:
    """Simulated speed-up against workers, beside the published measurements."""
    figure, (ax,) = panels(size=(7.5, 3.8))
    for column, label, style, color in [
        ("amdahl", "Amdahl's limit", "--", GREY),
        ("no_wait", "simulated: no wait", ":", BLUE),
        ("side_by_side", "simulated: side by side", "o-", BLUE),
        ("in_turn", "simulated: in turn", "s-", ORANGE),
        ("published", "published measurement", "D", "black"),
    ]:
        ax.plot(table.index, table[column], style, color=color, label=label, markersize=4)
    ax.set(xscale="log", xlabel="Workers", ylabel="Speed-up", ylim=(0, None))
    ax.set_xticks(table.index, table.index)
    ax.minorticks_off()
    figure.legend(loc="outside right center", frameon=False)
    return figure


def plot_size_and_error(fits: pd.DataFrame) -> Figure:
    """Each method's nodes against its test error, in a panel for each function."""
    styles = {
        "LR": ("v", GREY),
        "PF": ("s", GREY),
        "GB": ("^", GREY),
        "SymTree": ("o", ORANGE),
        "default": ("x", BLUE),
    }
    groups = fits.groupby("function")
    figure, axes = panels(len(groups), size=(1.75, 2.1), across=6, sharex=True)
    for ax, (number, rows) in zip(axes, groups, strict=True):
        for method, mae, nodes in rows[["method", "mae", "nodes"]].to_numpy():
            marker, color = styles[method]
            ax.semilogx(nodes, mae, marker, color=color, label=method, clip_on=False)
        ax.set_title(f"F{number}", fontsize="medium")
        ax.set_ylim(0, rows["mae"].max() * 1.1)
        ax.set_xticks([10, 1000, 100_000])
        ax.tick_params(labelsize="x-small")
        ax.minorticks_off()
    figure.supxlabel("Nodes in the expression tree", fontsize="medium")
    figure.supylabel("Test MAE", fontsize="medium")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=5, frameon=False)
    return figure
