"""The training table as arrays, in an order that does not depend on how the user's was sorted."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from itgam.arrays import Floats, Ints
from itgam.gam.basis import Basis, is_missing
from itgam.gam.families import Family
from itgam.gam.terms import TermKind

Subset = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Feature:
    """One candidate feature.

    Attributes
    ----------
    name : str
    kind : TermKind
    distinct : array
        Its values in increasing order, then NaN if any is missing. A feature of two columns has pairs.
    index : array
        Each row's position in `distinct`.
    """

    name: str
    kind: TermKind
    distinct: Floats
    index: Ints

    @classmethod
    def of(cls, name: str, kind: TermKind, values: Floats) -> "Feature":
        """A feature with these values, made a simpler kind if it has too few for `kind`."""
        distinct, index = _distinct(values)
        feature = cls(name, kind, distinct, index.astype(np.int32))
        return replace(feature, kind=kind.suited_to(feature))

    @cached_property
    def n_values(self) -> int:
        """How many values it has. Those that differ only by rounding, as 0.1 + 0.2 and 0.3, count as one."""
        x = self.observed
        if x.ndim > 1:
            return len(x)
        return len(x) - int(np.sum(np.diff(x) <= 1e-14 * np.abs(x).max(initial=0)))

    @property
    def has_missing(self) -> bool:
        return bool(is_missing(self.distinct[-1:])[0])

    @property
    def observed(self) -> Floats:
        """The distinct values that are not missing."""
        return self.distinct[: len(self.distinct) - self.has_missing]

    @property
    def width(self) -> int:
        """Its columns in a model matrix, at the first basis size."""
        return self.kind.width(self, self.kind.first_size(self))

    @property
    def values(self) -> Floats:
        return self.distinct[self.index]

    @property
    def counts(self) -> Floats:
        """How many rows have each distinct value."""
        return np.bincount(self.index, minlength=len(self.distinct)).astype(float)

    @property
    def observed_counts(self) -> Floats:
        return self.counts[: len(self.observed)]

    def completed(self, basis: Basis) -> Basis:
        """A basis for the observed values, centred on them and with a level for those that are missing."""
        counts = self.observed_counts
        basis = basis.centred(self.observed, counts)
        return basis.with_missing_level(1 - counts.sum() / len(self.index)) if self.has_missing else basis


@dataclass(frozen=True, eq=False)
class Table:
    """Everything that a fit needs. Every subset of the features is fitted on these same rows."""

    features: tuple[Feature, ...]
    y: Floats
    weights: Floats
    offset: Floats
    family: Family

    @property
    def n_rows(self) -> int:
        return len(self.y)

    def names(self, subset: Iterable[int]) -> list[str]:
        return [self.features[j].name for j in subset]

    def take(self, rows: Ints) -> "Table":
        """These rows, without any feature that is constant on them."""
        features = (Feature.of(f.name, f.kind, f.values[rows]) for f in self.features)
        varying = tuple(feature for feature in features if len(feature.distinct) > 1)
        return Table(varying, self.y[rows], self.weights[rows], self.offset[rows], self.family)

    def without_copies(self) -> "Table":
        """The table with each row's copies joined into its weight, if a quarter or more are copies.

        Such a table has been resampled or pasted twice, and each copy would vouch for its original in a test
        of significance. Where no single column tells the rows apart, equal rows are separate observations.
        """
        key = max(self.features, key=lambda feature: len(feature.distinct))
        if not 8 <= len(key.distinct) <= 0.75 * self.n_rows:
            return self
        first = np.unique(key.index, return_index=True)[1]
        columns = (self.y, self.offset, *(feature.index for feature in self.features))
        if not all(np.array_equal(column[first][key.index], column) for column in columns):
            return self
        return replace(self.take(first), weights=np.bincount(key.index, self.weights).astype(float))

    def in_standard_order(self) -> "Table":
        """The same table with its columns and rows ordered by their content.

        Random draws and rounding then fall alike however the user's table was sorted.
        """
        features = sorted(
            self.features, key=lambda f: (int(_row_keys([self._y_ranks, f.index]).sum()), f.name)
        )
        table = replace(self, features=tuple(features))
        rows = table.shuffled_rows(range(len(features)))
        return Table(
            tuple(replace(feature, index=feature.index[rows]) for feature in features),
            self.y[rows],
            self.weights[rows],
            self.offset[rows],
            self.family,
        )

    def shuffled_rows(self, subset: Iterable[int]) -> Ints:
        """A pseudo-random order of the rows that depends only on their ranks in the target and `subset`."""
        keys = _row_keys([self._y_ranks, *(self.features[j].index for j in subset)])
        order = np.lexsort((self.offset, self.weights, keys))
        # Equal rows are now neighbours, and would pass for a pattern in the residuals.
        return order[np.random.default_rng(0).permutation(self.n_rows)]

    def fingerprint(self) -> str:
        """A hash that changes with any value, name or kind."""
        digest = hashlib.sha256(repr([self.family.name, *((f.name, f.kind) for f in self.features)]).encode())
        for array in (self.y, self.weights, self.offset, *(f.values for f in self.features)):
            digest.update(array.tobytes())
        return digest.hexdigest()

    @cached_property
    def _y_ranks(self) -> Ints:
        return np.unique(self.y, return_inverse=True, axis=None if self.y.ndim == 1 else 0)[1]


def _distinct(values: Floats) -> tuple[Floats, Ints]:
    if values.ndim == 1:
        return np.unique(values, return_inverse=True)
    # NumPy keeps rows with NaN apart, so infinity stands in for it while they are sorted.
    filled = np.where(is_missing(values)[:, None], np.inf, values)
    distinct, index = np.unique(filled, return_inverse=True, axis=0)
    return np.where(np.isinf(distinct), np.nan, distinct), index


def _row_keys(columns: Sequence[Ints]) -> Ints:
    keys = np.zeros(len(columns[0]), dtype=np.uint64)
    for column in columns:
        keys += column.astype(np.uint64) + np.uint64(1)
        for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # SplitMix64's mixing
            keys *= np.uint64(multiplier)
            keys ^= keys >> np.uint64(29)
    return keys
