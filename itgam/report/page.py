"""A page of sections, rendered as one HTML file with its figures inside."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any, TypeAlias

import jinja2
import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from itgam.summary import readable

_DOTS_PER_INCH = 150


@dataclass(frozen=True)
class Picture:
    """A figure, already drawn, with the words for someone who cannot see it."""

    caption: str
    data: str
    width: int

    @classmethod
    def of(cls, figure: Figure, caption: str) -> "Picture":
        """Draw and close a figure."""
        png = io.BytesIO()
        figure.savefig(png, format="png", dpi=_DOTS_PER_INCH)
        plt.close(figure)
        return cls(caption, base64.b64encode(png.getvalue()).decode(), round(figure.get_figwidth() * 88))


@dataclass(frozen=True)
class Code:
    """Text that is shown as it stands, such as a formula."""

    text: str


Element: TypeAlias = str | Code | pd.DataFrame | list[Picture]


def render(title: str, sections: Mapping[str, Sequence[Element]]) -> str:
    """The HTML of a page. Under each heading come paragraphs, code, tables and rows of pictures.

    All text is escaped. A section with nothing in it is left out.
    """
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string(files("itgam.report").joinpath("page.html").read_text("utf-8"))
    shown = {
        heading: [_view(block) for block in blocks if isinstance(block, Code) or len(block)]
        for heading, blocks in sections.items()
    }
    return template.render(
        title=title, sections={heading: views for heading, views in shown.items() if views}
    )


def _view(block: Element) -> dict[str, Any]:
    if isinstance(block, pd.DataFrame):
        table = block.reset_index() if block.index.name else block
        kinds = ["number" if dtype.kind in "iuf" else "text" for dtype in table.dtypes]
        names = [str(name).replace("_", " ") for name in table.columns]
        return {"table": readable(table).to_numpy().tolist(), "names": names, "kinds": kinds}
    if isinstance(block, Code):
        return {"code": block.text}
    return {"text": block} if isinstance(block, str) else {"pictures": block}
