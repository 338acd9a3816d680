"""The arithmetic that means something for given columns, judged by their values and names alone."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.stats import rankdata

from itgam.arrays import Floats
from itgam.data.columns import Column
from itgam.data.products import Product
from itgam.data.sums import ColumnSum

Arithmetic = Product | ColumnSum

# Scales whose zero is a convention, though their values may look like amounts. A plural is a duration.
_ARBITRARY_ZERO = {
    *("temp", "temperature", "celsius", "fahrenheit", "dew", "ph"),
    *("lat", "latitude", "lon", "long", "lng", "longitude"),
    *("year", "month", "week", "day", "hour", "date"),
}
# A standard deviation over a mean. Below it, as for a year or a latitude, zero is too far off to be known.
_LEAST_VARIATION = 0.08
_LEAST_VALUES = 6  # fewer whole numbers may as well be codes
# Where one column varies this many times as much as the other, it makes 96% of their product's variance.
_DISGUISE = 5
_ALIKE, _COMPARABLE = 1.5, 3  # ratios of two spreads
_ONE_THING = 0.45  # the correlation from which like columns are taken to measure one thing
_TRIMMED = 0.01  # of the rows at each end may be wild


@dataclass(frozen=True, eq=False)
class Quantity:
    """A numeric column and its values, some of which may be missing."""

    column: Column
    values: Floats

    @cached_property
    def trimmed(self) -> Floats:
        return trimmed(self.values)

    @cached_property
    def ranks(self) -> Floats:
        return unit_ranks(self.values)

    @cached_property
    def mean(self) -> float:
        return float(np.nanmean(self.trimmed))

    @cached_property
    def spread(self) -> float:
        return float(np.nanstd(self.trimmed))

    @cached_property
    def ends(self) -> tuple[float, float]:
        return float(np.nanmin(self.values)), float(np.nanmax(self.values))

    @cached_property
    def words(self) -> set[str]:
        """Those of its name, without digits."""
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.column.name)
        return set(re.findall(r"[^\W\d_]+", spaced.lower()))

    @cached_property
    def has_own_zero(self) -> bool:
        """Whether it can be multiplied: it is an amount, or lies well on both sides of zero."""
        is_amount = self.ends[0] >= 0 and self.spread > _LEAST_VARIATION * self.mean
        is_graded = len(np.unique(self.values)) >= _LEAST_VALUES
        return (
            is_graded
            and self.words.isdisjoint(_ARBITRARY_ZERO)
            and (is_amount or abs(self.mean) < self.spread)
        )

    @property
    def can_divide(self) -> bool:
        return self.has_own_zero and self.ends[0] > 0

    @cached_property
    def variation(self) -> float:
        """Its spread over its root mean square."""
        return self.spread / float(np.hypot(self.mean, self.spread))


def trimmed(values: Floats) -> Floats:
    """The values with any wild ones moved in, to half the range of the rest beyond that range."""
    low, high = np.quantile(values[np.isfinite(values)], [_TRIMMED, 1 - _TRIMMED])
    return values.clip(low - (high - low) / 2, high + (high - low) / 2)


def unit_ranks(values: Floats) -> Floats:
    """Centred ranks, zero at a gap, so scaled that the product of two is Spearman's correlation."""
    ranks = rankdata(values, nan_policy="omit")
    centred = np.nan_to_num(ranks - np.nanmean(ranks))
    return centred / (np.linalg.norm(centred) or 1)


def can_multiply(a: Quantity, b: Quantity) -> bool:
    """Whether a product or a ratio would rest on no arbitrary zero, and not be one column in disguise."""
    least, most = sorted([a.variation, b.variation])
    return a.has_own_zero and b.has_own_zero and most < _DISGUISE * least


def are_comparable(a: Quantity, b: Quantity) -> bool:
    """Whether two columns could be in one unit."""
    least, most = sorted([a.spread, b.spread])
    return most <= _COMPARABLE * least and abs(a.mean - b.mean) < 4 * most


def are_alike(a: Quantity, b: Quantity) -> bool:
    """Whether they evidently are: by one range or a word of their names, or by close means and spreads."""
    least, most = sorted([a.spread, b.spread])
    is_close = most <= _ALIKE * least and abs(a.mean - b.mean) < most
    return are_comparable(a, b) and (is_close or a.ends == b.ends or not a.words.isdisjoint(b.words))


def measure_one_thing(a: Quantity, b: Quantity) -> bool:
    """Whether their sum or mean would mean something."""
    return are_alike(a, b) and float(a.ranks @ b.ranks) > _ONE_THING


def forms_of(a: Quantity, b: Quantity) -> Iterator[Arithmetic]:
    """Each way to join two columns that needs both, and that no change of unit or origin would upset."""
    if can_multiply(a, b):
        yield Product((a.column, b.column))
        yield from (Product((x.column,), (y.column,)) for x, y in ((a, b), (b, a)) if y.can_divide)
    if are_comparable(a, b):
        smaller, larger = sorted([a, b], key=lambda quantity: quantity.mean)
        is_in_order = abs(a.mean - b.mean) < min(a.spread, b.spread) / 4  # either way round it is signed
        first, second = (a, b) if is_in_order else (larger, smaller)
        yield ColumnSum((first.column,), (second.column,))
    if measure_one_thing(a, b):
        yield mean_of([a, b])


def mean_of(quantities: Sequence[Quantity]) -> ColumnSum:
    return ColumnSum(tuple(quantity.column for quantity in quantities))
