"""The paper's three operators, and the limits on the terms that they may make."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement, permutations

from itgam.symtree.expression.functions import IDENTITY, PAPER_FUNCTIONS, SQRT, Function
from itgam.symtree.expression.intervals import Box
from itgam.symtree.expression.terms import ONE, Term, applied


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


@dataclass(frozen=True)
class Grammar:
    """Which formulas a search may write.

    Attributes
    ----------
    box : Box
        The range of the training rows.
    functions : tuple of Function
    exponents : (float, float)
        The least and the greatest exponent of a column.
    max_terms : int
    wide : bool
        Whether forms beyond plain IT terms are allowed.
    poles : {"exact", "never", "always"}
        When a term may have a pole inside the box.
    indicators : frozenset of int
        The columns that hold only 0 and 1, of which a power or a function would say nothing new.
    """

    box: Box
    functions: tuple[Function, ...] = PAPER_FUNCTIONS
    exponents: tuple[float, float] = (-8, 8)
    max_terms: int = 10
    wide: bool = True
    poles: str = "exact"
    indicators: frozenset[int] = frozenset()

    @property
    def n_columns(self) -> int:
        """The number of columns."""
        return len(self.box.low)

    def step(self, column: int) -> float:
        """The gap between a column's exponents: a half where its square root may be taken."""
        return 0.5 if SQRT in self.functions and self.box.low[column] >= 0 else 1

    def spells(self, term: Term) -> bool:
        """Whether the term keeps to the functions, the exponents and the form. Poles are checked apart."""
        least, greatest = self.exponents
        for j, k in term.powers:
            if not least <= k <= greatest or k % self.step(j) or (k != 1 and j in self.indicators):
                return False
        for function, inner, power in term.factors:
            if function != IDENTITY and function not in self.functions:
                return False
            if not min(least, 1) <= power <= greatest or power % (0.5 if SQRT in self.functions else 1):
                return False
            if not all(map(self.spells, inner.terms)) or not all(map(_is_shallow, inner.terms)):
                return False
        return term != ONE and len(term.factors) <= 3 and (self.wide or _is_plain(term))

    def is_safe(self, term: Term) -> bool:
        """Whether the term may stand in a formula that is not exact."""
        return self.poles == "always" or self.box.is_finite(term)


def _is_shallow(term: Term) -> bool:
    """Whether the term may stand inside a factor: nobody reads brackets three deep."""
    return len(term.factors) < 2 and not any(t.factors for f in term.factors for t in f.inner.terms)


def _is_plain(term: Term) -> bool:
    core = interaction_of(term)
    return not term.factors or (not core.factors and term == applied(term.factors[0].function, core))
