"""Cheap tests of what a smooth of a product would add to a GAM. They run on a worker."""

import numpy as np
from scipy.linalg import orth

from itgam.arrays import Floats
from itgam.gam.algebra import side_by_side
from itgam.gam.design import Design
from itgam.gam.fitting import Fit, working_problem
from itgam.symtree.expression.terms import Term, Values, variable

WAVES = 8


class ProductTests:
    """The two tests, on the first rows of a design and around an additive fit."""

    def __init__(self, design: Design, additive: Fit, X: Floats) -> None:
        eta, residuals, weights = working_problem(design, additive)
        self._design, self._values, self._rows = design, Values(X), slice(len(X))
        self._root = np.sqrt(weights[self._rows, None])
        self.residuals = residuals[self._rows] * self._root[:, 0]
        self._response = (eta - design.table.offset + residuals)[self._rows] * self._root[:, 0]
        self._selected = additive.sizes
        self._base = np.empty((len(X), 0))
        # Where the rows allow, every column's own effect is removed, so no product can stand in for one.
        every = {j: design.first_k(j) for j in range(X.shape[1])} | additive.sizes
        is_affordable = design.width(every) - 1 <= min(len(X) / 4, 400)
        self._absorbed = every if is_affordable else additive.sizes
        self.absorb(np.hstack([self._root, self._effects(self._absorbed)]))

    def absorb(self, columns: Floats) -> None:
        """Take columns into the model."""
        self._base = np.hstack([self._base, self._new_directions(columns)])
        self.residuals = self.residuals - self._base @ (self.residuals @ self._base)

    def waves(self, term: Term) -> Floats:
        """Cosines of a term's rank: a smooth of it, on which a few extreme values have no leverage."""
        values = self._values.of_term(term)
        _, index, counts = np.unique(values, return_inverse=True, return_counts=True)
        shares = ((np.cumsum(counts) - counts / 2) / len(values))[index]
        waves = np.polynomial.chebyshev.chebvander(np.cos(np.pi * shares), WAVES)[:, 1:]
        return np.where(np.isfinite(values)[:, None], waves * self._root, 0.0)

    def interaction_statistics(self, pair: tuple[int, int], terms: list[Term]) -> dict[Term, float]:
        """Each term's χ², given its two columns' own effects. The variance is robust to unequal noise."""
        own = self._new_directions(
            self._effects({j: self._design.first_k(j) for j in pair if j not in self._absorbed})
        )
        residuals = self.residuals - own @ (self.residuals @ own)
        statistics = {}
        for term in terms:
            waves = self.waves(term)
            size = np.sum(waves**2 * residuals[:, None] ** 2)
            for known in (self._base, own):
                waves = waves - known @ (known.T @ waves)
            scores = waves * residuals[:, None]
            variance = scores.T @ scores + (1e-9 * size + 1e-300) * np.eye(WAVES)
            statistics[term] = float(scores.sum(axis=0) @ np.linalg.solve(variance, scores.sum(axis=0)))
        return statistics

    def merger_statistics(self, pair: tuple[int, int], terms: list[Term]) -> dict[Term, float]:
        """The χ² by which each term beats the better of its two columns, when it stands in for both."""
        others = {j: k for j, k in self._selected.items() if j not in pair}
        base = np.linalg.qr(np.hstack([self._root, self._effects(others)]))[0]
        response = self._response - base @ (self._response @ base)

        def rss(term: Term) -> float:
            waves = self.waves(term)
            waves = waves - base @ (base.T @ waves)
            fitted = waves @ np.linalg.lstsq(waves.T @ waves, response @ waves, rcond=1e-10)[0]
            return np.sum((response - fitted) ** 2) + 1e-300

        alone, spare = min(rss(variable(j)) for j in pair), len(response) - base.shape[1] - WAVES
        return {term: max(spare, 0) * (alone / rss(term) - 1) for term in terms}

    def likeliest_pairs(self, pairs: list[tuple[int, int]], count: int) -> list[tuple[int, int]]:
        """The pairs of columns whose straight and bent effects, multiplied, best match the residuals."""
        if len(pairs) <= count:
            return pairs
        n_columns = self._values.X.shape[1]
        waves = np.hstack([self.waves(variable(j))[:, :2] / self._root for j in range(n_columns)])
        waves -= waves.mean(axis=0)
        scores = waves * (self.residuals[:, None] * self._root)
        chi2 = (waves.T @ scores) ** 2 / ((waves**2).T @ scores**2 + 1e-300)
        strength = chi2.reshape(n_columns, 2, n_columns, 2).sum(axis=(1, 3))
        return sorted(pairs, key=lambda pair: -strength[pair])[:count]

    def _effects(self, sizes: dict[int, int]) -> Floats:
        blocks = [self._design.block(j, k).orthonormal[self._rows] for j, k in sizes.items()]
        return side_by_side(blocks, len(self._root)) * self._root

    def _new_directions(self, columns: Floats) -> Floats:
        columns = columns / (np.linalg.norm(columns, axis=0) + 1e-300)
        return orth(columns - self._base @ (self._base.T @ columns), rcond=1e-7) if columns.size else columns
