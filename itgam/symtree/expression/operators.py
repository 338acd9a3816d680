"""The paper's three operators."""

from collections.abc import Iterable, Sequence
from itertools import combinations_with_replacement, permutations

from itgam.symtree.expression.functions import Function
from itgam.symtree.expression.terms import Term, applied


def interaction(terms: Sequence[Term]) -> list[Term]:
    """The interaction operator: the product of every pair of terms, Pᵢ + Pⱼ."""
    return [first.times(second) for first, second in combinations_with_replacement(terms, 2)]


def inverse_interaction(terms: Sequence[Term]) -> list[Term]:
    """The inverse interaction operator: the ratio of every ordered pair of terms, Pᵢ − Pⱼ."""
    return [first.times(second, -1) for first, second in permutations(terms, 2)]


def transformation(terms: Iterable[Term], functions: Sequence[Function]) -> list[Term]:
    """The transformation operator: every function of every term's interaction."""
    return [applied(function, interaction_of(term)) for term in terms for function in functions]


def interaction_of(term: Term) -> Term:
    """The interaction P of an IT term (P, t)."""
    return term.factors[0].inner.terms[0] if term.factors else term
