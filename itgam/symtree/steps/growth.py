"""Formulas with real exponents and inner constants, grown from the short ones found so far."""

from itgam.symtree import tuning
from itgam.symtree.growth.search import grow
from itgam.symtree.state import SearchState


def run(state: SearchState) -> None:
    """Grow the front's formulas and the leads, into the likes of a·exp(−b·t) + c·exp(−d·t)."""
    if not state.grammar.wide:
        return
    is_promising = state.unexplained < tuning.VERY_CLOSE or state.grammar.n_columns <= tuning.FEW_COLUMNS
    expansions = tuning.EXPANSIONS if is_promising and not state.has_plain_law else tuning.FEW_EXPANSIONS
    grow(state.front, state.front.formulas + state.leads, state.moves.ranking, state.budget, expansions)
