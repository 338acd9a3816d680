"""Formulas with real exponents and inner constants, grown from the short ones found so far."""

from itgam.symtree import tuning
from itgam.symtree.expression.numbers import has_free
from itgam.symtree.growth.search import grow
from itgam.symtree.state import SearchState


def run(state: SearchState) -> None:
    """Grow the front's formulas and the leads, into the likes of a·exp(−b·t) + c·exp(−d·t)."""
    if not state.grammar.wide:
        return
    best = state.front.best.formula
    is_plain = best.size <= 2 and not any(term.factors or has_free(term) for term in best.terms)
    is_found = is_plain and state.verdict == "law"
    is_promising = state.unexplained < tuning.VERY_CLOSE or state.grammar.n_columns <= tuning.FEW_COLUMNS
    expansions = tuning.EXPANSIONS if is_promising and not is_found else tuning.FEW_EXPANSIONS
    grow(state.front, state.front.formulas + state.leads, state.moves.ranking, state.budget, expansions)
