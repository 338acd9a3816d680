"""A Python module that needs only the standard library."""

from collections.abc import Mapping, Sequence

from itgam.data.columns import Column
from itgam.export.language import PLAIN_FUNCTIONS, Case, Language, Program, comment, indented
from itgam.export.thinning import Pieces

_HELPERS = '''
import math
from bisect import bisect_right
from datetime import datetime, timezone


def _is_gap(value):
    return value is None or type(value).__name__ == "NAType" or value != value


def _number(value):
    return None if _is_gap(value) else float(value)


def _date(value):
    """Days since 1970. A time without a zone is taken as it stands."""
    if _is_gap(value):
        return None
    time = datetime.fromisoformat(str(value))
    return time.replace(tzinfo=time.tzinfo or timezone.utc).timestamp() / 86400


def _category(value):
    if _is_gap(value):
        return None
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _curve(x, pieces):
    """Each piece has its start, its origin, and the coefficients of a cubic in the distance from that."""
    _, origin, a, b, c, d = pieces[bisect_right(pieces, x, key=lambda piece: piece[0]) - 1]
    u = x - origin
    return a + u * (b + u * (c + u * d))
'''


class Python(Language):
    functions = {name: f"math.{name}({{0}})" for name in PLAIN_FUNCTIONS} | {
        "abs": "abs({0})",
        "power": "math.pow({0}, {1})",
        "min": "min({0}, {1})",
        "max": "max({0}, {1})",
    }
    undefined = "math.nan"
    or_else = "or"

    def __init__(self) -> None:
        super().__init__()
        self._tables: list[str] = []

    def quoted(self, text: str) -> str:
        return ascii(text)

    def is_missing(self, column: Column) -> str:
        return f"{self.variable(column)} is None"

    def cases(self, cases: Sequence[Case], otherwise: str) -> str:
        return "(" + "".join(f"{value} if {condition} else " for condition, value in cases) + f"{otherwise})"

    def lookup(self, column: Column, values: Mapping[str, float], otherwise: str) -> str:
        lines = [f"{self.quoted(level)}: {float(value)!r}" for level, value in values.items()]
        return f"{self._table('{', lines, '}')}.get({self.variable(column)}, {otherwise})"

    def curve(self, x: str, pieces: Pieces) -> str:
        if not len(pieces.breaks):
            return super().curve(x, pieces)
        starts = ["-math.inf", *pieces.breaks.tolist()]
        rows = zip(starts, pieces.origins.tolist(), *pieces.coefficients.T.tolist(), strict=True)
        return f"_curve({x}, {self._table('[', ['(' + ', '.join(map(str, row)) + ')' for row in rows], ']')})"

    def _table(self, opening: str, lines: list[str], closing: str) -> str:
        name = f"_TABLE_{len(self._tables) + 1}"
        self._tables.append(f"{name} = {opening}\n" + "".join(f"    {line},\n" for line in lines) + closing)
        return name

    def finish(self, program: Program) -> str:
        body = [f"{x} = _{column.kind}(row[{self.quoted(column.name)}])" for column, x in self.inputs.items()]
        body += [f"{x} = {expression}  # {self.quoted(label)}" for label, x, expression in self.steps]
        results = [f"{self.quoted(name)}: {expression}" for name, expression in program.outputs.items()]
        if len(results) == 1:
            ((name, expression),) = program.outputs.items()
            body.append(f"return {expression}  # {self.quoted(name)}")
        else:
            body.append(f"return {{{', '.join(results)}}}")
        head = (
            'def predict(row):\n"""Predict one row, given as a dict from each column\'s name to its value."""'
        )
        function = indented("\n".join([head, *body]), 4)
        return "\n".join([comment(program.remarks, "#"), _HELPERS, "", *self._tables, "\n", function, ""])
