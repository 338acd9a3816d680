"""Whether a formula looks like a law, or is one approximation among many."""

from typing import Literal

import numpy as np
from scipy.spatial import KDTree

from itgam.symtree import tuning
from itgam.symtree.expression.numbers import free_numbers
from itgam.symtree.expression.terms import Sum
from itgam.symtree.judge import Judge
from itgam.symtree.numerics.least_squares import Sample, orthonormal, squared_lengths
from itgam.symtree.numerics.score import Score

Verdict = Literal["exact", "law", "approximation"]


def is_series(formula: Sum, sample: Sample) -> bool:
    """Whether an exact formula is a long series that has run down to the rounding error, and not a law."""
    if formula.size <= tuning.EASY_TERMS:
        return False
    if formula.size - len(formula.terms) > tuning.LAW_TERMS - 2:
        return True
    basis, triangle = orthonormal(sample.directions(sample.values.of_terms(formula.terms)))
    duals = np.linalg.pinv(triangle)
    losses = (duals @ basis @ sample.target) ** 2 / squared_lengths(duals)
    return bool(losses.min() < tuning.NEGLIGIBLE_TERM**2 * (sample.target @ sample.target))


def verdict_on(formula: Sum, judge: Judge) -> Verdict:
    """A law is short, leaves little unexplained and no pattern, and has three rows for each number."""
    sample = judge.sample
    has_rows = sample.n >= 3 * len(free_numbers(formula))
    if judge.scored(formula).is_exact:
        return "exact" if has_rows and not is_series(formula, sample) else "approximation"
    length = sum(map(Score(sample).length, formula.terms))
    is_short = 0 < formula.size <= tuning.LAW_TERMS and length <= tuning.LAW_LENGTH
    most = tuning.NOISY_LAW_UNEXPLAINED if sample.n >= tuning.NOISY_LAW_ROWS else tuning.LAW_UNEXPLAINED
    is_close = sample.unexplained(formula) < most
    is_law = is_short and is_close and has_rows and not _leaves_pattern(formula, sample)
    return "law" if is_law else "approximation"


def _leaves_pattern(formula: Sum, sample: Sample) -> bool:
    """Whether a row's residual tends to have the sign of its nearest neighbour's."""
    sample = sample.at_most(2 * tuning.SIDE_ROWS)
    X = sample.X[:, sorted(formula.columns)]
    ranks = np.column_stack([np.searchsorted(np.sort(column), column) for column in X.T])
    nearest = KDTree(ranks).query(ranks, 2)[1]
    # Among equal rows, a row need not come first in its own list.
    neighbours = np.where(nearest[:, 0] == np.arange(sample.n), nearest[:, 1], nearest[:, 0])
    signs = np.sign(sample.residuals(formula))
    # Most rows are their neighbour's neighbour, and so count twice.
    return bool(signs @ signs[neighbours] > tuning.PATTERN_Z * np.sqrt(1.6 * sample.n))
