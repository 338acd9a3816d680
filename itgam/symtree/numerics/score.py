"""The default search's score: how many nats it takes to write the errors and the formula, twice over."""

from math import log, pi

import numpy as np

from itgam.arrays import Floats
from itgam.symtree import tuning
from itgam.symtree.expression.constants import simple_form
from itgam.symtree.expression.free import Free
from itgam.symtree.expression.functions import EXP, IDENTITY, RAMP, TANH, WAVES
from itgam.symtree.expression.numbers import has_free
from itgam.symtree.expression.terms import ONE, Factor, Sum, Term
from itgam.symtree.expression.units import PhysicalUnits
from itgam.symtree.numerics.least_squares import Sample, squared_lengths


class Score:
    """n·log(PRESS) + Σ(log n + 2·description length of the term), which suits a law. Lower is better.

    Parameters
    ----------
    sample : Sample
    units : PhysicalUnits, optional

    Attributes
    ----------
    per_weight : float
        What one outer weight adds to the score.
    bend_price : float
        What a nat of length costs, as a multiple of its cost in a law.
    """

    def __init__(self, sample: Sample, units: PhysicalUnits | None = None) -> None:
        self.sample, self.units = sample, units
        # Leaving each row out already charges 2 for a weight, so the rest of log n is charged here.
        self.per_weight = max(log(sample.n) - 2, 1) + 2 * tuning.TERM_LENGTH
        self._column_length = log(sample.X.shape[1] + 1)
        self._free_length = max(log(sample.n) - 2, 1) / 2 + tuning.FREE_LENGTH
        self.bend_price = 1.0
        self._lengths: dict[Term, float] = {}

    def on(self, sample: Sample) -> "Score":
        """The same kind of score on other rows."""
        return Score(sample, self.units)

    def misfit(self, residuals: Floats, basis: Floats, centred: bool = True) -> float:
        """n·log of the leave-one-out sum of squares, to which a term that fits one row does no good.

        `basis` spans the fitted columns, after centring if `centred`.
        """
        sample = self.sample
        if residuals @ residuals <= sample.floor:
            return sample.n * log(sample.floor)
        leverage = squared_lengths(basis.T) + (sample.weights / sample.n if centred else 0)
        left_out = residuals / np.maximum(1 - leverage, 1e-6)
        return sample.n * log(left_out @ left_out)

    def penalty(self, formula: Sum) -> float:
        """The formula's share of the score."""
        if not formula.terms:
            return 0.0
        intercept = self.per_weight + self._units_cost(ONE) if formula.constant else 0
        series = tuning.SERIES_LENGTH * _count_in_series(formula.terms)
        return 2 * (tuning.FORMULA_LENGTH + series) + sum(map(self.cost, formula.terms)) + intercept

    def cost(self, term: Term) -> float:
        """One outer term's share of the score."""
        return self.per_weight + 2 * self.length(term) + self._units_cost(term)

    def length(self, term: Term) -> float:
        """The description length of a term, in nats."""
        length = self._lengths.get(term)
        if length is None:
            length = sum(self._power_length(j, k) for j, k in term.powers)
            length += sum(map(self._factor_length, term.factors))
            length += tuning.FURTHER_FACTOR_LENGTH * len(term.factors[1:])
            self._lengths[term] = length
        return length

    def _power_length(self, column: int, k: float) -> float:
        return self._column_length + self._exponent_length(k)

    def _units_cost(self, term: Term) -> float:
        return 2 * tuning.DIMENSION_LENGTH * self.units.count_dimensional(term) if self.units else 0.0

    def _constant_length(self, value: float) -> float:
        simple = None if isinstance(value, Free) else simple_form(value)
        if simple is None:
            return self._free_length
        return min(simple.length + tuning.SIMPLE_LENGTH, self._free_length - 0.5) if simple.length else 0.0

    def _exponent_length(self, k: float) -> float:
        if isinstance(k, Free):
            return self._free_length - tuning.FREE_EXPONENT_SAVING
        # A minus sign is common, a half less so, and any other fraction rare.
        fraction = 0 if k % 1 == 0 else 1 if abs(k) == 0.5 else 1.3 if k % 0.5 == 0 else 2.3
        return 0.4 * (k < 0) + log(max(abs(k), 1)) + fraction

    def _factor_length(self, factor: Factor) -> float:
        function, inner, power = factor
        length = tuning.FUNCTION_LENGTHS.get(function.name, tuning.FUNCTION_LENGTH)
        length += self._exponent_length(power) + tuning.ADDEND_LENGTH * (len(inner.terms) - 1)
        if function != IDENTITY and abs(power) not in ((1, 2) if function in WAVES else (1,)):
            length += tuning.ODD_FORM_LENGTH
        for term, weight in inner.items():
            length += self.length(term) + self._constant_length(weight)
            length += tuning.NESTING_LENGTH * len(term.factors)
            if function in (*WAVES, TANH) and len(term.powers) == 1 and term.powers[0][1] not in (1, 2):
                length += tuning.ODD_FORM_LENGTH
        if function == RAMP and max(inner.weights, default=0) < 0:
            length += tuning.FALLING_LENGTH
        if inner.constant:
            length += self._constant_length(inner.constant) + 0.5
        if function in (*WAVES, EXP, TANH):
            length += _misuse_length(self.sample.values.of_sum(inner), is_wave=function in WAVES)
        return length


