"""Checks on settings."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

from itgam.errors import InputError, unknown_name


def check_number(name: str, value: Any, least: float, whole: bool = True) -> None:
    """Refuse a setting that is not a number of at least `least`."""
    if not (isinstance(value, Integral if whole else Real) and float(value) >= least):
        kind = "a whole number" if whole else "a number"
        raise InputError(f"{name} must be {kind} of at least {least}, and is {value!r}.")


def check_share(name: str, value: Any) -> None:
    """Refuse a setting that is not above 0 and at most 1."""
    if not (isinstance(value, Real) and 0 < float(value) <= 1):
        raise InputError(f"{name} must be above 0 and at most 1, and is {value!r}.")


def check_level(value: Any) -> None:
    """Refuse the level of an interval unless it is strictly between 0 and 1."""
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise InputError(f"The level must be between 0 and 1, such as 0.95, and is {value!r}.")


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """Refuse a setting that is not one of the choices."""
    if value not in choices:
        raise unknown_name(name, value, choices)
