"""What in a table looks too good, or too wild, to be true."""

import numpy as np
import pandas as pd

from itgam.arrays import Bools, Floats
from itgam.data.columns import first_cell
from itgam.gam.adaptive.isolated import is_wild_target
from itgam.gam.table import Feature, Table

_LEAST_EXPECTED = 10  # rows with another outcome, of which chance leaves none one time in 20,000
_ABRUPT = (
    0.65  # of its usual share, just past the end: in trials, 20 of 20 steps did, and 2 of 40 strong slopes
)


def wild_target(y: pd.Series, values: Floats) -> tuple[str, ...]:
    """A sentence that names a wild value of a numeric target with its row, if there is one."""
    wild = is_wild_target(values)
    if not wild.any():
        return ()
    return (
        f"{first_cell(y, wild)}, far from the rest of the target. It can outweigh all the other rows. If it "
        "stands for a missing value or is a slip, empty it. If it is real, the student_t family resists it.",
    )


def leak(name: str, has_two_outcomes: bool = True) -> str:
    """The sentence on a feature that separates."""
    pattern = "the outcome is always the same" if has_two_outcomes else "one of the outcomes never occurs"
    return (
        f"For some values of {name}, {pattern}. Its effect there is kept finite, and "
        "says only that it is large. It may be a leak: check that it is known before the outcome is."
    )


def settles_outcome(feature: Feature, table: Table) -> bool:
    """Whether a level of the feature, or an end of its range, has one outcome where others were expected."""
    # One class among several fades out at an end far more readily than one of two, so it must stop abruptly.
    must_be_abrupt = table.family.n_predictors > 1
    return any(_has_pure_part(feature, rows, must_be_abrupt) for rows in table.family.excludable(table.y))


def _has_pure_part(feature: Feature, is_other: Bools, must_be_abrupt: bool) -> bool:
    counts, others = feature.counts, np.bincount(feature.index, is_other, len(feature.distinct))
    if feature.kind.n_columns > 1 or feature.kind.is_grouping:
        return False
    n_ordered = 0 if feature.kind.is_categorical or len(feature.observed) < 3 else len(feature.observed)
    expected = counts * others.sum() / (counts.sum() - counts)
    if ((others == 0) & (expected >= _LEAST_EXPECTED))[n_ordered:].any():
        return True
    # A strong effect has pure ends too, but the rows next to those are nearly pure as well.
    for step in (1, -1) if n_ordered else ():
        rows, found = np.cumsum(counts[:n_ordered][::step]), np.cumsum(others[:n_ordered][::step])
        pure = rows[found == 0].max(initial=0)
        if pure and np.interp(2 * pure, rows, found) >= max(_LEAST_EXPECTED, pure * is_other.mean() / 2):
            next_share = _LEAST_EXPECTED / (rows[np.searchsorted(found, _LEAST_EXPECTED)] - pure)
            if not must_be_abrupt or next_share >= _ABRUPT * found[-1] / (rows[-1] - pure):
                return True
    return False
