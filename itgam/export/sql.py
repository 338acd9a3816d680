"""One expression of standard SQL. Only a date needs a function that is SQLite's own."""

from collections.abc import Mapping, Sequence

from itgam.data.columns import Column
from itgam.errors import InputError
from itgam.export.language import PLAIN_FUNCTIONS, Case, Language, Program, comment

_JULIAN_DAY_OF_1970 = 2440587.5
_BOOLEANS = {"True": ["true", "1"], "False": ["false", "0"]}


class SQL(Language):
    functions = {name: name.upper() + "({0})" for name in (*PLAIN_FUNCTIONS, "abs")} | {
        "log": "LN({0})",
        "power": "POWER({0}, {1})",
        "min": "CASE WHEN {0} < {1} THEN {0} ELSE {1} END",
        "max": "CASE WHEN {0} > {1} THEN {0} ELSE {1} END",
    }
    undefined = "NULL"
    equals, or_else = "=", "OR"

    def quoted(self, text: str, mark: str = "'") -> str:
        if "\0" in text:
            raise InputError(f"SQL cannot hold the text {text!r}. Rename it, and fit again.")
        return mark + text.replace(mark, 2 * mark) + mark

    def variable(self, column: Column) -> str:
        name = self.inputs.setdefault(column, self.quoted(column.name, '"'))
        if column.kind == "date":
            return f"(julianday({name}) - {_JULIAN_DAY_OF_1970})"
        # The cast keeps a division of two integer columns from being rounded.
        return f"CAST({name} AS {'VARCHAR' if column.kind == 'category' else 'DOUBLE PRECISION'})"

    def step(self, label: str, expression: str) -> str:
        return f"\n({expression})"

    def is_missing(self, column: Column) -> str:
        self.variable(column)
        return f"{self.inputs[column]} IS NULL"

    def cases(self, cases: Sequence[Case], otherwise: str) -> str:
        lines = "".join(f"\n  WHEN {condition} THEN {value}" for condition, value in cases)
        return f"CASE{lines}\n  ELSE {otherwise} END"

    def lookup(self, column: Column, values: Mapping[str, float], otherwise: str) -> str:
        def has(level: str) -> str:
            # A level that was a number or a truth value may be stored as one, and is then cast differently.
            others = [f"{level}.0"] if level.removeprefix("-").isdecimal() else _BOOLEANS.get(level, [])
            spellings = [level, *(other for other in others if other not in column.levels)]
            return f"{self.variable(column)} IN ({', '.join(map(self.quoted, spellings))})"

        return self.cases([(has(level), self.number(value)) for level, value in values.items()], otherwise)

    def finish(self, program: Program) -> str:
        remarks = list(program.remarks)
        if any(column.kind == "date" for column in self.inputs):
            remarks.append("julianday() is SQLite's. Elsewhere, replace its bracket by the days since 1970.")
        (text, *others) = program.outputs.values()
        if others:
            named = (f"{part} AS " + self.quoted(name, '"') for name, part in program.outputs.items())
            text = ",\n".join(named)
        return f"/*\n{comment(remarks, ' ')}\n*/\n{text}\n"
