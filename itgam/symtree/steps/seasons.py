"""A wave of more cycles than growth tries, such as the week in a year of days."""

import numpy as np
from scipy.special import chdtri

from itgam.symtree import tuning
from itgam.symtree.expression.free import Free
from itgam.symtree.expression.functions import SIN
from itgam.symtree.expression.terms import applied, variable
from itgam.symtree.growth.shapes import FREQUENCIES
from itgam.symtree.state import SearchState

#: Frequencies for each cycle over the range. With four, the nearest keeps nine tenths of a peak's power.
_OVERSAMPLING = 4
#: A peak is offered if noise would give one as high this rarely.
_LEVEL = 0.01


def run(state: SearchState) -> None:
    """Add to the best formula the peak of its errors' periodogram, along each leading column."""
    if not state.grammar.wide or SIN not in state.grammar.functions:
        return
    sample = state.sample.at_most(2 * tuning.SIDE_ROWS)
    for j in state.moves.ranking[: tuning.FEW_COLUMNS]:
        formula, x = state.front.best.formula, sample.X[:, j]
        most_cycles = (
            len(np.unique(state.sample.X[:, j])[: tuning.SEARCH_ROWS // 2]) / tuning.VALUES_PER_CYCLE
        )
        cycles = np.arange(FREQUENCIES[-1] / np.pi, most_cycles, 1 / _OVERSAMPLING)
        if state.front.is_solved or not len(cycles) or not np.ptp(x):
            continue
        errors, rates = sample.residuals(formula) * sample.root, 2 * np.pi * cycles / np.ptp(x)
        angles = np.outer(rates, x - x.mean()).astype(np.float32)
        spectrum = np.cos(angles) @ errors + 1j * (np.sin(angles) @ errors)
        peak = int(np.abs(spectrum).argmax())
        if 2 * abs(spectrum[peak]) ** 2 > chdtri(2, _LEVEL / len(cycles)) * (errors @ errors):
            shift = np.pi / 2 - np.angle(spectrum[peak]) - rates[peak] * x.mean()
            wave = applied(SIN, variable(j), Free(rates[peak]), Free(shift))
            for terms in dict.fromkeys([(), formula.terms]):
                state.front.offer(state.sample.fit([*terms, wave]))
