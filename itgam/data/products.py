"""A feature that is a product or a ratio of columns."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from itgam.arrays import Floats
from itgam.data.columns import Column, first_cell
from itgam.errors import InputError
from itgam.schema import stored


def operand(column: Column) -> str:
    """Its name within a derived feature's. Brackets keep a sign inside the name apart from an operator."""
    return f"({column.name})" if set(column.name) & set("*/+-") else column.name


@stored("Product", "above", "below")
@dataclass(frozen=True)
class Product:
    """The columns `above` multiplied together and divided by those `below`. It is missing where any is."""

    above: tuple[Column, ...]
    below: tuple[Column, ...] = ()

    @property
    def name(self) -> str:
        return "/".join(["*".join(map(operand, self.above)), *map(operand, self.below)])

    @property
    def columns(self) -> tuple[Column, ...]:
        return *self.above, *self.below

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
