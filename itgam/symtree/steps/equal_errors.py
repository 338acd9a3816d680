"""A second try under equal weights, if relative ones have led nowhere.

Where large terms of a law cancel, the target is small but its errors are not, and under relative weights
those few rows hide every part of the law.
"""

from itgam.symtree import tuning
from itgam.symtree.state import SearchState
from itgam.symtree.steps import links, products, sums


def run(state: SearchState) -> None:
    """Repeat the main steps under equal weights, and keep those unless the relative ones showed promise."""
    if state.noise is None or state.unexplained < tuning.CLOSE:
        return
    noise, unexplained, formulas = state.noise, state.unexplained, state.front.formulas
    state.judge_anew(None)
    for step in (sums, products, links):
        if not state.front.is_solved:
            step.run(state)
    if not state.front.is_solved and unexplained < tuning.HOPELESS:
        state.judge_anew(noise)
        for formula in formulas:
            state.front.offer(formula)
