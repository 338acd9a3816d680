"""The table on one sheet of a workbook.

Each cell is written out as text, so that the table is found as it is in a CSV file. The cells that are stored
as numbers keep their values beside that text, and are never parsed.
"""

import io
import re
import warnings
from collections.abc import Iterable, Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
from openpyxl.worksheet.worksheet import Worksheet

from itgam.data.columns import label
from itgam.data.reading.delimited import ROWS, text_grid
from itgam.data.reading.layout import find_table
from itgam.data.reading.names import choose_table
from itgam.data.reading.options import Options
from itgam.data.reading.raw import RawTable
from itgam.errors import InputError


class _Cell(NamedTuple):
    text: str
    number: float = np.nan


def read_xlsx(content: bytes, path: Path, options: Options) -> RawTable:
    """An .xlsx file, through openpyxl, which alone shows errors, number formats and uncalculated formulas."""
    sheets = _xlsx_sheets(content, computed=False)
    shapes = {name: (sheet.max_row, sheet.max_column) for name, sheet in sheets.items()}
    visible = [name for name, sheet in sheets.items() if sheet.sheet_state == "visible"]
    sheet = sheets[_sheet_name(shapes, visible, options)]
    if formulas := [cell.coordinate for row in sheet.rows for cell in row if cell.data_type == "f"]:
        sheet = _xlsx_sheets(content, computed=True)[sheet.title]
        for address in formulas:
            if sheet[address].value is None and sheet[address].data_type == "n":
                raise InputError(
                    f"Cell {address} has a formula that was never calculated. Open the workbook in a "
                    "spreadsheet program and save it again."
                )
    rows = [[_cell(cell.value, cell.number_format) for cell in row] for row in sheet.rows]
    merged = [
        ((area.min_row - 1, area.min_col - 1), (area.max_row - 1, area.max_col - 1))
        for area in sheet.merged_cells.ranges
    ]
    return _table(rows, merged, options)


def read_other_workbook(content: bytes, path: Path, options: Options) -> RawTable:
    """An .xls, .xlsb or .ods file, through calamine."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    sheets = {name: book.get_sheet_by_name(name) for name in book.sheet_names}
    shapes = {name: (sheet.height, sheet.width) for name, sheet in sheets.items()}
    visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    sheet = sheets[_sheet_name(shapes, visible, options)]
    rows = [[_cell(value) for value in row] for row in sheet.to_python(skip_empty_area=False)]
    return _table(rows, sheet.merged_cell_ranges or [], options)


def _xlsx_sheets(content: bytes, computed: bool) -> dict[str, Worksheet]:
    # openpyxl warns of styles and validation rules that it would lose if it saved the file.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        book = openpyxl.load_workbook(io.BytesIO(content), data_only=computed)
    return {sheet.title: sheet for sheet in book.worksheets}


def _sheet_name(shapes: Mapping[str, tuple[int, int]], visible: list[str], options: Options) -> str:
    """The sheet that was asked for, or else the only visible one with several rows and columns."""
    names = list(shapes)
    if options.sheet is None:
        names = [name for name in visible if min(shapes[name]) > 1] or visible
    return choose_table({name: name for name in names}, options.sheet, "sheet")


def _cell(value: Any, number_format: str = "") -> _Cell:
    if isinstance(value, timedelta):
        return _Cell(str(pd.Timedelta(value)))
    if isinstance(value, bool) or not isinstance(value, int | float):
        return _Cell("" if value is None else str(value))
    # A percent sign in quotes or after a backslash is mere text, and does not scale the number.
    if "%" in re.sub(r'".*?"|\\.', "", number_format):
        return _Cell(f"{100 * value:.15g}%", value)
    if re.fullmatch("00+", number_format) and value == int(value):
        return _Cell(label(value).zfill(len(number_format)), value)
    return _Cell(label(value), value)


def _table(
    rows: list[list[_Cell]], merged: Iterable[tuple[tuple[int, int], tuple[int, int]]], options: Options
) -> RawTable:
    for (top, left), (bottom, right) in merged:
        # A cell merged downwards stands for each of its rows. One merged across is a title.
        if left == right and top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    grid = text_grid(pa.array([[cell.text for cell in row] for row in rows], ROWS))
    body, names = find_table(grid, options)
    numbers = pd.DataFrame([[cell.number for cell in row] for row in rows], grid.index, dtype=float)
    numbers = numbers.loc[body.index, body.columns]
    return RawTable(body.set_axis(names, axis=1), numbers=numbers.set_axis(names, axis=1))
