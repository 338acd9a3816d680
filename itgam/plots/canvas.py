"""What all figures share: their panels, colours and treatment of users' text."""

from math import ceil
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

BLUE, ORANGE, GREY = "#1f5fa8", "#d9730d", "#6b7280"


class _ShownOnce(Figure):
    """A notebook would show a returned figure twice: as the cell's value, and as an open figure."""

    def _ipython_display_(self) -> None:
        from IPython import get_ipython
        from IPython.display import display

        if "inline" in plt.get_backend():
            formatters = get_ipython().display_formatter.formatters
            display({"image/png": formatters["image/png"](self), "text/plain": repr(self)}, raw=True)
            plt.close(self)


def panels(
    count: int = 1, size: tuple[float, float] = (4.6, 3.6), across: int = 3, **options: Any
) -> tuple[Figure, list[Any]]:
    """A figure with `count` panels of `size` inches each, at most `across` in a row."""
    rows = ceil(count / across)
    columns = ceil(count / rows)
    figure = plt.figure(
        figsize=(size[0] * columns, size[1] * rows), layout="constrained", FigureClass=_ShownOnce
    )
    axes = list(figure.subplots(rows, columns, squeeze=False, **options).flat)
    for ax in axes[count:]:
        ax.remove()
    for ax in axes[:count]:
        ax.spines[["top", "right"]].set_visible(False)
    return figure, axes[:count]


def message(text: str) -> Figure:
    """A figure that says why there is nothing to draw."""
    figure, (ax,) = panels(size=(4.6, 1))
    ax.text(0.5, 0.5, text, ha="center", va="center", color=GREY)
    ax.set_axis_off()
    return figure


def plain(text: object, width: int = 40) -> str:
    """A user's text, cut to `width` and kept from being read as mathematics."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(text))
    return (text if len(text) <= width else text[: width - 1] + "…").replace("$", r"\$")
