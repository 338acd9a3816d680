"""One term of a GAM as a short expression: its values, and how it is written."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from itgam.arrays import Bools, Floats
from itgam.data.columns import label
from itgam.data.sources import Confined, Source
from itgam.data.symbolic import derived_expression, is_derived
from itgam.gam.basis import is_far, is_missing
from itgam.gam.novelty import Novelty
from itgam.schema import stored
from itgam.symtree.expression.export import to_sympy
from itgam.symtree.expression.functions import IDENTITY
from itgam.symtree.expression.rounding import rounded, rounded_number
from itgam.symtree.expression.terms import Sum, Values, collected, variable, wrapped
from itgam.symtree.expression.text import sum_text
from itgam.symtree.formula import Formula


@stored("Piece", "source", "formula", "missing", "codes", "argument", "second_argument", "levels", "average")
@dataclass(frozen=True, eq=False)
class Piece:
    """A feature's part of the linear predictor.

    Attributes
    ----------
    formula : Formula
        It has no constant.
    missing : float or None
        Its value where the feature is missing, if training had such rows.
    codes : dict
        Its value at each of the feature's isolated values.
    argument, second_argument : Source or None
        What the formula's first and second column stand for. Without them it is in the input columns.
    levels : tuple of float
        If the last argument has levels, the encoded value of each. Any other value is new.
    average : float or None
        Its value at a new level or a new gap. With None, those are errors.
    """

    source: Source
    formula: Formula
    missing: float | None
    codes: dict[float, float] = field(default_factory=dict)
    argument: Source | None = None
    second_argument: Source | None = None
    levels: tuple[float, ...] = ()
    average: float | None = None

    @property
    def weights(self) -> list[float]:
        return [
            *self.formula.total.weights,
            *self.codes.values(),
            *([] if self.missing is None else [self.missing]),
        ]

    @property
    def arguments(self) -> list[Source]:
        given = [argument for argument in (self.argument, self.second_argument) if argument]
        return given or list(dict.fromkeys(feature.column for feature in self.formula.features))

    @property
    def held(self) -> list[Confined]:
        """The arguments that are held within a range."""
        return [one for one in self.arguments if isinstance(one, Confined) and not one.wraps]

    @property
    def placeholders(self) -> list[str]:
        """Names for the formula's variables that hold none of the user's text."""
        return [f"v{j}" for j in range(len(self.formula.features))]

    def meanings(self) -> list[tuple[Source, float | None]]:
        """For each variable its argument, and for an indicator the value at which it is 1."""
        columns = dict.fromkeys(feature.column for feature in self.formula.features)
        arguments = dict(zip(columns, self.arguments, strict=False))
        return [
            (arguments[column], self.levels[level] if self.levels and level is not None else level)
            for column, level, *_ in self.formula.features
        ]

    def with_weights(self, weights: Floats) -> "Piece":
        total = self.formula.total
        total = total._replace(weights=tuple(weights[: len(total.terms)].tolist()))
        missing = None if self.missing is None else float(weights[-1])
        codes = dict(zip(self.codes, weights[len(total.terms) :].tolist(), strict=False))
        return replace(self, formula=replace(self.formula, total=total), missing=missing, codes=codes)

    def shown_with(self, digits: int) -> "Piece":
        """The same piece, to be printed with this many significant digits."""
        return replace(self, formula=replace(self.formula, digits=digits))

    def as_printed(self, digits: int) -> "Piece":
        """The piece with its constants rounded as they are printed."""
        inside = replace(self, formula=replace(self.formula, total=rounded(self.formula.total, digits)))
        return inside.with_weights(np.array([rounded_number(weight, digits) for weight in self.weights]))

    # Its values

    def effect(self, frame: pd.DataFrame) -> Floats:
        """Its value in these rows. It is not finite where the piece is undefined."""
        x = self.source.encode(frame, strict=self.average is None)
        if self.argument:
            return self.at(x)
        return self.at(x, np.column_stack([column.encode(frame) for column in self.arguments] or [x]))

    def at(self, x: Floats, inputs: Floats | None = None) -> Floats:
        """Its value where the feature is `x`. A formula that is in the input columns needs those `inputs`."""
        with np.errstate(all="ignore"):
            effect = self.terms_at(x if inputs is None else inputs) @ self.formula.total.weights
        for code, value in self.codes.items():
            effect[x == code] = value
        if self.missing is not None:
            effect[is_missing(x)] = self.missing
        is_gap, is_new = self._unknown(x)
        effect[is_gap | is_new] = np.nan if self.average is None else self.average
        return effect

    def along(self, x: Floats) -> Floats:
        """The formula alone, with no regard to codes, gaps and new levels."""
        return self.terms_at(x) @ self.formula.total.weights

    def terms_at(self, x: Floats) -> Floats:
        """A column for each of the formula's terms. `x` has one for each argument."""
        sides = {
            argument: argument.of(side) if isinstance(argument, Confined) else side
            for argument, side in zip(self.arguments, _sides(x).T, strict=False)
        }
        X = np.zeros((len(x), len(self.formula.features)), order="F")
        for j, (argument, level) in enumerate(self.meanings()):
            X[:, j] = sides[argument] if level is None else sides[argument] == level
        with np.errstate(all="ignore"):
            return Values(X).of_terms(self.formula.total.terms).T

    def novelties(self, frame: pd.DataFrame) -> list[Novelty]:
        """The rows that are unlike those of training."""
        if self.average is None:
            return []
        name, values = self.source.name, self.source.encode(frame, strict=False)
        is_gap, is_new = self._unknown(values)
        is_beyond = np.zeros(len(frame), dtype=bool)
        for argument, x in zip(self.held, _sides(values).T, strict=False):
            is_beyond |= is_far(x, argument.low, argument.high) & ~np.isin(x, list(self.codes))
        found = [
            Novelty(name, is_gap, "no value", "the average effect"),
            Novelty(name, is_new, "a new level", "the average effect"),
            Novelty(name, is_beyond, "a value far out of range", "the effect at the nearest end"),
        ]
        return [novelty for novelty in found if novelty.rows.any()]

    def _unknown(self, values: Floats) -> tuple[Bools, Bools]:
        """The gaps, if training had none, and the new levels."""
        is_gap, is_known = is_missing(values), np.isin(_sides(values)[:, -1], self.levels)
        return is_gap & (self.missing is None), ~is_gap & ~is_known & bool(self.levels)

    # How it is written

    def text(self, digits: int | None, clip: bool) -> str:
        """Its formula in the input columns. With `clip`, each is held within its range."""
        names = self._written(lambda argument: _argument_text(argument, clip), name_text)
        total = _by_level(self.formula.total) if self.levels and self.second_argument else self.formula.total
        text = sum_text(total, self.placeholders, digits)
        return re.sub(r"\bv(\d+)", lambda match: names[int(match[1])], text)

    def sympy(self, digits: int | None, clip: bool) -> Any:
        """The same as a SymPy expression."""
        import sympy

        values = self._written(lambda argument: _argument_expression(argument, clip), sympy.Symbol)
        expression = to_sympy(self.formula.total, self.placeholders, digits)
        with sympy.evaluate(False):  # `to_sympy` has held back what would overflow if it were multiplied out
            return expression.xreplace(dict(zip(map(sympy.Symbol, self.placeholders), values, strict=True)))

    def _written(self, of_number: Callable[[Source], Any], of_indicator: Callable[[str], Any]) -> list[Any]:
        return [
            of_number(argument) if level is None else of_indicator(feature.name)
            for feature, (argument, level) in zip(self.formula.features, self.meanings(), strict=True)
        ]


