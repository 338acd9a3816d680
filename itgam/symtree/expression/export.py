"""Formulas as SymPy expressions and as LaTeX. Names become symbols directly, and are never parsed."""

import re
from collections.abc import Sequence
from typing import Any

from itgam.symtree.expression.constants import simple_form
from itgam.symtree.expression.functions import EXP
from itgam.symtree.expression.reading import Binary, as_power, with_extremes
from itgam.symtree.expression.terms import Factor, Sum

_SYMBOL = re.compile(r"([A-Za-z]+)(?:_?([0-9]+)|_([A-Za-z0-9]+))?")
_ESCAPES = {"\\": r"\backslash ", "^": r"\wedge ", "~": r"\sim ", " ": r"\ ", "-": r"\text{-}"} | {
    character: "\\" + character for character in "#$%&_{}"
}


def to_sympy(total: Sum, names: Sequence[str], digits: int | None = None) -> Any:
    """A sum as a SymPy expression. Simple constants are exact, and others have `digits` digits or all."""
    import sympy

    is_held = any(_would_overflow(factor) for term in total.walk() for factor in term.factors)
    total = with_extremes(total)
    addends = [_number(total.constant, digits)]
    for term, weight in total.items():
        parts = [sympy.Symbol(names[j]) ** _exponent(k, digits) for j, k in term.powers]
        parts += [_factor(as_power(factor), names, digits) for factor in term.factors]
        if weight != 1:
            parts.append(_number(weight, digits))
        addends.append(sympy.Mul(*parts[::-1], evaluate=not is_held))
    return sympy.Add(*filter(None, addends), evaluate=not is_held)


def to_latex(expression: Any) -> str:
    """A SymPy expression as LaTeX for math mode, in which every name reads as it was written."""
    import sympy

    names = {symbol: _latex_name(symbol.name) for symbol in expression.free_symbols}
    # Without a dot between them, the columns "a" and "b" would look like one column "a b".
    has_words = any(name.startswith(r"\mathrm") for name in names.values())
    return sympy.latex(expression, symbol_names=names, mul_symbol="dot" if has_words else None)


def _factor(factor: Factor | Binary, names: Sequence[str], digits: int | None) -> Any:
    import sympy

    if isinstance(factor, Binary):
        operation = {"min": sympy.Min, "max": sympy.Max, "power": sympy.Pow}[factor.name]
        sides = (to_sympy(side, names, digits) for side in (factor.left, factor.right))
        return operation(*sides) ** _exponent(factor.power, digits)
    argument = to_sympy(factor.inner, names, digits)
    value = (
        sympy.exp(argument, evaluate=False) if _would_overflow(factor) else factor.function.to_sympy(argument)
    )
    return value ** _exponent(factor.power, digits)


def _would_overflow(factor: Factor) -> bool:
    """SymPy splits exp(0.5·year − 1000) into two numbers that no float can hold, unless it is held back."""
    return factor.function == EXP and factor.inner.constant != 0


def _number(value: float, digits: int | None) -> Any:
    import sympy

    if simple := simple_form(value):
        size = sympy.Rational(simple.numerator, simple.denominator) * sympy.pi**simple.pi_power
        return size if value > 0 else -size
    return _decimal(value, digits)


def _exponent(value: float, digits: int | None) -> Any:
    import sympy

    is_fraction = 4 * value % 1 == 0 or 3 * value % 1 == 0
    return sympy.Rational(round(12 * value), 12) if is_fraction else _decimal(value, digits)


def _decimal(value: float, digits: int | None) -> Any:
    import sympy

    shortest = f"{value:.{digits}g}" if digits else repr(value)
    return sympy.Float(shortest, 15 if float(f"{float(shortest):.15g}") == float(shortest) else 17)


def _latex_name(name: str) -> str:
    from sympy.printing.latex import greek_letters_set, translate

    match = _SYMBOL.fullmatch(name)
    if match and (len(match[1]) == 1 or match[1] in greek_letters_set):
        subscript = match[2] or match[3]
        return translate(match[1]) + (f"_{{{subscript}}}" if subscript else "")
    return r"\mathrm{" + "".join(_ESCAPES.get(character, character) for character in name) + "}"
