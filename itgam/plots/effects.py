"""A GAM's effects, and how far its terms explain one another."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from itgam.arrays import Floats
from itgam.data.levels import reading_order
from itgam.plots.axes import LABELLED_LEVELS, FeatureAxis, label_as_ratios, label_levels, short_number
from itgam.plots.canvas import BLUE, GREY, ORANGE, message, panels, plain
from itgam.plots.classes import draw_classes
from itgam.plots.pairs import draw_curves_by_level, draw_surface, has_curves_by_level, is_surface

_APART = 0.16  # of a curve's width, between the codes and gaps that stand to its right
_WIDE = 3  # a band this many times the usual width is left out when the vertical scale is chosen
_BARS = 0.13  # of a panel's height


def plot_effects(
    effects: pd.DataFrame,
    rug: pd.DataFrame | None = None,
    scale: str = "the linear predictor",
    dates: Collection[str] = (),
    only: str | None = None,
    *,
    density: pd.DataFrame | None = None,
    residuals: pd.DataFrame | None = None,
    ratio: str = "",
) -> Figure:
    """A panel for each term, on one vertical scale unless a term needs more.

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
    density : DataFrame, optional
        The ``rows`` at each ``x`` or ``level`` of each ``feature``, for bars along its axis.
    residuals : DataFrame, optional
        The partial ``residual`` at each ``x`` of each ``feature``.
    ratio : str
        What the exponential of an effect is called, if the axis is to show that.
    """
    if effects.empty:
        return message("The model has only an intercept.")
    groups = [group for group in effects.groupby("feature", sort=False) if only in (None, group[0])]
    figure, axes = panels(len(groups), (4.6, 3.1) if only else (3.6, 2.9))
    shared = _shared_range(effects)
    for ax, (name, rows) in zip(axes, groups, strict=True):
        if is_surface(rows):
            draw_surface(ax, rows, name, bool(ratio))
            continue
        ax.axhline(0, color=GREY, linewidth=0.5)
        bars, points, ticks = (t if t is None else t[t["feature"] == name] for t in (density, residuals, rug))
        if has_curves_by_level(rows):
            draw_curves_by_level(ax, rows, name.partition(":")[0] in dates)
        elif "class" in rows:
            draw_classes(ax, rows, name in dates, has_legend=ax is axes[0])
        elif rows["x"].isna().all():
            _draw_levels(ax, rows, bars)
        elif bars is not None and bars["x"].count() == 2 and name not in dates:
            _draw_levels(ax, *_as_levels(rows, bars))
        else:
            _draw_curve(ax, rows, bars, name in dates)
        reach = [*shared, *_precise(rows)["effect"], *rows.loc[rows["x"].isna(), "effect"]]
        if points is not None and len(points):
            style = {"color": GREY, "markersize": 2, "alpha": 0.4, "zorder": 1, "rasterized": True}
            ax.plot(points["x"], points["residual"], ".", **style)
            reach += list(points["residual"].quantile([0.02, 0.98]))
        if ticks is not None:
            heights = np.full(len(ticks), 0.02)
            ax.plot(ticks["x"], heights, "|", color=GREY, alpha=0.4, transform=ax.get_xaxis_transform())
        if (height := np.ptp(reach)) > 0:
            ax.set_ylim(min(reach) - (0.08 + _BARS) * height, max(reach) + 0.08 * height)
        if ratio:
            label_as_ratios(ax)
        ax.set_xlabel(plain(name))
    label = ratio.capitalize() or f"Effect on {plain(scale, 26 if len(groups) <= 3 else 60)}"
    figure.supylabel(label, fontsize="medium")
    if labelled := [ax for ax in axes if "formula" in effects and ax.get_legend_handles_labels()[0]]:
        labelled[0].legend(frameon=False, fontsize="small")
    return figure


def _precise(rows: pd.DataFrame) -> pd.DataFrame:
    """One feature's rows, less those in which its band flares for want of data."""
    widths = rows["upper"] - rows["lower"]
    return rows[~(widths > _WIDE * widths[widths > 0].median())]


