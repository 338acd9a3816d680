"""Dates as people write them."""

import pandas as pd

from itgam.data.columns import first_cell, is_zoned, stray_word
from itgam.data.reading.options import Options
from itgam.data.text import fullmatch
from itgam.errors import InputError

_MONTH = (
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_TIME = r"(?:(?:T|,? )\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?(?: ?(?:Z|UTC|GMT|[-+]\d\d:?(?:\d\d)?))?)?"
# A version number such as 1.2.10 is no date.
_YEAR_LAST = r"\d\d?[-/]\d\d?[-/](?:\d\d)?\d\d|\d\d?\. ?\d\d?\. ?\d{4}|\d\d\.\d\d\.\d\d"
_YEAR_FIRST_OR_NAMED_MONTH = (
    r"\d{4}(?:[-/]|\. ?)\d\d?(?:[-/]|\. ?)\d\d?\.?|(?:19|20)\d\d-(?:0[1-9]|1[0-2])"
    rf"|{_WEEKDAY}(?:{_DAY}[- /]?{_MONTH}|{_MONTH}[- ]{_DAY}),?[- /]?\d{{4}}|{_MONTH}[- ]\d{{4}}"
    rf"|\d\d?[- /]{_MONTH}[- /]\d\d"
)
_NUMERIC_PARTS = r"^(\d\d?)(?:[-/]|\. ?)(\d\d?)(?:[-/]|\. ?)(\d+)(.*)$"


def is_date(cells: pd.Series) -> pd.Series:
    """Which cells of a text column have the shape of a date."""
    return fullmatch(cells, rf"(?:{_YEAR_LAST}|{_YEAR_FIRST_OR_NAMED_MONTH}){_TIME}", case=False)


def proven_orders(cells: pd.Series) -> set[bool]:
    """True if a date such as 31/01/2024 proves that days come first, and False for 01/31/2024."""
    return {day_first for day_first in (True, False) if _proves(cells, day_first).any()}


def as_dates(cells: pd.Series, elsewhere: set[bool], options: Options) -> pd.Series:
    """Cells that `is_date` accepts, as datetime64. Times with a zone become UTC, and keep that zone.

    Parameters
    ----------
    cells : Series of str
    elsewhere : set of bool
        What `proven_orders` found in the table's other columns.
    options : Options

    Returns
    -------
    Series
    """
    text = cells.str.replace(r"^(\d{4})\. ?(\d+)\. ?(\d+)\.?", r"\1-\2-\3", regex=True)
    year_month_day = r"\3-\2-\1\4" if _day_first(cells, elsewhere, options) else r"\3-\1-\2\4"
    text = text.str.replace(_NUMERIC_PARTS, year_month_day, regex=True)
    if text.str.match(r"\d\d-\d").any():
        options.note(f"Read the two-digit years of column {cells.name!r} as 1969 to 2068.")
        text = text.str.replace(r"^((?:69|[7-9]\d)-\d)", r"19\1", regex=True)
        text = text.str.replace(r"^(\d\d-\d)", r"20\1", regex=True)
    positions, distinct = text.factorize()
    parsed = pd.to_datetime(distinct, format="mixed", utc=True, errors="coerce")
    stamps = pd.Series(parsed[positions], index=cells.index)
    # pandas would read 2024-13-01 as the 13th of January.
    is_wrong = stamps.isna() | text.str.match(r"\d{4}[-/](?:1[3-9]|[2-9]\d)")
    if is_wrong.any():
        raise stray_word(cells, is_wrong.to_numpy(), "a date that exists")
    return stamps if is_zoned(cells) else stamps.dt.tz_localize(None)


def _proves(cells: pd.Series, day_first: bool) -> pd.Series:
    above_12 = r"(?:1[3-9]|[23]\d)[-/.] ?"
    return cells.str.match(rf"{above_12}\d" if day_first else rf"\d\d?[-/.] ?{above_12}")


def _day_first(cells: pd.Series, elsewhere: set[bool], options: Options) -> bool:
    if options.day_first is not None:
        return options.day_first
    if own := proven_orders(cells):
        # If cells disagree, the rarer order is reported as dates that do not exist.
        return max(own, key=lambda order: _proves(cells, order).sum())
    dates = cells[cells.str.match(_NUMERIC_PARTS)]
    first, second = (
        dates.str.replace(_NUMERIC_PARTS, part, regex=True).astype(int) for part in (r"\1", r"\2")
    )
    # Where dates are written with points, the day comes first.
    unclear = (first != second) & ~dates.str.match(r"\d+\.")
    if not unclear.any():
        return True
    if len(elsewhere) != 1:
        raise InputError(
            f"{first_cell(dates, unclear.to_numpy())}, where the day or the month may come first. Set the "
            "day_first option, or write dates as YYYY-MM-DD."
        )
    return next(iter(elsewhere))
