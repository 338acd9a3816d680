"""Levenberg-Marquardt, for every nonlinear fit in the search.

SciPy's `least_squares` spends longer on setting up than one of these small fits takes.
"""

from collections.abc import Callable

import numpy as np

from itgam.arrays import Floats
from itgam.symtree import tuning
from itgam.symtree.numerics.least_squares import squared_lengths

#: From parameters to the residuals, and a function that gives the Jacobian of the fitted values there, with
#: a row for each parameter. That function is called, if at all, before the next parameters are tried.
Model = Callable[[Floats], tuple[Floats, Callable[[], Floats]]]


def levenberg_marquardt(
    model: Model, start: Floats, floor: float = 0.0, hasty: bool = False, longest_step: float = np.inf
) -> Floats:
    """The parameters at a minimum of the sum of squared residuals.

    Parameters
    ----------
    model : callable
    start : ndarray
    floor : float
        A sum of squares at which to stop.
    hasty : bool
        Stop as soon as progress is slow, which suits a fit that only has to show its promise.
    longest_step : float
        The most that any parameter may move at once.
    """
    parameters, damping = start, tuning.FIRST_DAMPING
    residuals, jacobian_here = model(parameters)
    squares = residuals @ residuals
    for iteration in range(tuning.MAX_ITERATIONS):
        if not floor < squares < np.inf:
            break
        jacobian = jacobian_here()
        lengths = np.sqrt(squared_lengths(jacobian)).clip(1e-150)
        if not np.isfinite(lengths).all():
            break
        left, singular, right = np.linalg.svd(jacobian.T / lengths, full_matrices=False)
        along = (residuals @ left) * (singular > 1e-12)
        promise = len(residuals) * (along @ along) / squares
        if promise < (tuning.HASTY_TOLERANCE if hasty else tuning.TOLERANCE):
            break
        while damping < tuning.MAX_DAMPING:
            inverse = (singular * (singular > 1e-12) / (singular**2 + damping))[:, None] * right
            step = along @ inverse / lengths
            step /= max(1, np.abs(step).max() / longest_step)
            errors, jacobian_here = model(moved := parameters + step)
            if not errors @ errors < squares:
                # A straight step leaves a bent valley. Its miss shows the bend, and so the way back.
                correction = (errors - residuals + step @ jacobian) @ left @ inverse
                if np.linalg.norm(correction) < tuning.LONGEST_CORRECTION * np.linalg.norm(step * lengths):
                    errors, jacobian_here = model(moved := moved + correction / lengths)
            if errors @ errors < squares:
                break
            # Damping below the least squared singular value would not change the step.
            damping = max(tuning.DAMPING_RISE * damping, singular[singular > 1e-12][-1] ** 2)
        else:
            break
        is_slow = errors @ errors > tuning.SLOW_PROGRESS * squares
        parameters, residuals, squares = moved, errors, errors @ errors
        damping /= tuning.DAMPING_FALL
        if hasty and is_slow and iteration >= tuning.HASTY_ITERATIONS:
            break
    return parameters
