"""A feature that is the difference of two columns, or the sum or the mean of several."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from itgam.arrays import Floats
from itgam.data.columns import Column
from itgam.data.products import operand
from itgam.schema import stored

_MOST_NAMED = 4  # columns, in the name of a mean


@stored("ColumnSum", "added", "subtracted")
@dataclass(frozen=True)
class ColumnSum:
    """The columns `added`, less those `subtracted`. Over two are averaged. It is missing where any is."""

    added: tuple[Column, ...]
    subtracted: tuple[Column, ...] = ()

    @property
    def is_mean(self) -> bool:
        return len(self.added) > 2

    @property
    def name(self) -> str:
        if not self.is_mean:
            return "-".join(["+".join(map(operand, self.added)), *map(operand, self.subtracted)])
        names = [column.name for column in self.added]
        if len(names) > _MOST_NAMED:
            names = [*names[:2], f"{len(names) - 2} more"]
        return f"mean({', '.join(names)})"

    @property
    def columns(self) -> tuple[Column, ...]:
        return *self.added, *self.subtracted

    def encode(self, frame: pd.DataFrame, strict: bool = True) -> Floats:
        return self.combine({column.name: column.encode(frame) for column in self.columns})

    def combine(self, values: Mapping[str, Floats]) -> Floats:
        """Its values, from each column's."""
        first, *added = (values[column.name] for column in self.added)
        total = sum(added, first) - sum(values[column.name] for column in self.subtracted)
        return total / len(self.added) if self.is_mean else total