def name_text(name: str) -> str:
    """A name as a formula has it."""
    return sum_text(Sum((variable(0),), (1.0,)), [name], None)


def _by_level(total: Sum) -> Sum:
    """A sum in one number and some indicators, with each indicator taken outside a bracket."""
    items = []
    for j in sorted(total.columns - {0}):
        inner = collected(
            (term.without_column(j), weight) for term, weight in total.items() if j in term.columns
        )
        if len(inner.addends()) > 1:
            items.append((variable(j).times(wrapped(IDENTITY, inner)), 1.0))
        else:
            items += [(term.times(variable(j)), weight) for term, weight in inner.addends()]
    return Sum(tuple(term for term, _ in items), tuple(weight for _, weight in items))


def _sides(values: Floats) -> Floats:
    return values[:, None] if values.ndim == 1 else values


def _argument_text(argument: Source, clip: bool) -> str:
    if not isinstance(argument, Confined):
        return (
            f"({derived_expression(argument, name_text)})"
            if is_derived(argument)
            else name_text(argument.name)
        )
    x, low, high = _argument_text(argument.inner, clip), label(argument.low), label(argument.high)
    if not clip:
        return x
    return (
        f"({low} + ({x} - {low}) % ({high} - {low}))" if argument.wraps else f"min(max({x}, {low}), {high})"
    )


def _argument_expression(argument: Source, clip: bool) -> Any:
    import sympy

    if not isinstance(argument, Confined):
        return derived_expression(argument) if is_derived(argument) else sympy.Symbol(argument.name)
    x = _argument_expression(argument.inner, clip)
    if not clip:
        return x
    low, high = (to_sympy(Sum(constant=end), []) for end in (argument.low, argument.high))
    return low + sympy.Mod(x - low, high - low) if argument.wraps else sympy.Min(sympy.Max(x, low), high)
