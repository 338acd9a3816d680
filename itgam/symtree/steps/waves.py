"""Products of two waves, neither of which shows by itself."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from itgam.symtree import tuning
from itgam.symtree.expression.free import Free
from itgam.symtree.expression.functions import COS, SIN, Function
from itgam.symtree.expression.terms import Term, applied, variable
from itgam.symtree.growth.shapes import FREQUENCIES
from itgam.symtree.numerics.least_squares import Sample
from itgam.symtree.state import SearchState

#: On fewer rows the spectrum of noise has peaks as high as a real product's.
_LEAST_ROWS = 100


def run(state: SearchState) -> None:
    """Offer the strongest sin(a·x + b)·sin(c·z + d) of any two leading columns."""
    grammar, sample = state.grammar, state.sample.at_most(tuning.SIDE_ROWS)
    waves = [function for function in (COS, SIN) if function in grammar.functions]
    if grammar.wide and waves and sample.n >= _LEAST_ROWS:
        columns = [j for j in state.moves.ranking if j not in grammar.indicators and np.ptp(sample.X[:, j])]
        terms = _wave_products(sample, waves[0], columns[: tuning.FEW_COLUMNS])
        state.offer_best((state.sample.fit([term]) for term in terms), 1)


def _wave_products(sample: Sample, wave: Function, columns: Sequence[int]) -> Iterator[Term]:
    means = sample.X.mean(axis=0)
    rates = {j: FREQUENCIES * 2 / np.ptp(sample.X[:, j]) for j in columns}
    spectra = {j: np.exp(1j * np.outer(rates[j], sample.X[:, j] - means[j])) for j in columns}
    target = sample.target * sample.root / np.linalg.norm(sample.target)

    def factor(j: int, rate: float, phase: float) -> Term:
        shift = (np.pi / 2 if wave == SIN else 0) - phase - rate * means[j]
        return applied(wave, variable(j), Free(rate), Free(shift))

    for i, j in combinations(columns, 2):
        # A product of waves is the sum of one wave in a·xᵢ + c·xⱼ and one in a·xᵢ − c·xⱼ.
        plus, minus = (spectra[i] * target) @ spectra[j].T, (spectra[i] * target) @ spectra[j].conj().T
        strength = np.abs(plus) + np.abs(minus)
        a, c = np.unravel_index(strength.argmax(), strength.shape)
        if strength[a, c] > 0.5 * np.sqrt(sample.n):
            together, apart = np.angle(plus[a, c]), np.angle(minus[a, c])
            first = factor(i, rates[i][a], (together + apart) / 2)
            yield first.times(factor(j, rates[j][c], (together - apart) / 2))