class ApproximationScore(Score):
    """The score where no short formula is true, and the aim is one that predicts well and can be read.

    A plain column is cheap, as under AIC. Whatever bends it costs at least as much as in a law.

    `rows` is the number of rows of a normal target that would say as much, where that is fewer.
    """

    def __init__(self, sample: Sample, units: PhysicalUnits | None = None, rows: float | None = None) -> None:
        super().__init__(sample, units)
        self._rows = rows
        # A column that comes near zero may come nearer in new rows, where its reciprocal explodes.
        least, typical = np.quantile(np.abs(sample.X), [0, 0.5], axis=0)
        self._nearness_to_zero = np.log(np.divide(typical, least, out=np.ones_like(least), where=least > 0))
        self.per_weight = tuning.APPROXIMATE_WEIGHT
        self._plain_length = max(self._column_length - tuning.PLAIN_DISCOUNT, tuning.PLAIN_LENGTH)
        on_few_rows = min(tuning.FEW_ROWS / (rows or sample.n), tuning.MAX_BEND_PRICE)
        # Four rows of two even classes count as one in `rows`.
        on_many_rows = min(sample.n, 4 * (rows or sample.n)) / tuning.READABLE_ROWS
        self.bend_price = max(1, on_few_rows, on_many_rows)

    def on(self, sample: Sample) -> Score:
        """The same kind of score on other rows."""
        return ApproximationScore(sample, self.units, self._rows)

    def cost(self, term: Term) -> float:
        """One outer term's share of the score."""
        bends = max(self.length(term) - self._column_length, 0)
        return self.per_weight + 2 * (self._plain_length + self.bend_price * bends) + self._units_cost(term)

    def _power_length(self, column: int, k: float) -> float:
        near_pole = tuning.RECIPROCAL_LENGTH - float(k) * self._nearness_to_zero[column] if k < 0 else 0
        return super()._power_length(column, k) + near_pole

    def _exponent_length(self, k: float) -> float:
        return super()._exponent_length(k) + tuning.STEEP_LENGTH * max(abs(float(k)) - 2, 0)

    def _factor_length(self, factor: Factor) -> float:
        is_periodic = all(
            not term.factors and all(k == 1 for _, k in term.powers) for term in factor.inner.terms
        )
        is_lone_wave = factor.function in WAVES and not (
            is_periodic and _repeats(self.sample.values.of_sum(factor.inner))
        )
        return super()._factor_length(factor) + (tuning.LONE_WAVE_LENGTH if is_lone_wave else 0)


def _count_in_series(terms: tuple[Term, ...]) -> int:
    """How many terms are roots or fixed functions of the very columns that another term reads."""
    columns = [term.columns for term in terms]
    return sum(
        columns.count(read) > 1
        and not has_free(term)
        and bool(term.factors or any(k % 1 for _, k in term.powers))
        for term, read in zip(terms, columns, strict=True)
    )


def _repeats(angles: Floats) -> bool:
    """Whether the bulk of the rows covers several cycles, closely enough to show each."""
    ordered = np.sort(angles)
    bulk = ordered[len(ordered) // 10 : len(ordered) - len(ordered) // 10]
    cycles = (bulk[-1] - bulk[0]) / (2 * pi)
    return bool(tuning.LEAST_CYCLES <= cycles <= np.count_nonzero(np.diff(bulk)) / tuning.VALUES_PER_CYCLE)


def _misuse_length(arguments: Floats, is_wave: bool) -> float:
    """A charge for using a function far from its natural scale, as noise or a spike that memorises rows."""
    low, high = arguments.min(), arguments.max()
    if not np.isfinite(high - low):
        return 0.0
    # Three units from zero, exp and tanh are in their tails.
    tail = 0 if is_wave else max(low, -high, 0) / 3
    return tuning.SPAN_LENGTH * (log(max((high - low) / tuning.NATURAL_SPAN, 1)) + log(max(tail, 1)))
