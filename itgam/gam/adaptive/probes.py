"""Worst concurvity with an allowance for chance, which no handful of rows can decide.

mgcv's measure is the largest squared canonical correlation between one basis and the others. Among unrelated
features that is about (√(p/n) + √(q/n))² for p columns against q, and it is 1 if two bases single out one
row. So here each term offers a few *probes*: gentle functions of its rank, on which no row has much leverage.
Their correlation r² counts only as far as it exceeds the level c that chance reaches one time in twenty:

    concurvity = (r² − c) / (1 − c).

Unrelated features raise c and so would excuse related ones. The figure is therefore the largest over the most
related other feature, the two most related, and so on up to all.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from itgam.arrays import Floats, Ints
from itgam.gam.algebra import (
    invert_gram,
    largest_correlations,
    side_by_side,
    spans,
    unexplained_worst,
    whitened,
)
from itgam.gam.table import Feature, Subset, Table

_MOST_ROWS = 50_000  # the figures then vary by under 0.01, and the rows are in a shuffled order
_PROBES = (2, 9)  # enough for a parabola, and as many as mgcv's default basis has
_TRACY_WIDOM_95 = 0.9793


@dataclass(frozen=True, eq=False)
class Probes:
    """The Gram matrix of every feature's orthonormal probes, and each feature's independent rows."""

    gram: Floats
    widths: tuple[int, ...]
    n_rows: tuple[int, ...]

    @classmethod
    def of(cls, table: Table) -> "Probes":
        is_long = table.n_rows > _MOST_ROWS
        features = [feature.take(np.arange(_MOST_ROWS)) if is_long else feature for feature in table.features]
        blocks = [_orthonormal_probes(feature) for feature in features]
        columns = side_by_side(blocks, min(table.n_rows, _MOST_ROWS))
        n_rows = tuple(int(feature.n_witnesses) for feature in features)
        return cls(columns.T @ columns, tuple(block.shape[1] for block in blocks), n_rows)

    @cached_property
    def columns(self) -> list[Ints]:
        return [np.arange(span.start, span.stop) for span in spans(list(self.widths))]

    @cached_property
    def pairwise(self) -> Floats:
        """How far each row's feature explains each column's."""
        table = self._plain_pairwise.copy()
        for (i, j), correlation in np.ndenumerate(self._plain_pairwise):
            table[i, j] = self.beyond_chance(j, correlation, self.widths[i])
        return table

    def correlations(self, subset: Subset) -> Floats:
        """Each feature's r² with the others. It never falls when a feature is added."""
        columns = np.concatenate([np.arange(0), *(self.columns[j] for j in subset)])
        inverse = invert_gram(self.gram.take(columns, axis=0).take(columns, axis=1))
        return np.array([unexplained_worst(inverse[s, s]) for s in spans([self.widths[j] for j in subset])])

    def beyond_chance(self, j: int, correlation: float, n_other_columns: int) -> float:
        """The part of a feature's r² that chance would not give it with so many columns."""
        chance = _chance(self.widths[j], n_other_columns, self.n_rows[j])
        return max(0.0, (correlation - chance) / (1 - chance)) if chance < 1 else 0.0

    def concurvity(self, j: int, others: Subset) -> float:
        """A feature's worst concurvity with some others."""
        others = tuple(i for i in others if self.widths[i])
        if not (others and self.widths[j]):
            return 0.0
        related = sorted(others, key=lambda i: (-self.pairwise[i, j], -self._plain_pairwise[i, j]))
        columns = np.concatenate([self.columns[i] for i in related])
        parts = whitened(self.gram[columns][:, columns], self.gram[columns][:, self.columns[j]])
        places = spans([self.widths[i] for i in related])
        explained = np.cumsum([parts[span].T @ parts[span] for span in places], axis=0)
        correlations = np.linalg.eigvalsh(explained)[:, -1].clip(max=1)
        return max(
            self.beyond_chance(j, r2, span.stop) for r2, span in zip(correlations, places, strict=True)
        )

    @cached_property
    def _plain_pairwise(self) -> Floats:
        return largest_correlations(self.gram, self.columns)


def _orthonormal_probes(feature: Feature) -> Floats:
    """At the rows. They are zero where the value is missing or a code, so a shared gap relates nothing."""
    counts = feature.observed_counts
    if len(counts) < 2:
        return np.empty((len(feature.index), 0))
    n_rows = counts.sum()
    count, least_rows = np.clip(np.sqrt(feature.n_witnesses) / 3, *_PROBES), np.clip(n_rows / 10, 2, 5)
    probes, root = feature.kind.probes(feature, int(count), int(least_rows)), np.sqrt(counts)[:, None]
    directions, sizes, _ = np.linalg.svd(root * (probes - counts @ probes / n_rows), full_matrices=False)
    # A probe is of size 1 or so. A far smaller direction would magnify the difference of two near values.
    kept = directions[:, sizes > max(0.5, 0.01 * np.sqrt(n_rows) * (not feature.kind.is_categorical))] / root
    return np.pad(kept, [(0, len(feature.distinct) - len(counts)), (0, 0)])[feature.index]


@cache
def _chance(p: int, q: int, n_rows: int) -> float:
    """The 95% point of r² for p and q unrelated columns, by Johnstone's (2008) Tracy-Widom approximation."""
    if not (p and q):
        return 0.0
    if p + q >= n_rows - 1:
        return 1.0
    size = n_rows - 2
    gamma, phi = (2 * np.arcsin(np.sqrt((width - 0.5) / size)) for width in sorted((p, q)))
    centre = 2 * np.log(np.tan((phi + gamma) / 2))
    spread = np.cbrt(16 / (size**2 * np.sin(phi + gamma) ** 2 * np.sin(phi) * np.sin(gamma)))
    return float(1 / (1 + np.exp(-centre - _TRACY_WIDOM_95 * spread)))
