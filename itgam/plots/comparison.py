"""The methods of a comparison, by accuracy and concurvity."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from itgam.plots.canvas import BLUE, GREY, ORANGE, message, panels, plain

_METRICS = {"r2": "Held-out R²", "auc": "Held-out AUC"}
_FLOOR = -0.25  # R² has no lower bound, and one wild method would flatten the others


def plot_comparison(table: pd.DataFrame, max_concurvity: float = 0.5) -> Figure:
    """Each method of ``Comparison.table``: its score against the largest concurvity of its features."""
    metric = next(name for name in _METRICS if name in table)
    rows = table.dropna(subset=[metric, "max_concurvity"]).sort_values([metric, "max_concurvity"])
    if rows.empty:
        return message("No method has a score.")
    figure, (ax,) = panels(size=(7.5, max(3.6, 1.2 + 0.24 * len(rows))))
    rows["y"] = rows[metric].clip(lower=_FLOOR)
    colors = [ORANGE if count else BLUE for count in rows["n_concurve"]]
    ax.axvline(max_concurvity, color=GREY, linestyle="--", linewidth=1)
    ax.scatter(rows["max_concurvity"], rows["y"], c=colors, edgecolors="white", zorder=3, s=50, clip_on=False)
    ax.set(xlim=(0, 1), xlabel="Largest concurvity (the dashed line is the limit)", ylabel=_METRICS[metric])
    # Similar methods land on one spot, so the names stand in a column, in the order of their scores.
    heights = (np.arange(len(rows)) + 0.5) / len(rows)
    for (name, row), color, height in zip(rows.iterrows(), colors, heights, strict=True):
        label = f"{plain(name, 28)} ({row['n_features']})"
        if row[metric] < _FLOOR:  # the point is drawn at the floor, so the label gives its true score
            label += f", R² {row[metric]:.2g}"
        ax.annotate(
            label,
            (row["max_concurvity"], row["y"]),
            (1.08, height),
            textcoords="axes fraction",
            va="center",
            color=color,
            annotation_clip=False,
            arrowprops={
                "arrowstyle": "-",
                "color": color,
                "alpha": 0.35,
                "linewidth": 0.7,
                "relpos": (0, 0.5),
            },
        )
    figure.suptitle(
        "Numbers count the features. Blue methods keep to the limit.", fontsize="small", color=GREY
    )
    return figure
