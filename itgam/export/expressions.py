"""SymPy's expressions in another language."""

from collections.abc import Mapping
from functools import reduce
from typing import Any

from itgam.errors import InputError
from itgam.export.language import Language


def translated(expression: Any, symbols: Mapping[str, str], language: Language) -> str:
    """An expression of real numbers. `symbols` has the text of each symbol, by name."""
    if expression.is_Symbol:
        return symbols[expression.name]
    if expression.is_number:
        return language.number(float(expression))
    name = type(expression).__name__.lower()
    parts = [translated(argument, symbols, language) for argument in expression.args]
    if name in ("add", "mul"):
        return f"({(' + ' if name == 'add' else ' * ').join(parts)})"
    if name == "pow":
        return language.call("power", *parts)
    if name in ("min", "max"):
        return reduce(lambda a, b: language.call(name, a, b), parts)
    if name in ("re", "im"):  # SymPy writes them where it cannot tell that a symbol is real
        return parts[0] if name == "re" else language.number(0)
    if name not in language.functions:
        raise InputError(f"The function {name} has no counterpart to export to. Fit again without it.")
    return language.call(name, *parts)
