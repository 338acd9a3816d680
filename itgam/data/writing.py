"""Write a table as CSV that is safe to open in a spreadsheet."""

import os
import re
from typing import TextIO

import pandas as pd

# A sign before a plain number starts no formula.
_FORMULA = re.compile(r"(?![-+]\d+(\.\d+)?\Z)\s*[-+=@]|[\t\r]")


def write_table(frame: pd.DataFrame, path_or_stream: str | os.PathLike[str] | TextIO) -> None:
    """Write a table as CSV in UTF-8, without its index.

    Numbers keep every digit. Text that a spreadsheet would run as a formula, such as ``=1+1``, gets an
    apostrophe in front, which `itgam.data.reading.read_table` takes off again.

    Parameters
    ----------
    frame : DataFrame
    path_or_stream : str, path or text stream
    """
    guarded = frame.rename(columns=_guarded)
    for position, (_, values) in enumerate(frame.items()):
        if values.dtype.kind not in "biufcmM":
            guarded.isetitem(position, pd.Series(map(_guarded, values), index=frame.index, dtype=object))
    guarded.to_csv(path_or_stream, index=False, lineterminator="\n")


def _guarded(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
