"""Which simple values a fitted constant may take."""

from math import log

import numpy as np

from itgam.symtree.constants import simple_near
from itgam.symtree.least_squares import Sample
from itgam.symtree.nonlinear import constants_of, free_constants, refined, standard_errors, with_constants
from itgam.symtree.terms import Sum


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
    is_exact = squares <= sample.floor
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
