"""Errors that grow with the target, as those of measured, counted and rounded values do.

Under equal weights the few largest rows then look like structure, and spare terms are bought to fit them.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from itgam.symtree.expression.terms import Sum
from itgam.symtree.front import Front
from itgam.symtree.numerics.least_squares import Sample

#: The fall in n·log(variance) at which errors count as growing: this much for each row, and in all.
_EVIDENCE_PER_ROW, _EVIDENCE = 0.4, 12


class Noise(NamedTuple):
    """A variance proportional to ``(|pilot| + offset) ** power``."""

    pilot: Sum
    offset: float
    power: int

    def applied_to(self, sample: Sample) -> Sample:
        """The sample with each weight divided by its row's variance."""
        size = np.abs(sample.values.of_sum(self.pilot)) / self.offset + 1
        return Sample(sample.X, sample.y, sample.weights / size**self.power)


def under_growing_noise(front: Front) -> tuple[Front, Noise | None]:
    """The front judged again with weights, if its errors plainly grow and a shorter formula then wins."""
    best, sample = front.best, front.sample
    if best.is_exact or not best.formula.terms:
        return front, None
    typical = float(np.median(np.abs(sample.values.of_sum(best.formula))))
    models = [Noise(best.formula, typical * share, power) for share, power in product((0.03, 0.3, 3), (1, 2))]
    noise = min(models, key=lambda model: _deviance(model.applied_to(sample), best.formula))
    weighted = noise.applied_to(sample)
    evidence = _deviance(sample, best.formula) - _deviance(weighted, best.formula)
    if not evidence > max(_EVIDENCE_PER_ROW * sample.n, _EVIDENCE):
        return front, None
    again = Front(weighted, front.grammar)
    for fit in front.fits.values():
        again.offer(fit.formula)
    is_shorter = front.score.penalty(again.best.formula) < front.score.penalty(best.formula) - 1
    return (again, noise) if is_shorter and again.best.formula.terms else (front, None)


def _deviance(sample: Sample, formula: Sum) -> float:
    residuals = sample.residuals(formula)
    return float(sample.n * np.log(residuals @ residuals) - np.log(sample.weights).sum())
