"""The steps from a path to a table."""

import os
import warnings
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import pandas as pd
import pyarrow.parquet as pq

from itgam.data.columns import Column
from itgam.data.frames import check_distinct
from itgam.data.reading.cells import typed_table
from itgam.data.reading.delimited import read_delimited
from itgam.data.reading.layout import find_table, without_sums
from itgam.data.reading.names import choose_table, find_column, match, tidy
from itgam.data.reading.options import Options
from itgam.data.reading.rfiles import read_r_tables
from itgam.data.reading.workbooks import read_sheet
from itgam.errors import InputError

_UNSUPPORTED = (".xls", ".xlsb", ".ods", ".numbers", ".json", ".html", ".sav", ".dta", ".zip", ".gz")

T = TypeVar("T")


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    header_row: int | None = None,
    ragged: bool = False,
    decimal: str | None = None,
    day_first: bool | None = None,
    categorical: Collection[str] = (),
    exclude: Collection[str] = (),
    like: Collection[Column] = (),
    note: Callable[[str], object] = warnings.warn,
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel, Parquet, ``.rds`` or ``.Rda`` file. Most files need no option.

    Parameters
    ----------
    path : str or path
    sheet : str, optional
        The sheet of a workbook, or the data frame of an ``.Rda`` file, where there are several.
    encoding : str, optional
        The encoding of a text file, such as ``"cp1250"``.
    delimiter : str, optional
        The character between the cells of a text file.
    header_row : int, optional
        The row that holds the column names, counted from 1.
    ragged : bool
        Accept rows of different lengths, and take the cells that they lack at their ends as empty.
    decimal : {".", ","}, optional
        The decimal mark.
    day_first : bool, optional
        Whether 01/02/2024 is the first of February.
    categorical : collection of str
        Columns to read as categories, spelled as in the file, whatever they hold.
    exclude : collection of str
        Columns to leave out.
    like : collection of Column
        The columns of a training table. Those that the file has get the same names, kinds and spelling of
        levels. Any other column that cannot be converted stays text.
    note : callable
        Called with a sentence for each row that is left out and each reading that the user should know of.

    Returns
    -------
    DataFrame
        Indexed by the row numbers of the file.

    Raises
    ------
    InputError
        If the file is unreadable or ambiguous. The message names the file, the row, the value and the fix.
    """
    options = Options(
        sheet=sheet,
        encoding=encoding,
        delimiter=delimiter,
        header_row=header_row,
        ragged=ragged,
        decimal=decimal,
        day_first=day_first,
        like=like,
        note=lambda sentence: note(f"{path}: {sentence}"),
    )
    try:
        table, points_are_decimal = _load(Path(path).expanduser(), options)
        table = _with_known_names(table, like)
        options = replace(options, categorical=[find_column(table, name) for name in categorical])
        table = table.drop(columns=[find_column(table, name) for name in exclude])
        return without_sums(typed_table(table, points_are_decimal, options), options)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except OSError as error:
        raise InputError(f"{path}: The file cannot be opened: {error.strerror}.") from error


def _load(path: Path, options: Options) -> tuple[pd.DataFrame, bool]:
    """The table with its text still unconverted, and whether 1.234 can be read as it stands."""
    suffix = path.suffix.lower()
    if suffix in _UNSUPPORTED:
        raise InputError(f"itgam does not read {suffix} files. Save the table as .csv or .xlsx.")
    if suffix in (".xlsx", ".xlsm"):
        return find_table(_opened(lambda: read_sheet(path, options), "an Excel workbook"), options), True
    if suffix in (".parquet", ".pq"):
        return _stored(_opened(lambda: _parquet(path), "Parquet")), True
    if suffix in (".rds", ".rda", ".rdata"):
        tables = _opened(lambda: read_r_tables(path), "an R file")
        return _stored(choose_table(tables, options.sheet, "data frame")), True
    grid, delimiter = read_delimited(path.read_bytes(), options)
    # Spreadsheets that write decimal commas separate cells with semicolons or tabs.
    return find_table(grid, options), delimiter not in ";\t" or grid.shape[1] == 1


def _opened(read: Callable[[], T], what: str) -> T:
    try:
        return read()
    except (InputError, MemoryError, FileNotFoundError, PermissionError):
        raise
    except Exception as error:
        # Each library has a dozen exceptions for a damaged file, with no base class in common.
        raise InputError(f"The file cannot be read as {what} ({error}). Save it again, or as CSV.") from error


def _parquet(path: Path) -> pd.DataFrame:
    with path.open("rb") as file:
        table = pq.ParquetFile(file).read().to_pandas(date_as_object=False)
    named = [name for name in table.index.names if name is not None and name not in table.columns]
    return table.reset_index(named) if named else table


def _stored(table: pd.DataFrame) -> pd.DataFrame:
    """A table from a format that keeps types, with the names, row numbers and text of any other."""
    if table.empty:
        raise InputError("The table is empty.")
    table = table.set_axis(pd.RangeIndex(1, len(table) + 1)).rename(columns=lambda name: tidy(str(name)))
    check_distinct(table.columns)
    for name, values in table.items():
        if pd.api.types.infer_dtype(values) == "string":
            table[name] = values.astype("str").str.strip().replace("", None)
    return table


def _with_known_names(table: pd.DataFrame, like: Collection[Column]) -> pd.DataFrame:
    check_distinct(table.columns)
    known = [column.name for column in like]
    spare = [name for name in table.columns if name not in known]
    absent = [name for name in known if name not in table.columns]
    # A name must match in both directions, or the one column 'ab' would stand for 'Ab' and for 'AB'.
    pairs = ((match(name, spare), name) for name in absent)
    return table.rename(
        columns={found: name for found, name in pairs if found and match(found, absent) == name}
    )
