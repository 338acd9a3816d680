"""A C99 function that needs only the standard library."""

import re
from collections.abc import Mapping, Sequence

from itgam.data.columns import Column
from itgam.export.language import PLAIN_FUNCTIONS, Case, Language, Program, comment, indented

_PLAIN = set(range(32, 127)) - set(b'"\\*?')
_HOLDS = {
    "number": "a number, or NAN",
    "date": "days since 1970, or NAN",
    "category": "text in UTF-8, or NULL",
}


class C(Language):
    functions = {name: name + "({0})" for name in PLAIN_FUNCTIONS} | {
        "abs": "fabs({0})",
        "power": "pow({0}, {1})",
        "min": "fmin({0}, {1})",
        "max": "fmax({0}, {1})",
    }
    undefined = "NAN"

    def quoted(self, text: str) -> str:
        # With * and ? in octal too, it can neither end a comment nor make a trigraph.
        return '"' + "".join(chr(byte) if byte in _PLAIN else f"\\{byte:03o}" for byte in text.encode()) + '"'

    def variable(self, column: Column) -> str:
        if column not in self.inputs:
            # The prefix keeps a name such as "int" or "2nd" a name.
            field = "x_" + re.sub("[^A-Za-z0-9]+", "_", column.name).strip("_")
            while field in self.inputs.values():
                field += "_"
            self.inputs[column] = field
        return f"row->{self.inputs[column]}"

    def is_missing(self, column: Column) -> str:
        return f"!{self.variable(column)}" if column.kind == "category" else f"isnan({self.variable(column)})"

    def cases(self, cases: Sequence[Case], otherwise: str) -> str:
        lines = [f"{condition} ? {indented(value, 2)} :" for condition, value in cases]
        return "(\n  " + "\n  ".join([*lines, indented(otherwise, 2)]) + ")"

    def lookup(self, column: Column, values: Mapping[str, float], otherwise: str) -> str:
        x = self.variable(column)
        cases = [
            (f"!strcmp({x}, {self.quoted(level)})", self.number(value)) for level, value in values.items()
        ]
        return self.cases(cases, otherwise)

    def finish(self, program: Program) -> str:
        fields = [
            f"  {'const char *' if column.kind == 'category' else 'double '}{field};"
            f"  /* {self.quoted(column.name)}: {_HOLDS[column.kind]} */"
            for column, field in self.inputs.items()
        ]
        body = [
            f"  /* {self.quoted(label)} */\n  const double {variable} = {indented(expression, 2)};"
            for label, variable, expression in self.steps
        ]
        if len(program.outputs) == 1:
            ((name, expression),) = program.outputs.items()
            head = f"/* Gives {self.quoted(name)}. */\ndouble predict(const struct row *row) {{"
            body.append(f"  return {indented(expression, 2)};")
        else:
            head = f"void predict(const struct row *row, double result[{len(program.outputs)}]) {{"
            for i, (name, expression) in enumerate(program.outputs.items()):
                body.append(f"  result[{i}] = {indented(expression, 2)};  /* {self.quoted(name)} */")
        return "\n".join(
            [
                f"/*\n{comment(program.remarks, ' ')}\n*/\n#include <math.h>\n#include <string.h>\n",
                "struct row {",
                *(fields or ["  char unused;"]),
                "};\n",
                head,
                *body,
                "}\n",
            ]
        )
