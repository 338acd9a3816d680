"""A page of sections, rendered as one HTML file with its figures inside."""

import base64
import io
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any, TypeAlias

import jinja2
import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.text import Text

from itgam.summary import readable

_DOTS_PER_INCH = 150


@dataclass(frozen=True)
class Picture:
    """A figure, already drawn, with the words for someone who cannot see it."""

    caption: str
    data: str
    width: int
    media_type: str = "image/png"

    @classmethod
    def of(cls, figure: Figure, caption: str) -> "Picture":
        """Draw and close a figure.

        Matplotlib's font has no Chinese or Japanese. A figure with letters that it lacks keeps its text as
        text, which the reader's browser draws.
        """
        font = get_font(findfont(FontProperties()))
        letters = "".join(text.get_text() for text in figure.findobj(Text)).replace("\n", "")
        is_covered, content = all(font.get_char_index(ord(letter)) for letter in letters), io.BytesIO()
        with plt.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
            figure.savefig(content, format="png" if is_covered else "svg", dpi=_DOTS_PER_INCH)
        plt.close(figure)
        data, width = base64.b64encode(content.getvalue()).decode(), round(figure.get_figwidth() * 88)
        return cls(caption, data, width, "image/png" if is_covered else "image/svg+xml")


@dataclass(frozen=True)
class Alert:
    """Sentences that must not be missed, under a title."""

    title: str
    sentences: list[str]

    def __len__(self) -> int:
        return len(self.sentences)


@dataclass(frozen=True)
class Card:
    """A picture and a table side by side, under a title."""

    title: str
    picture: Picture | None
    table: pd.DataFrame


@dataclass(frozen=True)
class Code:
    """Text that is shown as it stands, such as a formula."""

    text: str


Element: TypeAlias = str | Code | Alert | Card | pd.DataFrame | list[Picture]


def render(title: str, sections: Mapping[str, Sequence[Element]]) -> str:
    """The HTML of a page. Under each heading come paragraphs, code, tables and rows of pictures.

    All text is escaped. A section with nothing in it is left out.
    """
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string(files("itgam.report").joinpath("page.html").read_text("utf-8"))
    shown = {
        heading: [_view(block) for block in blocks if isinstance(block, Code | Card) or len(block)]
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
    if isinstance(block, Card):
        return {"card": block, "view": _view(block.table)}
    if isinstance(block, Alert):
        return {"alert": block}
    if isinstance(block, Code):
        return {"code": block.text}
    return {"text": block} if isinstance(block, str) else {"pictures": block}
