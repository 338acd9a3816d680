"""A table with its bases. Each worker holds one, and builds nothing twice."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np

from itgam.arrays import Floats, Ints
from itgam.cluster.jobs import Job, Pool, run_all
from itgam.gam.basis import Basis, build_basis
from itgam.gam.table import FIRST_K, Feature, Table

_MANY_VALUES = 1000


@dataclass(frozen=True, eq=False)
class Block:
    """A basis at the training rows, as ``orthonormal @ loadings``.

    A smooth's orthonormal columns run from the smoothest to the wiggliest.
    """

    orthonormal: Floats
    loadings: Floats


@dataclass(eq=False)
class Design:
    """The data that every job of a run shares.

    Attributes
    ----------
    table : Table
    max_k : int
        The largest basis size.
    shrink : bool
        Whether smooths can be penalised to zero (``bs="ts"``).
    """

    table: Table
    max_k: int = 30
    shrink: bool = False
    bases: dict[tuple[int, int], Basis] = field(default_factory=dict)
    _blocks: dict[tuple[int, int], Block] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_blocks": {}}

    def largest_k(self, j: int) -> int:
        """The most that feature `j`'s k may be. It is 0 for a term that is not a smooth."""
        feature = self.table.features[j]
        return min(self.max_k, feature.n_values) if feature.kind == "smooth" else 0

    def first_k(self, j: int) -> int:
        return min(FIRST_K, self.largest_k(j))

    def basis(self, j: int, k: int) -> Basis:
        if (j, k) not in self.bases:
            self.bases[j, k] = build_basis(self.table.features[j], k, self.shrink)
        return self.bases[j, k]

    def block(self, j: int, k: int) -> Block:
        if (j, k) not in self._blocks:
            self._blocks[j, k] = _orthonormalise(self.table.features[j], self.basis(j, k))
        return self._blocks[j, k]

    def columns(self, j: int, k: int) -> Floats:
        """Feature `j`'s part of the model matrix."""
        block = self.block(j, k)
        return (block.loadings.T @ block.orthonormal.T).T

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
        features = enumerate(self.table.features)
        return 1 + sum(
            self.first_k(j) - 1 + f.has_missing if f.kind == "smooth" else f.width for j, f in features
        )

    def take(self, rows: Ints) -> "Design":
        """The design of these rows.

        A smooth with many values keeps its basis: a new one would cost more than a fit, and differ only
        by the chance of which values became its knots.
        """
        part = Design(self.table.take(rows), self.max_k, self.shrink)
        places = {feature.name: j for j, feature in enumerate(self.table.features)}
        for j, feature in enumerate(part.table.features):
            if feature.kind == "smooth" and feature.n_values > _MANY_VALUES:
                basis = self.basis(places[feature.name], part.first_k(j))
                if basis.missing is None:
                    mean = feature.counts @ basis(feature.distinct) / len(rows)
                    part.bases[j, part.first_k(j)] = replace(basis, values=basis.values - mean)
        return part

    def distribute(self, pool: Pool) -> None:
        """Build the first bases side by side, and send the design to the workers."""
        new = [j for j in range(len(self.table.features)) if (j, self.first_k(j)) not in self.bases]
        jobs = []
        for j in new:
            feature = self.table.features[j]
            seconds = 0.002 + 0.1 * min(1, len(feature.distinct) / 2000) ** 2 + 3e-7 * self.table.n_rows
            jobs.append(Job(f"basis: {feature.name}", (feature, self.first_k(j), self.shrink), seconds))
        for j, basis in zip(new, run_all(pool, _build, jobs), strict=True):
            self.bases[j, self.first_k(j)] = basis
        pool.share(self)


def _build(_: object, feature: Feature, k: int, shrink: bool) -> Basis:
    return build_basis(feature, k, shrink)


def _orthonormalise(feature: Feature, basis: Basis) -> Block:
    root = np.sqrt(feature.counts)[:, None]
    orthonormal, loadings = np.linalg.qr(root * basis(feature.distinct))
    if basis.penalty is not None:
        own = slice(basis.own_width)
        inverse = np.linalg.pinv(loadings[own, own])
        rotation = np.linalg.eigh(inverse.T @ basis.penalty[own, own] @ inverse).eigenvectors
        orthonormal[:, own], loadings[own] = orthonormal[:, own] @ rotation, rotation.T @ loadings[own]
    return Block((orthonormal / root).T.take(feature.index, axis=1).T, loadings)


def side_by_side(matrices: list[Floats], n_rows: int) -> Floats:
    """Matrices joined into one that is stored by columns, as R and BLAS like it."""
    return np.concatenate([np.empty((0, n_rows)), *(matrix.T for matrix in matrices)]).T


def spans(widths: list[int], start: int = 0) -> list[slice]:
    """Where blocks of these widths lie when they are side by side."""
    edges = np.cumsum([start, *widths]).tolist()
    return [slice(*pair) for pair in pairwise(edges)]
