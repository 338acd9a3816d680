"""A GAM's effects, and how far its terms explain one another."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from itgam.plots.canvas import BLUE, GREY, ORANGE, message, panels, plain
from itgam.plots.classes import draw_classes

_LABELLED_LEVELS = 25


def plot_effects(
    effects: pd.DataFrame,
    rug: pd.DataFrame | None = None,
    scale: str = "the linear predictor",
    dates: Collection[str] = (),
    only: str | None = None,
) -> Figure:
    """A panel for each term, all on one vertical scale.

    Parameters
    ----------
    effects : DataFrame
        As from ``effects()``. A ``formula`` column is drawn over each curve, and a ``class`` gets a colour.
    rug : DataFrame, optional
        Values ``x`` of each ``feature`` to mark on its axis.
    scale : str
        What the effects add to.
    dates : collection of str
        The features that count days since 1970.
    only : str, optional
        Draw just this feature, on the scale that they all share.
    """
    if effects.empty:
        return message("The model has only an intercept.")
    groups = [group for group in effects.groupby("feature", sort=False) if only in (None, group[0])]
    figure, axes = panels(len(groups), (3.5, 2.9), sharey=True)
    for ax, (name, rows) in zip(axes, groups, strict=True):
        ax.axhline(0, color=GREY, linewidth=0.5)
        if "class" in rows:
            draw_classes(ax, rows, name in dates, has_legend=ax is axes[0])
        elif rows["x"].isna().all():
            _draw_levels(ax, rows)
        else:
            _draw_curve(ax, rows, name in dates)
        if rug is not None:
            x = rug.loc[rug["feature"] == name, "x"]
            ax.plot(x, np.full(len(x), 0.02), "|", color=GREY, alpha=0.4, transform=ax.get_xaxis_transform())
        ax.set_xlabel(plain(name))
    # A band flares where there are few rows, and would otherwise flatten every curve.
    low, high = effects["effect"].min(), effects["effect"].max()
    reach = max(high - low, (effects["upper"] - effects["lower"]).median()) / 2
    low, high = max(effects["lower"].min(), low - reach), min(effects["upper"].max(), high + reach)
    if high > low:
        axes[0].set_ylim(low - 0.1 * (high - low), high + 0.05 * (high - low))
    figure.supylabel(f"Effect on {plain(scale, 26 if len(groups) <= 3 else 60)}", fontsize="medium")
    if labelled := [ax for ax in axes if "formula" in effects and ax.get_legend_handles_labels()[0]]:
        labelled[0].legend(frameon=False, fontsize="small")
    return figure


def _draw_curve(ax: Any, rows: pd.DataFrame, is_date: bool) -> None:
    curve, apart = rows[rows["x"].notna()], rows[rows["x"].isna()]
    ax.fill_between(curve["x"], curve["lower"], curve["upper"], color=BLUE, alpha=0.18, linewidth=0)
    ax.plot(curve["x"], curve["effect"], color=BLUE, label="GAM")
    if "formula" in curve:
        ax.plot(curve["x"], curve["formula"], color=ORANGE, linestyle="--", label="Formula")
    if is_date:
        ax.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=6))
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    else:
        ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    # Codes and gaps stand to the right of the curve, each under its name.
    for position, (_, row) in enumerate(apart.iterrows(), 1):
        x = curve["x"].max() + 0.14 * position * np.ptp(curve["x"])
        _draw_points(ax, [x], row, ORANGE)
        ax.annotate(
            plain(row["level"].strip("()"), 12),
            (x, row["upper"]),
            (0, 3),
            textcoords="offset points",
            color=ORANGE,
            ha="center",
            fontsize="small",
        )
    if len(apart) and not is_date:  # the axis means nothing there
        ax.set_xticks([x for x in ax.get_xticks() if ax.get_xlim()[0] <= x <= curve["x"].max()])


def _draw_levels(ax: Any, rows: pd.DataFrame) -> None:
    is_long = len(rows) > _LABELLED_LEVELS
    rows = rows.sort_values("effect") if is_long else rows
    _draw_points(ax, range(len(rows)), rows, BLUE)
    shown = range(0, len(rows), 1 + len(rows) // _LABELLED_LEVELS)
    labels = [plain(rows["level"].iloc[i], 16) for i in shown]
    tilted = {"rotation": 60, "ha": "right", "rotation_mode": "anchor", "fontsize": "small"}
    ax.set_xticks(shown, labels, **(tilted if len(labels) * max(map(len, labels)) > 30 else {}))
    ax.set_xlim(-0.6, len(rows) - 0.4)


def _draw_points(ax: Any, x: Any, rows: pd.DataFrame | pd.Series, color: str) -> None:
    ax.vlines(x, rows["lower"], rows["upper"], color=color)
    ax.plot(x, rows["effect"], "o", color=color, markersize=5)


def plot_concurvity(pairwise: pd.DataFrame, whole: pd.Series) -> Figure:
    """How far each term is explained by each other term, and by all of them together."""
    if len(pairwise) < 2:
        return message("Concurvity needs two or more terms.")
    table = np.vstack([np.where(np.eye(len(pairwise)), np.nan, pairwise), whole])
    side = min(12, 2.8 + 0.5 * len(table))
    figure, (ax,) = panels(size=(side + 0.6, side - 0.3))
    figure.colorbar(ax.imshow(table, cmap="Blues", vmin=0, vmax=1), shrink=0.7, label="Concurvity")
    names = [plain(name, 24) for name in pairwise.index]
    ax.set_xticks(range(len(names)), names, rotation=40, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(len(table)), [*names, "all the others"])
    ax.axhline(len(names) - 0.5, color="white", linewidth=4)
    ax.set(xlabel="This term", ylabel="is explained by")
    ax.spines[:].set_visible(False)
    for (row, column), value in np.ndenumerate(table):
        if np.isfinite(value) and len(names) <= 20:
            ax.text(
                column,
                row,
                f"{value:.2f}",
                ha="center",
                va="center",
                fontsize="small",
                color="white" if value > 0.6 else "black",
            )
    return figure
