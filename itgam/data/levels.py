"""The order in which people expect to read levels."""

import re
from collections.abc import Sequence

_SEQUENCES = (
    "monday tuesday wednesday thursday friday saturday sunday",
    "january february march april may june july august september october november december",
    "spring summer autumn fall winter",
    "none low medium high",
    "small medium large",
)


def reading_order(levels: Sequence[str]) -> list[int] | None:
    """The positions of levels in their natural order, or None if they have none but the alphabet's.

    An order that is not alphabetical was declared, and is kept. Otherwise weekdays, months and the like
    follow the calendar, and numbers within names count as numbers.
    """
    positions = list(range(len(levels)))
    if list(levels) != sorted(levels):
        return positions
    for sequence in map(str.split, _SEQUENCES):
        places = [_place(level, sequence) for level in levels]
        if min(places, default=-1) >= 0:
            return sorted(positions, key=places.__getitem__)
    if any(re.search("[0-9]", level) for level in levels):
        return sorted(positions, key=lambda position: _with_numbers(levels[position]))
    return None


def _place(level: str, sequence: list[str]) -> int:
    """Of a name or its first three letters or more. It is -1 if there is none."""
    start = level.casefold().rstrip(".")
    return next((i for i, name in enumerate(sequence) if len(start) >= 3 and name.startswith(start)), -1)


def _with_numbers(level: str) -> list[str | float]:
    """Text and numbers in turn. A dash is a minus sign only at the start."""
    parts = re.split(r"((?:^-)?[0-9]+(?:\.[0-9]+)?)", level)
    return [float(part) if i % 2 else part for i, part in enumerate(parts)]
