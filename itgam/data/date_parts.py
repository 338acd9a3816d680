"""A feature that is where a date lies in a week, a year or a day."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from itgam.arrays import Floats
from itgam.data.columns import Column, Kind
from itgam.schema import stored

YEAR = 365.2425
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
# For each part: its units in a day, its value at the start of 1970, and the length of its cycle.
_CYCLES = {"weekday": (1, 3, 7), "season": (1, 0, YEAR), "hour": (24, 0, 24)}


@stored("DatePart", "column", "part")
@dataclass(frozen=True)
class DatePart:
    """The ``"weekday"`` from Monday, the ``"season"`` in days since New Year, or the ``"hour"``.

    Times that have a zone are taken in UTC, and the name then says so.
    """

    column: Column
    part: str

    @property
    def name(self) -> str:
        return f"{self.part}({self.column.name}{', UTC' if self.column.zoned else ''})"

    @property
    def columns(self) -> tuple[Column, ...]:
        return (self.column,)

    @property
    def kind(self) -> Kind:
        return "category" if self.part == "weekday" else "number"

    @property
    def is_season(self) -> bool:
        return self.days == YEAR

    @property
    def as_column(self) -> Column:
        """The column that would hold it."""
        return Column(self.name, self.kind, _WEEKDAYS if self.kind == "category" else ())

    @property
    def cycle(self) -> tuple[float, float, float]:
        """The numbers a, b and c that make it (a × days + b) modulo c."""
        return _CYCLES[self.part]

    @property
    def days(self) -> float:
        """How long its cycle is."""
        return self.cycle[2] / self.cycle[0]

    def encode(self, frame: pd.DataFrame, strict: bool = True) -> Floats:
        return self.of(self.column.encode(frame))

    def of(self, days: Floats) -> Floats:
        """Its values at these days since 1970."""
        per_day, start, length = self.cycle
        if self.kind == "category":
            return (np.floor(days) + start) % length
        # Days are not exact in binary, so equal times of day would otherwise differ in their last digits.
        return np.round((per_day * days + start) % length, 6) % length
