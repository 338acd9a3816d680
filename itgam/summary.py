"""A model's summary, which shows as text in a terminal and as HTML in a notebook."""

from html import escape
from numbers import Integral
from textwrap import fill
from typing import Any, Self

import pandas as pd
from wcwidth import wcswidth

_DECIMALS = {"distance": 2, "within_band": 2, "loss": 4}  # columns whose further digits say nothing


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """A table as text for people: four digits, and nothing where a value is missing."""

    def cell(value: Any, column: str) -> str:
        if isinstance(value, tuple):
            return ", ".join(value)
        if pd.isna(value):
            return ""
        if column == "rows" and isinstance(value, Integral):
            return f"{value:,}"
        if not isinstance(value, float):
            return str(value)
        if column == "exposure" and value >= 100:
            return f"{value:,.0f}"
        if column in _DECIMALS:
            return f"{value:.{_DECIMALS[column]}f}"
        if column == "p_value":
            return "< 0.0001" if value < 1e-4 else f"{value:.4f}"
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:#.4g}".rstrip(".")

    table = table.reset_index() if table.index.name else table
    return pd.DataFrame({name: [cell(value, name) for value in table[name]] for name in table.columns})


def as_text(table: pd.DataFrame) -> str:
    """A table in aligned columns: text to the left and numbers to the right."""
    table = table.reset_index() if table.index.name else table
    columns = []
    for name, cells in readable(table).items():
        # A terminal gives a Chinese letter two cells, and a combining accent none.
        texts = [" ".join(text.splitlines()).expandtabs(1) for text in [name, *cells]]
        width = max(map(wcswidth, texts))
        align = str.rjust if pd.api.types.is_numeric_dtype(table[name]) else str.ljust
        columns.append([align(text, len(text) + width - wcswidth(text)) for text in texts])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def as_markdown(table: pd.DataFrame) -> str:
    """A table as Markdown."""
    cells = readable(table)
    rows = [[name.replace("_", " ") for name in cells], ["---"] * cells.shape[1], *cells.to_numpy().tolist()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows) + "\n"


def _as_html(table: pd.DataFrame) -> str:
    return readable(table).to_html(index=False, border=0) if len(table) else ""


class Summary(str):
    """The text of a summary. Its parts are there for other displays.

    Attributes
    ----------
    headline : list of str
    table : DataFrame
    notes : list of str
    appendix : (str, DataFrame) or None
        A second table, under its caption.
    """

    headline: list[str]
    table: pd.DataFrame
    notes: list[str]
    appendix: tuple[str, pd.DataFrame] | None

    @classmethod
    def of(
        cls,
        headline: list[str],
        table: pd.DataFrame,
        notes: list[str],
        appendix: tuple[str, pd.DataFrame] | None = None,
    ) -> Self:
        def lines(sentences: list[str]) -> str:
            return "\n".join(fill(sentence, 100, subsequent_indent="  ") for sentence in sentences)

        appendix = appendix if appendix and len(appendix[1]) else None
        parts = [lines(headline), as_text(table) * bool(len(table)), lines(notes)]
        if appendix:
            parts.append(f"{lines([appendix[0]])}\n{as_text(appendix[1])}")
        summary = cls("\n\n".join(filter(None, parts)))
        summary.headline, summary.table, summary.notes, summary.appendix = headline, table, notes, appendix
        return summary

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        title, *rest = map(escape, self.headline)
        appendix = f"<p>{escape(self.appendix[0])}</p>{_as_html(self.appendix[1])}" if self.appendix else ""
        notes = "<br>".join(map(escape, self.notes))
        # The classes keep MathJax from reading a dollar sign in a name as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{title}</b><br>{"<br>".join(rest)}</p>'
            f"{_as_html(self.table)}<p><small>{notes}</small></p>{appendix}</div>"
        )


def notebook_display(model: Any, **options: Any) -> dict[str, str]:
    """A ``_repr_mimebundle_`` that shows a fitted model's summary, and else scikit-learn's diagram."""
    from sklearn.exceptions import NotFittedError
    from sklearn.utils import estimator_html_repr

    try:
        return {"text/plain": repr(model), "text/html": model.summary()._repr_html_()}
    except NotFittedError:
        return {"text/plain": repr(model), "text/html": estimator_html_repr(model)}
