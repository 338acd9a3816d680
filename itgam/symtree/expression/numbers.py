"""The constants and exponents of a formula, as a flat list and back."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

from itgam.symtree.expression.free import Free
from itgam.symtree.expression.terms import Factor, Sum, Term

#: The position of a term in its sum, then of a factor in that term, then of a term in that factor, and so on.
Path = tuple[int, ...]


class Number(NamedTuple):
    """One number of a formula, and the path to the sum, the term or the factor that it belongs to."""

    value: float
    role: Literal["constant", "weight", "exponent"]
    path: Path

    @property
    def is_free(self) -> bool:
        """Whether the number is fitted."""
        return isinstance(self.value, Free)

    @property
    def is_linear(self) -> bool:
        """Whether it is the intercept or the weight of an outer term, in which the formula is linear."""
        return self.role != "exponent" and len(self.path) <= 1


def numbers_of(total: Sum, path: Path = ()) -> Iterator[Number]:
    """A sum's constant, and then of each term its weight, its columns' exponents and its factors' numbers."""
    yield Number(total.constant, "constant", path)
    for i, (term, weight) in enumerate(total.items()):
        yield Number(weight, "weight", (*path, i))
        for _, exponent in term.powers:
            yield Number(exponent, "exponent", (*path, i))
        for k, factor in enumerate(term.factors):
            yield from numbers_of(factor.inner, (*path, i, k))
            yield Number(factor.power, "exponent", (*path, i, k))


def free_numbers(total: Sum) -> list[Number]:
    """The numbers that are fitted, in the order of `numbers_of`."""
    return [number for number in numbers_of(total) if number.is_free]


def has_free(term: Term) -> bool:
    """Whether any number inside a term is fitted."""
    if any(isinstance(exponent, Free) for _, exponent in term.powers):
        return True
    return any(
        any(isinstance(value, Free) for value in (power, inner.constant, *inner.weights))
        or any(map(has_free, inner.terms))
        for _, inner, power in term.factors
    )


def mapped(total: Sum, change: Callable[[float], float]) -> Sum:
    """The formula with `change` applied to each number, in the order of `numbers_of`.

    A column or a factor whose exponent becomes a fixed zero is left out.
    """
    constant, terms, weights = change(total.constant), [], []
    for term, weight in total.items():
        weights.append(change(weight))
        powers = [(j, change(exponent)) for j, exponent in term.powers]
        factors = [Factor(f.function, mapped(f.inner, change), change(f.power)) for f in term.factors]
        terms.append(Term(tuple(p for p in powers if p[1]), tuple(f for f in factors if f.power)))
    return Sum(tuple(terms), tuple(weights), constant)


def with_free(total: Sum, values: Iterable[float]) -> Sum:
    """The formula with `values`, which may be free or fixed, in place of its free numbers."""
    remaining = iter(values)
    return mapped(total, lambda value: next(remaining) if isinstance(value, Free) else value)


def with_one_fixed(total: Sum, position: int, value: float) -> Sum:
    """The formula with its free number at `position` fixed at `value`."""
    values = [number.value for number in free_numbers(total)]
    values[position] = float(value)
    return with_free(total, values)


def frozen(total: Sum) -> Sum:
    """The formula with every number fixed where it stands."""
    return mapped(total, float)


def skeleton(total: Sum) -> Sum:
    """What formulas share that differ only in the values of their free numbers."""
    return mapped(total, lambda value: Free(1.0) if isinstance(value, Free) else value)
