"""Simple constants: integers, short fractions and their multiples of π."""

from bisect import bisect_left
from math import gcd, log, pi
from typing import NamedTuple

from itgam.symtree.expression.free import Free

_DENOMINATORS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 32)


class Simple(NamedTuple):
    """The number ``numerator / denominator · π ** pi_power``, which takes `length` nats to write."""

    numerator: int
    denominator: int
    pi_power: float
    length: float


def _table() -> dict[float, Simple]:
    table = {0.0: Simple(0, 1, 0, 0.0)}
    for pi_power, extra in ((0, 0.0), (1, 1.5), (-1, 2.0), (2, 3.5), (-2, 3.5)):
        for p in range(1, 17 if pi_power else 101):
            for q in _DENOMINATORS if p <= 3 else (1, 2, 3, 4, 5) if p <= 9 else (1,):
                if gcd(p, q) == 1:
                    # Multiples of π are so many that one lies near any estimate, so they count as longer.
                    length = log(p * q) * (1.5 if pi_power else 1) + extra
                    table[p / q * pi**pi_power] = Simple(p, q, pi_power, length)
    return table


_TABLE = _table()
_SIZES = sorted(_TABLE)


def simple_form(value: float) -> Simple | None:
    """How `value`, without its sign, is written exactly, or None if it is no simple constant."""
    return _TABLE.get(abs(float(value)))


def simple_near(value: float, distance: float) -> list[tuple[float, float]]:
    """The simple constants of `value`'s sign within `distance` of it, each with its length."""
    first, last = bisect_left(_SIZES, abs(value) - distance), bisect_left(_SIZES, abs(value) + distance)
    return [(size if value > 0 else 0 - size, _TABLE[size].length) for size in _SIZES[first:last]]


def cleaned(value: float) -> float:
    """`value`, or the simple constant from which only rounding parts it. A free number stays as it is."""
    if isinstance(value, Free):
        return value
    near = simple_near(value, 1e-14 * abs(value))
    return near[0][0] if near else value
