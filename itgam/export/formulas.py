"""The programs of SymTree's formulas, and of a GAM that was made a formula."""

from typing import Any

import numpy as np

from itgam import __version__
from itgam.data.sources import Source
from itgam.errors import InputError
from itgam.export.expressions import translated
from itgam.export.language import Language, Program
from itgam.export.outputs import outputs_of
from itgam.export.sources import by_level, has_gap, value_of
from itgam.symtree.expression.export import to_sympy
from itgam.symtree.formula import Formula
from itgam.symtree.inputs import Variable

_ORIGIN = f"A formula from itgam {__version__}."
_NOVEL = "A row with a new level, or with a gap where the training rows had none, gets {}."


def formula_program(formula: Formula, name: str, language: Language) -> Program:
    """SymTree's formula, whose result has this name."""
    return Program({name: _expression(formula, language)}, [_ORIGIN, _NOVEL.format("no number")])


def gam_formula_program(model: Any, language: Language) -> Program:
    """A `GAMFormula`."""
    parts = [language.number(model.intercept)]
    for piece in model.pieces:
        novel = language.undefined if piece.average is None else language.number(piece.average)
        gap = novel if piece.missing is None else language.number(piece.missing)
        cases = [(has_gap(piece.source, language), gap)]
        for code, value in piece.codes.items():
            cases.append((language.equal(value_of(piece.source, language), code), language.number(value)))
        parts.append(language.step(piece.source.name, language.cases(cases, _piece(piece, novel, language))))
    is_strict = any(piece.average is None for piece in model.pieces)
    remarks = [_ORIGIN, _NOVEL.format("no number" if is_strict else "the average effect")]
    return Program(outputs_of(model.response, [parts], language), remarks)


def _piece(piece: Any, novel: str, language: Language) -> str:
    """A piece in the rows that have neither a gap nor a code. `novel` is its value at a new level."""
    meanings, last = piece.meanings(), (piece.arguments or [piece.source])[-1]
    codes = piece.levels
    if not codes and any(level is not None for _, level in meanings):  # an older file lists no levels
        codes = tuple(map(float, range(len(piece.formula.features[0].column.levels))))
    if all(level is not None for _, level in meanings) and codes:
        values = piece.along(np.array(codes))
        return by_level(last, dict(zip(codes, values, strict=True)), novel, language)

    def step(source: Source, expression: str) -> str:
        # A step is computed for every row, so it must be safe at a gap, where its value is not used.
        return language.step(
            source.name, language.cases([(has_gap(piece.source, language), zero)], expression)
        )

    one, zero = language.number(1), language.number(0)
    level_of_row = codes and step(
        last, by_level(last, {c: i for i, c in enumerate(codes, 1)}, zero, language)
    )
    symbols = {
        name: step(argument, value_of(argument, language))
        if level is None
        else language.cases([(language.equal(str(level_of_row), codes.index(level) + 1), one)], zero)
        for name, (argument, level) in zip(piece.placeholders, meanings, strict=True)
    }
    text = translated(to_sympy(piece.formula.total, piece.placeholders), symbols, language)
    return language.cases([(language.equal(level_of_row, 0), novel)], text) if level_of_row else text


def _expression(formula: Formula, language: Language) -> str:
    """It is undefined at a gap that it has no value for."""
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
    needed = dict.fromkeys(v.column for v in used if v.fill is None)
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
