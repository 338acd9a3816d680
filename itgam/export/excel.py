"""A workbook with live formulas: a row for each case, and a column for each input, part and result."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from itgam.data.columns import Column
from itgam.errors import InputError
from itgam.export.language import PLAIN_FUNCTIONS, Case, Language, Program
from itgam.export.thinning import Pieces

_SERIAL_OF_1970 = 25569
_LONGEST_FORMULA, _MOST_ROWS = 8192, 1_048_575  # Excel's own limits
_FAR_BELOW = -1e300


class Excel(Language):
    """Until the columns are laid out, a formula has a field such as ``{x1}`` in place of each cell.

    Levels and the pieces of curves are on a second sheet, so no formula holds text of the user's.

    Attributes
    ----------
    rows : DataFrame or None
        The cases to fill in. Without them there is one example.
    """

    functions = {name: name.upper() + "({0})" for name in (*PLAIN_FUNCTIONS, "abs")} | {
        "log": "LN({0})",
        "floor": "INT({0})",
        "power": "POWER({0}, {1})",
        "min": "MIN({0}, {1})",
        "max": "MAX({0}, {1})",
    }
    undefined = "NA()"
    equals = "="

    def __init__(self) -> None:
        super().__init__()
        self.rows: pd.DataFrame | None = None
        self._tables: list[list[Any]] = []
        self._untitled: list[int] = []

    def quoted(self, text: str) -> str:
        from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

        if ILLEGAL_CHARACTERS_RE.search(text):
            raise InputError(f"A workbook cannot hold the text {text!r}. Rename it, and fit again.")
        return text

    def _cell(self, column: Column) -> str:
        return f"{{{super().variable(column)}}}"

    def variable(self, column: Column) -> str:
        # The arithmetic makes a number of TRUE, and of digits that were typed as text.
        forms = {"number": "({} * 1)", "date": f"({{}} - {_SERIAL_OF_1970})", "category": '{} & ""'}
        return forms[column.kind].format(self._cell(column))

    def step(self, label: str, expression: str) -> str:
        for row in self._untitled:
            self._tables[row] = [label]
        self._untitled = []
        return f"{{{super().step(label, expression)}}}"

    def number(self, value: float) -> str:
        return super().number(value).upper()

    def is_missing(self, column: Column) -> str:
        return f"LEN({self._cell(column)}) = 0"

    def either(self, conditions: Sequence[str]) -> str:
        return conditions[0] if len(conditions) == 1 else f"OR({', '.join(conditions)})"

    def cases(self, cases: Sequence[Case], otherwise: str) -> str:
        return (
            "".join(f"IF({condition}, {value}, " for condition, value in cases) + otherwise + ")" * len(cases)
        )

    def lookup(self, column: Column, values: Mapping[str, float], otherwise: str) -> str:
        # MATCH and VLOOKUP would ignore letter case, and read * and ? as wildcards.
        truths = {level.upper(): values[level] for level in ("True", "False") if level in values}
        rows = [[level, float(value)] for level, value in (truths | dict(values)).items()]
        first, last = self._table(["level", "value"], rows)
        matches = f"EXACT(Tables!$A${first}:$A${last}, {self.variable(column)})"
        found = f"SUMPRODUCT({matches} * Tables!$B${first}:$B${last})"
        return (
            found
            if otherwise == self.number(0)
            else f"IF(SUMPRODUCT({matches} * 1) = 0, {otherwise}, {found})"
        )

    def curve(self, x: str, pieces: Pieces) -> str:
        if not len(pieces.breaks):
            return super().curve(x, pieces)
        rows = np.column_stack([np.r_[_FAR_BELOW, pieces.breaks], pieces.origins, pieces.coefficients])
        first, last = self._table(["from", "origin", "constant", "linear", "square", "cube"], rows.tolist())
        origin, a, b, c, d = (f"VLOOKUP({x}, Tables!$A${first}:$F${last}, {j}, TRUE)" for j in range(2, 7))
        u = f"({x} - {origin})"
        return f"({a} + {u} * ({b} + {u} * ({c} + {u} * {d})))"

    def _table(self, header: list[str], rows: list[list[Any]]) -> tuple[int, int]:
        """Put a table on the second sheet, and give the numbers of its first and last rows there."""
        self._untitled.append(len(self._tables))
        self._tables += [[], header, *rows, []]
        return len(self._tables) - len(rows), len(self._tables) - 1

    def finish(self, program: Program) -> bytes:
        from openpyxl import Workbook
        from openpyxl.styles import Font, PatternFill
        from openpyxl.utils import get_column_letter
        from openpyxl.worksheet.formula import ArrayFormula

        book = Workbook()
        sheet = book.active
        sheet.title, sheet.freeze_panes = "Predict", "A2"
        names = [column.name for column in self.inputs] + list(program.outputs)
        names += [f"part: {label}" for label, _, _ in self.steps]
        fields = [*self.inputs.values(), *[""] * len(program.outputs), *(x for _, x, _ in self.steps)]
        formulas = [*program.outputs.values(), *(expression for _, _, expression in self.steps)]
        letters = [get_column_letter(j) for j in range(1, len(names) + 1)]
        self._fill(sheet, [names, *self._cases(program)])
        for row in range(2, (1 if self.rows is None else len(self.rows)) + 2):
            cells = {field: f"{letter}{row}" for field, letter in zip(fields, letters, strict=True)}
            for j, formula in enumerate(formulas, len(self.inputs) + 1):
                text = "=" + formula.format(**cells)
                if len(text) > _LONGEST_FORMULA:
                    raise InputError(f"The formula of {names[j - 1]!r} is too long for Excel. Export to SQL.")
                # Excel compares a whole range inside SUMPRODUCT unasked. Other engines must be told to.
                is_array = "SUMPRODUCT" in text
                sheet.cell(row, j, ArrayFormula(f"{letters[j - 1]}{row}", text) if is_array else text)
        for j, cell in enumerate(sheet[1]):
            cell.font = Font(bold=True)
            cell.fill = PatternFill("solid", fgColor="FFF2CC" if j < len(self.inputs) else "DDE7F5")
            sheet.column_dimensions[letters[j]].width = min(max(len(names[j]) + 3, 13), 40)
        self._fill(book.create_sheet("Tables"), self._tables)
        usage = "Type or paste cases under the yellow headings, and fill the formulas down beside them."
        self._fill(book.create_sheet("About"), [[remark] for remark in (usage, *program.remarks)])
        book.save(content := io.BytesIO())
        return content.getvalue()

    def _cases(self, program: Program) -> list[list[Any]]:
        if self.rows is not None and len(self.rows) > _MOST_ROWS:
            raise InputError(f"A sheet has room for {_MOST_ROWS:,} rows. Give fewer, or export to SQL.")
        columns = []
        for column in self.inputs:
            if self.rows is None:
                ordinary = 0.0 if column.kind == "category" else (column.largest or 2) / 2
                values = column.decode(np.array([program.example.get(column.name, ordinary)]))
            else:
                values = column.decode(column.encode(self.rows, strict=False))
                values = self.rows[column.name] if column.kind == "category" else values
            if column.kind == "date":
                values = values.dt.round("ms").dt.tz_localize(None)
            columns.append([None if pd.isna(value) else value for value in values.astype(object)])
        return [list(row) for row in zip(*columns, strict=True)]

    def _fill(self, sheet: Any, rows: list[list[Any]]) -> None:
        for i, row in enumerate(rows, 1):
            for j, value in enumerate(row, 1):
                cell = sheet.cell(i, j, self.quoted(value) if isinstance(value, str) else value)
                if isinstance(value, str):  # or a level such as =1+1 would be run
                    cell.data_type, cell.quotePrefix = "s", True
