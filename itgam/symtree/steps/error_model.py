"""The choice, once a formula is known, of how its errors grow with the target."""

from itertools import product

import numpy as np

from itgam.symtree import tuning
from itgam.symtree.numerics.noise import Noise, deviance
from itgam.symtree.numerics.nonlinear import refitted
from itgam.symtree.state import SearchState


def run(state: SearchState) -> None:
    """Judge the front under the weights that make the best formula's errors likeliest."""
    if state.options.reweight and not state.front.best.is_exact and state.unexplained < tuning.ROUGH:
        noise = _likeliest(state)
        if noise or state.noise:
            state.judge_anew(noise)


def _likeliest(state: SearchState) -> Noise | None:
    """Variances in proportion to the fitted values or to their squares, if the evidence is strong."""
    rows, formula = state.rows, state.front.best.formula
    least, typical = np.quantile(np.abs(rows.values.of_sum(formula)), [0.01, 0.5])
    offsets = [offset for offset in (0.1 * least, 0.03 * typical, 0.3 * typical, 3 * typical) if offset > 0]

    def misfit(noise: Noise | None) -> float:
        sample = noise.applied_to(rows) if noise else rows
        return deviance(sample, refitted(formula, sample, hasty=True))

    misfits = {
        noise: misfit(noise) for noise in (Noise(float(c), k, formula) for c, k in product(offsets, (2, 1)))
    }
    # The weights that the search began on need less evidence to stay than others do to come.
    needed = 0 if state.noise else max(tuning.EVIDENCE_PER_ROW * rows.n, tuning.EVIDENCE)
    to_beat = misfit(None) - needed
    return min(
        (noise for noise in misfits if misfits[noise] < to_beat), key=misfits.__getitem__, default=None
    )
