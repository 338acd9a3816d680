"""Errors that grow with the target, as those of measured, counted and rounded values do.

Under equal weights the few largest rows then look like structure, and the small rows are not seen at all.
"""

from typing import NamedTuple

import numpy as np

from itgam.symtree.expression.terms import Sum
from itgam.symtree.numerics.least_squares import Sample


class Noise(NamedTuple):
    """A variance proportional to ``(size + offset) ** power``.

    The size is the absolute value of `pilot`, or of the target itself while there is no formula to trust.
    """

    offset: float
    power: int = 2
    pilot: Sum | None = None

    def applied_to(self, sample: Sample) -> Sample:
        """The sample with each weight divided by its row's variance."""
        size = np.abs(sample.y if self.pilot is None else sample.values.of_sum(self.pilot))
        return sample.reweighted(np.nan_to_num(size / self.offset + 1, nan=1).clip(max=1e70) ** -self.power)


def deviance(sample: Sample, formula: Sum) -> float:
    """−2 times the normal log likelihood, but for a constant. It compares weightings of the same rows."""
    residuals = sample.residuals(formula)
    return float(
        sample.n * np.log(max(float(residuals @ residuals), sample.floor)) - np.log(sample.weights).sum()
    )
