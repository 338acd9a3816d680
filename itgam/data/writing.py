"""Write files whole or not at all, and tables that are safe to open in a spreadsheet."""

import io
import os
import re
import uuid
from pathlib import Path
from typing import TextIO

import pandas as pd

from itgam.errors import InputError

# A sign before a plain number starts no formula.
_FORMULA = re.compile(r"(?![-+]\d+(\.\d+)?\Z)\s*[-+=@]|[\t\r]")


def check_free(path: str | os.PathLike[str], remedy: str) -> None:
    """Refuse a path where there is a file already."""
    if os.path.lexists(path):
        raise InputError(f"{path} already exists. Choose another place, or {remedy} to replace it.")


def write_atomically(path: str | os.PathLike[str], content: bytes, overwrite: bool) -> None:
    """Write a file so that a crash leaves either the old one or the new one."""
    if not overwrite:
        check_free(path, "pass overwrite=True")
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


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


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """What `write_table` would write."""
    write_table(frame, text := io.StringIO())
    return text.getvalue().encode()


def _guarded(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
