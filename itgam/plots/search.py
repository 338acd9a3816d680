"""The course of a selection, and how it depends on the limits and the rows."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from itgam.plots.canvas import BLUE, GREY, ORANGE, panels, plain

_CONSTRAINTS = {"max_concurvity": "Concurvity limit", "max_features": "Number of features"}
_METRICS = {"test_r2": "Held-out R²", "test_auc": "Held-out AUC"}
_METRICS |= {
    "test_concordance": "Held-out concordance",
    "test_share_right": "Held-out accuracy",
    "test_median_error": "Held-out median error",
}


def plot_search(history: pd.DataFrame, final_score: float) -> Figure:
    """The best score and the count of fits after each generation of ``history_``."""
    figure, (left, right) = panels(2, (4.2, 3))
    steps = history.groupby("generation")[["best_score", "fits"]].max()
    left.axhline(final_score, color=ORANGE, linestyle="--", label="Final answer")
    left.legend(frameon=False, loc="lower right")
    for ax, column, label in (
        (left, "best_score", "Best admissible score"),
        (right, "fits", "Subsets fitted"),
    ):
        ax.step(steps.index, steps[column], where="post", color=BLUE, marker="o", markersize=4)
        ax.set(xlabel="Generation", ylabel=label)
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    right.set_ylim(0, 1.1 * steps["fits"].max())
    right.yaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def plot_tradeoff(table: pd.DataFrame) -> Figure:
    """The best score under each limit of ``tradeoff()``. A hollow point is not certified."""
    groups = list(table.groupby("constraint"))
    measures = {"score": "Training score"} | {
        name: label for name, label in _METRICS.items() if name in table
    }
    figure, axes = panels(
        len(groups) * len(measures), (4.2, 2.8), across=len(groups), sharey="row", sharex="col"
    )
    for i, ax in enumerate(axes):
        (constraint, rows), (measure, label) = (
            groups[i % len(groups)],
            list(measures.items())[i // len(groups)],
        )
        color = BLUE if measure == "score" else ORANGE
        ax.plot(rows["limit"], rows[measure], color=color)
        faces = [color if certified else "white" for certified in rows["certified"]]
        ax.scatter(rows["limit"], rows[measure], facecolors=faces, edgecolors=color, zorder=3)
        ax.set(xlabel=_CONSTRAINTS[constraint], ylabel=label)
        ax.label_outer()
        if constraint == "max_features":
            ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        elif measure == "score":
            ax.margins(y=0.15)
            for row in rows.itertuples():
                ax.annotate(
                    len(row.features),
                    (row.limit, row.score),
                    (0, 6),
                    textcoords="offset points",
                    ha="center",
                    color=GREY,
                    fontsize="small",
                )
    figure.suptitle(
        "Numbers count the features. A hollow point is not certified.", fontsize="small", color=GREY
    )
    return figure


def plot_stability(table: pd.DataFrame) -> Figure:
    """How often each of the 30 most frequent features of ``stability()`` was chosen."""
    rows = table.head(30)[::-1]
    figure, (ax,) = panels(size=(6, 1.1 + 0.27 * len(rows)))
    ax.barh(
        range(len(rows)), rows["frequency"], color=[BLUE if chosen else GREY for chosen in rows["selected"]]
    )
    ax.set_yticks(range(len(rows)), [plain(name) for name in rows.index])
    ax.set(xlim=(0, 1), xlabel="Resamples that chose it (blue: selected on all rows)")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return figure
