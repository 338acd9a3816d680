"""The training table as arrays, in an order that does not depend on how the user's was sorted."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from itgam.arrays import Floats, Ints
from itgam.data.copies import without_copies
from itgam.gam.adaptive.evidence import Evidence
from itgam.gam.basis import Basis, is_missing
from itgam.gam.families import Family
from itgam.gam.terms import TermKind
from itgam.gam.terms.factor import Factor

Subset = tuple[int, ...]

_BINS = 60  # two for each function of the largest basis
_LEAST_COPIES = 0.25  # a bootstrap sample has 37%, and a few repeated rows do little harm


class Stretches(NamedTuple):
    """The stretch of a feature in which each row lies. Gaps and codes are in one more, after the last."""

    of_rows: Ints
    number: int

    def sums(self, values: Floats) -> Floats:
        return np.bincount(self.of_rows, values, self.number + 1)[:-1]


@dataclass(frozen=True, eq=False)
class Feature:
    """One candidate feature.

    Attributes
    ----------
    name : str
    kind : TermKind
    distinct : array
        Its ordinary values in increasing order, then its codes, then NaN if any is missing. A feature of two
        columns has pairs.
    index : array
        Each row's position in `distinct`.
    n_codes : int
        How many values stand apart from the rest, as -999 does.
    shrinks_apart : bool
        Whether the effects of those and of missing values are penalised.
    is_exempt : bool
        Whether it stands outside the concurvity limit.
    n_units : int or None
        How many units, such as subjects, the rows belong to, if it is constant within each.
    """

    name: str
    kind: TermKind
    distinct: Floats
    index: Ints
    n_codes: int = 0
    shrinks_apart: bool = False
    is_exempt: bool = False
    n_units: int | None = None

    @classmethod
    def of(cls, name: str, kind: TermKind, values: Floats, codes: Floats | None = None) -> "Feature":
        """A feature with these values, made a simpler kind if it has too few for `kind`."""
        distinct, index = _distinct(values)
        is_code = (
            np.isin(distinct, codes) if codes is not None and len(codes) else np.zeros(len(distinct), bool)
        )
        order = np.argsort(is_code + 2 * is_missing(distinct), kind="stable")
        feature = cls(
            name, kind, distinct[order], np.argsort(order)[index].astype(np.int32), int(is_code.sum())
        )
        return replace(feature, kind=kind.suited_to(feature))

    def take(self, rows: Ints) -> "Feature":
        """The feature in these rows."""
        values = self.distinct[self.index[rows]]
        has_ordinary_values = (self.index[rows] < len(self.observed)).any()
        part = Feature.of(self.name, self.kind, values, self.codes if has_ordinary_values else None)
        return replace(part, shrinks_apart=self.shrinks_apart, is_exempt=self.is_exempt, n_units=self.n_units)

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
        """The distinct values that are neither missing nor codes."""
        return self.distinct[: len(self.distinct) - self.n_apart]

    @property
    def codes(self) -> Floats:
        return self.distinct[len(self.observed) :][: self.n_codes]

    @property
    def n_apart(self) -> int:
        """The levels that it has beside its ordinary values."""
        return int(self.n_codes + self.has_missing)

    @cached_property
    def width(self) -> int:
        """Its columns in a model matrix, at the first basis size."""
        return self.kind.width(self, self.kind.first_size(self))

    @property
    def values(self) -> Floats:
        return self.distinct[self.index]

    @cached_property
    def counts(self) -> Floats:
        """How many rows have each distinct value."""
        return np.bincount(self.index, minlength=len(self.distinct)).astype(float)

    @property
    def observed_counts(self) -> Floats:
        return self.counts[: len(self.observed)]

    @property
    def n_witnesses(self) -> float:
        """The independent observations of it: its units, or else the rows in which it is observed."""
        return self.n_units or float(self.observed_counts.sum())

    @cached_property
    def sides(self) -> list["Feature"]:
        """Each column of a feature that has two, in the rows that have both."""
        return [Feature.of(self.name, Factor(), x) for x in self.values[self.index < len(self.observed)].T]

    @cached_property
    def cells(self) -> Stretches:
        """Those that its kind gives it."""
        return self._stretches(self.kind.cells(self.observed))

    @cached_property
    def bins(self) -> Stretches:
        """Equal stretches of its scale."""
        x = self.kind.scaled(self.observed)
        return self._stretches(((x - x[0]) / (x[-1] - x[0]) * _BINS).astype(int).clip(max=_BINS - 1))

    def _stretches(self, of_values: Ints) -> Stretches:
        number = int(of_values.max()) + 1
        return Stretches(np.pad(of_values, (0, self.n_apart), constant_values=number)[self.index], number)

    def sums(self, values: Floats) -> Floats:
        """The sum of some values of the rows, for each observed value of the feature."""
        return np.bincount(self.index, values, len(self.distinct))[: len(self.observed)]

    def completed(self, basis: Basis) -> Basis:
        """A basis for the observed values, centred on them and with a level for each code and for gaps."""
        basis = basis.centred(self.observed, self.observed_counts)
        if not self.n_apart:
            return basis
        shares = self.counts[len(self.observed) :] / len(self.index)
        return basis.with_levels_apart(self.codes, shares, bool(self.shrinks_apart and basis.width))


@dataclass(frozen=True, eq=False)
class Table:
    """Everything that a fit needs. Every subset of the features is fitted on these same rows.

    In an adaptive table, concurvity allows for chance, and fits are kept finite. See `itgam.gam.adaptive`.
    """

    features: tuple[Feature, ...]
    y: Floats
    weights: Floats
    offset: Floats
    family: Family
    is_adaptive: bool = False

    @property
    def n_rows(self) -> int:
        return len(self.y)

    @property
    def group(self) -> int | None:
        """The position of the feature that has a random intercept."""
        return next((j for j, feature in enumerate(self.features) if feature.kind.is_grouping), None)

    def is_constrained(self, subset: Iterable[int]) -> bool:
        """Whether any of these features has a monotone curve."""
        return any(self.features[j].kind.direction for j in subset)

    def names(self, subset: Iterable[int]) -> list[str]:
        return [self.features[j].name for j in subset]

    def feature_names(self, subset: Iterable[int]) -> list[str]:
        """The same without a random intercept's, which the user does not count as a feature."""
        return self.names(j for j in subset if j != self.group)

    def take(self, rows: Ints) -> "Table":
        """These rows, without any feature that is constant on them."""
        features = (feature.take(rows) for feature in self.features)
        varying = tuple(feature for feature in features if len(feature.distinct) > 1)
        return self._with_rows(rows, varying)

    def without_copies(self) -> "Table":
        """The table with each row's copies joined into its weight, if it was resampled or pasted twice."""
        inputs, outcomes = [feature.index for feature in self.features], [self.y, self.offset]
        rows, weights = without_copies(inputs, outcomes, self.weights, _LEAST_COPIES)
        return self if len(rows) == self.n_rows else replace(self.take(rows), weights=weights)

    def in_standard_order(self) -> "Table":
        """The same table with its columns and rows ordered by their content.

        Random draws and rounding then fall alike however the user's table was sorted.
        """
        features = sorted(
            self.features, key=lambda f: (int(_row_keys([self._y_ranks, f.index]).sum()), f.name)
        )
        table = replace(self, features=tuple(features))
        rows = table.shuffled_rows(range(len(features)))
        return self._with_rows(rows, tuple(replace(f, index=f.index[rows]) for f in features))

    def shuffled_rows(self, subset: Iterable[int]) -> Ints:
        """A pseudo-random order of the rows that depends only on their ranks in the target and `subset`."""
        keys = _row_keys([self._y_ranks, *(self.features[j].index for j in subset)])
        order = np.lexsort((self.offset, self.weights, keys))
        # Equal rows are now neighbours, and would pass for a pattern in the residuals.
        return order[np.random.default_rng(0).permutation(self.n_rows)]

    def fingerprint(self) -> str:
        """A hash that changes with any value, name or kind."""
        digest = hashlib.sha256(
            repr(
                [self.family.name, self.is_adaptive, *((f.name, f.kind, f.is_exempt) for f in self.features)]
            ).encode()
        )
        for array in (self.y, self.weights, self.offset, *(f.values for f in self.features)):
            digest.update(array.tobytes())
        return digest.hexdigest()

    def evidence(self) -> Evidence:
        """The target, for choices that are made before any fit."""
        residuals, weights = self.family.null_problem(self.y, self.offset, self.weights)
        return Evidence(residuals, weights, self.family.worth_of_row(self.y))

    def _with_rows(self, rows: Ints, features: tuple[Feature, ...]) -> "Table":
        return replace(
            self, features=features, y=self.y[rows], weights=self.weights[rows], offset=self.offset[rows]
        )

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
