"""Decide what each column of a file holds, and convert it."""

from collections.abc import Mapping
from functools import cached_property

import pandas as pd

from itgam.data.columns import DURATION, Column, are_codes, first_cell, label, stray_word, words_are_slips
from itgam.data.reading.dates import as_dates, is_date, proven_orders
from itgam.data.reading.labels import as_labels, as_levels, without_gaps
from itgam.data.reading.numbers import Numerals, without_text_guard
from itgam.data.reading.options import Options
from itgam.data.reading.raw import RawTable
from itgam.data.remarks import add_remarks
from itgam.data.text import TEXT
from itgam.data.times import as_durations, holds_durations, is_duration
from itgam.errors import InputError

# Floats hold every whole number below this one.
_EXACT_INTEGERS = 2**53


def converted_table(raw: RawTable, options: Options) -> pd.DataFrame:
    """Turn the text columns of a table into numbers, dates, durations, truth values or labels.

    Parameters
    ----------
    raw : RawTable
        Its columns have the names that `options` uses.
    options : Options

    Returns
    -------
    DataFrame
    """
    known = {column.name: column for column in options.like}
    kinds: dict[str, str] = dict.fromkeys(options.numeric, "number")
    kinds |= dict.fromkeys(options.categorical, "category")
    kinds |= {name: column.kind for name, column in known.items()}
    columns, texts = {}, {}
    for name, cells in raw.cells.items():
        if name in raw.value_labels:
            cells = _with_value_labels(cells, raw.value_labels[name], kinds.get(name), options)
        columns[name] = cells
        if kinds.get(name) == "category":
            columns[name] = _as_category(cells, known.get(name), options)
        elif cells.dtype == TEXT or name in options.numeric:
            texts[name] = _TextColumn(_as_text(cells), kinds.get(name), known.get(name), raw)
    # A file is written in one convention, so one column's 2,5 or 31/01 settles another's 1,234 or 01/02.
    marks = {mark for text in texts.values() for mark in text.marks}
    orders = {order for text in texts.values() for order in text.orders}
    for name, text in texts.items():
        try:
            columns[name] = text.converted(marks, orders, options)
        except InputError as error:
            if not known or name in known:
                raise
            options.note(f"Kept column {name!r} as text. {error}")
    table = pd.DataFrame(columns, index=raw.cells.index, copy=False)
    units = {name: text.unit for name, text in texts.items() if text.unit}
    for name, column in known.items():
        if name in table and column.kind == "number" and table[name].count():
            _check_unit(table[name], units.get(name, ""), column, options)
    add_remarks(table, units, options.numeric)
    return table


