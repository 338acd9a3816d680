"""What `read_table` knows of a column beyond its values. It travels in the DataFrame's ``attrs``."""

from collections.abc import Collection, Mapping

import pandas as pd

_UNITS, _NUMERIC = "itgam.units", "itgam.numeric"


def add_remarks(frame: pd.DataFrame, units: Mapping[str, str], numeric: Collection[str]) -> None:
    """Record the units that columns were written with, and the columns that the user declared numeric."""
    if units:
        frame.attrs[_UNITS] = dict(units)
    if numeric:
        frame.attrs[_NUMERIC] = list(numeric)


def written_unit(frame: pd.DataFrame, name: str) -> str:
    """The unit that a column's cells had in their file, such as ``"%"`` or ``"kg"``, or else ``""``."""
    return frame.attrs.get(_UNITS, {}).get(name, "")


def declared_numeric(frame: pd.DataFrame) -> list[str]:
    """The columns that were named in the `numeric` option."""
    return frame.attrs.get(_NUMERIC, [])
