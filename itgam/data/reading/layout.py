"""Find the table in a grid of cells: below the titles, above the totals, beside the row numbers."""

import re

import numpy as np
import pandas as pd

from itgam.data.reading.labels import without_gaps
from itgam.data.reading.names import folded, tidy
from itgam.data.reading.numbers import UNIT
from itgam.data.reading.options import Options
from itgam.data.text import TEXT, fullmatch
from itgam.errors import InputError

_NUMERAL = r"[-+]?[.,]?\d[\d.,/:\- ]*(?:[eE][-+]?\d+)?"
_INDEX_NAMES = ("", "Unnamed: 0", "...1")
_SUMMARY = re.compile(
    r"((grand |sub-? ?)?totals?|sum|summe|gesamt(summe|ergebnis)?|totaal|totale|összesen|average|mean)"
    r"( ?[:(].*)?",
    re.IGNORECASE,
)
# Titles and footers are looked for in this many rows at either end.
_EDGE = 200
# A row is a total only if it adds up this many values in each of two columns. Fewer agree by chance.
_LEAST_ADDENDS = 4


def find_table(grid: pd.DataFrame, options: Options) -> tuple[pd.DataFrame, list[str]]:
    """The named columns and the data rows of a grid. Each row with content that is left out is noted.

    Parameters
    ----------
    grid : DataFrame
        As `text_grid` makes it.
    options : Options

    Returns
    -------
    body : DataFrame
        That part of the grid, with NaN for empty cells.
    names : list of str
        The names of its columns.
    """
    lengths = grid.notna().sum(axis=1)
    cells = grid.mask(grid == "").dropna(how="all").dropna(how="all", axis=1)
    if cells.empty:
        raise InputError("The file is empty. It needs a row of column names and rows of values.")
    top = _header_row(cells.iloc[:_EDGE]) if options.header_row is None else options.header_row
    if top not in cells.index:
        raise InputError(f"Row {top} is empty. Set the header_row option to the row of column names.")
    _note_rows(cells.loc[: top - 1], "above the column names", options)
    header, body = cells.loc[top].fillna("").map(tidy), cells.loc[top + 1 :]
    if len(body) > 1 and _is_units_row(body.iloc[:20]):
        _note_rows(body.iloc[:1], "as a row of units", options)
        body = body.iloc[1:]
    body = _without_extras(body, cells.loc[top], options)
    if body.empty:
        raise InputError(f"There are no rows of values below the column names in row {top}.")
    if len(blank := grid.loc[body.index[0] : body.index[-1]].index.difference(cells.index)):
        options.note(f"Skipped {len(blank):,} blank row(s) among the values, the first being row {blank[0]}.")
    if not options.ragged:
        _check_lengths(grid, lengths[body.index], lengths[top], header[header != ""].index[-1] + 1)
    return _named_columns(body, header, options)


def without_sums(table: pd.DataFrame, options: Options) -> pd.DataFrame:
    """A table of typed columns without a last row that adds up the others, whatever its label."""
    numbers = table.select_dtypes("number", exclude=["timedelta", "complex"]).astype(float)
    last = numbers.iloc[-1].dropna()
    above = numbers[last.index].iloc[:-1]
    n_addends = (above.fillna(0) != 0).sum()
    is_sum = np.isclose(above.sum(), last, rtol=1e-6) & (n_addends >= _LEAST_ADDENDS)
    if is_sum.sum() < 2 or is_sum.mean() <= 0.5:
        return table
    options.note(f"Left out row {table.index[-1]}, which is the sum of the rows above it.")
    return table.iloc[:-1]


def _is_numeral(cells: pd.Series) -> pd.Series:
    return fullmatch(cells, _NUMERAL)


def _header_row(head: pd.DataFrame) -> int:
    """The first row that is as wide as the table. Titles above it are narrower."""
    filled = head.notna().sum(axis=1)
    width = filled.quantile(0.75, interpolation="higher")
    has_numerals = head.apply(_is_numeral).any(axis=1)
    # The column of row numbers that pandas and R write has no name, so an empty first cell counts as one.
    lacks_first = head.iloc[:, 0].isna()
    top = (filled + (lacks_first & (filled > 1)) >= width).idxmax()
    if has_numerals[top] or not has_numerals.loc[top:].any():
        # This row may be data below a header with gaps. The first row over half the width is then the header.
        top = (filled + lacks_first > width / 2).idxmax()
    if has_numerals.loc[top + 1 :].any():
        # In a narrow table a title such as "Author,Ann" is as wide as the names. A full row between a blank
        # row and the first numbers is the better guess.
        above_numbers = has_numerals.loc[top + 1 :].idxmax() - 1
        follows_blank = above_numbers - 1 not in head.index
        if above_numbers > top and follows_blank and filled.get(above_numbers, 0) >= width:
            top = above_numbers
    if _looks_like_values(head.loc[top], head.loc[top + 1 :]):
        raise InputError(
            f"Row {top} ({_shown(head.loc[top])}) looks like values, not column names. Add a row of names "
            "above the values, or set the header_row option to the row that holds the names."
        )
    return int(top)


def _looks_like_values(row: pd.Series, below: pd.DataFrame) -> bool:
    """Whether a row has numbers, and has them wherever the next row does."""
    if below.empty or not _is_numeral(row).any():
        return False
    is_name = row.notna() & ~_is_numeral(row)
    return not (is_name & _is_numeral(below.iloc[0])).any()


