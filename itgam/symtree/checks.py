"""Checks on settings."""

from numbers import Integral, Real
from typing import Any

from itgam.errors import InputError


def check_number(name: str, value: Any, least: float, whole: bool = True) -> None:
    """Refuse a setting that is not a number of at least `least`."""
    if not (isinstance(value, Integral if whole else Real) and float(value) >= least):
        kind = "a whole number" if whole else "a number"
        raise InputError(f"{name} must be {kind} of at least {least}, and is {value!r}.")
