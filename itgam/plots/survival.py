"""Survival curves."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure

from itgam.plots.canvas import GREY, panels, plain


def plot_survival(curves: pd.DataFrame, time_name: str = "Time") -> Figure:
    """The ``observed`` and the ``predicted`` survival of each ``group`` against the ``time``."""
    figure, (ax,) = panels(size=(5.4, 3.8))
    groups = curves.groupby("group", sort=False)
    for (name, rows), color in zip(
        groups, colormaps["viridis"](np.linspace(0, 0.8, len(groups))), strict=True
    ):
        ax.step(rows["time"], rows["observed"], where="post", color=color, label=name)
        ax.plot(rows["time"], rows["predicted"], color=color, linestyle="--", linewidth=1)
    ax.plot([], [], color=GREY, linestyle="--", linewidth=1, label="As predicted")
    ax.set(xlabel=plain(time_name), ylabel="Share free of the event", xlim=(0, None), ylim=(0, 1.02))
    ax.legend(frameon=False, fontsize="small")
    return figure
