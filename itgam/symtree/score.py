"""The default search's score: how many nats it takes to write the errors, and the formula, twice over."""

from math import log

import numpy as np

from itgam.data.columns import Floats
from itgam.symtree.constants import simple_form
from itgam.symtree.functions import IDENTITY
from itgam.symtree.least_squares import Sample, squared_lengths
from itgam.symtree.terms import Factor, Sum, Term

_FUNCTION_LENGTH = 2.5
_BRACKET_LENGTH = 0.7


class Score:
    """n·log(PRESS) + Σ(log n + 2·description length of the term). Lower is better.

    Parameters
    ----------
    sample : Sample

    Attributes
    ----------
    per_weight : float
        What one fitted constant adds to the score.
    """

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        # Leaving each row out already charges 2 for a constant, so the rest of log n is charged here.
        self.per_weight = max(log(sample.n) - 2, 1)
        self._column_length = log(sample.X.shape[1] + 1)
        self._lengths: dict[Term, float] = {}

    def misfit(self, residuals: Floats, basis: Floats, centred: bool = True) -> float:
        """n·log of the leave-one-out sum of squares, to which a term that fits one row does no good.

        `basis` spans the fitted columns, after centring if `centred`.
        """
        sample = self.sample
        if residuals @ residuals <= sample.floor:
            return sample.n * log(sample.floor)
        leverage = squared_lengths(basis.T) + centred * sample.weights / sample.n
        left_out = residuals / np.maximum(1 - leverage, 1e-6)
        return sample.n * log(left_out @ left_out)

    def penalty(self, formula: Sum) -> float:
        """The formula's share of the score."""
        return sum(map(self.cost, formula.terms)) + self.per_weight * (formula.constant != 0)

    def cost(self, term: Term) -> float:
        """One term's share of the score."""
        return self.per_weight + 2 * self.length(term)

    def length(self, term: Term) -> float:
        """The description length of a term, in nats."""
        length = self._lengths.get(term)
        if length is None:
            length = sum(self._column_length + _exponent_length(k) for _, k in term.powers)
            length = self._lengths[term] = length + sum(map(self._factor_length, term.factors))
        return length

    def constant_length(self, value: float) -> float:
        """The description length of a constant inside a factor."""
        simple = simple_form(value)
        return simple.length if simple else self.per_weight / 2 + 2.5

    def _factor_length(self, factor: Factor) -> float:
        function, inner, power = factor
        length = (_BRACKET_LENGTH if function == IDENTITY else _FUNCTION_LENGTH) + _exponent_length(power)
        length += sum(self.length(term) + self.constant_length(weight) for term, weight in inner.items())
        return length + (self.constant_length(inner.constant) + 0.5 if inner.constant else 0)


def _exponent_length(k: float) -> float:
    return 0.4 * (k < 0) + log(max(abs(k), 1)) + (k % 1 != 0)
