"""Sums of terms that model 1/y, y², log y or another link, and the formulas for y that they give."""

from collections.abc import Sequence
from dataclasses import replace

from itgam.symtree import tuning
from itgam.symtree.beam.moves import Moves
from itgam.symtree.beam.search import Beam
from itgam.symtree.budget import Budget
from itgam.symtree.expression.functions import EXP, LOG, SQRT
from itgam.symtree.expression.grammar import Grammar
from itgam.symtree.expression.terms import Sum
from itgam.symtree.numerics.links import Link, ShareLink, links_for
from itgam.symtree.numerics.logarithms import PowerLaw
from itgam.symtree.numerics.nonlinear import refitted
from itgam.symtree.numerics.score import Score
from itgam.symtree.state import SearchState


def run(state: SearchState) -> None:
    """Offer a reciprocal, a root or an exponential of a sum, such as m·√(u² + v²)."""
    if not state.grammar.wide:
        return
    ranking = state.moves.ranking[: tuning.SIDE_COLUMNS]
    for link in links_for(state.sample.at_most(tuning.SIDE_ROWS), state.grammar):
        if not state.front.is_solved and (link.power % 1 == 0 or state.is_thorough):
            width = max(state.options.width // 2, 1) if state.is_thorough else 1
            formulas = _formulas(link, state.grammar, ranking, state.budget, width)
            state.offer_best(formulas, tuning.LINKS_OFFERED)
            state.leads += formulas[: tuning.SHORT_LEADS]


def _formulas(
    link: Link | ShareLink, grammar: Grammar, ranking: Sequence[int], budget: Budget, width: int
) -> list[Sum]:
    """Formulas for y, from the best sum of monomials of each size for z. For log y, logarithms join them."""
    functions = tuple(f for f in grammar.functions if f == SQRT or (f == LOG and link.function == EXP))
    # A pole of 1/y is a zero of y, so the pole check waits for the whole formula.
    inside = replace(grammar, functions=functions, wide=False, poles="always")
    beam = Beam(Score(link.sample), Moves(inside, ranking, with_logs=link.function == EXP), budget, width)
    beam.search([law] for law in PowerLaw(link.sample, inside, ranking).rounded_terms())
    sums = [link.sample.fit(terms) for terms in beam.best_sets()[1:]]
    # Only here can the inner intercept be tested: in the formula for y it sets the scale.
    sums += [refitted(total._replace(constant=0.0), link.sample) for total in sums if total.constant]
    return [link.formula(total) for total in sums]
