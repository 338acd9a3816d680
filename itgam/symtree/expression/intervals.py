"""The pole check: interval arithmetic over the box that the training rows span."""

import numpy as np

from itgam.arrays import Floats
from itgam.symtree import tuning
from itgam.symtree.expression.functions import Interval
from itgam.symtree.expression.numbers import has_free
from itgam.symtree.expression.terms import Sum, Term


class Box:
    """The range of each column.

    Parameters
    ----------
    X : ndarray of shape (rows, columns)

    Attributes
    ----------
    low, high : ndarray
    """

    def __init__(self, X: Floats) -> None:
        self.low, self.high = X.min(axis=0), X.max(axis=0)
        # New rows fall about 1/n of the range outside it. A fitted pole must keep clear of them too.
        margin = (self.high - self.low) * min(tuning.POLE_MARGIN / len(X), tuning.MAX_POLE_MARGIN)
        self._wider = (
            np.where(self.low >= 0, np.maximum(self.low - margin, self.low / 2), self.low - margin),
            np.where(self.high <= 0, np.minimum(self.high + margin, self.high / 2), self.high + margin),
        )
        self._verdicts: dict[Term, bool] = {}

    def is_positive(self, term: Term) -> bool:
        """Whether every column that the term reads is above zero."""
        return all(self.low[j] > 0 for j in term.columns)

    def is_finite(self, term: Term) -> bool:
        """Whether the term is shown to be defined and bounded at every point of the box."""
        if term not in self._verdicts:
            with np.errstate(all="ignore"):
                self._verdicts[term] = self._prove_finite(term)
        return self._verdicts[term]

    def _prove_finite(self, term: Term) -> bool:
        if not term.factors:
            has_pole = any(k < 0 and self.low[j] <= 0 <= self.high[j] for j, k in term.powers)
            has_root_of_negative = any(k % 1 != 0 and self.low[j] < 0 for j, k in term.powers)
            return not (has_pole or has_root_of_negative)
        columns = sorted(term.columns)
        is_shifted = has_free(term) and any(f.inner.constant or f.inner.size > 1 for f in term.factors)
        low, high = (end[None] for end in (self._wider if is_shifted else (self.low, self.high)))
        # Intervals are too wide where a column recurs, as in x² − x + 1, so doubtful pieces are halved.
        for split in range(tuning.MAX_SPLITS if term.size > 1 else 1):
            doubtful = ~np.isfinite(_term_range(term, low, high)).all(axis=0)
            if not doubtful.any():
                return True
            if doubtful.sum() > tuning.MAX_PIECES:
                break
            j = columns[split % len(columns)]
            low, high = np.repeat(low[doubtful], 2, axis=0), np.repeat(high[doubtful], 2, axis=0)
            high[::2, j] = low[1::2, j] = (low[::2, j] + high[::2, j]) / 2
        return False


def _term_range(term: Term, low: Floats, high: Floats) -> Interval:
    parts = [_power(low[:, j], high[:, j], k) for j, k in term.powers]
    parts += [_power(*f.function.image_of(*_sum_range(f.inner, low, high)), f.power) for f in term.factors]
    bottom, top = parts[0]
    for start, end in parts[1:]:
        corners = np.array([bottom * start, bottom * end, top * start, top * end])
        bottom, top = corners.min(axis=0), corners.max(axis=0)
    # An infinite end becomes NaN, because a bounded function such as tanh would make an infinity finite.
    is_bounded = np.isfinite(bottom) & np.isfinite(top)
    return np.where(is_bounded, bottom, np.nan), np.where(is_bounded, top, np.nan)


def _sum_range(total: Sum, low: Floats, high: Floats) -> Interval:
    ends = np.full((2, len(low)), total.constant)
    for term, weight in total.items():
        bottom, top = _term_range(term, low, high)
        ends += float(weight) * np.array([bottom, top] if weight > 0 else [top, bottom])
    return ends[0], ends[1]


def _power(low: Floats, high: Floats, exponent: float) -> Interval:
    if exponent == 1:
        return low, high
    values = np.array([low, high, np.clip(0, low, high)]) ** float(exponent)
    return values.min(axis=0), values.max(axis=0)
