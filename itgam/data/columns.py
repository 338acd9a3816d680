"""What each column of a table holds, and its values as numbers."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype, is_complex_dtype, is_numeric_dtype, is_scalar

from itgam.arrays import Floats
from itgam.errors import InputError

Kind = Literal["number", "date", "category"]

MAX_LEVELS = 500
_DAY = pd.Timedelta(days=1)
_EPOCH = pd.Timestamp(0, tz="UTC")


@dataclass(frozen=True)
class Column:
    """One input column, as it was in the training table.

    Attributes
    ----------
    name : str
    kind : {"number", "date", "category"}
    levels : tuple of str
        The labels of a category, in the order of their codes.
    """

    name: str
    kind: Kind
    levels: tuple[str, ...] = ()

    def encode(self, frame: pd.DataFrame) -> Floats:
        """The column's values as numbers, days since 1970, or level codes. Missing values are NaN."""
        if self.name not in frame.columns:
            raise InputError(f"The table has no column {self.name!r}, which the model needs.")
        values = frame[self.name]
        if self.kind == "category":
            return self._codes(values)
        return _days(values) if self.kind == "date" else as_numbers(values)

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
        return pd.Series(_EPOCH + pd.to_timedelta(values, unit="D") if self.kind == "date" else values)

    def _codes(self, values: pd.Series) -> Floats:
        positions, distinct = pd.factorize(values)
        known = pd.Index(self.levels).get_indexer([label(value) for value in distinct])
        codes = np.append(known, np.nan)[positions]
        if (codes < 0).any():
            raise InputError(
                f"{first_cell(values, codes < 0)}, a level that was not in the training rows. "
                f"Recode it as one of {', '.join(map(repr, self.levels[:12]))}, or refit with it."
            )
        return codes


def describe_columns(
    frame: pd.DataFrame, categorical: Collection[str] = ()
) -> tuple[list[Column], dict[str, str]]:
    """Sort a training table's columns into those that a model can use and those it cannot.

    Parameters
    ----------
    frame : DataFrame
    categorical : collection of str
        Columns to treat as categories, whatever they hold.

    Returns
    -------
    columns : list of Column
    left_out : dict
        Why each of the other columns is left out.
    """
    columns, left_out = [], {}
    for name in frame.columns:
        values = frame[name]
        kind = "category" if name in categorical else _kind(values)
        column = Column(name, kind, _levels(values) if kind == "category" else ())
        if len(column.levels) > max(20, values.count() / 2):
            left_out[name] = f"looks like an identifier ({len(column.levels):,} different labels)"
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
    return columns, left_out


def date_names(columns: Iterable[Column]) -> list[str]:
    """The columns that count days since 1970."""
    return [column.name for column in columns if column.kind == "date"]


def as_numbers(values: pd.Series) -> Floats:
    """A column as floats, with NaN where it is missing. Words and infinities are errors that name the row."""
    if values.dtype.kind == "m":
        values = values / _DAY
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
    many_values = is_value.sum() > max(12, int((~is_value).sum()))
    few_words = 0 < words <= 0.1 * counts.sum()
    # In a short table one slip is already more than a tenth.
    lone_words = 0 < words == (~is_value).sum() < values
    return bool(many_values or few_words or lone_words)


def _parsed(values: pd.Series) -> Floats:
    if not is_numeric_dtype(values):
        values = pd.to_numeric(values.astype(object), errors="coerce")
    return values.to_numpy(dtype=float, na_value=np.nan)


def _days(values: pd.Series) -> Floats:
    stamps = pd.to_datetime(values, utc=True, format="ISO8601", errors="coerce")
    unread = (stamps.isna() & values.notna()).to_numpy()
    if unread.any():
        raise InputError(f"{first_cell(values, unread)}, where a date is expected. Write it as YYYY-MM-DD.")
    return ((stamps - _EPOCH) / _DAY).to_numpy(dtype=float, na_value=np.nan)


def _kind(values: pd.Series) -> Kind:
    content = infer_dtype(values)
    if content == "categorical":
        return "category"
    if content in ("datetime64", "datetime", "date"):
        return "date"
    if content not in ("string", "mixed", "mixed-integer"):
        return "number"
    if content != "string" and not all(map(is_scalar, values)):
        cell = first_cell(values, ~values.map(is_scalar).to_numpy(dtype=bool))
        raise TypeError(f"{cell}. Each argument must be a string or a number.")
    # Text that is mostly numbers is a numeric column with a slip in it, which `as_numbers` then reports.
    # A few numerals and nothing else are codes that someone made text on purpose.
    counts = values.value_counts()
    is_numeral = np.isfinite(_parsed(counts.index.to_series()))
    return "number" if words_are_slips(counts.to_numpy(), is_numeral) else "category"


def _levels(values: pd.Series) -> tuple[str, ...]:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return tuple(dict.fromkeys(map(label, values.cat.remove_unused_categories().cat.categories)))
    return tuple(sorted({label(value) for value in values.dropna().unique()}))
