"""Laws among the terms that the pole check turns away."""

from dataclasses import replace

from itgam.symtree import tuning
from itgam.symtree.beam.moves import Moves
from itgam.symtree.beam.search import Beam
from itgam.symtree.numerics.score import Score
from itgam.symtree.state import SearchState


def run(state: SearchState) -> None:
    """Offer a sum with a pole, such as x + 1/x on both sides of zero, if the rows bear it out."""
    grammar, sample = state.grammar, state.sample
    if grammar.poles in ("never", "always") or not ((grammar.box.low < 0) & (grammar.box.high > 0)).any():
        return
    moves = Moves(replace(grammar, poles="always", wide=False), state.moves.ranking[: tuning.SIDE_COLUMNS])
    beam = Beam(Score(sample.at_most(tuning.SIDE_ROWS)), moves, state.budget, 1)
    beam.search()
    if sample.unexplained(formula := sample.fit(beam.best.terms)) < tuning.POLE_UNEXPLAINED:
        state.front.offer(formula)
