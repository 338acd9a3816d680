"""Values that stand apart from the rest of their column, such as -999 for "not asked"."""

import re

import numpy as np

from itgam.arrays import Bools, Floats

_MOST_AT_AN_END = 3  # as in 997, 998 and 999
_NINES = re.compile(r"-?9+[6-9]|-[1-9]")
# A value that looks like a code needs a gap of this share of the others' range, and thrice their usual gap.
_CODE_GAP = 0.2
# Any other value needs this many times their range. The largest of 50 lognormal values seldom has it.
_FAR = 5
_LEAST_OTHERS = 5  # with fewer, 1000 among the doses 1, 10 and 100 would pass for wild

UNKNOWN_LABELS = re.compile(
    r"unknown|missing|refused|not (known|stated|asked|recorded)|do(n't| not) know|n/?a|\?|-?99+",
    re.IGNORECASE,
)


def isolated_values(distinct: Floats, counts: Floats, zero_may_be_code: bool = True) -> Floats:
    """Those of a column's increasing distinct values that are codes or wild. They are at its ends."""

    def looks_like_code(position: int) -> bool:
        value = distinct[position]
        if value == 0:  # as for a blood pressure that was not taken
            return zero_may_be_code and counts[position] > 1 and len(distinct) > 4 * _LEAST_OTHERS
        return bool(_NINES.fullmatch(f"{value:.15g}"))

    positions = np.arange(len(distinct))
    ends = [positions[:_MOST_AT_AN_END], positions[::-1][:_MOST_AT_AN_END]]
    suspects = [end[np.cumprod([looks_like_code(i) for i in end]).astype(bool)] for end in ends]
    apart = np.zeros(len(distinct), dtype=bool)
    # Each end is judged without the other's suspects, so that -999 cannot hide 999.
    for end, own, opposite in zip(ends, suspects, suspects[::-1], strict=True):
        for size in range(len(end), 0, -1):
            others = np.delete(positions, np.r_[end[:size], opposite])
            value, rest = distinct[end[size - 1]], distinct[others]
            if len(rest) < 2 or counts[end[:size]].sum() > 20 * counts[others].sum():
                continue
            if (size <= len(own) and _is_code(value, rest)) or _is_wild(value, rest):
                apart[end[:size]] = True
                break
    return distinct[apart]


def _is_code(value: float, rest: Floats) -> bool:
    nearest = rest[:10] if value < rest[0] else rest[-10:]
    gap = max(rest[0] - value, value - rest[-1])
    is_detached = gap > 3 * np.diff(nearest).mean()
    if value < 0 <= rest[0]:  # -1 may continue a scale, but -99 does not
        return bool(is_detached or value < -9)
    # Chance leaves wide gaps in a long tail, but not one that is the widest by far.
    return bool(is_detached and gap > max(_CODE_GAP * np.ptp(rest), 2 * np.diff(rest).max()))


def _is_wild(value: float, rest: Floats) -> bool:
    if len(rest) < _LEAST_OTHERS or max(rest[0] - value, value - rest[-1]) < _FAR * np.ptp(rest):
        return False
    # A long tail has wide gaps too, but not on a logarithmic scale.
    low, middle, high = np.quantile(rest, [0.25, 0.5, 0.75])
    logs, own = (np.arcsinh((x - middle) / (high - low)) for x in (rest, value))
    return bool(max(logs[0] - own, own - logs[-1]) > 3 * np.diff(logs).max())


def is_wild_target(y: Floats) -> Bools:
    """Which rows of a numeric target have an isolated value. A zero is never one."""
    distinct, counts = np.unique(y, return_counts=True)
    return np.isin(y, isolated_values(distinct, counts.astype(float), zero_may_be_code=False)) & (y != 0)
