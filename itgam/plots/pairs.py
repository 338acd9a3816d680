"""The effect of two columns that act together."""

from typing import Any

import numpy as np
import pandas as pd

from itgam.plots.axes import FeatureAxis
from itgam.plots.canvas import plain

_MOST_BANDS = 4  # more would hide one another
_UNSURE = 2.5  # times the median standard error: so far from the rows, a surface is left blank


def is_surface(rows: pd.DataFrame) -> bool:
    return "x2" in rows and bool(rows["x2"].notna().any())


def has_curves_by_level(rows: pd.DataFrame) -> bool:
    return bool((rows["x"].notna() & rows["level"].notna()).any())


def draw_surface(ax: Any, rows: pd.DataFrame, name: str, as_ratios: bool) -> None:
    """Filled contours, with those of any formula dashed. With a predictor for each class, the first's."""
    if "class" in rows:
        ax.set_title(plain(str(rows["class"].iloc[0])), fontsize="small")
        rows = rows[rows["class"] == rows["class"].iloc[0]]
    grid = rows[rows["x"].notna()].pivot_table(["effect", "std_error"], "x2", "x")
    effect, error = grid["effect"], grid["std_error"]
    effect = effect.mask(error > _UNSURE * np.median(error))
    reach = np.nanmax(np.abs(effect)) or 1
    filled = ax.contourf(effect.columns, effect.index, effect, 12, cmap="RdBu_r", vmin=-reach, vmax=reach)
    if "formula" in rows and np.ptp(rows["formula"].dropna()):
        formula = rows.pivot_table("formula", "x2", "x").mask(effect.isna())
        style = {"colors": "black", "linestyles": "--", "linewidths": 0.6}
        ax.contour(formula.columns, formula.index, formula, filled.levels, **style)
    bar = ax.figure.colorbar(
        filled, ax=ax, format=(lambda value, _: f"{np.exp(value):.2g}") if as_ratios else None
    )
    bar.outline.set_visible(False)
    first, _, second = name.partition(":")
    ax.set(xlabel=plain(first), ylabel=plain(second))


def draw_curves_by_level(ax: Any, rows: pd.DataFrame, is_date: bool) -> None:
    """A curve for each level, and for each class if the classes have a predictor each."""
    curves = rows[rows["x"].notna()].groupby(["level", *["class"] * ("class" in rows)], sort=False)
    FeatureAxis(rows["x"].dropna().unique()).set_on(ax, is_date, 0, 0)
    for names, curve in curves:
        (line,) = ax.plot(curve["x"], curve["effect"], label=plain(", ".join(map(str, names)), 16))
        if "formula" in curve:
            ax.plot(curve["x"], curve["formula"], color=line.get_color(), linestyle="--")
        if len(curves) <= _MOST_BANDS:
            ax.fill_between(
                curve["x"], curve["lower"], curve["upper"], color=line.get_color(), alpha=0.15, lw=0
            )
    ax.legend(frameon=False, fontsize="x-small", ncols=1 + len(curves) // 8)
