"""Links: functions of the target that may be a plain sum where the target is not."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from itgam.symtree import tuning
from itgam.symtree.expression.free import Free
from itgam.symtree.expression.functions import EXP, IDENTITY, SQRT, Function
from itgam.symtree.expression.grammar import Grammar
from itgam.symtree.expression.terms import Sum, applied, wrapped
from itgam.symtree.numerics.least_squares import Sample


class Link(NamedTuple):
    """``y = unit · function(z) ** power``, with a sample whose target is z."""

    function: Function
    power: float
    unit: float
    sample: Sample

    def formula(self, inner: Sum) -> Sum:
        """The formula for y, given one for z."""
        return Sum((wrapped(self.function, inner, self.power),), (Free(self.unit),))


class ShareLink(NamedTuple):
    """``y = (1 + sign · exp(z)) ** −sign``, which is 1/(1 + exp z) or 1 − exp z."""

    sign: float
    sample: Sample
    function: Function = EXP
    power: float = 1

    def formula(self, inner: Sum) -> Sum:
        """The formula for y, given one for z."""
        return Sum((applied(IDENTITY, wrapped(EXP, inner), self.sign, 1, -self.sign),), (Free(1.0),))


def links_for(sample: Sample, grammar: Grammar) -> Iterator[Link | ShareLink]:
    """The links that the target's range and the grammar allow.

    Each row is weighted by (dy/dz)², so that the errors of z are those of y to first order.
    """
    unit = float(np.sqrt(sample.mean(sample.y**2)) * (1 if np.median(sample.y) >= 0 else -1))
    is_even = sample.weights.max() < 10 * np.median(sample.weights)
    least_rows = max(8, tuning.LEAST_SHARE_OF_ONE_SIGN * sample.n)
    for function, power in ((IDENTITY, -1), (IDENTITY, 0.5), (EXP, 1), (IDENTITY, -0.5)):
        needs = EXP if function == EXP else SQRT if power % 1 else None
        # Noise may push a few small values of a positive law below zero.
        kept = sample.y / unit > 1e-30 if needs else np.abs(sample.y / unit) > 1e-30
        if (needs and needs not in grammar.functions) or kept.sum() < least_rows:
            continue
        y = sample.y[kept] / unit
        z = np.log(y) if function == EXP else y ** (1 / power)
        slope = y if function == EXP else y / z
        # With equal errors, a y near zero is mostly noise, and would outweigh the other rows of y².
        weights = sample.weights[kept] * (np.minimum(slope**2, 100) if power == 0.5 and is_even else slope**2)
        yield Link(function, power, unit, Sample(sample.X[kept], z, weights))
    # A share, such as a probability or an efficiency, shows its ceiling only if it comes halfway to it.
    kept = (sample.y > 0) & (sample.y < 1)
    if EXP in grammar.functions and kept.sum() >= least_rows and 0.5 < sample.y.max() < 1.1:
        X, y, weights = sample.X[kept], sample.y[kept], sample.weights[kept]
        yield ShareLink(1.0, Sample(X, -logit(y), weights * (y * (1 - y)) ** 2))
        yield ShareLink(-1.0, Sample(X, np.log1p(-y), weights * (1 - y) ** 2))
