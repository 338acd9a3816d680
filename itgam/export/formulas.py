"""The programs of SymTree's formulas, and of a GAM that was made a formula."""

from typing import Any

from itgam import __version__
from itgam.errors import InputError
from itgam.export.expressions import translated
from itgam.export.language import Language, Program
from itgam.export.outputs import outputs_of
from itgam.export.sources import has_gap, value_of
from itgam.symtree.formula import Formula
from itgam.symtree.inputs import Variable

_REMARKS = [
    f"A formula from itgam {__version__}.",
    "A row with a new level, or with a gap where the training rows had none, gets no number.",
]


def formula_program(formula: Formula, name: str, language: Language) -> Program:
    """SymTree's formula, whose result has this name."""
    return Program({name: _expression(formula, language)}, _REMARKS)


def gam_formula_program(model: Any, language: Language) -> Program:
    """A `GAMFormula`."""
    parts = [language.number(model.intercept)]
    for piece in model.pieces:
        gap = language.undefined if piece.missing is None else language.number(piece.missing)
        cases = [(has_gap(piece.source, language), gap)]
        for code, value in piece.codes.items():
            cases.append((language.equal(value_of(piece.source, language), code), language.number(value)))
        part = language.cases(
            cases,
            _of_argument(piece, language)
            if piece.argument
            else _expression(piece.formula, language, is_guarded=False),
        )
        parts.append(language.step(piece.source.name, part))
    return Program(outputs_of(model.response, [parts], language), _REMARKS)


def _of_argument(piece: Any, language: Language) -> str:
    """A piece whose formula is in one derived value, or in the indicators of its levels."""
    x, one, zero = value_of(piece.argument, language), language.number(1), language.number(0)
    symbols = {
        variable.name: x
        if variable.level is None
        else language.cases([(language.equal(x, variable.level), one)], zero)
        for variable in piece.formula.features
    }
    return translated(piece.formula.sympy(), symbols, language)


def _expression(formula: Formula, language: Language, is_guarded: bool = True) -> str:
    """With `is_guarded` it is undefined at a gap that it has no value for."""
    expression = formula.sympy()
    names = {symbol.name for symbol in expression.free_symbols}
    used = [variable for variable in formula.features if variable.name in names]
    if len(used) > len({variable.name for variable in used}):
        raise InputError("A column is named like a level of another, as in a[b]. Rename it, and fit again.")
    used += [Variable(formula.exposure)] if formula.exposure else []
    text = translated(
        expression, {variable.name: _variable(variable, language) for variable in used}, language
    )
    # Some languages would take a gap for zero, or drop it from a minimum.
    needed = dict.fromkeys(v.column for v in used if v.fill is None and is_guarded)
    gaps = [language.is_missing(column) for column in needed]
    return language.cases([(language.either(gaps), language.undefined)], text) if gaps else text


def _variable(variable: Variable, language: Language) -> str:
    column, fill = variable.column, variable.fill
    if column.kind == "category":
        indicator = {level: float(code == variable.level) for code, level in enumerate(column.levels)}
        value = language.lookup(column, indicator, language.undefined)
    else:
        value = language.number(0) if variable.is_gap else language.variable(column)
    if fill is None and column.kind != "category":
        return value
    gap = language.undefined if fill is None else language.number(fill)
    return language.step(variable.name, language.cases([(language.is_missing(column), gap)], value))
