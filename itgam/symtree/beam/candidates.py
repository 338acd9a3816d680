"""The beam's candidate terms as batchs of unit-length columns, kept within a bounded memory."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from itgam.arrays import Floats
from itgam.symtree.beam.moves import Moves
from itgam.symtree.expression.terms import Term
from itgam.symtree.numerics.score import Score

#: The most memory for the columns of the neighbours of terms.
_CACHE_BYTES = 1e8


class CandidateSet(NamedTuple):
    """Candidates: the direction and cost of each, and a function from a position to the term itself."""

    directions: Floats
    costs: Floats
    term: Callable[[int], Term]


class Candidates:
    """Turns moves into batchs.

    Parameters
    ----------
    score : Score
    moves : Moves
    """

    def __init__(self, score: Score, moves: Moves) -> None:
        self.score, self.sample, self.moves = score, score.sample, moves
        self._near: dict[Term, CandidateSet] = {}
        self._multipliers = moves.multipliers
        self._values = self.sample.values.of_terms(self._multipliers)
        self._costs = np.array([2 * score.length(term) * score.bend_price for term in self._multipliers])

    @cached_property
    def first(self) -> CandidateSet:
        """The terms on offer to every node."""
        return self.batch(self.moves.first_terms)

    def batch(self, candidates: Iterable[Term]) -> CandidateSet:
        """Those of `candidates` that the grammar allows."""
        terms = [term for term in dict.fromkeys(candidates) if self.moves.grammar.allows(term)]
        directions = self.sample.directions(self.sample.values.of_terms(terms))
        return CandidateSet(
            directions, np.array([self.score.cost(term) for term in terms]), terms.__getitem__
        )

    def near(self, term: Term) -> CandidateSet:
        """The terms one step from `term`."""
        batch = self._near.pop(term, None) or self._neighbours(term)
        # A dict keeps its order, so the first key is the one longest unused.
        if len(self._near) * batch.directions.nbytes > _CACHE_BYTES:
            del self._near[next(iter(self._near))]
        self._near[term] = batch
        return batch

    def _neighbours(self, term: Term) -> CandidateSet:
        listed, multipliers = self.batch(self.moves.near(term)), self._multipliers
        # Most neighbours are products, whose columns take one multiplication. Few of those terms are ever
        # needed, so they are written only when asked for.
        count = len(multipliers) if len(term.factors) < 2 else sum(not m.factors for m in multipliers)
        products = self.sample.directions(self._values[:count] * self.sample.values.of_term(term))
        first = len(listed.costs)
        return CandidateSet(
            np.vstack([listed.directions, products]),
            np.concatenate([listed.costs, self._costs[:count] + self.score.cost(term)]),
            lambda i: listed.term(i) if i < first else term.times(multipliers[i - first]),
        )
