"""A derived feature as a SymPy expression."""

from collections.abc import Callable
from typing import Any


def is_derived(source: object) -> bool:
    """Whether a feature is a sum, a ratio or the like of its columns, which its ``combine`` works out."""
    return hasattr(source, "combine")


def derived_expression(source: Any, name_of: Callable[[str], str] = str) -> Any:
    """Such a feature, with a symbol for each column."""
    import sympy

    symbols = {column.name: sympy.Symbol(name_of(column.name)) for column in source.columns}
    return sympy.together(sympy.nsimplify(source.combine(symbols), rational=True))
