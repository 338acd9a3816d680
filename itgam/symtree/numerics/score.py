"""The default search's score: how many nats it takes to write the errors, and the formula, twice over."""

from math import log

import numpy as np

from itgam.arrays import Floats
from itgam.symtree.expression.constants import simple_form
from itgam.symtree.expression.functions import COS, EXP, IDENTITY, SIN, TAN, TANH
from itgam.symtree.expression.terms import Factor, Sum, Term
from itgam.symtree.numerics.least_squares import Sample, squared_lengths

# Description lengths, in nats.
_FORMULA_LENGTH = 1.5
_BRACKET_LENGTH = 1.2
_FURTHER_FACTOR_LENGTH = 1.5
_NESTING_LENGTH = 3.0
_ADDEND_LENGTH = 2.0
_SIMPLE_LENGTH = 1.0
_SPAN, _SPAN_LENGTH = 10, 4.0


class Score:
    """n·log(PRESS) + Σ(log n + 2·description length of the term). Lower is better.

    Parameters
    ----------
    sample : Sample
    lenient : bool
        Charge little for a constant, a column or a function. That suits prediction where no short formula is
        true, as AIC does beside BIC.

    Attributes
    ----------
    per_weight : float
        What one fitted constant adds to the score.
    """

    def __init__(self, sample: Sample, lenient: bool = False) -> None:
        self.sample = sample
        # Leaving each row out already charges 2 for a constant, so the rest of log n is charged here.
        self.per_weight = 1 if lenient else max(log(sample.n) - 2, 1)
        self._column_length = log(sample.X.shape[1] + 1)
        if lenient:
            self._column_length = max(self._column_length - 1.4, min(self._column_length, 1))
        self._function_length = 1.0 if lenient else 2.5
        self._free_length = self.per_weight / 2 + (0.5 if lenient else 3.0)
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
        if not formula.terms:
            return 0.0
        return (
            2 * _FORMULA_LENGTH
            + sum(map(self.cost, formula.terms))
            + self.per_weight * (formula.constant != 0)
        )

    def cost(self, term: Term) -> float:
        """One term's share of the score."""
        return self.per_weight + 2 * self.length(term)

    def length(self, term: Term) -> float:
        """The description length of a term, in nats."""
        length = self._lengths.get(term)
        if length is None:
            length = sum(self._column_length + _exponent_length(k) for _, k in term.powers)
            for position, factor in enumerate(term.factors):
                length += self._factor_length(factor) + _FURTHER_FACTOR_LENGTH * (position > 0)
            self._lengths[term] = length
        return length

    def _constant_length(self, value: float) -> float:
        simple, free = simple_form(value), self._free_length
        return min(simple.length + _SIMPLE_LENGTH * (simple.length > 0), free - 0.5) if simple else free

    def _factor_length(self, factor: Factor) -> float:
        function, inner, power = factor
        length = (_BRACKET_LENGTH if function == IDENTITY else self._function_length) + _exponent_length(
            power
        )
        for term, weight in inner.items():
            length += self.length(term) + self._constant_length(weight) + _NESTING_LENGTH * len(term.factors)
        length += _ADDEND_LENGTH * (len(inner.terms) - 1)
        length += self._constant_length(inner.constant) + 0.5 if inner.constant else 0
        if function in (SIN, COS, TAN, EXP, TANH):
            length += _misuse_length(self.sample.values.of_sum(inner), is_wave=function in (SIN, COS, TAN))
        return length


def _misuse_length(arguments: Floats, is_wave: bool) -> float:
    """A charge for using a function far from its natural scale, as noise or a spike that memorises rows."""
    low, high = arguments.min(), arguments.max()
    if not np.isfinite(high - low):
        return 0.0
    tail = 0 if is_wave else max(low, -high, 0)
    return _SPAN_LENGTH * (log(max((high - low) / _SPAN, 1)) + log(max(tail / 3, 1)))


def _exponent_length(k: float) -> float:
    return 0.4 * (k < 0) + log(max(abs(k), 1)) + (k % 1 != 0)
