"""The type that says of a number in a formula that it is fitted."""

from typing import Any


class Free(float):
    """A constant or an exponent that is fitted to the data. A plain float in a formula is fixed.

    ``Free(2.0)`` is an estimate that stands at 2, and ``2.0`` is the number two, so they are not equal, and
    ``Free(0.0)`` does not remove its term. A sum, product or ratio with a free number is free, so rewriting
    a formula keeps track of what is fitted. NumPy's arithmetic gives plain numbers.
    """

    __slots__ = ()
    __hash__ = float.__hash__

    def __repr__(self) -> str:
        return f"Free({float(self)!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Free) and float(self) == float(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __bool__(self) -> bool:
        return True

    def __neg__(self) -> "Free":
        return Free(-float(self))

    def __abs__(self) -> "Free":
        return Free(abs(float(self)))

    def __add__(self, other: Any) -> Any:
        return _freed(float.__add__(self, other))

    def __sub__(self, other: Any) -> Any:
        return _freed(float.__sub__(self, other))

    def __rsub__(self, other: Any) -> Any:
        return _freed(float.__rsub__(self, other))

    def __mul__(self, other: Any) -> Any:
        is_fixed_zero = isinstance(other, int | float) and not other
        return 0.0 if is_fixed_zero else _freed(float.__mul__(self, other))

    def __truediv__(self, other: Any) -> Any:
        return _freed(float.__truediv__(self, other))

    def __rtruediv__(self, other: Any) -> Any:
        return _freed(float.__rtruediv__(self, other)) if other else 0.0

    __radd__, __rmul__ = __add__, __mul__


def _freed(result: Any) -> Any:
    return result if result is NotImplemented else Free(result)


def as_number(value: float) -> float:
    """Any real number as a Python float, which is free if `value` is."""
    return value if isinstance(value, Free) else float(value)


def derived(value: Any, *sources: float) -> float:
    """A number that was computed from `sources`, and so is free if any of them is."""
    return Free(value) if any(isinstance(source, Free) for source in sources) else float(value)
