"""Sums of terms, by beam search."""

from collections.abc import Iterator
from contextlib import contextmanager

from itgam.symtree.numerics.logarithms import PowerLaw
from itgam.symtree.state import SearchState


def run(state: SearchState) -> None:
    """Offer the best sum of each size, such as 2·log a + sin b·cos c."""
    laws = PowerLaw(state.sample, state.grammar, state.moves.ranking).rounded_terms()
    with offering_best_sums(state):
        state.beam.search([*([law] for law in laws), state.options.start])


@contextmanager
def offering_best_sums(state: SearchState) -> Iterator[None]:
    """On leaving, offer what the beam has found, even if a budget has cut it short."""
    try:
        yield
    finally:
        for terms in state.beam.best_sets():
            state.front.offer(state.sample.fit(terms))
