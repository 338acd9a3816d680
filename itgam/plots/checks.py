"""Predictions against what was observed. Each table has ``observed``, ``predicted`` and ``weight``."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.special import ndtri
from sklearn.metrics import auc, roc_curve

from itgam.plots.canvas import BLUE, GREY, ORANGE, message, panels
from itgam.plots.groups import by_rank

_MOST_POINTS = 5000
_WIDE = 20  # a ratio of predictions past which most would crowd into a corner of a plain axis


def plot_predictions(table: pd.DataFrame) -> Figure:
    """The observed target against the predicted one."""
    figure, (ax,) = panels(size=(4.2, 3.8))
    _scatter(ax, table, "observed")
    centre = table["predicted"].mean()
    ax.axline((centre, centre), slope=1, color=GREY, linewidth=1)
    ax.set(xlabel="Predicted", ylabel="Observed")
    return figure


def plot_residuals(table: pd.DataFrame, is_binary: bool = False, is_quantile: bool = False) -> Figure:
    """The ``residual`` against the prediction, and its quantiles against a normal distribution's.

    The residuals of a binary target say little one by one, so they are averaged in groups. Quantile
    residuals are held against the standard normal, and others against that of their own mean and spread.
    """
    if is_binary:
        figure, (ax,) = panels()
        groups = by_rank(table, int(np.clip(np.sqrt(len(table)) / 2, 2, 40)))
        ax.fill_between(
            groups["predicted"],
            -groups["margin"],
            groups["margin"],
            color=GREY,
            alpha=0.2,
            linewidth=0,
            label="Expected for 95%",
        )
        ax.plot(groups["predicted"], groups["observed"] - groups["predicted"], "o", color=BLUE, markersize=4)
        ax.set(xlabel="Predicted probability", ylabel="Observed − predicted, by group")
        ax.legend(frameon=False)
    else:
        figure, (ax, right) = panels(2, (4.2, 3.4))
        name = "Quantile residual" if is_quantile else "Residual"
        _scatter(ax, table, "residual")
        ax.set(xlabel="Predicted", ylabel=name)
        count = min(len(table), 1000)
        shares = (np.arange(count) + 0.5) / count
        right.plot(ndtri(shares), table["residual"].quantile(shares), ".", color=BLUE, markersize=4)
        centre, spread = (0, 1) if is_quantile else (table["residual"].mean(), table["residual"].std(ddof=0))
        right.axline((0, centre), slope=spread, color=GREY, linewidth=1)
        right.set(xlabel="Normal quantile", ylabel=name)
    ax.axhline(0, color=GREY, linewidth=1)
    return figure


def plot_roc(table: pd.DataFrame) -> Figure:
    """The ROC curve."""
    if table["observed"].nunique() < 2:
        return message("A ROC curve needs rows of both classes.")
    figure, (ax,) = panels(size=(4.2, 3.8))
    false, true, _ = roc_curve(table["observed"], table["predicted"], sample_weight=table["weight"])
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=1)
    ax.plot(false, true, color=BLUE, label=f"AUC {auc(false, true):.3f}")
    ax.set(xlabel="False positive rate", ylabel="True positive rate")
    ax.legend(frameon=False, loc="lower right")
    return figure


def plot_calibration(table: pd.DataFrame) -> Figure:
    """The observed share against the predicted probability, in ten groups of equal size.

    The axes end where the groups do, and for rare events are on a square root scale.
    """
    figure, (ax,) = panels(size=(4.2, 3.8))
    groups = by_rank(table, 10)
    predicted, observed, margin = groups["predicted"], groups["observed"], groups["margin"]
    top = min(1.0, max((predicted + margin).max(), observed.max()))
    ax.plot([0, top], [0, top], color=GREY, linewidth=1)
    ax.plot(predicted, observed, "o", color=ORANGE, markersize=4, zorder=3, label="Actual, by decile")
    ends = ((predicted - margin).clip(lower=0), (predicted + margin).clip(upper=1))
    ax.vlines(predicted, *ends, BLUE, alpha=0.25, linewidth=5, label="Its 95% range")
    if predicted.median() < top / 4:  # rare events: most groups lie near zero
        ax.set_xscale("function", functions=(_signed_root, _signed_square))
        ax.set_yscale("function", functions=(_signed_root, _signed_square))
        ticks = [float(f"{top * share:.1g}") for share in (0, 0.03, 0.15, 0.4, 0.8)]
        ax.set(xticks=ticks, yticks=ticks)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    limits = (-0.001 * top if ax.get_xscale() == "function" else -0.02 * top, 1.04 * top)
    ax.set(xlabel="Predicted probability", ylabel="Observed share", xlim=limits, ylim=limits)
    ax.legend(frameon=False, fontsize="small", loc="upper left")
    return figure


def _signed_root(x: Any) -> Any:
    return np.sign(x) * np.sqrt(np.abs(x))


def _signed_square(x: Any) -> Any:
    return x * np.abs(x)


def _scatter(ax: Any, table: pd.DataFrame, column: str) -> None:
    shown = table.sample(min(len(table), _MOST_POINTS), random_state=0)
    alpha = float(np.clip(15 / np.sqrt(len(shown)), 0.15, 0.8))
    ax.plot(
        shown["predicted"], shown[column], ".", color=BLUE, alpha=alpha, markeredgewidth=0, rasterized=True
    )
    predicted = shown["predicted"]
    if column == "residual" and 0 < _WIDE * predicted.min() < _WIDE * predicted.median() < predicted.max():
        ax.set_xscale("log")
