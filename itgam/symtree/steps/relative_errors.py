"""The choice, before any formula is known, between equal and relative errors."""

import numpy as np

from itgam.symtree import tuning
from itgam.symtree.beam.search import Beam
from itgam.symtree.budget import Budget
from itgam.symtree.expression.terms import Sum
from itgam.symtree.numerics.least_squares import Sample
from itgam.symtree.numerics.logarithms import PowerLaw
from itgam.symtree.numerics.noise import Noise, deviance
from itgam.symtree.numerics.score import Score
from itgam.symtree.state import SearchState


def run(state: SearchState) -> None:
    """Weight the rows by 1/y² if a quick search finds the data likelier so."""
    rows = state.rows.at_most(tuning.SCREEN_ROWS)
    sizes = np.abs(rows.y[rows.y != 0])
    if not state.options.reweight or len(sizes) < max(8, tuning.LEAST_SHARE_OF_ONE_SIGN * rows.n):
        return
    least, small, large = np.quantile(sizes, [0.02, 0.1, 0.9])
    if large < tuning.LEAST_SPREAD * small:
        return
    # A target that crosses zero is near it by cancellation, and has no more digits there than elsewhere.
    is_vast = large > tuning.VAST_SPREAD * small
    noise = Noise(float(least if is_vast or np.ptp(np.sign(rows.y)) == 0 else small))
    weighted = noise.applied_to(rows)
    relative = _quick_formula(weighted, state)
    errors = np.abs(rows.y - rows.values.of_sum(relative)) / (np.abs(rows.y) + noise.offset)
    is_wide = large > tuning.WIDE_SPREAD * small
    is_fair = np.median(errors) < (tuning.FAIR_RELATIVE_ERROR if is_wide else tuning.SMALL_RELATIVE_ERROR)
    if not (is_wide or is_fair):
        return
    equal = _quick_formula(rows, state)
    evidence = deviance(rows, equal) - deviance(weighted, relative)
    # Where equal weights see nothing in a target of many sizes, a few huge rows may be hiding a law.
    has_case = is_vast or is_fair or not equal.terms
    if has_case and evidence > max(tuning.EVIDENCE_PER_ROW * rows.n, tuning.EVIDENCE):
        state.judge_anew(noise)


def _quick_formula(sample: Sample, state: SearchState) -> Sum:
    beam = Beam(Score(sample), state.moves, Budget(), 1)
    beam.run([term] for term in PowerLaw(sample, state.grammar, state.moves.ranking).rounded_terms())
    return sample.fit(beam.best.terms)
