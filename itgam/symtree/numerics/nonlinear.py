"""A formula as a function of its constants, and their fit by Levenberg-Marquardt."""

from collections.abc import Iterable, Iterator
from math import prod

import numpy as np
from numpy.typing import NDArray

from itgam.arrays import Floats
from itgam.symtree.expression.constants import simple_form
from itgam.symtree.expression.terms import Factor, Sum, Term, Values
from itgam.symtree.numerics.least_squares import Sample, solved, squared_lengths

Mask = NDArray[np.bool_]


def constants_of(total: Sum) -> list[float]:
    """A sum's constants: its own, then each weight followed by the constants inside its term."""
    constants = [total.constant]
    for term, weight in total.items():
        constants.append(weight)
        for factor in term.factors:
            constants += constants_of(factor.inner)
    return constants


def with_constants(total: Sum, constants: Iterable[float]) -> Sum:
    """The same formula with other constants, in the order of `constants_of`."""
    return _refilled(total, map(float, constants))


def _refilled(total: Sum, constants: Iterator[float]) -> Sum:
    constant, terms, weights = next(constants), [], []
    for term in total.terms:
        weights.append(next(constants))
        factors = [Factor(f.function, _refilled(f.inner, constants), f.power) for f in term.factors]
        terms.append(Term(term.powers, tuple(factors)))
    return Sum(tuple(terms), tuple(weights), constant)


def outer_positions(formula: Sum) -> list[int]:
    """Where the intercept and each term's weight stand among the constants."""
    positions, position = [0], 1
    for term in formula.terms:
        positions.append(position)
        position += 1 + sum(len(constants_of(factor.inner)) for factor in term.factors)
    return positions


def free_constants(formula: Sum, with_weights: bool = True) -> Mask:
    """Which constants are fitted: those not snapped, and with `with_weights` every non-zero outer one."""
    constants = constants_of(formula)
    free = np.array([simple_form(value) is None for value in constants])
    for position in outer_positions(formula) if with_weights else ():
        free[position] = constants[position] != 0
    return free


def slopes(total: Sum, values: Values, free: Mask) -> Floats:
    """The derivative of the formula by each of the `free` constants, as rows."""
    rows = list(_slopes(total, values, np.ones(len(values.X)), iter(free.tolist())))
    return np.nan_to_num(np.array(rows).reshape(len(rows), len(values.X)), nan=0, posinf=0, neginf=0)


def _slopes(total: Sum, values: Values, chain: Floats, free: Iterator[bool]) -> Iterator[Floats]:
    if next(free):
        yield chain
    for term, weight in total.items():
        if next(free):
            yield chain * values.of_term(term)
        for position, (function, inner, power) in enumerate(term.factors):
            wanted = [next(free) for _ in constants_of(inner)]
            if any(wanted):
                z = values.of_sum(inner)
                rest = term.without(position)
                outer = power * function.evaluate(z) ** (power - 1) if power != 1 else 1
                link = prod([chain, weight, values.of_term(rest), outer, function.slope_at(z)])
                yield from _slopes(inner, values, np.asarray(link), iter(wanted))


def refined(formula: Sum, sample: Sample, free: Mask | None = None, steps: int = 25) -> Sum:
    """The formula with its `free` constants moved to a minimum of the sum of squares."""
    free = free_constants(formula) if free is None else free
    constants, residuals = np.array(constants_of(formula)), sample.residuals(formula)
    squares, damping, inner = residuals @ residuals, 1e-28, free.copy()
    inner[outer_positions(formula)] = False
    for _ in range(steps if free.any() and np.isfinite(squares) else 0):
        jacobian = slopes(formula, sample.values, free) * sample.root
        lengths = np.sqrt(squared_lengths(jacobian)).clip(1e-150)
        if not np.isfinite(lengths).all():
            break
        left, singular, right = np.linalg.svd(jacobian.T / lengths, full_matrices=False)
        along = (residuals @ left) * (singular > 1e-12)
        # A step worth less than a thousandth of a unit of score is not taken.
        if sample.n * (along @ along) < 1e-3 * squares or squares < 1e-5 * sample.floor:
            break
        while damping < 1e3:
            moved = constants.copy()
            moved[free] += (along * singular / (singular**2 + damping)) @ right / lengths
            trial = with_constants(formula, moved)
            errors = sample.residuals(trial)
            if squares <= errors @ errors < np.inf and inner.any():
                # Variable projection: a tangent serves badly where a weight must change by a large factor.
                columns = slopes(trial, sample.values, free & ~inner) * sample.root
                moved[free & ~inner] += solved(columns, errors)
                trial = with_constants(formula, moved)
                errors = sample.residuals(trial)
            if errors @ errors < squares:
                break
            damping = max(30 * damping, singular[-1] ** 2, 1e-12)
        else:
            break
        formula, constants, residuals, squares, damping = trial, moved, errors, errors @ errors, damping / 30
    return formula


def standard_errors(formula: Sum, sample: Sample, free: Mask) -> Floats:
    """The standard error of each constant, taking the formula's form as given. NaN where it is not free."""
    errors = np.full(len(free), np.nan)
    if free.any() and sample.n > free.sum():
        jacobian, residuals = slopes(formula, sample.values, free) * sample.root, sample.residuals(formula)
        lengths = np.sqrt(squared_lengths(jacobian)).clip(1e-150)
        _, singular, right = np.linalg.svd(jacobian.T / lengths, full_matrices=False)
        variance = max(float(residuals @ residuals), sample.floor) / (sample.n - free.sum())
        errors[free] = np.sqrt(variance * squared_lengths(right.T / singular.clip(1e-14))) / lengths
    return errors
