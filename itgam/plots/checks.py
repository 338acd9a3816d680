"""Predictions against what was observed. Each table has ``observed``, ``predicted`` and ``weight``."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.special import ndtri
from sklearn.metrics import auc, roc_curve

from itgam.plots.canvas import BLUE, GREY, ORANGE, message, panels

_MOST_POINTS = 5000


def plot_predictions(table: pd.DataFrame) -> Figure:
    """The observed target against the predicted one."""
    figure, (ax,) = panels(size=(4.2, 3.8))
    _scatter(ax, table, "observed")
    centre = table["predicted"].mean()
    ax.axline((centre, centre), slope=1, color=GREY, linewidth=1)
    ax.set(xlabel="Predicted", ylabel="Observed")
    return figure


def plot_residuals(table: pd.DataFrame, is_binary: bool = False) -> Figure:
    """The ``residual`` against the prediction, and its quantiles against a normal distribution's.

    The residuals of a binary target say little one by one, so they are averaged in groups.
    """
    if is_binary:
        figure, (ax,) = panels()
        groups = _groups(table, int(np.clip(np.sqrt(len(table)) / 2, 2, 40)))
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
        _scatter(ax, table, "residual")
        ax.set(xlabel="Predicted", ylabel="Residual")
        count = min(len(table), 1000)
        shares = (np.arange(count) + 0.5) / count
        right.plot(ndtri(shares), table["residual"].quantile(shares), ".", color=BLUE, markersize=4)
        right.axline(
            (0, table["residual"].mean()), slope=table["residual"].std(ddof=0), color=GREY, linewidth=1
        )
        right.set(xlabel="Normal quantile", ylabel="Residual")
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
    """The observed share against the predicted probability, in ten groups of equal size."""
    figure, (ax,) = panels(size=(4.2, 3.8))
    groups = _groups(table, 10)
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=1)
    ax.errorbar(
        groups["predicted"],
        groups["observed"],
        groups["margin"],
        color=BLUE,
        ecolor=ORANGE,
        marker="o",
        markersize=4,
    )
    ax.set(xlabel="Predicted probability", ylabel="Observed share", xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    return figure


def _scatter(ax: Any, table: pd.DataFrame, column: str) -> None:
    shown = table.sample(min(len(table), _MOST_POINTS), random_state=0)
    alpha = float(np.clip(15 / np.sqrt(len(shown)), 0.15, 0.8))
    ax.plot(shown["predicted"], shown[column], ".", color=BLUE, alpha=alpha, markeredgewidth=0)


def _groups(table: pd.DataFrame, count: int) -> pd.DataFrame:
    """Mean predictions and outcomes by rank of the prediction, and how far chance alone would part them."""
    weight, predicted = table["weight"], table["predicted"]
    parts = {
        "weight": weight,
        "predicted": weight * predicted,
        "observed": weight * table["observed"],
        "variance": weight**2 * predicted * (1 - predicted),
    }
    sums = pd.DataFrame(parts).groupby(np.ceil(predicted.rank(pct=True).to_numpy() * count)).sum()
    return sums.assign(margin=1.96 * np.sqrt(sums["variance"])).div(sums["weight"], axis=0)
