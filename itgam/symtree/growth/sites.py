"""The places in a formula where it can be edited."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from itgam.arrays import Floats
from itgam.symtree.expression.free import Free
from itgam.symtree.expression.functions import EXP, IDENTITY
from itgam.symtree.expression.grammar import Grammar
from itgam.symtree.expression.numbers import Path, has_free
from itgam.symtree.expression.terms import Factor, Sum, Term, Values, variable, wrapped

#: The path of `whole_site`, which is no part of the formula as it is written.
WHOLE = (-1,)


class Site(NamedTuple):
    """A sum inside a formula, or the formula itself.

    Attributes
    ----------
    total : Sum
    derivative : ndarray
        Of the whole formula by this sum, on each row.
    rebuild : callable
        Writes the formula with another sum in this one's place.
    path : tuple of int
    """

    total: Sum
    derivative: Floats
    rebuild: Callable[[Sum], Sum]
    path: Path = ()

    def inside(self, i: int, term: Term, k: int, values: Values) -> "Site":
        """The argument of factor `k`, when `term` stands as this sum's term `i`."""
        function, inner, power = term.factors[k]
        slope = function.derivative_of_power(values.of_sum(inner), power)
        derivative = self.derivative * float(self.total.weights[i]) * values.of_term(term.without(k)) * slope
        derivative[~np.isfinite(derivative)] = 0
        return Site(inner, derivative, partial(self._rebuilt, i, term, k), (*self.path, i, k))

    def _rebuilt(self, i: int, term: Term, k: int, inner: Sum) -> Sum:
        changed = term.with_factor(k, term.factors[k]._replace(inner=inner))
        return self.rebuild(self.total.with_term(i, changed))


def outer_site(formula: Sum, values: Values) -> Site:
    """The formula itself."""
    return Site(formula, np.ones(len(values.X)), lambda total: total)


def whole_site(formula: Sum, values: Values) -> Site:
    """The formula as a single bracket, which can then be multiplied or raised to a power."""
    return outer_site(Sum((wrapped(IDENTITY, formula),), (Free(1.0),)), values)._replace(path=WHOLE)


def sites_within(site: Site, values: Values) -> Iterator[Site]:
    """A site, and every sum inside it."""
    yield site
    for i, term in enumerate(site.total.terms):
        for k in range(len(term.factors)):
            yield from sites_within(site.inside(i, term, k, values), values)


def openings(site: Site, values: Values, grammar: Grammar) -> Iterator[Site]:
    """New sums, opened by writing a term of `site` in a longer way that has the same values.

    A term t becomes t/(1), t·exp(0) or t·(1), and a power xᵏ in it becomes (x)ᵏ.
    """
    one = Sum(constant=1.0)
    for i, term in enumerate(site.total.terms):
        rewritten = [(term, Factor(IDENTITY, one, -1))]
        if EXP in grammar.functions and len(site.path) <= 1:
            rewritten.append((term, Factor(EXP, Sum())))
        if has_free(term):
            rewritten.append((term, Factor(IDENTITY, one)))
        for j, k in term.powers:
            if k != 1 or has_free(term):
                rewritten.append((term.without_column(j), Factor(IDENTITY, Sum((variable(j),), (1.0,)), k)))
        for rest, factor in rewritten:
            yield site.inside(i, Term(rest.powers, (*rest.factors, factor)), len(rest.factors), values)
