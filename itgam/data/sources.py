"""Where a feature's values come from: a column, or something made of columns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from itgam.arrays import Bools, Floats
from itgam.data.columns import Column, first_cell, label
from itgam.data.date_parts import DatePart
from itgam.data.products import Product
from itgam.data.sums import ColumnSum
from itgam.errors import InputError
from itgam.schema import stored


@stored("Pair", "first", "second", "gaps")
@dataclass(frozen=True)
class Pair:
    """Two columns that act together. A category comes second.

    Attributes
    ----------
    gaps : tuple of tuple of float
        Each column's isolated values, such as -999. They count as missing.
    """

    first: Column
    second: Column
    gaps: tuple[tuple[float, ...], ...] = ((), ())

    @property
    def name(self) -> str:
        return f"{self.first.name}:{self.second.name}"

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.first, self.second

    def encode(self, frame: pd.DataFrame, strict: bool = True) -> Floats:
        """A row of two numbers for each row of the table."""
        return self.of([column.encode(frame, strict) for column in self.columns])

    def of(self, sides: list[Floats]) -> Floats:
        """The same, from each column's values."""
        return np.column_stack(
            [np.where(np.isin(x, gaps), np.nan, x) for x, gaps in zip(sides, self.gaps, strict=True)]
        )


@stored("Confined", "inner", "low", "high", "wraps")
@dataclass(frozen=True)
class Confined:
    """A numeric feature that is held between two ends, or that `wraps` around from one to the other."""

    inner: "Source"
    low: float
    high: float
    wraps: bool

    @property
    def name(self) -> str:
        return f"{'wrap' if self.wraps else 'clip'}({self.inner.name}, {label(self.low)}, {label(self.high)})"

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.inner.columns

    def encode(self, frame: pd.DataFrame, strict: bool = True) -> Floats:
        return self.of(self.inner.encode(frame, strict))

    def of(self, x: Floats) -> Floats:
        """Its values, from those of the inner feature."""
        return (
            self.low + (x - self.low) % (self.high - self.low) if self.wraps else x.clip(self.low, self.high)
        )


Derived = Product | ColumnSum | Pair
Source = Column | DatePart | Confined | Derived


def known_values(source: Source, frame: pd.DataFrame, missing: bool) -> Floats:
    """A feature's values. A missing one is an error, unless `missing` says that training had some too."""
    values = source.encode(frame)
    for cells in (
        (frame[column.name] for column in source.columns) if not missing and np.isnan(values).any() else ()
    ):
        if cells.hasnans:
            raise InputError(
                f"{first_cell(cells, cells.isna().to_numpy())}, but it is never missing in the training "
                "rows, so that has no known effect. Fill it in, or drop the row."
            )
    return values


def covered(source: Source, frame: pd.DataFrame, missing: bool) -> Bools:
    """Which rows have no new level and no zero divisor, and no missing value unless `missing` allows it."""
    known = [column.knows(frame, missing) for column in source.columns]
    divisors = source.below if isinstance(source, Product) else ()
    return np.logical_and.reduce(known + [column.encode(frame) != 0 for column in divisors])


def shown_value(source: Source, value: float) -> str:
    """One of a feature's encoded values, as the user knows it."""
    column = source.as_column if isinstance(source, DatePart) else source
    if not isinstance(column, Column) or column.kind == "number":
        return label(value)
    if column.kind == "category":
        return column.levels[int(value)]
    return str(column.decode(np.array([value])).iloc[0]).removesuffix(" 00:00:00")
