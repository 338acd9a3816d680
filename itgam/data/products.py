"""A feature that is a product or a ratio of columns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from itgam.arrays import Floats
from itgam.data.columns import Column, first_cell
from itgam.errors import InputError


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

    def encode(self, frame: pd.DataFrame) -> Floats:
        values = np.prod([column.encode(frame) for column in self.above], axis=0)
        for column in self.below:
            divisor = column.encode(frame)
            if (divisor == 0).any():
                cell = first_cell(frame[column.name], divisor == 0)
                raise InputError(f"{cell}, where {self.name} is not defined. Correct or drop those rows.")
            values = values / divisor
        return values


type Source = Column | Product


def columns_of(source: Source) -> tuple[Column, ...]:
    """The input columns that a feature is made from."""
    return (*source.above, *source.below) if isinstance(source, Product) else (source,)
