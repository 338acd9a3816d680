"""The paper's score for many candidate terms at once, by projection on each fold."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import blas, lapack

from itgam.arrays import Floats
from itgam.symtree.numerics.least_squares import Sample

_DEPENDENT = 1e-20


@dataclass(frozen=True)
class FoldFit:
    """A least-squares fit on each fold, and candidate columns with that fit's columns projected out.

    Every vector covers all rows. Inner products use a fold's training rows only, so the other entries of
    `residuals` are the errors on its held-out rows.

    Attributes
    ----------
    train, test : ndarray of shape (folds, rows)
        The weight of each row in fitting, and in the mean absolute error.
    residuals : ndarray of shape (folds, rows)
    candidates : ndarray of shape (folds, candidates, rows)
    """

    train: Floats
    test: Floats
    residuals: Floats
    candidates: Floats

    @classmethod
    def empty(cls, sample: Sample, folds: int) -> Self:
        """The fit with no column, on unshuffled folds. One fold is the training rows themselves."""
        held_out = np.zeros((folds, sample.n))
        for fold, rows in enumerate(np.array_split(np.arange(sample.n), folds)):
            held_out[fold, rows] = sample.weights[rows]
        train = sample.weights - held_out if folds > 1 else held_out
        test = held_out / held_out.sum(axis=1, keepdims=True)
        return cls(train, test, np.tile(sample.y, (folds, 1)), np.empty((folds, 0, sample.n)))

    @property
    def error(self) -> float:
        """The mean absolute error of the worst fold."""
        return float((np.abs(self.residuals) * self.test).sum(axis=1).max())

    def fitted(self, columns: Floats, candidates: Floats) -> "FoldFit":
        """From the empty fit, the fit of an intercept and `columns`, holding `candidates`."""
        vectors = np.vstack([np.ones(columns.shape[1]), columns, candidates])
        vectors /= np.abs(vectors).max(axis=1, keepdims=True).clip(1e-300)
        vectors = vectors / np.sqrt(self.train @ (vectors**2).T).clip(1e-150)[..., None]
        basis, others = vectors[:, : len(columns) + 1], vectors[:, len(columns) + 1 :]
        basis = np.array([_basis(rows, weights) for rows, weights in zip(basis, self.train, strict=True)])
        outside = self._outside(np.concatenate([self.residuals[:, None], others], axis=1), basis)
        return FoldFit(self.train, self.test, outside[:, 0], outside[:, 1:])

    def errors(self) -> Floats:
        """The error that each candidate would give if it alone were added."""
        products = self.candidates @ (self.residuals * self.train)[..., None]
        moved = self.candidates * (products * self._inverse_squares(self.candidates)[..., None])
        moved -= self.residuals[:, None]
        return (np.abs(moved, out=moved) @ self.test[..., None]).max(axis=0)[:, 0]

    def keeping(self, positions: slice | list[int]) -> "FoldFit":
        """The same fit with only some of the candidates."""
        return FoldFit(self.train, self.test, self.residuals, self.candidates[:, positions])

    def adding(self, position: int) -> "FoldFit":
        """The fit with one candidate added, by a rank-one update, holding the candidates after it."""
        column = self.candidates[:, position : position + 1]
        dual = (column * self._inverse_squares(column)[..., None] * self.train[:, None]).mT
        residuals, later = self.residuals[:, None], self.candidates[:, position + 1 :]
        residuals = residuals - residuals @ dual * column
        return FoldFit(self.train, self.test, residuals[:, 0], later - later @ dual * column)

    def _inverse_squares(self, vectors: Floats) -> Floats:
        squares = (vectors * vectors @ self.train[..., None])[..., 0]
        return 1 / np.where(squares > _DEPENDENT, squares, np.inf)

    def _outside(self, vectors: Floats, basis: Floats) -> Floats:
        duals = (basis * self.train[:, None]).mT
        # The second pass removes what rounding left, which matters for high powers of one column.
        for _ in range(2):
            vectors -= vectors @ duals @ basis
        return vectors


def _basis(vectors: Floats, weights: Floats) -> Floats:
    """Combinations of `vectors` that are orthonormal under `weights`, and zeros for any that add nothing."""
    kept, basis = list(range(len(vectors))), np.zeros_like(vectors)
    while True:
        triangle = np.triu(lapack.dgeqrf((vectors[kept] * np.sqrt(weights)).T)[0][: len(kept)])
        dependent = np.flatnonzero(triangle.diagonal() ** 2 <= _DEPENDENT)
        if not len(dependent) and len(triangle) == len(kept):
            basis[kept] = blas.dtrsm(1.0, triangle, vectors[kept].T, side=1).T
            return basis
        del kept[dependent[0] if len(dependent) else -1]
