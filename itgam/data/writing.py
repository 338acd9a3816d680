"""Write files whole or not at all, and tables that are safe to open in a spreadsheet."""

import io
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

import pandas as pd

from itgam.errors import InputError

# A sign before a plain number starts no formula.
_FORMULA = re.compile(r"(?![-+]\d+(\.\d+)?\Z)\s*[-+=@]|[\t\r]")


def check_free(path: str | os.PathLike[str], remedy: str) -> None:
    """Refuse a path where there is a file already."""
    if os.path.lexists(path):
        raise InputError(f"{path} already exists. Choose another place, or {remedy} to replace it.")


@contextmanager
def reserve(path: Path) -> Iterator[None]:
    """Keep other runs from a file that this one will write. A run that is killed holds nothing."""
    from filelock import FileLock, Timeout

    path.parent.mkdir(parents=True, exist_ok=True)
    marker = path.with_name(f".{path.name}.lock")
    lock = FileLock(marker, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            f"Another run is going to write {path}. Wait for it, or choose another place."
        ) from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows removes no file that is open
            marker.unlink()
        lock.release()


def write_atomically(path: str | os.PathLike[str], content: bytes, overwrite: bool) -> None:
    """Write a file so that a crash leaves either the old one or the new one."""
    write_together(Path(path).parent, {Path(path).name: content}, overwrite)


def write_together(
    folder: Path, files: Mapping[str, bytes | Callable[[Path], object]], overwrite: bool
) -> None:
    """Write files that belong together. If one cannot be written, as on a full disk, none is changed.

    Parameters
    ----------
    folder : Path
    files : dict
        For each name, the content, or a function that writes it to the path that it is given.
    overwrite : bool
    """
    if not overwrite:
        for name in files:
            check_free(folder / name, "pass overwrite=True")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(prefix=".draft-", dir=folder) as drafts:
            for name, content in files.items():
                _write_to_disk(Path(drafts, name), content)
            for name in files:
                Path(drafts, name).replace(folder / name)
    except OSError as error:
        # The error would name a draft, or no file at all.
        raise OSError(error.errno, error.strerror, ", ".join(str(folder / name) for name in files)) from None


def _write_to_disk(path: Path, content: bytes | Callable[[Path], object]) -> None:
    if callable(content):
        content(path)
    else:
        path.write_bytes(content)
    with path.open("ab") as file:
        os.fsync(file.fileno())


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
