"""A feature's values, from the input columns."""

from collections.abc import Mapping

from itgam.data.columns import Column
from itgam.data.date_parts import DatePart
from itgam.data.products import Product
from itgam.data.sources import Confined, Pair, Source
from itgam.data.symbolic import derived_expression, is_derived
from itgam.errors import InputError
from itgam.export.expressions import translated
from itgam.export.language import Language


def value_of(source: Source, language: Language) -> str:
    """The expression of a numeric feature, for rows in which it has no gap."""
    if isinstance(source, Column):
        return language.variable(source)
    if is_derived(source):
        symbols = {column.name: language.variable(column) for column in source.columns}
        return translated(derived_expression(source), symbols, language)
    if isinstance(source, DatePart):
        (per_day, start, length), days = source.cycle, language.variable(source.column)
        days = language.call("floor", days) if source.kind == "category" else days
        return wrapped(
            f"({language.number(per_day)} * {days} + {language.number(start)})", 0, length, language
        )
    if isinstance(source, Confined):
        x, low, high = (
            value_of(source.inner, language),
            language.number(source.low),
            language.number(source.high),
        )
        if source.wraps:
            return wrapped(x, source.low, source.high, language)
        return language.call("min", language.call("max", x, low), high)
    raise InputError(f"The feature {source.name!r} is of a kind that cannot be exported. Fit without it.")


def by_level(source: Source, values: Mapping[float, float], otherwise: str, language: Language) -> str:
    """The value of a row's level, from those of the levels' codes."""
    if isinstance(source, Column) and source.kind == "category":
        return language.lookup(source, {source.levels[int(code)]: values[code] for code in values}, otherwise)
    x = value_of(source, language)
    return language.cases(
        [(language.equal(x, code), language.number(values[code])) for code in values], otherwise
    )


def wrapped(x: str, start: float, end: float, language: Language) -> str:
    """The same point of a cycle, between its start and its end."""
    length = language.number(end - start)
    return f"({x} - {length} * {language.call('floor', f'({x} - {language.number(start)}) / {length}')})"


def has_gap(source: Source, language: Language) -> str:
    """The condition that a feature has no value."""
    divisors = source.below if isinstance(source, Product) else ()
    conditions = [language.is_missing(column) for column in source.columns]
    for column, codes in zip(source.columns, source.gaps, strict=True) if isinstance(source, Pair) else ():
        conditions += [
            language.equal(language.variable(column), code) for code in codes if column.kind != "category"
        ]
    return language.either(conditions + [language.equal(language.variable(column), 0) for column in divisors])
