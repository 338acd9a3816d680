"""The plot of error against size."""

from textwrap import fill
from typing import Any

import pandas as pd
from matplotlib.ticker import MaxNLocator

from itgam.plots.canvas import BLUE, ORANGE, panels


def plot_equations(equations: pd.DataFrame, ax: Any = None) -> Any:
    """Plot the training error of the best formula of each size, and mark the chosen one.

    Parameters
    ----------
    equations : DataFrame
        As ``SymTreeRegressor.equations_``.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.figure.Figure
    """
    ax = ax or panels(size=(7, 4.2))[1][0]
    # An exact fit may have an error of zero, which a logarithmic axis cannot show.
    errors = equations.rmse.clip(lower=1e-16 * equations.rmse.max())
    ax.plot(equations.n_terms, errors, marker="o", color=BLUE, label="Best formula of each size")
    ax.plot(
        equations.n_terms[equations.chosen],
        errors[equations.chosen],
        "o",
        color=ORANGE,
        markersize=14,
        markerfacecolor="none",
        markeredgewidth=2,
        label="Chosen",
    )
    ax.set(xlabel="Number of terms", ylabel="Root mean squared error on the training rows")
    ax.set_yscale("log" if errors.max() > 30 * errors.min() else "linear")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    title = fill(equations.formula[equations.chosen].item(), 75, max_lines=3, placeholder=" ...")
    ax.set_title(title, fontsize="medium", parse_math=False)
    ax.legend(frameon=False)
    return ax.figure
