"""A whole model in its terms' natural coordinates."""

from collections.abc import Mapping

import numpy as np

from itgam.arrays import Floats
from itgam.gam.algebra import block_diagonal, cross_products
from itgam.gam.design import Design
from itgam.gam.estimates import Estimates
from itgam.gam.fisher_scoring import Target
from itgam.gam.reduced.starts import Problem


class Coordinates:
    """Any intercept comes first, and one linear predictor follows another. Here η is without the offset.

    Parameters
    ----------
    level : float
        η where all the coefficients are 0. In the cross-products it would take the digits of a small spread.
    ridges : dict
        As for `itgam.gam.mgcv.Call`.

    Attributes
    ----------
    to_basis : array
        The map to the coefficients of the terms' own bases.
    diagonals : array
        A row for each penalty.
    prior : array or None
        The precision matrix of the ridges.
    """

    def __init__(
        self, design: Design, ks: Mapping[int, int], level: float, ridges: Mapping[int, float]
    ) -> None:
        table, blocks = design.table, [design.block(j, k) for j, k in ks.items()]
        self.design, self.ks, self.spans, self._level = design, ks, design.spans(ks), level
        self.terms, self._columns = [b.natural for b in blocks], [b.orthonormal for b in blocks]
        self._count, intercept = table.family.n_predictors, np.ones((1, int(table.family.has_intercept)))
        self._to_orthonormal = self._joined([intercept, *(term.to_orthonormal for term in self.terms)])
        self.to_basis = self._joined([intercept, *(term.to_basis for term in self.terms)])
        self.diagonals = self._joined([intercept[:0], *(term.diagonals for term in self.terms)])
        n_free = int((~self.diagonals.any(axis=0)).sum())
        self._spare = table.n_rows - n_free if table.family.has_scale else None
        self.prior: Floats | None = None
        if ridges:
            precisions = [0, *(ridges.get(j, np.inf) ** -2 / table.n_rows for j in ks)]
            diagonal = np.repeat(precisions, [1, *(columns.shape[1] for columns in self._columns)])
            self.prior = self._to_orthonormal.T * np.tile(diagonal, self._count) @ self._to_orthonormal

    def eta(self, coefficients: Floats) -> Floats:
        on_columns = self._by_predictor(self._to_orthonormal @ coefficients)
        eta = np.full((self.design.table.n_rows, *on_columns.shape[1:]), self._level + on_columns[0])
        for columns, span in zip(self._columns, self.spans, strict=True):
            eta += columns @ on_columns[span]
        return eta

    def problem(self, target: Target, eta: Floats, least_weights: Floats | None = None) -> Problem:
        """The working problem around η. The prior counts as data in it, and so takes nothing off the edf."""
        if target.family.is_coupled:
            gram, moments, total = target.expansion(self._columns, eta)
        else:
            residuals, weights = target.linearise(eta)
            if least_weights is not None:
                residuals = residuals * np.minimum(weights / least_weights, 1)
                weights = np.maximum(weights, least_weights)
            gram, moments, total = self._least_squares(eta - self._level + residuals, weights)
        change = self._to_orthonormal
        gram = change.T @ gram @ change
        if self.prior is not None:
            gram += self.prior
        return Problem(gram, moments @ change, total, self.diagonals, self._spare)

    def estimates(
        self, natural: Floats, covariance: Floats, edf: Floats, scale: float, shape: Floats
    ) -> Estimates:
        """A fit in the terms' own coordinates, as yet without tests."""
        coefficients = self._by_predictor(self.to_basis @ natural)
        coefficients[0] += self._level
        covariance = self.to_basis @ covariance @ self.to_basis.T
        return Estimates.at(
            self.design, self.ks, coefficients, covariance, self.by_coefficient(edf), scale, shape
        )

    def by_coefficient(self, edf: Floats) -> Floats:
        """Degrees of freedom as `Estimates` lays them out."""
        return self._by_predictor(edf if self.design.table.family.has_intercept else np.r_[0, edf])

    def _least_squares(self, response: Floats, weights: Floats) -> tuple[Floats, Floats, float]:
        if np.ptp(weights) > 0:
            products = cross_products(self._columns, response, weights)
            return products[:-1, :-1], products[-1, :-1], products[-1, -1]
        gram = block_diagonal([np.array([[len(response)]]), self.design.gram(self.ks)])
        moments = np.concatenate([[response.sum()], *(response @ x for x in self._columns)])
        return weights[0] * gram, weights[0] * moments, weights[0] * response @ response

    def _joined(self, matrices: list[Floats]) -> Floats:
        return block_diagonal(matrices * self._count)

    def _by_predictor(self, values: Floats) -> Floats:
        return values if self._count == 1 else values.reshape(self._count, -1).T
