"""Choose the reader for a file by its extension."""

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from itgam.data.reading.delimited import read_delimited
from itgam.data.reading.names import choose_table
from itgam.data.reading.options import Options
from itgam.data.reading.raw import RawTable
from itgam.data.reading.rfiles import read_r
from itgam.data.reading.typed import read_feather, read_parquet, read_statistical
from itgam.data.reading.workbooks import read_other_workbook, read_xlsx
from itgam.errors import InputError, SetupError

# A reader is given the file's content and its path, which tells its name and what lies beside it.
Reader = Callable[[bytes, Path, Options], RawTable]

_FORMATS: dict[tuple[str, ...], tuple[str, Reader]] = {
    (".xlsx", ".xlsm"): ("an Excel workbook", read_xlsx),
    (".xls", ".xlsb"): ("an Excel workbook", read_other_workbook),
    (".ods",): ("an OpenDocument spreadsheet", read_other_workbook),
    (".parquet", ".pq"): ("Parquet", read_parquet),
    (".feather", ".arrow"): ("Feather", read_feather),
    (".rds", ".rda", ".rdata"): ("an R file", read_r),
    (".dta",): ("a Stata file", read_statistical),
    (".sav", ".zsav", ".por"): ("an SPSS file", read_statistical),
    (".sas7bdat", ".xpt"): ("a SAS file", read_statistical),
}
_DECOMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.decompress,
    ".bz2": bz2.decompress,
    ".xz": lzma.decompress,
    ".zst": lambda content: pa.input_stream(pa.py_buffer(content), compression="zstd").read(),
}
_UNSUPPORTED = (".numbers", ".json", ".html", ".7z", ".rar", ".tar", ".tgz")


def read_file(path: Path, options: Options) -> RawTable:
    """The table in a file of any format, compressed or not. An unknown extension means delimited text."""
    content, suffix = path.read_bytes(), path.suffix.lower()
    if suffix in _DECOMPRESSORS:
        with _failure_explained(f"a {suffix} file"):
            content, path = _DECOMPRESSORS[suffix](content), path.with_suffix("")
    elif suffix == ".zip":
        with _failure_explained("a .zip file"):
            content, name, options = _unzipped(content, options)
        path = path.with_name(name)
    suffix = path.suffix.lower()
    if suffix in _UNSUPPORTED:
        raise InputError(f"itgam does not read {suffix} files. Save the table as .csv or .xlsx.")
    for suffixes, (description, read) in _FORMATS.items():
        if suffix in suffixes:
            with _failure_explained(description):
                return read(content, path, options)
    return read_delimited(content, options)


def _unzipped(content: bytes, options: Options) -> tuple[bytes, str, Options]:
    """The content and name of an archive's only file, or of the one that the sheet option names."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        # macOS adds hidden files to the archives that it makes.
        names = [name for name in archive.namelist() if not name.endswith("/") and Path(name).name[0] != "."]
        if len(names) != 1:
            names = [choose_table({name: name for name in names}, options.sheet, "file")]
            options = replace(options, sheet=None)
        return archive.read(names[0]), Path(names[0]).name, options


@contextmanager
def _failure_explained(description: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError, Warning):
        raise
    except ModuleNotFoundError as error:
        raise SetupError(
            f"Reading this kind of file needs the package {error.name}, which comes with itgam's extra "
            f"'formats'. Install it with `pip install {error.name}`, or save the table as .csv or .xlsx."
        ) from None
    except Exception as error:
        # Each library has a dozen exceptions for a damaged file, with no base class in common.
        raise InputError(
            f"The file cannot be read as {description} ({error}). Save it again, or as CSV."
        ) from error