def _is_units_row(head: pd.DataFrame) -> bool:
    """Whether the first row has no number, and has units or a rule of dashes above the numeric columns."""
    first = head.iloc[0].dropna()
    if first.str.contains(r"^\W{0,3}\d").any():
        return False
    is_numeric = head.iloc[1:].apply(_is_numeral).mean() > 0.5
    words = without_gaps(first[is_numeric[first.index]].astype(TEXT))
    is_plain_unit = fullmatch(words, rf"{UNIT}|\(.+\)|\[.+\]")
    # One unknown word, such as "pending", may be a slip in a row of data. Two different words are units.
    return words.nunique() > 1 or bool(is_plain_unit.any() or fullmatch(first, "[-–—:]+").all())


def _without_extras(body: pd.DataFrame, header: pd.Series, options: Options) -> pd.DataFrame:
    """The rows without repeated names, comments, footers and subtotals."""
    if header.count() < 2 or body.empty:
        return body
    named = header.dropna()
    suspects = body[body[named.index[0]] == named.iloc[0]]
    repeats = suspects[(suspects[named.index] == named).all(axis=1)]
    _note_rows(repeats, "repeating the column names", options)
    is_comment = body.iloc[:, 0].str.startswith("# ", na=False) & (body.notna().sum(axis=1) == 1)
    _note_rows(body[is_comment], "as a comment", options)
    body = body.drop(index=repeats.index.union(body.index[is_comment]))
    end = len(body)
    while end > 1 and len(body) - end < _EDGE and _is_footer(body.iloc[:end], header.count(), options):
        end -= 1
    _note_rows(body.iloc[end:], "below the table", options)
    body, footer = body.iloc[:end], body.iloc[end:]
    if any(_SUMMARY.fullmatch(row.dropna().iloc[0]) for _, row in footer.iterrows()):
        labels = body.apply(lambda cells: fullmatch(cells, r"sub-? ?total.*|.+ total", case=False))
        _note_rows(body[labels.any(axis=1)], "as a subtotal", options)
        body = body[~labels.any(axis=1)]
    return body


def _is_footer(body: pd.DataFrame, width: int, options: Options) -> bool:
    """Whether the last row is a total or a remark. A label that the data also uses makes it data."""
    last = body.iloc[-1].dropna()
    text, above = last.iloc[0], body[last.index[0]].iloc[:-1]
    levels = {folded(level) for column in options.like for level in column.levels}
    if _is_numeral(last).iloc[0] or folded(text) in levels or (above.str.lower() == text.lower()).any():
        return False
    # A blank row among the last few sets them apart from the table.
    is_set_apart = (np.diff(body.index[-4:]) > 1).any()
    if is_set_apart:
        is_remark = len(last) <= width / 2
    else:
        # One word beside empty cells is more likely a row with gaps. A remark has several, or a colon.
        is_remark = len(last) == 1 and re.search(r"[ :`]", text) is not None
    return (is_remark and last.index[0] == body.columns[0]) or bool(_SUMMARY.fullmatch(text))


def _check_lengths(grid: pd.DataFrame, lengths: pd.Series, header_length: int, named: int) -> None:
    # A delimiter too many or too few moves the values after it into the wrong columns.
    is_odd = (lengths < named) | ~lengths.isin([named, header_length, lengths.mode().iloc[0]])
    if is_odd.any():
        row = is_odd.idxmax()
        raise InputError(
            f"Row {row} ({_shown(grid.loc[row])}) has {lengths[row]} cells, and the header has {named}. Look "
            "for a missing cell, or a delimiter in a value without quotes. If the rows differ only in empty "
            "cells at their ends, set the ragged option."
        )


def _named_columns(body: pd.DataFrame, header: pd.Series, options: Options) -> tuple[pd.DataFrame, list[str]]:
    first = body.iloc[:, 0]
    if header.iloc[0] in _INDEX_NAMES and len(header) > 1 and first.notna().all():
        is_row_name = first.is_unique and not fullmatch(first, r"-?\d*[.,]\d+").any()
        if is_row_name or first.str.isdigit().all():
            options.note("Left out the first column, which has no name and holds row numbers or row names.")
            body, header = body.iloc[:, 1:], header.iloc[1:]
    for position in header.index[header == ""]:
        if (row := body[position].first_valid_index()) is not None:
            raise InputError(
                f"Row {row} has {body.at[row, position]!r} in column {position + 1}, which has no name in "
                f"row {header.name}. Name the column, put quotes around values that hold the delimiter, or "
                "set the header_row option if the names are in another row."
            )
    return body.loc[:, header != ""], list(header[header != ""])


def _note_rows(rows: pd.DataFrame, why: str, options: Options) -> None:
    if len(rows):
        shown = ", ".join(f"{number} ({_shown(row)})" for number, row in rows.iloc[:5].iterrows())
        more = f" and {len(rows) - 5:,} more" if len(rows) > 5 else ""
        options.note(f"Left out {'rows' if len(rows) > 1 else 'row'} {shown}{more}, {why}.")


def _shown(row: pd.Series) -> str:
    text = " | ".join(row.dropna())
    return repr(text if len(text) <= 60 else text[:57] + "...")