def _shared_range(effects: pd.DataFrame) -> tuple[float, float]:
    """What the precise effects span, with room for a band of the usual width. Wider ones are cut off."""
    rows = pd.concat([_precise(rows) for _, rows in effects.groupby("feature")])
    widths = (rows["upper"] - rows["lower"]).groupby(rows["feature"]).mean()
    usual = widths.quantile(0.5, interpolation="lower")
    rows = rows[rows["feature"].map(widths) <= _WIDE * usual]
    low = max(rows["lower"].min(), rows["effect"].min() - usual / 2)
    high = min(rows["upper"].max(), rows["effect"].max() + usual / 2)
    return min(low, 0), max(high, 0)


def _as_levels(rows: pd.DataFrame, bars: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A feature of two values. A line between them would show values that it cannot have."""
    line, x = rows[rows["x"].notna()], bars["x"].dropna()
    levels = x.map(short_number)
    ends = {name: np.interp(x, line["x"], line[name]) for name in ("effect", "lower", "upper")}
    points = pd.concat([pd.DataFrame(ends | {"level": levels}), rows[rows["x"].isna()]])
    return points, bars.assign(level=bars["level"].fillna(levels))


def _draw_curve(ax: Any, rows: pd.DataFrame, bars: pd.DataFrame | None, is_date: bool) -> None:
    curve, apart = rows[rows["x"].notna()], rows[rows["x"].isna()]
    axis = FeatureAxis(curve["x"].to_numpy())
    axis.set_on(ax, is_date, len(apart), _APART)
    ax.fill_between(curve["x"], curve["lower"], curve["upper"], color=BLUE, alpha=0.18, linewidth=0)
    ax.plot(curve["x"], curve["effect"], color=BLUE, label="GAM")
    if "formula" in curve:
        ax.plot(curve["x"], curve["formula"], color=ORANGE, linestyle="--", label="Formula")
    # Codes and gaps stand to the right of the curve, each under its name.
    beside = 1 + _APART * np.arange(1, len(apart) + 1)
    _draw_points(ax, axis.value(beside), apart, ORANGE)
    for x, level in zip(axis.value(beside), apart["level"], strict=True):
        style = {"color": ORANGE, "ha": "center", "va": "bottom", "fontsize": "small"}
        ax.text(x, 1, plain(level.strip("()"), 12), transform=ax.get_xaxis_transform(), **style)
    if bars is not None and len(bars):
        places = axis.place(bars["x"].dropna()).clip(0, 1)
        edges = np.r_[0, (places[1:] + places[:-1]) / 2, 1]
        starts, ends = np.r_[edges[:-1], beside - _APART / 3], np.r_[edges[1:], beside + _APART / 3]
        _draw_bars(
            ax, axis.value(starts), axis.value(ends), bars["rows"].to_numpy() / (ends - starts).clip(0.02)
        )


def _draw_levels(ax: Any, rows: pd.DataFrame, bars: pd.DataFrame | None) -> None:
    names = [level for level in rows["level"] if not level.startswith("(")]
    if len(rows) > LABELLED_LEVELS and reading_order(names) is None:
        rows = rows.sort_values("effect")
    places = np.arange(len(rows), dtype=float)
    _draw_points(ax, places, rows, BLUE)
    if bars is not None and len(bars):
        counts = bars.groupby("level")["rows"].sum().reindex(rows["level"])
        _draw_bars(ax, places - 0.35, places + 0.35, counts.to_numpy())
    label_levels(ax, list(rows["level"]))


def _draw_points(ax: Any, x: Any, rows: pd.DataFrame, color: str) -> None:
    ax.vlines(x, rows["lower"], rows["upper"], color=color)
    ax.plot(x, rows["effect"], "o", color=color, markersize=5 if len(rows) <= LABELLED_LEVELS else 3)


def _draw_bars(ax: Any, starts: Any, ends: Any, heights: Floats) -> None:
    style = {"color": GREY, "alpha": 0.25, "edgecolor": "white", "linewidth": 0.5, "zorder": 0}
    scaled = _BARS * heights / np.nanmax(heights)
    ax.bar(starts, scaled, ends - starts, align="edge", transform=ax.get_xaxis_transform(), **style)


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
