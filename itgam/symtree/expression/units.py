"""Physical units: which terms are consistent, and which unit each constant has.

A fitted constant may carry a unit, as g does, and a fixed number may not. So sin(t) and m + t are refused
where t is a time, and sin(ω·t) and m + c·t are not.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from itgam.arrays import Floats
from itgam.errors import InputError
from itgam.symtree.expression.free import Free
from itgam.symtree.expression.functions import IDENTITY, RAMP, SQRT
from itgam.symtree.expression.terms import Factor, Sum, Term

#: The functions with f(c·z) = cᵏ·f(z), and their k. Any other needs a pure number.
_DEGREES = {IDENTITY: 1.0, RAMP: 1.0, SQRT: 0.5}


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


def parsed_unit(text: Any, owner: str) -> Any:
    """A pint unit, from its name."""
    try:
        return _registry().parse_units(str(text))
    except Exception as error:  # pint's parser raises errors of half a dozen unrelated types
        raise InputError(
            f"The unit of {owner} is {text!r}, which pint cannot read. Write it like 'kg', 'm/s**2' or ''."
        ) from error


class PhysicalUnits:
    """The units of the columns and of the formula.

    A unit is held as the exponents of the named units that it is made of, such as km and h.

    Parameters
    ----------
    columns : sequence of pint.Unit
    target : pint.Unit

    Attributes
    ----------
    dimensions : ndarray of shape (columns, base dimensions)
    target_dimension : ndarray
    """

    def __init__(self, columns: Sequence[Any], target: Any) -> None:
        parts = [dict((1 * unit).unit_items()) for unit in (*columns, target)]
        self._names = sorted(set().union(*parts))
        exponents = np.array([[part.get(name, 0) for name in self._names] for part in parts], dtype=float)
        self._columns, self._target = exponents[:-1], exponents[-1]
        sizes = [dict(_registry().get_dimensionality(name)) for name in self._names]
        bases = sorted(set().union(*sizes))
        self._to_dimension = np.array([[size.get(base, 0) for base in bases] for size in sizes], dtype=float)
        self._to_dimension = self._to_dimension.reshape(len(sizes), len(bases))
        self.dimensions, self.target_dimension = (
            units @ self._to_dimension for units in (self._columns, self._target)
        )

    def is_consistent(self, term: Term) -> bool:
        """Whether every number inside a term that needs a unit is a fitted one."""
        inner = self._inner_constants(term, _is_fitted)
        return all(isinstance(value, Free) or not self._has_dimension(unit) for _, value, unit in inner)

    def count_dimensional(self, term: Term) -> int:
        """How many constants with a dimension an outer term needs, its weight included."""
        units = [unit for _, _, unit in self._inner_constants(term, _is_fitted)]
        return sum(map(self._has_dimension, [*units, self._target - self._of_term(term, _is_fitted)]))

    def constants(self, formula: Sum) -> Iterator[tuple[Term, float, str]]:
        """What each constant of a finished formula multiplies, its value and its unit, but for a pure ±1."""
        for term, value, unit in self._constants(formula, self._target, _is_written):
            if _is_written(value) or np.abs(unit).max(initial=0) > 1e-9:
                yield term, float(value), self._text(unit)

    def _constants(
        self, total: Sum, unit: Floats, may_carry: Callable[[float], bool]
    ) -> Iterator[tuple[Term, float, Floats]]:
        for term, weight in total.addends():
            yield term, weight, unit - self._of_term(term, may_carry)
            yield from self._inner_constants(term, may_carry)

    def _inner_constants(
        self, term: Term, may_carry: Callable[[float], bool]
    ) -> Iterator[tuple[Term, float, Floats]]:
        for factor in term.factors:
            yield from self._constants(factor.inner, self._of_argument(factor, may_carry), may_carry)

    def _of_term(self, term: Term, may_carry: Callable[[float], bool]) -> Floats:
        unit = sum((float(k) * self._columns[j] for j, k in term.powers), np.zeros_like(self._target))
        for factor in term.factors:
            unit = unit + _DEGREES.get(factor.function, 0) * float(factor.power) * self._of_argument(
                factor, may_carry
            )
        return unit

    def _of_argument(self, factor: Factor, may_carry: Callable[[float], bool]) -> Floats:
        """A bracket has the unit of the addend whose weight cannot carry one."""
        addends = factor.inner.addends()
        if factor.function not in _DEGREES or not addends:
            return np.zeros_like(self._target)
        return self._of_term(min(addends, key=lambda addend: may_carry(addend[1]))[0], may_carry)

    def _has_dimension(self, unit: Floats) -> bool:
        return bool(np.abs(unit @ self._to_dimension).max(initial=0) > 1e-9)

    def _text(self, exponents: Floats) -> str:
        """The unit in the user's own units, or in base units if those are fewer: m/s**2 and not J/kg/m."""
        unit = _registry().dimensionless
        for name, k in zip(self._names, exponents, strict=True):
            unit *= _registry().Unit(name) ** round(float(k), 6)
        factor, base = _registry().get_base_units(unit)
        if np.isclose(factor, 1) and len((1 * base).unit_items()) < np.count_nonzero(exponents.round(6)):
            unit = base
        return f"{unit:~C}"


def _is_fitted(value: float) -> bool:
    return isinstance(value, Free)


def _is_written(value: float) -> bool:
    return abs(float(value)) != 1
