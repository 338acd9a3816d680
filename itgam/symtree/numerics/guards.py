"""Signs that a formula fits the training rows by an accident that new rows will not repeat."""

from functools import cache

import numpy as np

from itgam.arrays import Floats
from itgam.symtree import tuning
from itgam.symtree.expression.terms import Sum, Values
from itgam.symtree.numerics.least_squares import Sample, orthonormal


def has_term_for_few_rows(formula: Sum, sample: Sample) -> bool:
    """Whether some term owes its place to a few rows, and would not be significant without them."""
    served = min(tuning.SERVED_ROWS, sample.n // 10)
    if not served:
        return False
    columns = sample.values.of_terms(formula.terms)
    basis, triangle = orthonormal(sample.directions(columns.copy()))
    if np.abs(triangle.diagonal()).min() < 1e-12:
        return True
    variance = np.mean(sample.residuals(formula) ** 2)
    # Row i is the part of term i that the other terms cannot mimic.
    for i, own in enumerate(np.linalg.solve(triangle, basis)):
        others = np.argsort(own**2)[:-served]
        if own[others] @ own[others] < own @ own / 2:
            rows = np.vstack([np.ones(sample.n), np.delete(columns, i, axis=0), columns[i]]) * sample.root
            spread_elsewhere = orthonormal(rows[:, others])[1][-1, -1]
            if (float(formula.weights[i]) * spread_elsewhere) ** 2 < tuning.LEAST_SUPPORT * variance:
                return True
    return False


def has_cancelling_terms(formula: Sum, sample: Sample) -> bool:
    """Whether a curved term varies far more than the target. Powers of a column like a year must, so may."""
    for term, weight in formula.items():
        if term.factors or any(k % 1 for _, k in term.powers):
            values = float(weight) * sample.values.of_term(term)
            spread = (values - sample.mean(values)) * sample.root
            if spread @ spread > tuning.MAX_CANCELLATION**2 * (sample.target @ sample.target):
                return True
            # A power that is nearly zero mimics a logarithm, with a vast weight that the intercept cancels.
            if sample.mean(values**2) > tuning.MAX_CANCELLATION**4 * sample.mean(sample.y**2):
                return True
    return False


class Surroundings:
    """Rows a little outside the training rows, as some new rows will be.

    Parameters
    ----------
    sample : Sample
    """

    def __init__(self, sample: Sample) -> None:
        X = sample.X
        edges = np.unique(np.r_[X.argmin(axis=0), X.argmax(axis=0)])
        self._inside = Values(np.vstack([X[edges], sample.at_most(tuning.SCREEN_ROWS).X]))
        self._outside = Values(_stretched(self._inside.X, X))
        self._moved = cache(self._with_one_moved)
        self._middle, self._range = (sample.y.min() + sample.y.max()) / 2, np.ptp(sample.y)

    def is_tame(self, formula: Sum) -> bool:
        """Whether the formula stays near the target's range when one column, or all, move outwards."""
        inside = self._inside.of_sum(formula)
        alone: dict[int, Floats] = {}
        for term, weight in formula.items():
            before = self._inside.of_term(term)
            for j in term.columns:
                alone[j] = alone.get(j, inside) + float(weight) * (self._moved(j).of_term(term) - before)
        values = np.array([self._outside.of_sum(formula), *alone.values()])
        beyond = np.abs(values - self._middle).max(axis=1) / self._range - 0.5
        return bool(beyond[0] <= tuning.PROBE_RANGES_TOGETHER and (beyond[1:] <= tuning.PROBE_RANGES).all())

    def _with_one_moved(self, column: int) -> Values:
        X = self._inside.X.copy()
        X[:, column] = self._outside.X[:, column]
        return Values(X)


def _stretched(rows: Floats, X: Floats) -> Floats:
    """The rows moved away from the median. Columns keep their sign, and those of few values their ends."""
    low, middle, high = X.min(axis=0), np.median(X, axis=0), X.max(axis=0)
    stretch = tuning.PROBE_STRETCH + tuning.PROBE_ROWS / max(len(X), 30)
    moved = middle + stretch * (rows - middle)
    moved = np.where(low >= 0, np.maximum(moved, rows / stretch), moved)
    moved = np.where(high <= 0, np.minimum(moved, rows / stretch), moved)
    is_discrete = np.array([len(np.unique(column)) <= min(10, len(X) / 10) for column in X.T], dtype=bool)
    return np.where(is_discrete, rows, moved)
