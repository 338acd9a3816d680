"""What each column of a table holds, and its values as numbers."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from decimal import ROUND_UP, Context
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype, is_complex_dtype, is_numeric_dtype, is_scalar

from itgam.arrays import Floats
from itgam.data import times
from itgam.data.identifiers import looks_like_row_numbers
from itgam.data.remarks import declared_numeric, written_unit
from itgam.data.text import TEXT, fullmatch
from itgam.errors import InputError
from itgam.schema import stored

Kind = Literal["number", "date", "category"]

MAX_LEVELS = 500
# The unit of a column of durations. They are counted in days.
DURATION = "duration"
# An identifier tells nearly all rows apart. The rest allows for a few that were entered twice or lack it.
_LEAST_DISTINCT = 0.95
_ROW_NUMBERS = (
    "looks like a row number or a running identifier. To use it, name it in kinds for a GAM, in keep for "
    "SymTree, or after --numeric in a command"
)


@stored("Column", "name", "kind", "levels", "unit", "largest", "zoned")
@dataclass(frozen=True)
class Column:
    """One input column, as it was in the training table.

    Attributes
    ----------
    name : str
    kind : {"number", "date", "category"}
    levels : tuple of str
        The labels of a category, in the order of their codes.
    unit : str or None
        What its numbers were written in: ``"%"``, ``"kg"`` and the like, `DURATION`, or ``""`` for nothing.
    largest : float or None
        Their largest size, rounded up to one digit. It tells percentages from fractions in later tables.
    zoned : bool or None
        Whether its times had a time zone. None, here and above, is not known, and nothing is then checked.
    """

    name: str
    kind: Kind
    levels: tuple[str, ...] = ()
    unit: str | None = field(default=None, compare=False)
    largest: float | None = field(default=None, compare=False)
    zoned: bool | None = field(default=None, compare=False)

    @property
    def columns(self) -> tuple["Column", ...]:
        """The input columns of a feature that is this one."""
        return (self,)

    def encode(self, frame: pd.DataFrame, strict: bool = True) -> Floats:
        """The column's values as numbers, days since 1970, or level codes. Missing values are NaN.

        A new level is an error, or without `strict` has the code -1.
        """
        if self.name not in frame.columns:
            raise InputError(f"The table has no column {self.name!r}, which the model needs.")
        values = frame[self.name]
        if self.kind == "category":
            return self._codes(values, strict)
        if self.kind == "date":
            return self._days(values)
        if self.unit == "%" and written_unit(frame, self.name) != "%":
            return self._fractions(values)
        if self.unit not in (None, DURATION, "days") and values.count() and times.holds_durations(values):
            raise InputError(
                f"Column {self.name!r} holds durations, but the training rows had plain numbers. Convert it "
                "to numbers in their unit."
            )
        return as_numbers(values)

    def knows(self, frame: pd.DataFrame, missing: bool) -> NDArray[np.bool_]:
        """Which rows have no level that is new. A missing value counts as known if `missing` is true."""
        if self.kind == "category" and self.name in frame.columns:
            values = frame[self.name]
            return np.where(values.isna(), missing, values.astype(object).map(label).isin(self.levels))
        return missing | np.isfinite(self.encode(frame))

    def decode(self, values: Floats) -> pd.Series:
        """The column that `encode` would turn into these values."""
        if self.kind == "category":
            return pd.Series(
                pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(int), self.levels)
            )
        if self.kind == "number":
            return pd.Series(values)
        stamps = pd.Series(times.EPOCH + pd.to_timedelta(values, unit="D"))
        return stamps.dt.tz_localize(None) if self.zoned is False else stamps

    def _days(self, values: pd.Series) -> Floats:
        stamps = times.as_timestamps(values)
        is_filled = values.notna().to_numpy()
        unread = is_filled & stamps.isna().to_numpy()
        if unread.any():
            raise InputError(
                f"{first_cell(values, unread)}, where a date is expected. Write it as YYYY-MM-DD."
            )
        if self.zoned is not None and is_filled.any() and is_zoned(values) != self.zoned:
            fault = (
                "without a time zone, but the training rows had one. Add it, as in 2024-01-31T12:00+01:00"
                if self.zoned
                else "with a time zone, but the training rows had none. Give the local time alone"
            )
            raise InputError(f"{first_cell(values, is_filled)}, {fault}.")
        return ((stamps - times.EPOCH) / times.DAY).to_numpy(dtype=float, na_value=np.nan)

    def _fractions(self, values: pd.Series) -> Floats:
        """Values for a column whose training rows had percent signs, where 12.5 would mean 1,250%."""
        if infer_dtype(values) == "string" and values.dropna().str.endswith("%").all():
            return as_numbers(values.str.removesuffix("%")) / 100
        fractions = as_numbers(values)
        if self.largest:
            # Up to twice the training range is believed, and up to 100% where that is within ten times it.
            # A percentage that has lost its sign is a hundred times too large.
            is_too_large = np.abs(fractions) > np.clip(1, 2 * self.largest, 10 * self.largest)
            if is_too_large.any():
                raise InputError(
                    f"{first_cell(values, is_too_large)}, but the training rows had percent signs, and none "
                    f"was above {100 * self.largest:g}%. Add the signs, or write 12.5% as 0.125."
                )
        return fractions

    def _codes(self, values: pd.Series, strict: bool) -> Floats:
        positions, distinct = pd.factorize(values)
        known = pd.Index(self.levels).get_indexer([label(value) for value in distinct])
        codes = np.append(known, np.nan)[positions]
        if strict and (codes < 0).any():
            raise InputError(
                f"{first_cell(values, codes < 0)}, a level that was not in the training rows. "
                f"Recode it as one of {', '.join(map(repr, self.levels[:12]))}, or refit with it."
            )
        return codes


def describe_columns(
    frame: pd.DataFrame,
    categorical: Collection[str] = (),
    keep: Collection[str] = (),
    *,
    keep_row_numbers: bool = False,
    target: Floats | None = None,
) -> tuple[list[Column], dict[str, str]]:
    """Sort a training table's columns into those that a model can use and those it cannot.

    Parameters
    ----------
    frame : DataFrame
    categorical : collection of str
        Columns to treat as categories, whatever they hold.
    keep : collection of str
        Columns that the user has asked for, which are never taken for identifiers.
    keep_row_numbers : bool
        Take no numeric column for an identifier.
    target : array, optional
        The target as numbers. It exposes the row numbers of a sorted table under a name such as x0.

    Returns
    -------
    columns : list of Column
    left_out : dict
        Why each of the other columns is left out.
    """
    columns, left_out = [], {}
    for name in frame.columns:
        values = frame[name]
        column = describe_column(frame, name, "category" if name in categorical else _kind(values))
        # With under two rows to a label, no effect can be told from noise. Short tables are spared.
        if len(column.levels) > max(20, values.count() / 2) and name not in keep:
            left_out[name] = f"looks like an identifier ({len(column.levels):,} different labels)"
            if all(map(str.isdecimal, column.levels)):
                left_out[name] += ". If they are measurements, make the column numeric"
        elif len(column.levels) > MAX_LEVELS:
            raise InputError(
                f"Column {name!r} has {len(column.levels):,} levels, and the limit is {MAX_LEVELS}. Its "
                f"indicators alone would need {8e-9 * len(column.levels) * len(frame):.2g} GB. "
                "Group the rare levels, or leave the column out."
            )
        elif len(np.unique(column.encode(frame))) == 1:
            left_out[name] = "constant" if values.count() else "empty"
        else:
            columns.append(column)
    if not keep_row_numbers:
        counters = _row_numbers(frame, columns, {*keep, *declared_numeric(frame)}, target)
        left_out |= dict.fromkeys(counters, _ROW_NUMBERS)
    return [column for column in columns if column.name not in left_out], left_out


def describe_column(frame: pd.DataFrame, name: str, kind: Kind) -> Column:
    """A training column of a given kind, with what is needed to check the same column in later tables."""
    values = frame[name]
    if kind == "category":
        return Column(name, kind, _levels(values))
    if kind == "date":
        is_date = times.as_timestamps(values).notna().to_numpy()
        return Column(name, kind, zoned=is_zoned(values[is_date]))
    largest = float(np.abs(np.nan_to_num(as_numbers(values))).max(initial=0))
    # One digit is enough, and gives away no row's value.
    rounded = float(Context(prec=1, rounding=ROUND_UP).create_decimal(repr(largest)))
    unit = DURATION if times.holds_durations(values) else written_unit(frame, name)
    return Column(name, kind, unit=unit, largest=rounded)


def date_names(columns: Iterable[Column]) -> list[str]:
    """The columns that count days since 1970."""
    return [column.name for column in columns if column.kind == "date"]


def as_numbers(values: pd.Series) -> Floats:
    """A column as floats, with NaN where it is missing. Words and infinities are errors that name the row."""
    if times.holds_durations(values):
        values = times.as_durations(values) / times.DAY
    if is_complex_dtype(values) or values.dtype.kind == "M":
        raise InputError(f"Column {values.name!r} holds {values.dtype} values. Convert it to real numbers.")
    numbers = _parsed(values)
    words = np.isnan(numbers) & values.notna().to_numpy()
    if words.any():
        raise stray_word(values, words, "a number")
    if np.isinf(numbers).any():
        raise InputError(
            f"{first_cell(values, np.isinf(numbers))}. Replace infinite values, or drop those rows."
        )
    return numbers


def is_zoned(values: pd.Series) -> bool:
    """Whether a column's times have a time zone. Some with one and some without are an error."""
    has_zone = times.has_zone(values)
    lacks_zone = values.notna().to_numpy() & ~has_zone
    if has_zone.any() and lacks_zone.any():
        raise InputError(
            f"{first_cell(values, lacks_zone)}, without the time zone that its other cells have. Give every "
            "time a zone, or none."
        )
    return bool(has_zone.any())


