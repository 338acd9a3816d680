"""More growth, if the formula that growth found shows the weights to have been wrong."""

import numpy as np

from itgam.symtree import tuning
from itgam.symtree.growth.search import grow
from itgam.symtree.state import SearchState
from itgam.symtree.steps import error_model


def run(state: SearchState) -> None:
    """Choose the weights again, and grow under them if they have changed much and a law seems near."""
    before = state.sample.weights
    error_model.run(state)
    has_changed = np.std(np.log(state.sample.weights / before)) > tuning.NEW_WEIGHTS
    if state.grammar.wide and has_changed and state.unexplained < tuning.VERY_CLOSE:
        starts = state.front.formulas + state.leads
        grow(state.front, starts, state.moves.ranking, state.budget, tuning.EXPANSIONS // 2)
