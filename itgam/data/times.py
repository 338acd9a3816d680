"""Dates, time zones and durations, in the forms that a DataFrame holds them."""

import pandas as pd
from pandas.api.types import infer_dtype

from itgam.arrays import Bools
from itgam.data.text import TEXT, fullmatch

DAY = pd.Timedelta(days=1)
EPOCH = pd.Timestamp(0, tz="UTC")

# 36:30:00, or what pandas writes for it: 1 days 12:30:00.
_DURATION = r"(?:-?\d+ days?,? \+?|-)?\d+:[0-5]\d:[0-5]\d(?:\.\d+)?|-?\d+ days?"
_ISO_DATE = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d.*)?"
_ISO_MONTH = r"(?:19|20)\d\d-(?:0[1-9]|1[0-2])"
_ZONE = r"\d:\d\d(?:[.,]\d+)?(?: ?[ap]m)? ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)*)$"


def holds_dates(values: pd.Series) -> bool:
    """Whether a column's type is one of dates, times or periods."""
    return infer_dtype(values) in ("datetime64", "datetime", "date", "period")


def holds_durations(values: pd.Series) -> bool:
    """Whether a column holds durations, or times of day, which are durations since midnight."""
    content = infer_dtype(values)
    if content == "string":
        cells = values.dropna()
        # The first cell settles nearly every column of text.
        return len(cells) > 0 and all(is_duration(part).all() for part in (cells.iloc[:1], cells))
    return content in ("timedelta64", "timedelta", "time")


def is_duration(cells: pd.Series) -> pd.Series:
    """Which cells of a text column have the shape of a duration."""
    return fullmatch(cells, _DURATION)


def is_iso_date(cells: pd.Series) -> Bools:
    """Which cells are like 2024-01-31. As 2011-12 may be a season, it counts only if all are months."""
    text = cells.astype(TEXT)
    return (fullmatch(text, _ISO_DATE) | fullmatch(text, _ISO_MONTH).all()).to_numpy()


def as_durations(values: pd.Series) -> pd.Series:
    """A column that `holds_durations` accepts, as timedelta64."""
    return values if values.dtype.kind == "m" else pd.to_timedelta(values.astype(TEXT))


def as_timestamps(values: pd.Series) -> pd.Series:
    """Dates, periods or ISO text as times in UTC, with NaT where a cell is none. A period is its start."""
    if infer_dtype(values) == "period":
        values = values.map(lambda period: period.start_time, na_action="ignore")
    return pd.to_datetime(values, utc=True, format="ISO8601", errors="coerce")


def has_zone(values: pd.Series) -> Bools:
    """Which cells of a column of times state their time zone."""
    if values.dtype.kind == "M":
        first = next(iter(values.dropna()), None)
        return values.notna().to_numpy() & (getattr(first, "tzinfo", None) is not None)
    return values.astype(TEXT).str.contains(_ZONE, case=False, na=False).to_numpy()
