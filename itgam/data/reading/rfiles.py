"""Data frames from R's ``.rds`` and ``.Rda`` files, read without R.

Only the chosen data frame is converted, a column at a time and by its R class,
because rdata's own conversion fails on fitted models and misreads several classes of column.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rdata.conversion import convert_char
from rdata.parser import RObject, RObjectType

from itgam.data.reading.names import choose_table
from itgam.data.reading.options import Options
from itgam.data.reading.raw import RawTable
from itgam.data.reading.rparser import parse_r
from itgam.data.reading.typed import from_typed_columns

_SECONDS = {"secs": 1, "mins": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}
# R has no class for a time without a zone. Its packages mark such a time as UTC.
_NO_ZONE = ("UTC", "GMT")


def read_r(content: bytes, path: Path, options: Options) -> RawTable:
    """The data frame that was asked for, or the only one, in a file from ``saveRDS`` or ``save``."""
    parsed = parse_r(content, path.suffix.lower())
    top = _Object(parsed.object, options.encoding or parsed.extra.encoding or "utf-8")
    objects = [(path.stem, top)] if top.is_data_frame else top.members()
    frames = {name: member for name, member in objects if member.is_data_frame}
    frame = choose_table(frames, options.sheet, "data frame")
    columns = [column for name, member in frame.members() for column in _columns(name, member)]
    value_labels = {
        name: dict(zip(labels.values(), labels.texts("names"), strict=True))
        for name, member in frame.members()
        if (labels := member.attribute("labels")) and labels.texts("names")
    }
    return from_typed_columns(
        pd.concat(columns, axis=1) if columns else pd.DataFrame(), value_labels, options
    )


class _Object:
    """An R object as rdata parsed it, with the encoding of its file."""

    def __init__(self, parsed: RObject, encoding: str) -> None:
        self.parsed, self.encoding = parsed.referenced_object or parsed, encoding
        self.type = self.parsed.info.type

    @property
    def is_data_frame(self) -> bool:
        return "data.frame" in self.texts("class")

    def attribute(self, name: str) -> "_Object | None":
        if self.parsed.attributes is None:
            return None
        return dict(self._child(self.parsed.attributes).members()).get(name)

    def texts(self, name: str) -> list[Any]:
        """The strings of an attribute, or none if the object lacks it."""
        attribute = self.attribute(name)
        return list(attribute.values()) if attribute and attribute.type == RObjectType.STR else []

    def members(self) -> Iterator[tuple[str, "_Object"]]:
        """The names and elements of a list or a pairlist."""
        if self.type == RObjectType.VEC:
            names = self.texts("names")
            for position, element in enumerate(self.parsed.value):
                yield (names and names[position]) or f"V{position + 1}", self._child(element)
        pair = self.parsed
        while pair.info.type == RObjectType.LIST:
            element, rest = pair.value
            if pair.tag is not None:
                yield self._text(self._child(pair.tag).parsed.value), self._child(element)
            pair = rest

    def values(self) -> Any:
        """The elements of an atomic vector, whatever its class, as an array that knows what is missing."""
        value = self.parsed.value
        if self.type == RObjectType.STR:
            return np.array([self._text(element) for element in value], dtype=object)
        if self.type == RObjectType.INT:
            return pd.arrays.IntegerArray(np.ma.getdata(value).astype("int32"), np.ma.getmaskarray(value))
        if self.type == RObjectType.LGL:
            return pd.arrays.BooleanArray(np.ma.getdata(value), np.ma.getmaskarray(value))
        return self.floats() if self.type == RObjectType.REAL else value

    def floats(self) -> np.ndarray:
        """The elements as floats. R's NA is a NaN that NumPy warns of, so it becomes an ordinary one."""
        numbers = np.ma.filled(self.parsed.value.astype(float), np.nan)
        return np.where(np.isnan(numbers), np.nan, numbers)

    def _child(self, parsed: RObject) -> "_Object":
        return _Object(parsed, self.encoding)

    def _text(self, element: RObject) -> Any:
        return convert_char(element, default_encoding=self.encoding)


def _columns(name: str, column: _Object) -> Iterator[pd.Series]:
    """One column, or several for a matrix or a data frame inside another, named as ``write.csv`` does."""
    shape = column.attribute("dim")
    if column.is_data_frame:
        for inner_name, inner in column.members():
            yield from _columns(f"{name}.{inner_name}", inner)
    elif shape is None or np.prod(shape.values()[1:]) == 1:
        yield pd.Series(_by_class(column), name=name)
    else:
        height, values = shape.values()[0], _by_class(column)
        for j, heading in enumerate(_matrix_names(column, len(values) // height)):
            yield pd.Series(values[j * height : (j + 1) * height], name=f"{name}.{heading}")


def _matrix_names(matrix: _Object, width: int) -> list[object]:
    if dimnames := matrix.attribute("dimnames"):
        _, names = list(dimnames.members())[-1]
        if names.type == RObjectType.STR and len(names.values()) == width:
            return list(names.values())
    return list(range(1, width + 1))


def _by_class(column: _Object) -> Any:
    classes = column.texts("class")
    if "factor" in classes:
        return _factor(column)
    if "Date" in classes:
        return pd.to_datetime(column.floats(), unit="D")
    if "POSIXct" in classes:
        times, zone = pd.to_datetime(column.floats(), unit="s"), _zone(column)
        return times if zone in _NO_ZONE else times.tz_localize("UTC").tz_convert(zone or "UTC")
    if "POSIXlt" in classes:
        return _clock_times(column)
    if "difftime" in classes:
        return pd.to_timedelta(column.floats() * _SECONDS[column.texts("units")[0]], unit="s")
    if "integer64" in classes:
        # bit64 keeps each integer in the bits of a double, and the least one stands for NA.
        integers = column.parsed.value.view("int64")
        return pd.arrays.IntegerArray(integers, integers == np.iinfo("int64").min)
    if column.type in (RObjectType.VEC, RObjectType.NILVALUE):
        # A column of lists, or of raw bytes, which `from_typed_columns` leaves out with a note.
        return [[]]
    return column.values()


def _factor(column: _Object) -> pd.Categorical:
    """The level NA, which ``addNA`` makes, is a missing value."""
    levels = column.texts("levels")
    labels = np.array([None, *levels], dtype=object)[column.values().fillna(0).to_numpy(dtype=int)]
    categories = list(dict.fromkeys(level for level in levels if level is not None))
    return pd.Categorical(labels, categories, ordered="ordered" in column.texts("class"))


def _zone(times: _Object) -> str:
    """The name of a column's time zone. It is empty for the zone of the machine that wrote the file."""
    return next(iter(times.texts("tzone")), "")


def _clock_times(column: _Object) -> pd.DatetimeIndex:
    parts = dict(column.members())
    year, month, day, hour, minute, second, summer = np.broadcast_arrays(
        *(parts[name].floats() for name in ("year", "mon", "mday", "hour", "min", "sec", "isdst"))
    )
    dates = pd.to_datetime(pd.DataFrame({"year": year + 1900, "month": month + 1, "day": day}))
    times = pd.DatetimeIndex(dates + pd.to_timedelta(3600 * hour + 60 * minute + second, unit="s"))
    if _zone(column) in ("", *_NO_ZONE):
        return times
    return times.tz_localize(_zone(column), ambiguous=summer > 0, nonexistent="shift_forward")
