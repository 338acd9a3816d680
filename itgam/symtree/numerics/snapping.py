"""Which simple values a fitted number may take, and which simpler forms a factor may."""

from collections.abc import Iterator
from itertools import permutations
from math import log

import numpy as np

from itgam.arrays import Floats
from itgam.symtree import tuning
from itgam.symtree.expression.constants import simple_near
from itgam.symtree.expression.free import Free
from itgam.symtree.expression.functions import IDENTITY, RAMP
from itgam.symtree.expression.numbers import Number, free_numbers, has_free, with_one_fixed
from itgam.symtree.expression.terms import (
    ONE,
    Factor,
    Sum,
    Term,
    Values,
    applied,
    collected,
    variable,
    wrapped,
)
from itgam.symtree.numerics.least_squares import Sample
from itgam.symtree.numerics.nonlinear import refitted, standard_errors


def simple_values(number: Number, error: float) -> list[float]:
    """The values at which a free number might be fixed, given its standard error."""
    value = float(number.value)
    if number.is_linear:
        # Outer weights change with the units of the target, so they must not sway the choice of terms.
        return [0.0]
    if number.role == "exponent":
        fractions = [round(value * parts) / parts for parts in (1, 2, 3, 4) if parts <= 2 or error < 0.01]
        return list(dict.fromkeys([*fractions, 0.0]))
    return [*_plausible(value, error, tuning.SNAP_REACH, 0), 0.0]


def _plausible(value: float, error: float, reach: float, surcharge: float) -> list[float]:
    """The two likeliest simple constants within `reach` standard errors of `value`.

    A long constant lies near any estimate by chance, so the estimate's precision must pay for its length
    and for `surcharge`, in nats.
    """
    precision = log(max(abs(value) / error, 1))
    near = [
        (((value - simple) / error) ** 2 + 2 * length, simple)
        for simple, length in simple_near(value, reach * error)
        if simple and length + surcharge <= precision
    ]
    return [simple for _, simple in sorted(near)[:2]]


def snapped_weights(formula: Sum, sample: Sample) -> Sum:
    """The formula with simple constants, outer weights included, wherever the data cannot tell them apart."""
    residuals = sample.residuals(formula)
    squares = residuals @ residuals
    is_exact, refused = bool(squares <= sample.floor), set()
    while True:
        numbers, errors = free_numbers(formula), standard_errors(formula, sample)
        options = [
            (error / abs(float(number.value)), position, target)
            for position, (number, error) in enumerate(zip(numbers, errors, strict=True))
            if error > 0 and float(number.value) and number not in refused
            for target in _final_values(number, error, is_exact)[:1]
        ]
        if not options:
            return formula
        _, position, target = min(options)
        trial = refitted(with_one_fixed(formula, position, target), sample)
        residuals = sample.residuals(trial)
        # Three standard errors raise the sum of squares by 9/n of it.
        if residuals @ residuals <= squares + (sample.floor / 100 if is_exact else squares * 9 / sample.n):
            formula, squares = trial, residuals @ residuals
        else:
            refused.add(numbers[position])


def _final_values(number: Number, error: float, is_exact: bool) -> list[float]:
    value, targets = float(number.value), []
    if number.role != "exponent":
        targets = _plausible(value, error, tuning.WEIGHT_REACH, tuning.WEIGHT_SURCHARGE)
    decimal = float(f"{value:.7g}")
    return [*targets, decimal] if is_exact and abs(decimal - value) < tuning.WEIGHT_REACH * error else targets


def near_forms(formula: Sum, values: Values) -> Iterator[Sum]:
    """Shorter formulas that differ little over the rows, and that no snapped constant would reach."""
    ramps = [
        i
        for i, term in enumerate(formula.terms)
        if [(f.function, f.power) for f in term.factors] == [(RAMP, 1)]
    ]
    for chosen in dict.fromkeys([*((i,) for i in ramps), tuple(ramps)]) if ramps else ():
        yield _with_ramps_turned(formula, chosen)
    for factorised in _factorised(formula):
        yield from near_forms(factorised, values)
        yield factorised
    for i, term in enumerate(formula.terms):
        for k, factor in enumerate(term.factors):
            for bracket in _nearly(factor, values.of_sum(factor.inner)):
                yield formula.with_term(i, term.without(k).times(wrapped(IDENTITY, bracket, factor.power)))
            for power in _as_monomial(factor, values):
                yield formula.with_term(i, term.without(k).times(power))
            if (factor.function, factor.power) == (IDENTITY, 1) and len(formula.terms) > 1:
                yield _multiplied_out(formula, i, k)
            for inner in _with_square(factor.inner):
                yield formula.with_term(i, term.with_factor(k, factor._replace(inner=inner)))


