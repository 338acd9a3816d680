"""The least-squares fit of a formula's free numbers, and their standard errors."""

from collections.abc import Callable

import numpy as np

from itgam.arrays import Floats
from itgam.symtree.expression.free import Free
from itgam.symtree.expression.numbers import free_numbers, with_free
from itgam.symtree.expression.terms import Sum
from itgam.symtree.numerics.derivatives import Differentiable, jacobian
from itgam.symtree.numerics.least_squares import Sample, projection, squared_lengths
from itgam.symtree.numerics.marquardt import levenberg_marquardt


def refitted(formula: Sum, sample: Sample, hasty: bool = False) -> Sum:
    """The formula with its free numbers moved to a minimum of the sum of squares.

    This is variable projection. The outer weights are solved for at each trial of the other numbers, so a
    weight can change by a large factor in one step, as it must when a rate or an exponent moves.

    Inside a bracket, w·xᵏ is fitted as v·(x/x₀)ᵏ with x₀ amid the rows. Otherwise w and k would lie in a
    narrow, bent valley, which takes hundreds of steps to follow.
    """
    model = Differentiable(formula, sample.values)
    is_linear = np.array([number.is_linear for number in free_numbers(formula)], dtype=bool)
    is_inner = ~is_linear
    start, pivots = model.parameters[is_inner], model.pivots()[is_inner][:, is_inner]
    has_pivots = pivots.any()

    def residuals_at(inner: Floats) -> tuple[Floats, Callable[[], Floats]]:
        factors = np.exp(pivots @ (start - inner))
        model.parameters[is_inner] = moved = inner * factors
        columns, rest = model.linear_parts()
        target = (sample.y - rest) * sample.root
        model.parameters[is_linear], basis, residuals = projection(columns * sample.root, target)

        def projected_jacobian() -> Floats:
            rows = model.jacobian()[is_inner] * sample.root
            if has_pivots:
                rows = rows * factors[:, None] - (pivots.T * moved) @ rows
            outside = rows - (rows @ basis.T) @ basis
            # What is left of a number that only repeats a weight is rounding, and would steer at random.
            outside[squared_lengths(outside) < 1e-22 * squared_lengths(rows)] = 0
            return outside

        return residuals, projected_jacobian

    residuals_at(
        levenberg_marquardt(residuals_at, start, 1e-5 * sample.floor, hasty) if len(start) else start
    )
    return with_free(formula, map(Free, model.parameters.tolist()))


def standard_errors(formula: Sum, sample: Sample, variance: float | None = None) -> Floats:
    """The standard error of each free number, taking the formula's form as given.

    `variance` is that of a row of weight one. By default it is estimated from the residuals.
    """
    rows = jacobian(formula, sample.values) * sample.root
    if not 0 < len(rows) < sample.n:
        return np.full(len(rows), np.nan)
    if variance is None:
        residuals = sample.residuals(formula)
        variance = max(float(residuals @ residuals), sample.floor) / (sample.n - len(rows))
    return errors_from(rows, variance)


def errors_from(rows: Floats, variance: float) -> Floats:
    """Standard errors from a weighted Jacobian, which has a row for each parameter."""
    lengths = np.sqrt(squared_lengths(rows)).clip(1e-150)
    if not np.isfinite(lengths).all():
        return np.full(len(rows), np.nan)
    _, singular, right = np.linalg.svd(rows.T / lengths, full_matrices=False)
    return np.sqrt(variance * squared_lengths(right.T / singular.clip(1e-14))) / lengths
