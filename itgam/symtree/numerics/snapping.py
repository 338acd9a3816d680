"""Which simple values a fitted constant may take, and which simpler forms a factor may."""

from collections.abc import Iterator
from math import log

import numpy as np

from itgam.arrays import Floats
from itgam.symtree.expression.constants import simple_near
from itgam.symtree.expression.functions import IDENTITY
from itgam.symtree.expression.terms import Factor, Sum, Values, wrapped
from itgam.symtree.numerics.least_squares import Sample
from itgam.symtree.numerics.nonlinear import (
    constants_of,
    free_constants,
    refined,
    standard_errors,
    with_constants,
)

_NEAR = 0.02


def plausible_values(value: float, error: float, reach: float = 4, surcharge: float = 0) -> list[float]:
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
    free = free_constants(formula)
    residuals = sample.residuals(formula)
    squares = residuals @ residuals
    is_exact = bool(squares <= sample.floor)
    while True:
        constants, errors = constants_of(formula), standard_errors(formula, sample, free)
        options = [
            (errors[i] / abs(constants[i]), i, target)
            for i in np.flatnonzero(errors > 0)
            if constants[i]
            for target in _targets(constants[i], errors[i], is_exact)[:1]
        ]
        if not options:
            return formula
        _, position, constants[position] = min(options)
        free[position] = False
        trial = refined(with_constants(formula, constants), sample, free)
        residuals = sample.residuals(trial)
        allowance = sample.floor / 100 if is_exact else squares * 9 / sample.n
        if residuals @ residuals <= squares + allowance:
            formula, squares = trial, residuals @ residuals


def _targets(value: float, error: float, is_exact: bool) -> list[float]:
    targets = plausible_values(value, error, reach=2.5, surcharge=3)
    decimal = float(f"{value:.7g}")
    return [*targets, decimal] if is_exact and abs(decimal - value) < 2.5 * error else targets


def near_forms(formula: Sum, values: Values) -> Iterator[Sum]:
    """Shorter formulas that differ little over the rows, and that no snapped constant would reach."""
    for i, term in enumerate(formula.terms):
        for k, factor in enumerate(term.factors):
            if (bracket := _nearly(factor, values.of_sum(factor.inner))) is not None:
                yield formula.with_term(i, term.without(k).times(wrapped(IDENTITY, bracket, factor.power)))


def _nearly(factor: Factor, z: Floats) -> Sum | None:
    """A bracket without its negligible constant, or the tangent of a function that hardly bends."""
    function, inner, _ = factor
    if function == IDENTITY:
        return inner._replace(constant=0.0) if 0 < abs(inner.constant) < _NEAR * np.abs(z).mean() else None
    middle = z.mean(keepdims=True)
    height, slope = float(function.evaluate(middle)[0]), float(function.slope_at(middle)[0])
    if np.abs(function.evaluate(z) - height - slope * (z - middle)).max() < _NEAR * abs(slope) * np.ptp(z):
        return inner._replace(constant=inner.constant - float(middle[0]) + height / slope).divided(1 / slope)
    return None
