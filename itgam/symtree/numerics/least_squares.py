"""Weighted least squares on scaled columns, shared by both searches."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.linalg import lapack

from itgam.arrays import Floats
from itgam.symtree import tuning
from itgam.symtree.expression.free import Free
from itgam.symtree.expression.terms import Sum, Term, Values


class Sample:
    """The rows that a search sees.

    Parameters
    ----------
    X : ndarray of shape (rows, columns)
    y : ndarray of shape (rows,)
    weights : ndarray of shape (rows,), optional
        Only their ratios matter.

    Attributes
    ----------
    values : Values
    root : ndarray
        The square roots of the weights, which multiply every row.
    target : ndarray
        The weighted `y` less its mean.
    floor : float
        The sum of squares at which a fit is exact.
    """

    def __init__(self, X: Floats, y: Floats, weights: Floats | None = None) -> None:
        self.X, self.y, self.n = np.asfortranarray(X), y, len(y)
        self.weights = np.ones(self.n) if weights is None else weights / weights.mean()
        self.root = np.sqrt(self.weights)
        self.values = Values(self.X)
        self.target = (y - self.mean(y)) * self.root
        self.floor = max(tuning.EXACT**2 * float(self.weights @ y**2), 1e-300)

    def __reduce__(self) -> tuple[type, tuple[Floats, Floats, Floats]]:
        # The cached values are not worth sending to another process.
        return Sample, (self.X, self.y, self.weights)

    def mean(self, values: Floats) -> Floats:
        """The weighted mean over the rows, which are the last axis."""
        return values @ self.weights / self.n

    def at_most(self, rows: int, seed: int = 0) -> "Sample":
        """This sample, or a fixed random part of it if it has more than `rows` rows."""
        if self.n <= rows:
            return self
        kept = np.sort(np.random.default_rng(seed).choice(self.n, rows, replace=False))
        return Sample(self.X[kept], self.y[kept], self.weights[kept])

    def spanning(self, rows: int) -> "Sample":
        """As `at_most`, with the rows at the ends of each column too, where formulas tend to fail."""
        if self.n <= rows:
            return self
        drawn = np.random.default_rng(0).choice(self.n, rows, replace=False)
        kept = np.unique(np.r_[drawn, self.X.argmin(axis=0), self.X.argmax(axis=0)])
        return Sample(self.X[kept], self.y[kept], self.weights[kept])

    def reweighted(self, factors: Floats) -> "Sample":
        """The same rows, with their weights multiplied by `factors`."""
        return Sample(self.X, self.y, self.weights * factors)

    def unexplained(self, formula: Sum) -> float:
        """The share of the target's variance that a formula leaves, 1 − R²."""
        residuals = self.residuals(formula)
        return float(residuals @ residuals) / max(float(self.target @ self.target), self.floor)

    def directions(self, columns: Floats) -> Floats:
        """Weight, centre and scale `columns` in place. One that is constant or undefined becomes zero."""
        means = self.mean(columns)
        columns -= means[:, None]
        columns *= self.root
        squares = squared_lengths(columns)
        usable = np.isfinite(squares) & (squares > 1e-22 * self.n * means**2)
        columns *= (1 / np.sqrt(squares))[:, None]
        columns[~usable] = 0
        return columns

    def regress(self, columns: Floats) -> tuple[Floats, float]:
        """The weights of `columns`, and the intercept."""
        means = self.mean(columns)
        weights = solved((columns - means[:, None]) * self.root, self.target)
        return weights, float(self.mean(self.y) - weights @ means)

    def fit(self, terms: Sequence[Term]) -> Sum:
        """The least-squares sum of `terms` and an intercept. Its constants are NaN if a term is undefined."""
        columns = self.values.of_terms(terms)
        if not np.isfinite(squared_lengths(columns)).all():
            return Sum(tuple(terms), (np.nan,) * len(terms), np.nan)
        weights, intercept = self.regress(columns)
        is_rounding = self.n * intercept**2 < self.floor / 100
        return Sum(tuple(terms), tuple(map(Free, weights)), 0.0 if is_rounding else Free(intercept))

    def residuals(self, formula: Sum) -> Floats:
        """The weighted errors of a formula."""
        return (self.y - self.values.of_sum(formula)) * self.root


def squared_lengths(rows: Floats) -> Floats:
    """The sum of squares along the last axis."""
    return np.einsum("...i,...i->...", rows, rows)


