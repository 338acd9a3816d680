"""A feature's values, from the input columns."""

from itgam.data.columns import Column
from itgam.data.products import Product, Source, columns_of
from itgam.errors import InputError
from itgam.export.language import Language


def value_of(source: Source, language: Language) -> str:
    """The expression of a numeric feature, for rows in which it has no gap."""
    if isinstance(source, Column):
        return language.variable(source)
    if isinstance(source, Product):
        above, below = (map(language.variable, side) for side in (source.above, source.below))
        return f"({' / '.join([' * '.join(above), *below])})"
    raise InputError(f"The feature {source.name!r} is of a kind that cannot be exported. Fit without it.")


def has_gap(source: Source, language: Language) -> str:
    """The condition that a feature has no value."""
    divisors = source.below if isinstance(source, Product) else ()
    conditions = [language.is_missing(column) for column in columns_of(source)]
    return language.either(conditions + [language.equal(language.variable(column), 0) for column in divisors])
