"""How many digits a printed formula needs. Where large terms cancel, four can give another curve."""

from collections.abc import Callable

import numpy as np

from itgam.arrays import Floats
from itgam.symtree.expression.constants import simple_form
from itgam.symtree.expression.numbers import mapped
from itgam.symtree.expression.terms import Sum

_LEAST_DIGITS, _ALL_DIGITS = 4, 17
#: Rounding may move the predictions by this share of the target's spread, and by this share of the error.
_OF_SPREAD, _OF_ERROR = 1e-3, 0.02
#: An exact fit has no error to hide rounding in, and is reproduced to this share of the spread.
_OF_SPREAD_IF_EXACT = 1e-9


def rounded_number(value: float, digits: int) -> float:
    """A number as it is printed with `digits` significant digits. Simple constants are printed exactly."""
    return float(value) if simple_form(value) else float(f"{value:.{digits}g}")


def rounded(total: Sum, digits: int) -> Sum:
    """The formula as it is printed with `digits` significant digits."""
    return mapped(total, lambda value: rounded_number(value, digits))


def digits_needed(values_at: Callable[[int], Floats], spread: float, error: float = np.inf) -> int:
    """The fewest digits, and at least four, with which a formula reproduces its predictions.

    Parameters
    ----------
    values_at : callable
        From a number of digits to the rounded formula's values on the training rows.
    spread, error : float
        The standard deviation of the target, and the formula's root mean squared error.
    """
    allowed = max(min(_OF_SPREAD * spread, _OF_ERROR * error), _OF_SPREAD_IF_EXACT * spread)
    full = values_at(_ALL_DIGITS)
    for digits in range(_LEAST_DIGITS, _ALL_DIGITS):
        if np.sqrt(np.mean((values_at(digits) - full) ** 2)) <= allowed:
            return digits
    return _ALL_DIGITS