def solved(columns: Floats, target: Floats) -> Floats:
    """Least-squares weights. The columns are scaled first, so that none is lost for being small."""
    lengths = np.sqrt(squared_lengths(columns))
    usable = np.isfinite(lengths) & (lengths > 0)
    weights = np.zeros(len(columns))
    weights[usable] = _least_squares(columns[usable].T / lengths[usable], target) / lengths[usable]
    return weights


def _least_squares(matrix: Floats, target: Floats) -> Floats:
    # QR takes a third of the time of the SVD, which only nearly dependent columns need.
    if 0 < (width := matrix.shape[1]) <= len(matrix):
        packed, solution, failed = lapack.dgels(matrix, target)
        if not failed and lapack.dtrcon(packed[:width])[0] > 1e-11:
            return solution[:width]
    return np.linalg.lstsq(matrix, target, 1e-13)[0]


def projection(columns: Floats, target: Floats) -> tuple[Floats, Floats, Floats]:
    """The least-squares weights of `columns`, an orthonormal basis of them, and the residuals.

    The residuals are NaN if a column is not finite.
    """
    lengths = np.sqrt(squared_lengths(columns))
    if not len(columns) or len(columns) > len(target) or not np.isfinite(lengths).all():
        return np.zeros(len(columns)), columns, target * np.nan if len(columns) else target
    basis, triangle = orthonormal(columns / lengths.clip(1e-150)[:, None])
    if np.abs(triangle.diagonal()).min() > 1e-11:
        weights = lapack.dtrtrs(triangle, basis @ target)[0] / lengths
    else:
        weights = solved(columns, target)
    return weights, basis, target - weights @ columns


def orthonormal(directions: Floats) -> tuple[Floats, Floats]:
    """An orthonormal basis of the rows of `directions`, as rows, and the triangle of their QR factors."""
    if not len(directions):
        return directions, np.empty((0, 0))
    # LAPACK directly, because the wrappers cost more than the factorisation at these sizes.
    packed, reflectors, *_ = lapack.dgeqrf(directions.T)
    rank = len(reflectors)
    return lapack.dorgqr(packed[:, :rank], reflectors)[0].T, packed[:rank] * _upper(rank, packed.shape[1])


@cache
def _upper(rows: int, columns: int) -> Floats:
    return np.triu(np.ones((rows, columns)))


def gains(candidates: Floats, basis: Floats, residuals: Floats) -> Floats:
    """How far each unit-length candidate would cut the squares of `residuals`, orthogonal to `basis`."""
    outside = 1 - squared_lengths(candidates @ basis.T)
    return (candidates @ residuals) ** 2 / np.where(outside > tuning.DEPENDENT, outside, np.inf)


def best_pairs(candidates: Floats, target: Floats, costs: Floats, count: int) -> list[tuple[int, ...]]:
    """Of all pairs of candidates, the `count` with the least n·log(sum of squares) + cost."""
    gram, along, squares = candidates @ candidates.T, candidates @ target, target @ target
    lengths = np.where(gram.diagonal() > tuning.DEPENDENT, gram.diagonal(), np.nan)
    coefficients = gram / lengths[:, None]
    outside = lengths - coefficients * gram
    left = squares - (along**2 / lengths)[:, None] - (along - coefficients * along[:, None]) ** 2 / outside
    # The costs are folded in as factors, which spares a logarithm for every pair.
    prices = np.exp(costs / len(target))
    priced = np.where(outside > tuning.DEPENDENT, np.maximum(left / squares, 1e-12) * prices, np.inf)
    partners = priced.argmin(axis=1) if len(priced) else np.empty(0, dtype=int)
    scores = len(target) * np.log(priced[np.arange(len(priced)), partners] * prices)
    # Each pair may come twice, once from each of its members.
    pairs = (tuple(sorted([i, int(partners[i])])) for i in least(scores, 2 * count))
    return list(dict.fromkeys(pairs))[:count]


def least(scores: Floats, count: int = 200) -> list[int]:
    """The positions of the lowest finite scores, in order."""
    positions = np.argpartition(scores, count)[:count] if len(scores) > count else np.arange(len(scores))
    positions = np.sort(positions[np.isfinite(scores[positions])])
    relative = (scores[positions] - scores[positions].min(initial=np.inf)).round(6)
    return positions[np.argsort(relative, kind="stable")].tolist()
