"""The steps from a path to a table."""

import os
import warnings
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path

import pandas as pd

from itgam.data.columns import Column
from itgam.data.frames import check_distinct
from itgam.data.reading.cells import converted_table
from itgam.data.reading.formats import read_file
from itgam.data.reading.layout import without_sums
from itgam.data.reading.names import find_column, match
from itgam.data.reading.options import Options
from itgam.errors import InputError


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
    numeric: Collection[str] = (),
    exclude: Collection[str] = (),
    like: Collection[Column] = (),
    note: Callable[[str], object] = warnings.warn,
) -> pd.DataFrame:
    """Read a text file, a workbook, or a Parquet, Feather, R, Stata, SPSS or SAS file. Most need no option.

    Parameters
    ----------
    path : str or path
    sheet : str, optional
        The sheet of a workbook, the data frame of an ``.Rda`` file or the file in a ``.zip``, among several.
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
    numeric : collection of str
        Columns to read as measurements, though they look like codes or row numbers, or have value labels.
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
        raw = read_file(Path(path).expanduser(), options)
        check_distinct(raw.cells.columns)
        raw = raw.renamed(_training_names(raw.cells, like))
        options = replace(
            options,
            categorical=[find_column(raw.cells, name) for name in categorical],
            numeric=[find_column(raw.cells, name) for name in numeric],
        )
        raw = replace(raw, cells=raw.cells.drop(columns=[find_column(raw.cells, name) for name in exclude]))
        return without_sums(converted_table(raw, options), options)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except OSError as error:
        raise InputError(f"{path}: The file cannot be opened: {error.strerror}.") from error


def _training_names(table: pd.DataFrame, like: Collection[Column]) -> dict[str, str]:
    """The training table's name for each column that is spelled another way here."""
    known = [column.name for column in like]
    spare = [name for name in table.columns if name not in known]
    absent = [name for name in known if name not in table.columns]
    # A name must match in both directions, or the one column 'ab' would stand for 'Ab' and for 'AB'.
    pairs = ((match(name, spare), name) for name in absent)
    return {found: name for found, name in pairs if found and match(found, absent) == name}