def _with_ramps_turned(formula: Sum, positions: tuple[int, ...]) -> Sum:
    """max(z, 0) as z + max(−z, 0) in some terms, less the plain terms that then nearly cancel."""
    parts = [item for i, item in enumerate(formula.items()) if i not in positions] + [(ONE, formula.constant)]
    for i in positions:
        term, weight = formula.terms[i], formula.weights[i]
        inner, beside = term.factors[0].inner, term.without(0)
        parts.append((beside.times(wrapped(RAMP, inner.divided(-1))), weight))
        parts += [(beside.times(part), weight * share) for part, share in inner.addends()]
    sums = dict(collected(parts).addends())
    cancelled = {term for term, w in parts if abs(sums.get(term, 0)) < tuning.NEARLY * abs(w)}
    return collected((term, weight) for term, weight in sums.items() if term not in cancelled - {ONE})


def _as_monomial(factor: Factor, values: Values) -> Iterator[Term]:
    """The column or its reciprocal to which a factor is nearly proportional, as √x² is where x < 0."""
    columns = factor.inner.columns
    for power in (variable(j, k) for j in columns for k in (1, -1)) if len(columns) == 1 else ():
        ratios = values.of_term(Term((), (factor,))) / values.of_term(power)
        if np.ptp(ratios) < tuning.NEARLY * np.abs(ratios).min():
            yield power


def _multiplied_out(formula: Sum, i: int, k: int) -> Sum:
    """The formula without the bracket that is factor `k` of term `i`. Its parts may join the other terms."""
    term, weight = formula.terms[i], formula.weights[i]
    parts = [(term.without(k).times(part), weight * w) for part, w in term.factors[k].inner.addends()]
    return collected([*formula.without(i).items(), *parts], formula.constant)


def _factorised(total: Sum) -> Iterator[Sum]:
    """a + b·x + c·z + d·x·z as (a + b·x)·(1 + z·c/a), where the table of weights nearly has rank one."""
    for addends in dict.fromkeys([tuple(total.addends()), tuple(total.items())]):
        for j in sorted(total.columns) if len(addends) >= 4 else ():
            table = {(dict(t.powers).get(j, 0), t.without_column(j)): float(w) for t, w in addends}
            powers, others = (list(dict.fromkeys(keys)) for keys in zip(*table, strict=True))
            if min(len(powers), len(others)) < 2 or len(powers) * len(others) != len(addends):
                continue
            weights = np.array([[table[k, other] for other in others] for k in powers])
            column, row = weights[:, 0] / weights[0, 0], weights[0] / weights[0, 0]
            if np.allclose(np.outer(column, row) * weights[0, 0], weights, rtol=5 * tuning.NEARLY, atol=0):
                first = _bracket([variable(j, k) if k else ONE for k in powers], column)
                constant = total.constant if len(addends) == len(total.terms) else 0.0
                yield Sum((first.times(_bracket(others, row)),), (Free(weights[0, 0]),), constant)


def _bracket(terms: list[Term], weights: Floats) -> Term:
    """A sum in brackets, whose first weight is fixed at 1."""
    return wrapped(IDENTITY, collected(zip(terms, [1.0, *map(Free, weights[1:])], strict=True)))


def _with_square(total: Sum) -> Iterator[Sum]:
    """a·t + b·t·q + c·t·q² as a·t·(1 + q·b/2a)², where b² is nearly 4ac."""
    plain = {
        term: float(weight) for term, weight in total.addends() if not term.factors and not has_free(term)
    }
    for first, middle in permutations(plain, 2):
        ratio = middle.times(first, -1)
        last = middle.times(ratio)
        if last in plain and first < last:
            a, b, c = plain[first], plain[middle], plain[last]
            if abs(b * b - 4 * a * c) < tuning.NEARLY * b * b:
                rest = [
                    (term, weight) for term, weight in total.addends() if term not in (first, middle, last)
                ]
                square = first.times(applied(IDENTITY, ratio, Free(b / (2 * a)), 1, 2))
                yield collected([*rest, (square, Free(a))])


def _nearly(factor: Factor, z: Floats) -> Iterator[Sum]:
    """A bracket without a negligible addend or with equal weights tied, or a function's tangent."""
    function, inner, _ = factor
    if function == IDENTITY:
        if 0 < abs(inner.constant) < tuning.NEARLY * np.abs(z).min():
            yield inner._replace(constant=0.0)
        yield from _tied(inner)
        return
    middle = z.mean(keepdims=True)
    height, slope = float(function.evaluate(middle)[0]), float(function.derivative_at(middle)[0])
    bend = np.abs(function.evaluate(z) - height - slope * (z - middle)).max()
    if bend < tuning.NEARLY * abs(slope) * np.ptp(z):
        shift = inner.constant - float(middle[0]) + height / slope
        yield inner._replace(constant=Free(shift)).divided(1 / slope)


def _tied(inner: Sum) -> Iterator[Sum]:
    """1 + a·u + b·v as c + u + v, if a and b are nearly of one size."""
    sizes = [abs(float(weight)) for weight in inner.weights if isinstance(weight, Free)]
    if len(sizes) == len(inner.terms) > 1 and max(sizes) < (1 + 5 * tuning.NEARLY) * min(sizes):
        signs = tuple(float(np.sign(weight)) for weight in inner.weights)
        yield Sum(inner.terms, signs, inner.constant / Free(sizes[0]))
