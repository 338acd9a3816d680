"""A feature that is a product or a ratio of columns."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from itgam.arrays import Bools, Floats
from itgam.data.columns import Column, first_cell, label
from itgam.errors import InputError
from itgam.schema import stored


@stored("Product", "above", "below")
@dataclass(frozen=True)
class Product:
    """The columns `above` multiplied together and divided by those `below`. It is missing where any is."""

    above: tuple[Column, ...]
    below: tuple[Column, ...] = ()

    @property
    def name(self) -> str:
        # Brackets keep "a/b" apart from a column that has that name, or a sign inside its own.
        def shown(column: Column) -> str:
            return f"({column.name})" if set(column.name) & set("*/+-") else column.name

        return "/".join(["*".join(map(shown, self.above)), *map(shown, self.below)])

    def encode(self, frame: pd.DataFrame, strict: bool = True) -> Floats:
        """Its values. A zero divisor is an error, or without `strict` a missing value."""
        values = {column.name: column.encode(frame) for column in (*self.above, *self.below)}
        for column in self.below:
            is_zero = values[column.name] == 0
            values[column.name] = np.where(is_zero, np.nan, values[column.name])
            if strict and is_zero.any():
                cell = first_cell(frame[column.name], is_zero)
                raise InputError(f"{cell}, where {self.name} is not defined. Correct or drop those rows.")
        return self.combine(values)

    def combine(self, values: Mapping[str, Floats]) -> Floats:
        """The product, from each column's values."""
        above, below = ([values[column.name] for column in side] for side in (self.above, self.below))
        return np.prod(above, axis=0) / np.prod(below, axis=0)


Source = Column | Product


def columns_of(source: Source) -> tuple[Column, ...]:
    """The input columns that a feature is made from."""
    return (*source.above, *source.below) if isinstance(source, Product) else (source,)


def known_values(source: Source, frame: pd.DataFrame, missing: bool) -> Floats:
    """A feature's values. A missing one is an error, unless `missing` says that training had some too."""
    values = source.encode(frame)
    if not missing and np.isnan(values).any():
        cells = next(frame[column.name] for column in columns_of(source) if frame[column.name].hasnans)
        raise InputError(
            f"{first_cell(cells, cells.isna().to_numpy())}, but it is never missing in the training rows, "
            "so that has no known effect. Fill it in, or drop the row."
        )
    return values


def covered(source: Source, frame: pd.DataFrame, missing: bool) -> Bools:
    """Which rows have no new level and no zero divisor, and no missing value unless `missing` allows it."""
    known = [column.knows(frame, missing) for column in columns_of(source)]
    divisors = source.below if isinstance(source, Product) else ()
    return np.logical_and.reduce(known + [column.encode(frame) != 0 for column in divisors])


def shown_value(source: Source, value: float) -> str:
    """One of a feature's encoded values, as the user knows it."""
    if isinstance(source, Column) and source.kind != "number":
        return str(source.decode(np.array([value])).iloc[0]).removesuffix(" 00:00:00")
    return label(value)
