"""Decide what each text column holds, and convert it."""

import pandas as pd

from itgam.data.columns import Column, label, stray_word, words_are_slips
from itgam.data.reading.dates import as_dates, is_date, proven_orders
from itgam.data.reading.labels import as_labels, as_levels, without_gaps
from itgam.data.reading.numbers import Numerals
from itgam.data.reading.options import Options
from itgam.errors import InputError


def typed_table(table: pd.DataFrame, points_are_decimal: bool, options: Options) -> pd.DataFrame:
    """Turn the text columns of a table into numbers, dates, truth values or labels.

    Parameters
    ----------
    table : DataFrame
        Its columns have the names that `options` uses.
    points_are_decimal : bool
        Whether the kind of file speaks for reading 1.234 as it stands.
    options : Options

    Returns
    -------
    DataFrame
    """
    known = {column.name: column for column in options.like}
    columns, texts = dict(table.items()), {}
    for name, cells in table.items():
        if name in known and known[name].kind == "category":
            columns[name] = as_levels(_as_text(cells), known[name].levels)
        elif name in options.categorical:
            columns[name] = as_labels(_as_text(cells), options, merge=False).astype("category")
        elif cells.dtype == "str":
            texts[name] = _TextColumn(cells, known.get(name))
    # A file is written in one convention, so one column's 2,5 or 31/01 settles another's 1,234 or 01/02.
    marks = {mark for text in texts.values() for mark in text.marks}
    orders = {order for text in texts.values() for order in text.orders}
    for name, text in texts.items():
        try:
            columns[name] = text.converted(marks, orders, points_are_decimal, options)
        except InputError as error:
            if not known or name in known:
                raise
            options.note(f"Kept column {name!r} as text. {error}")
    return pd.DataFrame(columns, index=table.index, copy=False)


class _TextColumn:
    def __init__(self, cells: pd.Series, known: Column | None) -> None:
        self.cells, self.kind = cells, known.kind if known else None
        self.filled = without_gaps(cells)
        if self.kind == "date":
            self.filled = self.filled.str.replace(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", regex=True)
        self.numerals = Numerals(self.filled)
        is_number = self.numerals.is_value
        if self.kind is None and self._holds(is_number):
            self.kind = "number"
        self.is_date = is_number if self.kind == "number" else is_date(self.filled)
        if self.kind is None and self._holds(self.is_date):
            self.kind = "date"
        self.marks = self.numerals.marks if self.kind == "number" else set()
        self.orders = proven_orders(self.filled) if self.kind == "date" else set()

    def _holds(self, is_value: pd.Series) -> bool:
        if is_value.all() or not is_value.any():
            return bool(is_value.any())
        distinct = is_value.groupby(self.filled).agg(["size", "first"])
        return words_are_slips(distinct["size"].to_numpy(), distinct["first"].to_numpy())

    def converted(self, marks: set[str], orders: set[bool], points: bool, options: Options) -> pd.Series:
        rows = self.cells.index
        if self.kind == "date":
            self._require(self.is_date, "a date")
            return as_dates(self.filled, orders, options).reindex(rows)
        if self.filled.iloc[:1].str.lower().isin(["true", "false"]).any():
            truths = self.filled.str.lower().map({"true": True, "false": False})
            if truths.notna().all():
                return truths.astype(bool if len(truths) == len(rows) else "boolean").reindex(rows)
        if self.kind == "number":
            self._require(self.numerals.is_value, "a number")
            numbers = self.numerals.values(marks, points, options).reindex(rows)
            if (numbers.abs() >= 2**53).any() and self.filled.str.isdigit().all():
                options.note(f"Rounded column {self.cells.name!r} to 16 digits. Declare codes categorical.")
            is_whole = ((numbers == numbers.round()) & (numbers.abs() < 2**53)).all()
            return numbers.astype("int64") if is_whole else numbers
        if (is_value := self.numerals.is_value | self.is_date).any():
            word, value = self.filled[~is_value].iloc[:1], self.filled[is_value].iloc[0]
            words = "".join(f" and words such as {text!r} in row {row}" for row, text in word.items())
            options.note(
                f"Read column {self.cells.name!r} as labels. It has values such as {value!r}{words}."
            )
        labels = as_labels(self.cells, options)
        return labels if labels.notna().any() else labels.astype(float)

    def _require(self, is_value: pd.Series, expected: str) -> None:
        if not is_value.all():
            raise stray_word(self.filled, ~is_value.to_numpy(), expected)


def _as_text(cells: pd.Series) -> pd.Series:
    return (
        cells if cells.dtype == "str" else cells.astype(object).map(label, na_action="ignore").astype("str")
    )