class _TextColumn:
    """A column of text, and the kind of value that it turns out to hold.

    Attributes
    ----------
    kind : {"number", "date", "duration", "code"} or None
        None for labels.
    marks, orders : set
        The decimal marks, and the orders of day and month, that its cells prove.
    unit : str
        The unit of its numbers, once they are converted.
    """

    def __init__(self, cells: pd.Series, kind: str | None, known: Column | None, raw: RawTable) -> None:
        self.cells, self.raw, self.unit = cells, raw, ""
        self.filled = without_gaps(cells)
        if kind == "date":
            self.filled = self.filled.str.replace(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", regex=True)
        self.stored = raw.numbers.get(cells.name, pd.Series(dtype=float)).dropna()
        written = self.filled.drop(self.stored.index, errors="ignore") if len(self.stored) else self.filled
        self.numerals = Numerals(written, known.unit if known else None)
        self.is_number = self.numerals.is_value.reindex(self.filled.index, fill_value=True)
        self.kind = "duration" if known and known.unit == DURATION else kind or self._inferred_kind()
        self.marks = self.numerals.marks if self.kind == "number" else set()
        self.orders = proven_orders(self.filled) if self.kind == "date" else set()

    @cached_property
    def is_date(self) -> pd.Series:
        """Which of the filled cells have the shape of a date."""
        return is_date(self.filled)

    def converted(self, marks: set[str], orders: set[bool], options: Options) -> pd.Series:
        """The column's values. `marks` and `orders` are those that the whole table proves."""
        if self.kind == "date":
            self._require(self.is_date, "a date")
            return as_dates(self.filled, orders, options).reindex(self.cells.index)
        if self.kind == "duration":
            self._require(is_duration(self.filled), "a duration such as 36:30:00 or 5 days")
            return as_durations(self.filled).reindex(self.cells.index)
        if self.kind == "code":
            return self._codes(options)
        if (truths := self._truth_values()) is not None:
            return truths
        return self._numbers(marks, options) if self.kind == "number" else self._labels(options)

    def _inferred_kind(self) -> str | None:
        may_be_codes = self.is_number.any() and not self.numerals.marks
        if may_be_codes and are_codes(without_text_guard(self.filled), self.raw.has_types):
            return "code"
        if self._is_made_of(self.is_number):
            return "number"
        if self._is_made_of(self.is_date):
            return "date"
        return "duration" if self._is_made_of(is_duration(self.filled)) else None

    def _is_made_of(self, is_value: pd.Series) -> bool:
        """Whether the column consists of these values, but for slips."""
        if is_value.all() or not is_value.any():
            return bool(is_value.any())
        distinct = is_value.groupby(self.filled).agg(["size", "first"])
        return words_are_slips(distinct["size"].to_numpy(), distinct["first"].to_numpy())

    def _truth_values(self) -> pd.Series | None:
        if self.filled.empty or self.filled.iloc[0].lower() not in ("true", "false"):
            return None
        truths = self.filled.str.lower().map({"true": True, "false": False})
        if truths.hasnans:
            return None
        return truths.astype(bool if len(truths) == len(self.cells) else "boolean").reindex(self.cells.index)

    def _numbers(self, marks: set[str], options: Options) -> pd.Series:
        self._require(self.is_number, "a number")
        numbers = self.numerals.values(marks, self.raw.points_are_decimal, options).reindex(self.cells.index)
        self.unit = self.numerals.unit()
        if len(self.stored):
            numbers = numbers.fillna(self.stored)
            if (is_percent := self.filled.str.contains("%")).any():
                self._require(is_percent, "a percentage")
                self.unit = "%"
        if self.unit == "%":
            options.note(f"Read column {self.cells.name!r} as fractions, so 5% is 0.05.")
        elif self.unit:
            options.note(f"Read column {self.cells.name!r} as numbers, without the unit {self.unit!r}.")
        if (numbers.abs() >= _EXACT_INTEGERS).any() and self.filled.str.isdigit().all():
            options.note(f"Rounded column {self.cells.name!r} to 16 digits. Declare codes categorical.")
        is_whole = (numbers == numbers.round()) & (numbers.abs() < _EXACT_INTEGERS)
        return numbers.astype("int64") if is_whole.all() else numbers

    def _codes(self, options: Options) -> pd.Series:
        reason = "it is stored as text" if self.raw.has_types else "some have leading zeros"
        options.note(
            f"Read the digits of column {self.cells.name!r} as labels, since {reason}. If they are "
            "measurements, name the column in the numeric option."
        )
        return as_labels(without_text_guard(self.cells), options)

    def _labels(self, options: Options) -> pd.Series:
        is_value = self.is_number | self.is_date
        if is_value.any():
            examples = f"values such as {self.filled[is_value].iloc[0]!r}"
            if not is_value.all():
                row = is_value.idxmin()
                examples += f" and words such as {self.filled[row]!r} in row {row}"
            options.note(f"Read column {self.cells.name!r} as labels. It has {examples}.")
        labels = as_labels(self.cells, options)
        return labels if labels.notna().any() else labels.astype(float)

    def _require(self, is_value: pd.Series, expected: str) -> None:
        if not is_value.all():
            raise stray_word(self.filled, ~is_value.to_numpy(), expected)


def _as_category(cells: pd.Series, known: Column | None, options: Options) -> pd.Series:
    if known:
        return as_levels(_as_text(cells), known.levels)
    if cells.dtype == "category":
        return cells
    return as_labels(_as_text(cells), options, merge=False).astype("category")


def _with_value_labels(
    codes: pd.Series, labels: Mapping[object, str], kind: str | None, options: Options
) -> pd.Series:
    """Codes as a category, in their own order. Where only some have labels, the column is a measurement."""
    present = sorted(codes.dropna().unique())
    labelled = [code for code in present if code in labels]
    if kind == "category" or (kind is None and (labelled == present or codes.dtype == TEXT)):
        levels = {code: labels.get(code) or label(code) for code in present}
        return codes.map(levels).astype(pd.CategoricalDtype(list(dict.fromkeys(levels.values()))))
    if labelled and kind is None:
        shown = ", ".join(f"{label(code)} is {labels[code]!r}" for code in labelled[:5])
        options.note(
            f"Read column {codes.name!r} as numbers, since only some of its values have labels ({shown}). "
            "Empty those that are no measurements, or declare the column categorical."
        )
    return codes


def _check_unit(values: pd.Series, unit: str, known: Column, options: Options) -> None:
    """Refuse a column of a second table whose numbers do not mean what those of the training table meant."""
    cell = first_cell(values, values.notna().to_numpy())
    if holds_durations(values) != (known.unit == DURATION):
        found, trained = (
            ("a duration", "plain numbers") if holds_durations(values) else ("a number", "durations")
        )
        raise InputError(f"{cell}, {found}, but the training rows had {trained}. Write it as they did.")
    if unit and known.unit and unit != known.unit:
        raise InputError(
            f"Column {known.name!r} is in {unit!r}, but the training rows had {known.unit!r}. Convert it."
        )
    if unit == "%" and known.unit == "" and known.largest is not None:
        # Training values above 1 are hardly fractions, and nor are those a hundred times the new ones.
        if known.largest > 1 or 0 < 100 * values.abs().max() <= known.largest:
            raise InputError(
                f"Column {known.name!r} has percent signs, but the training rows had none, so 5% may stand "
                "for 5 or for 0.05. Write its values as they did."
            )
    elif known.unit == "%" and not unit:
        known.encode(values.to_frame())
        options.note(f"Read column {known.name!r} as fractions, since the training rows had percent signs.")


def _as_text(cells: pd.Series) -> pd.Series:
    if cells.dtype == TEXT:
        return cells
    return cells.astype(object).map(label, na_action="ignore").astype(TEXT)
