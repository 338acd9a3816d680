"""Where a feature's training rows lie, told by round values so that no row is given away."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from itgam.arrays import Floats, Ints
from itgam.data import times
from itgam.data.sources import Source
from itgam.gam.adaptive.scales import Scale, suitable_scale
from itgam.gam.response import Response
from itgam.gam.table import Feature, Table
from itgam.schema import stored

_POINTS = 9  # about as many as a printed tariff has for one factor
_PAIR_POINTS = 4  # for each column of a pair
_FEW_VALUES = 12  # a count or a grade with no more values is listed whole
_ROWS_TO_A_VALUE = 5  # with fewer, the list would be the rows themselves
_EVEN_RANGE = 8  # interquartile ranges. Within it, even steps still split the middle half of the rows
_ROUND_STEPS = np.array([1, 2, 5, 10])
_CALENDAR_STEPS = ("YS", "MS", "D", "h")


@stored("Profile", "values", "rows", "exposure", "reference", "importance")
@dataclass(frozen=True, eq=False)
class Profile:
    """The values at which a term is tabulated.

    Attributes
    ----------
    values : array
        Every level, or round values across a curve. Then come any codes, and NaN if there are gaps.
    rows, exposure : array
        What lies nearest to each. The exposure is NaN in a model without one.
    reference : int
        The position of the value that the others are compared with.
    importance : float
        The mean size of the term's effect in the training rows.
    """

    values: Floats
    rows: Floats
    exposure: Floats
    reference: int
    importance: float


def profile_of(feature: Feature, source: Source, effect: Floats, table: Table, response: Response) -> Profile:
    """A feature's profile. `effect` is its term's, at each of its distinct values."""
    # Where weights are frequencies, a row stands for that many.
    frequencies = np.ones(table.n_rows) if table.family.has_scale else table.weights
    rows = np.bincount(feature.index, frequencies, len(feature.distinct))
    has_exposure = response.exposure is not None and response.offset is None
    exposures = frequencies * np.exp(table.offset) if has_exposure else np.full(table.n_rows, np.nan)
    exposure = np.bincount(feature.index, exposures, len(feature.distinct))

    values, nearest = _tabulated(feature, source)
    nearest = np.r_[nearest, len(values) + np.arange(feature.n_apart)]
    rows_behind, exposure_behind = np.bincount(nearest, rows), np.bincount(nearest, exposure)
    sizes = (exposure_behind if has_exposure else rows_behind)[: len(values)]
    return Profile(
        np.concatenate([values, feature.distinct[len(feature.observed) :]]),
        rows_behind,
        exposure_behind,
        _reference(sizes, is_ordered=not feature.kind.is_categorical and values.ndim == 1),
        float(np.average(np.abs(effect).reshape(len(rows), -1).mean(axis=1), weights=rows)),
    )


def _reference(sizes: Floats, is_ordered: bool) -> int:
    """The first of two values, as in "treated against untreated". Else the median, or the commonest level."""
    if len(sizes) <= 2:
        return 0
    return int(np.searchsorted(np.cumsum(sizes), sizes.sum() / 2) if is_ordered else sizes.argmax())


def _tabulated(feature: Feature, source: Source) -> tuple[Floats, Ints]:
    """The values to list, and for each observed value the position of the nearest of them."""
    x, counts = feature.observed, feature.observed_counts
    if feature.kind.is_categorical:
        return x, np.arange(len(x))
    if x.ndim == 1:
        return np.unique(_rounded(x, counts, getattr(source, "kind", "number"), _POINTS), return_inverse=True)
    sides = []
    for side, column in zip(x.T, source.columns, strict=True):
        distinct, index = np.unique(side, return_inverse=True)
        sides.append(_rounded(distinct, np.bincount(index, counts), column.kind, _PAIR_POINTS)[index])
    return np.unique(np.column_stack(sides), return_inverse=True, axis=0)


def _rounded(x: Floats, counts: Floats, kind: str, points: int) -> Floats:
    """Each of some increasing values, moved to the nearest of about `points` round ones."""
    is_few = len(x) <= _FEW_VALUES and counts.sum() >= _ROWS_TO_A_VALUE * len(x)
    if kind == "category" or is_few or len(x) <= 2:
        return x
    low, high = x[np.searchsorted(np.cumsum(counts), np.array([0.01, 0.99]) * counts.sum())]
    if low == high:
        low, high = x[0], x[-1]
    scale = _listing_scale(x, counts, low, high)
    least_step = 1.0 if (x == x.round()).all() else 0.0
    if kind == "date":
        marks = _round_dates(low, high, points)
    elif scale.is_plain:
        step = max(_round_step(np.array((high - low) / points)).item(), least_step)
        marks = step * np.arange(np.ceil(low / step), np.floor(high / step) + 1)
    else:
        first, last = scale(np.array([low, high]))
        even = scale.inverse(np.linspace(first, last, points))
        steps = _round_step(np.gradient(even) / 2).clip(min=least_step)
        marks = steps * np.round(even / steps).clip(np.ceil(x[0] / steps), np.floor(x[-1] / steps))
    marks = np.unique([float(f"{mark + 0.0:.14g}") for mark in marks])  # 3 × 0.1 is not 0.3
    on_scale = scale(marks)
    return marks[np.searchsorted((on_scale[1:] + on_scale[:-1]) / 2, scale(x), side="right")]


def _listing_scale(x: Floats, counts: Floats, low: float, high: float) -> Scale:
    """The scale of the curve, unless that would crowd the values around a centre between two tails."""
    scale = suitable_scale(x, counts)
    first, third = x[np.searchsorted(np.cumsum(counts), np.array([0.25, 0.75]) * counts.sum())]
    if scale.is_plain or not low < scale.centre < high:
        return scale
    if high - low <= _EVEN_RANGE * (third - first):
        return Scale()
    return replace(scale, width=max(scale.width, float(third - first)))


def _round_step(size: Floats) -> Floats:
    """The nearest of 1, 2 and 5 times a power of ten."""
    power = 10 ** np.floor(np.log10(size))
    return power * _ROUND_STEPS[np.abs(np.log(np.divide.outer(size / power, _ROUND_STEPS))).argmin(axis=-1)]


def _round_dates(low: float, high: float, points: int) -> Floats:
    """Starts of years, or else of months, days or hours, as days since 1970."""
    first, last = times.EPOCH + pd.to_timedelta([low, high], unit="D")
    for step in _CALENDAR_STEPS:
        starts = pd.date_range(first.ceil("h"), last, freq=step, normalize=step != "h")
        if len(starts) >= points / 2:
            return ((starts[:: max(1, round(len(starts) / points))] - times.EPOCH) / times.DAY).to_numpy()
    return np.linspace(low, high, points)
