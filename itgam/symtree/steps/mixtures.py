"""Sums of plain terms and of the wider terms that other steps found."""

from itgam.symtree import tuning
from itgam.symtree.growth.search import grow
from itgam.symtree.state import SearchState
from itgam.symtree.steps.sums import offering_best_sums


def run(state: SearchState) -> None:
    """Let the beam build on the front's formulas, and grow the result if it is the new best."""
    if not state.grammar.wide:
        return
    before = state.front.best
    with offering_best_sums(state):
        state.beam.run(formula.terms for formula in state.front.formulas)
    best = state.front.best
    if best is not before and best.formula.size <= tuning.LAW_TERMS and not state.front.is_solved:
        grow(
            state.front, [state.front.best.formula], state.moves.ranking, state.budget, tuning.LAST_EXPANSIONS
        )
