"""What an experiment found, as a page, as Markdown and in a notebook."""

from dataclasses import dataclass, field
from html import escape
from typing import NamedTuple

import pandas as pd

from itgam.replicate.verdicts import Claim
from itgam.report.page import Element, Picture
from itgam.summary import Summary, as_markdown, readable


class Exhibit(NamedTuple):
    """A table with what it shows, and perhaps a figure drawn from it."""

    caption: str
    table: pd.DataFrame
    picture: Picture | None = None

    def _repr_html_(self) -> str:
        image = ""
        if self.picture:
            image = f'<img width="{self.picture.width}" src="data:image/png;base64,{self.picture.data}">'
        return f"<p>{escape(self.caption)}</p>{image}{readable(self.table).to_html(index=False, border=0)}"


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The outcome of one experiment.

    Attributes
    ----------
    title : str
    claims : list of Claim
    exhibits : dict
        The tables and figures, under the names of their files.
    notes : list of str
        How the experiment departs from the paper's, and why figures differ.
    """

    title: str
    claims: list[Claim]
    exhibits: dict[str, Exhibit]
    notes: list[str] = field(default_factory=list)

    @property
    def verdicts(self) -> pd.DataFrame:
        """Each ``claim``, with the ``published`` figure, ``ours`` and the ``verdict``."""
        return pd.DataFrame(self.claims)

    def blocks(self) -> list[Element]:
        """The section of a page."""
        blocks: list[Element] = [self.verdicts, *self.notes]
        for caption, table, picture in self.exhibits.values():
            blocks += [caption, [picture] if picture else [], table]
        return blocks

    def markdown(self) -> str:
        """The same section as Markdown. It links to figures at `image_path`."""
        blocks = [f"### {self.title}\n", as_markdown(self.verdicts), *(f"{note}\n" for note in self.notes)]
        for name, (caption, table, picture) in self.exhibits.items():
            image = [f"![{picture.caption}]({image_path(name)})\n"] if picture else []
            blocks += [f"{caption}\n", *image, as_markdown(table)]
        return "\n".join(blocks)

    def __repr__(self) -> str:
        lines = [f"[{c.verdict}] {c.claim}. Published: {c.published}. Ours: {c.ours}." for c in self.claims]
        return Summary.of([self.title, *lines], pd.DataFrame(), [])

    def _repr_html_(self) -> str:
        return Summary.of([self.title], self.verdicts, self.notes)._repr_html_()


def image_path(name: str) -> str:
    """Where an exhibit's figure lies, from the folder of the results."""
    return f"images/replication-{name}.png"
