"""A table with its bases. Each worker holds one, and builds nothing twice."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from itgam.arrays import Floats, Ints
from itgam.cluster.jobs import Job, Pool, run_all
from itgam.gam.adaptive.leaks import settles_outcome
from itgam.gam.adaptive.probes import Probes
from itgam.gam.algebra import spans
from itgam.gam.basis import Basis
from itgam.gam.reduced.natural import Natural, natural
from itgam.gam.table import Feature, Table

_MANY_VALUES = 1000  # from here, building a basis costs more than a fit


@dataclass(frozen=True, eq=False)
class Block:
    """A basis at the training rows, as ``orthonormal @ loadings``.

    The orthonormal columns of a penalised term run from the smoothest to the wiggliest.
    """

    basis: Basis
    orthonormal: Floats
    loadings: Floats

    @classmethod
    def of(cls, feature: Feature, basis: Basis) -> "Block":
        root = np.sqrt(feature.counts)[:, None]
        orthonormal, loadings = np.linalg.qr(root * basis(feature.distinct))
        if basis.penalties:
            own = slice(basis.own_width)
            total = sum(penalty.matrix[own, own] for penalty in basis.penalties)
            rotation = np.linalg.eigh(_on_orthonormal(total, loadings[own, own])).eigenvectors
            orthonormal[:, own], loadings[own] = orthonormal[:, own] @ rotation, rotation.T @ loadings[own]
        return cls(basis, (orthonormal / root).T.take(feature.index, axis=1).T, loadings)

    @cached_property
    def condition(self) -> float:
        """The condition number of the basis at the training rows."""
        return float(np.linalg.cond(self.loadings))

    @cached_property
    def natural(self) -> Natural:
        return natural(self.basis, self.loadings)

    @cached_property
    def penalties(self) -> list[Floats]:
        """Each penalty, on the coefficients of the orthonormal columns."""
        return [_on_orthonormal(penalty.matrix, self.loadings) for penalty in self.basis.penalties]


def _on_orthonormal(penalty: Any, loadings: Floats) -> Floats:
    inverse = np.linalg.pinv(loadings)
    return inverse.T @ penalty @ inverse


@dataclass(eq=False)
class Design:
    """The data that every job of a run shares. Features are known by their position `j` in the table.

    Attributes
    ----------
    table : Table
    max_k : int
        The largest basis size of a term that can grow.
    """

    table: Table
    max_k: int = 30
    bases: dict[tuple[int, int], Basis] = field(default_factory=dict)
    _blocks: dict[tuple[int, int], Block] = field(default_factory=dict)
    _products: dict[tuple[tuple[int, int], tuple[int, int]], Floats] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_blocks": {}, "_products": {}}

    @cached_property
    def probes(self) -> Probes | None:
        """What an adaptive table's worst concurvity is measured on."""
        return Probes.of(self.table) if self.table.is_adaptive else None

    @cached_property
    def settling(self) -> list[bool]:
        """Whether each feature settles the outcome by itself, for some of its values."""
        return [settles_outcome(feature, self.table) for feature in self.table.features]

    def largest_k(self, j: int) -> int:
        feature = self.table.features[j]
        return feature.kind.largest_size(feature, self.max_k)

    def first_k(self, j: int) -> int:
        feature = self.table.features[j]
        return min(feature.kind.first_size(feature), self.largest_k(j))

    def basis(self, j: int, k: int) -> Basis:
        if (j, k) not in self.bases:
            self.bases[j, k] = _build(None, self.table.features[j], k)
        return self.bases[j, k]

    def block(self, j: int, k: int) -> Block:
        if (j, k) not in self._blocks:
            self._blocks[j, k] = Block.of(self.table.features[j], self.basis(j, k))
        return self._blocks[j, k]

    def columns(self, j: int, k: int) -> Floats:
        """Feature `j`'s part of the model matrix."""
        block = self.block(j, k)
        return (block.loadings.T @ block.orthonormal.T).T

    def gram(self, ks: Mapping[int, int]) -> Floats:
        """The Gram matrix of these terms' orthonormal columns. The rows are read once for each two terms."""
        places = dict(zip(ks.items(), spans([self.basis(*term).width for term in ks.items()]), strict=True))
        gram = np.eye(self.width(ks) - 1)
        for a, b in combinations(sorted(places), 2):
            if (a, b) not in self._products:
                self._products[a, b] = self.block(*a).orthonormal.T @ self.block(*b).orthonormal
            gram[places[a], places[b]] = self._products[a, b]
            gram[places[b], places[a]] = self._products[a, b].T
        return gram

    def effect(self, j: int, k: int, coefficients: Floats) -> Floats:
        """Feature `j`'s part of the linear predictor."""
        block = self.block(j, k)
        return block.orthonormal @ (block.loadings @ coefficients)

    def spans(self, ks: Mapping[int, int]) -> list[slice]:
        """Where each term's coefficients lie in a model with these basis sizes, after the intercept."""
        return spans([self.basis(j, k).width for j, k in ks.items()], start=1)

    def width(self, ks: Mapping[int, int]) -> int:
        """The number of that model's coefficients."""
        return 1 + sum(self.basis(j, k).width for j, k in ks.items())

    def first_width(self) -> int:
        """The same for all the features at their first sizes, known before any basis is built."""
        return 1 + sum(f.kind.width(f, self.first_k(j)) for j, f in enumerate(self.table.features))

    def within_rows(self) -> "Design":
        """The design with smaller bases, or else lines for curves, if it has more coefficients than rows."""
        for max_k in range(self.max_k, 2, -1):
            if (design := Design(self.table, max_k)).first_width() <= self.table.n_rows:
                return design
        for is_shrunk in (False, True):
            features = (replace(f, kind=f.kind.as_line(is_shrunk)) for f in self.table.features)
            design = Design(replace(self.table, features=tuple(features)), self.max_k)
            if design.first_width() <= self.table.n_rows:
                break
        return design

    def take(self, rows: Ints) -> "Design":
        """The design of these rows.

        A curve with many values keeps its basis: a new one would cost more than a fit, and differ only
        by the chance of which values became its knots.
        """
        part = Design(self.table.take(rows), self.max_k)
        places = {feature.name: j for j, feature in enumerate(self.table.features)}
        for j, feature in enumerate(part.table.features):
            if feature.kind.is_curved and feature.n_values > _MANY_VALUES and not self.table.is_adaptive:
                basis = self.basis(places[feature.name], part.first_k(j))
                if basis.own_width == basis.width:
                    part.bases[j, part.first_k(j)] = basis.centred(feature.distinct, feature.counts)
        return part

    def distribute(self, pool: Pool) -> None:
        """Build the first bases side by side, and send the design to the workers."""
        new = [j for j in range(len(self.table.features)) if (j, self.first_k(j)) not in self.bases]
        jobs = []
        for j in new:
            feature = self.table.features[j]
            seconds = 0.002 + 0.1 * min(1, len(feature.distinct) / 2000) ** 2 + 3e-7 * self.table.n_rows
            jobs.append(Job(f"basis: {feature.name}", (feature, self.first_k(j)), seconds))
        for j, basis in zip(new, run_all(pool, _build, jobs), strict=True):
            self.bases[j, self.first_k(j)] = basis
        pool.share(self)


def _build(_: object, feature: Feature, k: int) -> Basis:
    return feature.kind.basis(feature, k)
