"""The candidate terms that the beam search tries: the paper's operators, one small step at a time."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import combinations

import numpy as np

from itgam.symtree import tuning
from itgam.symtree.expression.free import Free
from itgam.symtree.expression.functions import EXP, IDENTITY, LOG, RAMP, SQRT
from itgam.symtree.expression.grammar import Grammar
from itgam.symtree.expression.monomials import polynomial_terms, short_monomials
from itgam.symtree.expression.operators import interaction, inverse_interaction, transformation
from itgam.symtree.expression.terms import ONE, Factor, Term, applied, variable
from itgam.symtree.numerics.least_squares import Sample, squared_lengths


def by_relevance(sample: Sample) -> list[int]:
    """The columns, ordered by how much of the target or of its size a quadratic in each explains."""
    linear = sample.directions(sample.X.T.copy())
    square = sample.directions((linear / sample.root) ** 2)
    targets = sample.directions(np.array([sample.y, np.abs(sample.y - sample.mean(sample.y))]))
    strength = squared_lengths(linear @ targets.T) + squared_lengths(square @ targets.T)
    return np.argsort(-strength.round(10), kind="stable").tolist()


class Moves:
    """Where the beam search may step from a term.

    Parameters
    ----------
    grammar : Grammar
    ranking : sequence of int
        The columns, the most relevant first. Where there are many, only the first are paired.
    with_logs : bool
        Whether the columns' logarithms join the polynomial, as they should in a model of log y.
    """

    def __init__(self, grammar: Grammar, ranking: Sequence[int], with_logs: bool = False) -> None:
        self.grammar, self.ranking, self._with_logs = grammar, ranking, with_logs
        self.columns = [variable(j) for j in range(grammar.n_columns)]
        self._leading = [variable(j) for j in ranking[: tuning.PAIRED_COLUMNS]]

    @cached_property
    def first_terms(self) -> list[Term]:
        """The terms on offer to every node: the columns, and what one or two operators make of them."""
        powers = [variable(j, k) for j in range(len(self.columns)) for k in (2, 3, -1, -2, 0.5, -0.5)]
        squares = [variable(j, 2) for j in self.ranking[: tuning.PAIRED_COLUMNS]]
        few = self._leading[: tuning.FEW_COLUMNS]
        terms = self.columns + powers + interaction(self._leading) + inverse_interaction(self._leading)
        terms += self._transformed(self.columns + squares + interaction(few) + inverse_interaction(few))
        if self.grammar.wide and len(self.columns) <= 3:
            factors = self._transformed(self.columns + squares)
            terms += interaction([term for term in factors if self.grammar.is_safe(term)])
        return terms

    @cached_property
    def multipliers(self) -> list[Term]:
        """What any term may be multiplied by: a column or its inverse, and then a function of a column."""
        terms = [ONE.times(column, k) for column in self._leading for k in (1, -1)]
        terms += self._transformed(self._leading[: tuning.SHAPED_COLUMNS]) if self.grammar.wide else []
        terms = [term for term in terms if self.grammar.allows(term) and self.grammar.is_safe(term)]
        return sorted(terms, key=lambda term: len(term.factors))

    def polynomial(self) -> list[Term]:
        """The terms of a full polynomial."""
        logs = transformation(self._leading, [LOG] if self._with_logs else [])
        return [term for term in polynomial_terms(self.ranking) + logs if self.grammar.allows(term)]

    def additive(self) -> list[Term]:
        """The first terms that read one column and apply at most one function."""
        simple = (term for term in self.first_terms if len(term.factors) < 2 and len(term.columns) == 1)
        return [term for term in dict.fromkeys(simple) if self.grammar.allows(term)]

    def library(self) -> list[Term]:
        """The first terms, and longer monomials too."""
        columns = [j for j in self.ranking if j not in self.grammar.indicators]
        terms = self.first_terms + self.polynomial() + short_monomials(columns)
        return [term for term in dict.fromkeys(terms) if self.grammar.allows(term)]

    def near(self, term: Term) -> Iterator[Term]:
        """The terms one step from `term`, other than its products with the `multipliers`."""
        yield from self._exponents_moved(term)
        yield term.times(term)
        yield ONE.times(term, -1)
        if not term.factors:
            yield from self._transformed([term])
        for position, factor in enumerate(term.factors):
            rest = term.without(position)
            yield rest
            yield from (rest.times(other) for other in self._in_place_of(factor))

    def between(self, terms: Sequence[Term]) -> list[Term]:
        """The products and ratios of a node's own terms."""
        plain = [term for term in terms if not term.factors]
        return [a.times(b) for a, b in combinations(terms, 2)] + inverse_interaction(plain)

    def _exponents_moved(self, term: Term) -> Iterator[Term]:
        """The term with one of its exponents changed."""
        for j, k in term.powers:
            rest = term.without_column(j)
            yield rest
            k = round(2 * k) / 2 if isinstance(k, Free) else k
            for exponent in (-k, k + 0.5, k - 0.5, k + 1, k - 1, k + 2, k - 2):
                yield rest.times(variable(j), exponent)

    def _in_place_of(self, factor: Factor) -> Iterator[Term]:
        function, inner, power = factor
        if len(inner.terms) == 1:
            (argument,) = inner.terms
            if function != IDENTITY:
                yield argument
                yield from self._transformed([argument])
            products = (
                argument.times(column, k) for column in self._leading[: tuning.SIDE_COLUMNS] for k in (1, -1)
            )
            for other in (*self._exponents_moved(argument), *products):
                if other != ONE and not other.factors:
                    yield Term((), (Factor(function, inner.with_term(0, other), power),))

    def _transformed(self, arguments: Iterable[Term]) -> list[Term]:
        """The transformation operator, less what exponents or simpler terms already say."""
        box, functions = self.grammar.box, self.grammar.functions
        terms = []
        for argument in arguments:
            if argument.factors or argument.columns <= self.grammar.indicators:
                continue
            is_positive = all(box.low[j] >= 0 for j, _ in argument.powers)
            is_power = len(argument.powers) == 1 and argument.powers[0][1] != 1
            same = [] if not is_positive else [SQRT, RAMP, LOG] if is_power else [SQRT, RAMP]
            terms += transformation([argument], [function for function in functions if function not in same])
            if is_positive and SQRT in functions:
                terms.append(ONE.times(argument, 0.5))
            if self.grammar.wide and EXP in functions:
                terms.append(applied(EXP, argument, -1))
        return terms
