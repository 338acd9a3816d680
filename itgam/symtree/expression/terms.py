"""The Interaction-Transformation data structure, and its values on rows of data.

An IT term t(∏ xⱼ^kⱼ) is a `Term` with powers alone, or with one `Factor` alone. The wider forms use the
same three types: a term may have both, and a factor's argument is itself a `Sum`. They are tuples because
the searches hash and compare them by the hundred thousand. Any number in them may be `Free`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from itgam.arrays import Floats
from itgam.symtree.expression.free import as_number
from itgam.symtree.expression.functions import Function

#: The most memory for the values of powers and factors, on one set of rows.
_CACHE_BYTES = 64e6


class Term(NamedTuple):
    """A product of powers of columns, and of factors.

    Attributes
    ----------
    powers : tuple of (column, exponent)
        In column order, with no zero exponent.
    factors : tuple of Factor
    """

    powers: tuple[tuple[int, float], ...] = ()
    factors: tuple[Factor, ...] = ()

    @property
    def size(self) -> int:
        """How many terms this counts as: one, and one more for each further term inside a factor."""
        return 1 + sum(factor.inner.size - 1 for factor in self.factors)

    @property
    def columns(self) -> set[int]:
        """The columns that the term reads."""
        return {j for j, _ in self.powers}.union(*(factor.inner.columns for factor in self.factors))

    def without(self, position: int) -> Term:
        """This term less one of its factors."""
        return Term(self.powers, self.factors[:position] + self.factors[position + 1 :])

    def with_factor(self, position: int, factor: Factor) -> Term:
        """This term with another factor at one position."""
        return Term(self.powers, (*self.factors[:position], factor, *self.factors[position + 1 :]))

    def without_column(self, column: int) -> Term:
        """This term less its power of one column."""
        return Term(tuple((j, k) for j, k in self.powers if j != column), self.factors)

    def times(self, other: Term, power: float = 1) -> Term:
        """This term multiplied by a power of another."""
        powers = _added_powers(self.powers, other.powers, power) if other.powers else self.powers
        if not other.factors:
            return Term(powers, self.factors)
        mine = [((factor.function, factor.inner), factor.power) for factor in self.factors]
        theirs = [((factor.function, factor.inner), factor.power) for factor in other.factors]
        return Term(
            powers, tuple(Factor(function, inner, k) for (function, inner), k in _added(mine, theirs, power))
        )


class Factor(NamedTuple):
    """``function(inner) ** power``."""

    function: Function
    inner: Sum
    power: float = 1


class Sum(NamedTuple):
    """``constant + Σ weights[i] · terms[i]``."""

    terms: tuple[Term, ...] = ()
    weights: tuple[float, ...] = ()
    constant: float = 0.0

    @property
    def size(self) -> int:
        """The number of terms, those inside factors included and constants not."""
        return sum(term.size for term in self.terms)

    @property
    def columns(self) -> set[int]:
        """The columns that the sum reads."""
        return set().union(*(term.columns for term in self.terms))

    def items(self) -> Iterator[tuple[Term, float]]:
        """Each term with its weight."""
        return zip(self.terms, self.weights, strict=True)

    @property
    def is_bare(self) -> bool:
        """Whether the sum is just one term, with no weight and no constant."""
        return self.weights == (1,) and self.constant == 0

    def addends(self) -> list[tuple[Term, float]]:
        """Each term with its weight, after the constant, if there is one, as the weight of `ONE`."""
        return [(ONE, self.constant), *self.items()] if self.constant else list(self.items())

    def plus(self, term: Term, weight: float) -> Sum:
        """The sum with one more term."""
        return collected([*self.items(), (term, weight)], self.constant)

    def without(self, position: int) -> Sum:
        """The sum less one of its terms."""
        before, after = slice(position), slice(position + 1, None)
        return Sum(
            self.terms[before] + self.terms[after], self.weights[before] + self.weights[after], self.constant
        )

    def with_term(self, position: int, term: Term) -> Sum:
        """The sum with another term, of the same weight, at one position."""
        return self._replace(terms=(*self.terms[:position], term, *self.terms[position + 1 :]))

    def divided(self, divisor: float) -> Sum:
        """The sum divided by a number."""
        return Sum(self.terms, tuple(w / divisor for w in self.weights), self.constant / divisor)

    def walk(self) -> Iterator[Term]:
        """Every term, at any depth."""
        for term in self.terms:
            yield term
            for factor in term.factors:
                yield from factor.inner.walk()


ONE = Term()


def _added(first: Iterable[tuple[Any, float]], second: Iterable[tuple[Any, float]], times: float) -> Any:
    exponents = dict(first)
    for base, k in second:
        exponents[base] = exponents.get(base, 0) + times * k
        if not exponents[base]:
            del exponents[base]
    return tuple(sorted(exponents.items()))


_added_powers = lru_cache(20_000)(_added)


def monomial(exponents: Iterable[tuple[int, float]]) -> Term:
    """The interaction ∏ xⱼ^kⱼ, from pairs (j, kⱼ)."""
    return Term(tuple(sorted((int(j), as_number(k)) for j, k in exponents if k)))


def variable(column: int, exponent: float = 1) -> Term:
    """One column, or a power of it."""
    return Term(((column, exponent),))


def applied(function: Function, argument: Term, scale: float = 1, shift: float = 0, power: float = 1) -> Term:
    """The term ``function(scale · argument + shift) ** power``."""
    return wrapped(function, Sum((argument,), (as_number(scale),), as_number(shift)), power)


def wrapped(function: Function, inner: Sum, power: float = 1) -> Term:
    """The term ``function(inner) ** power``."""
    return Term((), (Factor(function, inner, power),))


def collected(items: Iterable[tuple[Term, float]], constant: float = 0.0) -> Sum:
    """The sum of weighted terms, with like terms joined and weights of zero left out."""
    weights = {ONE: as_number(constant)}
    for term, weight in items:
        weights[term] = weights.get(term, 0.0) + as_number(weight)
    constant = weights.pop(ONE)
    kept = sorted((term for term in weights if weights[term]), key=lambda term: (len(term.factors), term))
    return Sum(tuple(kept), tuple(weights[term] for term in kept), constant)


class Values:
    """The values of terms on fixed rows. Each power and factor is computed once, within a bounded memory.

    Outside a term's domain the value is NaN or infinite. Callers choose whether NumPy warns of that.

    Parameters
    ----------
    X : ndarray of shape (rows, columns)
    """

    def __init__(self, X: Floats) -> None:
        self.X = X
        self._known: dict[Any, Floats] = {(): np.ones(len(X))}
        self._capacity = max(32, _CACHE_BYTES / (8 * len(X)))

    def of_term(self, term: Term) -> Floats:
        """One term's values. The array is shared, and must not be written to."""
        values = self._part(term.powers)
        for factor in term.factors:
            values = values * self._part(factor)
        return values

    def of_terms(self, terms: Sequence[Term]) -> Floats:
        """An array with one row for each term."""
        return np.array([self.of_term(term) for term in terms]).reshape(len(terms), len(self.X))

    def of_sum(self, total: Sum) -> Floats:
        """A sum's values. The array may be shared too."""
        if total.is_bare:
            return self.of_term(total.terms[0])
        values = np.full(len(self.X), float(total.constant))
        for term, weight in total.items():
            values += float(weight) * self.of_term(term)
        return values

    def _part(self, part: Any) -> Floats:
        values = self._known.get(part)
        if values is None:
            if len(self._known) > self._capacity:
                self._known = {(): self._known[()]}
            values = self._known[part] = self._compute(part)
        return values

    def _compute(self, part: Any) -> Floats:
        if isinstance(part, Factor):
            return part.function.evaluate(self.of_sum(part.inner)) ** float(part.power)
        if len(part) > 1:
            return self._part(part[:-1]) * self._part(part[-1:])
        ((column, exponent),) = part
        return self.X[:, column] ** float(exponent)
