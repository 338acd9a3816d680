"""What the reader of each format hands on."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import pandas as pd


@dataclass(frozen=True)
class RawTable:
    """A file's table, with its text not yet converted.

    Attributes
    ----------
    cells : DataFrame
    has_types : bool
        Whether the format gives each column a type, so that a column of text is text on purpose.
    points_are_decimal : bool
        Whether the kind of file speaks for reading 1.234 as it stands.
    numbers : DataFrame
        The exact values of those cells that a workbook stores as numbers, with NaN for the other cells.
    value_labels : mapping
        For each column that has them, the label of each code.
    """

    cells: pd.DataFrame
    has_types: bool = False
    points_are_decimal: bool = True
    numbers: pd.DataFrame = field(default_factory=pd.DataFrame)
    value_labels: Mapping[str, Mapping[object, str]] = field(default_factory=dict)

    def renamed(self, names: Mapping[str, str]) -> "RawTable":
        """The same table, with new names for some columns."""
        return replace(
            self,
            cells=self.cells.rename(columns=names),
            numbers=self.numbers.rename(columns=names),
            value_labels={names.get(name, name): labels for name, labels in self.value_labels.items()},
        )