def label(value: object) -> str:
    """A level's text. 1 and 1.0 are one level, because a gap in a column of integers makes them floats."""
    return str(int(value)) if isinstance(value, float | np.floating) and value.is_integer() else str(value)


def first_cell(values: pd.Series, is_bad: NDArray[np.bool_]) -> str:
    """The start of a message: the column, the first bad value, its row, and how many more there are."""
    first, others = int(is_bad.argmax()), int(is_bad.sum()) - 1
    more = f" (and {others:,} more like it)" if others else ""
    value = "no value" if pd.isna(values.iloc[first : first + 1]).all() else repr(label(values.iloc[first]))
    return f"Column {values.name!r} has {value} in row {values.index[first]}{more}"


def stray_word(values: pd.Series, is_bad: NDArray[np.bool_], expected: str) -> InputError:
    """The error for cells that are not what the rest of their column is."""
    return InputError(
        f"{first_cell(values, is_bad)}, where {expected} is expected. Correct or empty that cell, "
        "or declare the column categorical if it is."
    )


def are_codes(cells: pd.Series, is_text: bool) -> bool:
    """Whether a column's digits are codes, such as postcodes, and no measurements.

    Parameters
    ----------
    cells : Series of str
        With no missing value.
    is_text : bool
        Whether someone chose to store them as text. In a CSV file, only leading zeros show that.
    """
    if is_text and cells.str.isdecimal().all():
        return True
    padded = cells[cells.str.startswith("0")]
    padded = padded[padded.str.isdecimal() & (padded != "0")]
    if padded.empty:
        return False
    is_digits = cells.str.isdecimal()
    if fullmatch(cells[~is_digits], r"[-+]?[\d.,]*\d").any():
        return False
    # A single 07 among 5 and 12 is a way of typing 7.
    return len(padded) > 1 or bool(len(padded.iloc[0]) <= cells[is_digits].str.len().min())


