"""A formula to predict with, where no law was found."""

from functools import partial

from itgam.symtree import tuning
from itgam.symtree.beam.search import Beam
from itgam.symtree.growth.search import grow
from itgam.symtree.numerics.score import ApproximationScore
from itgam.symtree.state import SearchState
from itgam.symtree.steps.sums import offering_best_sums


def run(state: SearchState) -> None:
    """Search again under the score for approximations, unless the best formula is a law or a constant."""
    best = state.front.best
    if state.unexplained < tuning.PRECISE or state.verdict != "approximation":
        return
    if not best.formula.terms and not state.options.has_signal:
        if state.noise:
            state.judge_anew(None)
        return
    # A short, close formula may be a law with much noise, whose weights are worth keeping.
    unexplained = max(state.unexplained, state.rows.unexplained(best.formula))
    may_be_law = best.formula.size <= 2 and unexplained < tuning.ROUGH
    score = partial(ApproximationScore, rows=state.options.informative_rows)
    state.judge_anew(state.noise if may_be_law else None, score)
    # A beam that may fill with wild sums would leave the front with none of their sizes.
    judge, width = state.front.judge, max(state.options.width // 2, 1)
    state.beam = Beam(judge.score, state.moves, state.budget, width, judge.is_tame)
    with offering_best_sums(state):
        state.beam.search(formula.terms for formula in state.front.formulas)
    if state.grammar.wide:
        grow(
            state.front, [state.front.best.formula], state.moves.ranking, state.budget, tuning.LAST_EXPANSIONS
        )
