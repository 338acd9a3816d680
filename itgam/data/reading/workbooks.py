"""One sheet of an Excel workbook as a grid of text cells."""

import warnings
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
from openpyxl.worksheet.worksheet import Worksheet

from itgam.data.columns import label
from itgam.data.reading.delimited import ROWS, text_grid
from itgam.data.reading.names import choose_table
from itgam.data.reading.options import Options
from itgam.errors import InputError


def read_sheet(path: Path, options: Options) -> pd.DataFrame:
    """The cells of the sheet that was asked for, or of the only one that holds a table.

    Parameters
    ----------
    path : Path
    options : Options

    Returns
    -------
    DataFrame
        As `text_grid` makes it. Text lets a sheet take the same steps as a CSV file, and loses no digit.
    """
    sheets = _sheets(path, computed=False)
    if options.sheet is None:
        visible = {name: sheet for name, sheet in sheets.items() if sheet.sheet_state == "visible"}
        tables = {name: sheet for name, sheet in visible.items() if min(sheet.max_row, sheet.max_column) > 1}
        sheets = tables or visible
    sheet = choose_table(sheets, options.sheet, "sheet")
    if formulas := [cell.coordinate for row in sheet.rows for cell in row if cell.data_type == "f"]:
        sheet = _sheets(path, computed=True)[sheet.title]
        for cell in map(sheet.__getitem__, formulas):
            if cell.value is None and cell.data_type == "n":
                raise InputError(
                    f"Cell {cell.coordinate} has a formula that was never calculated. Open the workbook in a "
                    "spreadsheet program and save it again."
                )
    rows = [[_text(value, options.decimal or ".") for value in row] for row in sheet.values]
    for merged in sheet.merged_cells.ranges:
        # A cell merged downwards stands for each of its rows. One merged across is a title.
        if merged.min_col == merged.max_col:
            for row in rows[merged.min_row : merged.max_row]:
                row[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
    return text_grid(pa.array(rows, ROWS))


def _sheets(path: Path, computed: bool) -> dict[str, Worksheet]:
    # openpyxl warns of styles and validation rules that it would lose if it saved the file.
    with warnings.catch_warnings(action="ignore", category=UserWarning), path.open("rb") as file:
        return {sheet.title: sheet for sheet in openpyxl.load_workbook(file, data_only=computed).worksheets}


def _text(value: object, decimal: str) -> str:
    if isinstance(value, float):
        return label(value).replace(".", decimal)
    return "" if value is None else str(value)