def words_are_slips(counts: NDArray[np.int64], is_value: NDArray[np.bool_]) -> bool:
    """Whether a column of values and words holds measurements with slips in it, and not labels.

    Parameters
    ----------
    counts : array of int
        How often each distinct cell occurs.
    is_value : array of bool
        Which of those cells are numbers, or dates.
    """
    words, values = counts[~is_value].sum(), counts[is_value].sum()
    # Labels such as 2, 4 and "5+" have few distinct numbers. A dozen allows for months and scales of ten.
    many_values = is_value.sum() > max(12, int((~is_value).sum()))
    few_words = 0 < words <= 0.1 * counts.sum()
    # In a short table one slip is already more than a tenth. Slips differ from labels in not being repeated.
    lone_words = 0 < words < values and (counts[~is_value] == 1).all()
    return bool(many_values or few_words or lone_words)


def _row_numbers(
    frame: pd.DataFrame, usable: list[Column], keep: Collection[str], target: Floats | None
) -> list[str]:
    if len(usable) < 2:  # A table's only input is meant as one.
        return []
    suspects = [
        column.name
        for column in usable
        if column.name not in keep
        and column.kind == "number"
        and not column.unit
        and looks_like_row_numbers(column.name, column.encode(frame), target)
    ]
    if not suspects:
        return []
    # Copies of whole rows, as in a bootstrap sample, repeat an identifier too.
    rows = [column.encode(frame) for column in usable] + ([] if target is None else [target])
    n_distinct = (~pd.DataFrame(dict(enumerate(rows)), copy=False).duplicated()).sum()
    return [name for name in suspects if frame[name].nunique() >= _LEAST_DISTINCT * n_distinct]


def _parsed(values: pd.Series) -> Floats:
    if not is_numeric_dtype(values):
        values = pd.to_numeric(values.astype(object), errors="coerce")
    return values.to_numpy(dtype=float, na_value=np.nan)


def _kind(values: pd.Series) -> Kind:
    content = infer_dtype(values)
    if content in ("categorical", "interval"):
        return "category"
    if times.holds_dates(values):
        return "date"
    if content not in ("string", "mixed", "mixed-integer") or times.holds_durations(values):
        return "number"
    if content != "string" and not all(map(is_scalar, values)):
        cell = first_cell(values, ~values.map(is_scalar).to_numpy(dtype=bool))
        raise TypeError(f"{cell}. Each argument must be a string or a number.")
    counts = values.value_counts()
    cells = counts.index.to_series()
    # Text that is mostly dates or numbers is such a column with a slip in it, which `encode` then reports.
    is_date = times.is_iso_date(cells)
    if is_date.any() and (is_date.all() or words_are_slips(counts.to_numpy(), is_date)):
        return "date"
    if content == "string" and are_codes(values.dropna().astype(TEXT), is_text=True):
        return "category"
    is_numeral = np.isfinite(_parsed(cells))
    return "number" if words_are_slips(counts.to_numpy(), is_numeral) else "category"


def _levels(values: pd.Series) -> tuple[str, ...]:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return tuple(dict.fromkeys(map(label, values.cat.remove_unused_categories().cat.categories)))
    return tuple(sorted({label(value) for value in values.dropna().unique()}))
