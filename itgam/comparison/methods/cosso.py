"""The component selection and smoothing operator (Lin and Zhang 2006)."""

from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from itgam.arrays import Bools, Floats, Ints
from itgam.checks import check_number
from itgam.comparison.common.additive import Additive
from itgam.comparison.common.solvers import (
    capped_nonnegative,
    penalised_fit,
)
from itgam.comparison.common.tuning import held_out_losses, simplest_good
from itgam.comparison.method import Method
from itgam.gam.design import Design
from itgam.gam.fisher_scoring import LinearFit, Target, normal_equations
from itgam.gam.table import Feature, Table

_MAX_DISTINCT = 2000  # kernels are kept for each distinct value, so this bounds their memory
_PENALTIES = np.logspace(1, -5, 10)  # nλ₀; the kernels have no units, so neither does this


@dataclass(repr=False, eq=False)
class COSSO(Method):
    """The paper's one-step update: fit at θ = 1, solve for θ ≥ 0 with Σθ ≤ M, and fit again.

    λ₀, and then M, are chosen by cross-validation. It departs from the paper in these ways. The solution
    is spanned by a random subset of the rows, so memory grows with n and not n². A feature with over 2,000
    values is rounded to that many steps in training. The step for θ moves the intercept too. The least M
    within one standard error of the best is taken.

    Parameters
    ----------
    n_basis : int
        The rows that span the solution.
    n_folds : int

    The other parameters are those of `Method`.
    """

    name = "cosso"
    relative_cost = 3

    _: KW_ONLY
    n_basis: int = 150
    n_folds: int = 5

    def learn(self, design: Design) -> Additive:
        check_number("n_basis", self.n_basis, 1)
        table = design.table
        points = np.random.default_rng(self.seed()).permutation(table.n_rows)[: self.n_basis]
        smoother = KernelSmoother(table, points)
        penalty_losses = held_out_losses(table.y, self.n_folds, smoother.penalty_losses)
        penalty = _PENALTIES[penalty_losses.sum(axis=1).argmin()]
        # M runs from no feature to twice the Σθ of the first fit.
        caps = np.r_[0, np.geomspace(0.1, 2 * len(table.features), 12)]
        cap_losses = held_out_losses(table.y, self.n_folds, partial(smoother.cap_losses, penalty, caps))
        cap = caps[simplest_good(cap_losses)]
        all_rows = np.ones(table.n_rows, dtype=bool)
        theta, fit, _ = smoother.one_step(penalty, np.array([cap]), all_rows)[0]
        terms = {
            j: (kernel, theta[j] * fit.coefficients)
            for j, kernel in enumerate(smoother.kernels)
            if theta[j] > 0
        }
        tuning = {"n_lambda": float(penalty), "M": float(cap)}
        return Additive(table.family, fit.intercept, terms, tuning=tuning)


@dataclass(frozen=True, eq=False)
class Kernel:
    """One feature's reproducing kernel, between any values and those at the basis `points`."""

    points: Floats
    low: float
    high: float
    n_levels: int  # 0 for a smooth

    @classmethod
    def of(cls, feature: Feature, points: Floats) -> "Kernel":
        levels = 0 if feature.kind.is_curved else len(feature.observed)
        return cls(points, feature.observed[0], feature.observed[-1], levels)

    def __call__(self, x: Floats) -> Floats:
        if self.n_levels:
            # Scaled so that two levels weigh as much as a smooth's straight line: 1/12 on the diagonal.
            matrix = ((x[:, None] == self.points) - 1 / self.n_levels) / 6
        else:
            matrix = sobolev(self._on_unit_interval(x[:, None]), self._on_unit_interval(self.points))
        # A missing value is a level of its own.
        gaps, point_gaps = np.isnan(x)[:, None], np.isnan(self.points)
        return np.where(gaps | point_gaps, (gaps & point_gaps) / 6, matrix)

    def _on_unit_interval(self, x: Floats) -> Floats:
        return ((x - self.low) / (self.high - self.low)).clip(0, 1)


def sobolev(s: Floats, t: Floats) -> Floats:
    """k₁(s)k₁(t) + k₂(s)k₂(t) − k₄(|s − t|): the second-order Sobolev space on [0, 1], less its constants."""
    # kᵣ is the Bernoulli polynomial of degree r, over r!.
    k1_s, k1_t = s - 0.5, t - 0.5
    k2_s, k2_t = (k1_s**2 - 1 / 12) / 2, (k1_t**2 - 1 / 12) / 2
    k1_squared = (np.abs(s - t) - 0.5) ** 2
    k4 = (k1_squared**2 - k1_squared / 2 + 7 / 240) / 24
    return k1_s * k1_t + k2_s * k2_t - k4


class Spline(NamedTuple):
    """A smoothing spline with the kernel Σθⱼ·Kⱼ: θ, the paper's b and c, and η at every row."""

    theta: Floats
    fit: LinearFit
    eta: Floats


class KernelSmoother:
    """Fits smoothing splines to one table. Each feature's kernel is kept once for each distinct value."""

    def __init__(self, table: Table, points: Ints) -> None:
        self.family, self.y, self.points = table.family, table.y, points
        features = [_rounded(feature) for feature in table.features]
        self.kernels = [Kernel.of(feature, feature.values[points]) for feature in features]
        # `_stack` has a row for each value of each feature, and `_index[i, j]` is that of row i, feature j.
        self._stack = np.vstack(
            [kernel(f.distinct) for kernel, f in zip(self.kernels, features, strict=True)]
        )
        starts = np.cumsum([0, *(len(feature.distinct) for feature in features[:-1])])
        self._index = np.column_stack([feature.index for feature in features]) + starts
        self._at_one = self._ridge_form(np.ones(len(features)))

    def smooth(self, theta: Floats, penalty: float, rows: Bools, eta: Floats | None = None) -> Spline:
        """The spline at `theta`, fitted on `rows`. `eta` is a first guess."""
        columns, to_c = self._at_one if (theta == 1).all() else self._ridge_form(theta)
        ridge = penalty * np.eye(columns.shape[1])
        guess = None if eta is None else eta[rows]
        fit = penalised_fit(Target(self.family, self.y[rows]), columns[rows], ridge, guess)
        return Spline(theta, LinearFit(fit.intercept, to_c @ fit.coefficients), fit(columns))

    def one_step(self, penalty: float, caps: Floats, rows: Bools) -> list[Spline]:
        """The spline after the one-step update, for each M in `caps`."""
        _, first, eta = self.smooth(np.ones(len(self.kernels)), penalty, rows)
        components = (self._stack @ first.coefficients)[self._index]
        norms = first.coefficients @ components[self.points]
        normal = normal_equations(Target(self.family, self.y[rows]), components[rows], eta[rows])
        path = []
        for cap in caps:
            theta = capped_nonnegative(normal.gram, normal.moment - penalty * norms / 2, cap)
            spline = self.smooth(theta, penalty, rows, eta)
            path.append(spline)
            eta = spline.eta
        return path

    def penalty_losses(self, train: Bools) -> Floats:
        """The other rows' deviances at θ = 1, for each λ₀."""
        losses, eta = [], None
        for penalty in _PENALTIES:
            eta = self.smooth(np.ones(len(self.kernels)), penalty, train, eta).eta
            losses.append(Target(self.family, self.y[~train]).deviances(eta[~train]))
        return np.array(losses)

    def cap_losses(self, penalty: float, caps: Floats, train: Bools) -> Floats:
        """The other rows' deviances after the one-step update, for each M."""
        path = self.one_step(penalty, caps, train)
        return np.array(
            [Target(self.family, self.y[~train]).deviances(spline.eta[~train]) for spline in path]
        )

    def _ridge_form(self, theta: Floats) -> tuple[Floats, Floats]:
        """Columns on which the spline's penalty is a plain ridge, and the map back to the paper's c."""
        n_rows, used = len(self.y), np.flatnonzero(theta)
        # Row i of this sparse matrix has θⱼ at row i's value of each feature j, so the product is Σθⱼ·Kⱼ.
        weights = np.tile(theta[used], n_rows)
        positions = self._index[:, used].ravel()
        row_starts = len(used) * np.arange(n_rows + 1)
        kernel = sparse.csr_array((weights, positions, row_starts), (n_rows, len(self._stack))) @ self._stack
        eigenvalues, eigenvectors = np.linalg.eigh(kernel[self.points])
        kept = eigenvalues > 1e-10 * eigenvalues[-1]
        to_c = eigenvectors[:, kept] / np.sqrt(eigenvalues[kept])
        return kernel @ to_c, to_c


def _rounded(feature: Feature) -> Feature:
    """The feature on an even grid, if it has too many distinct values."""
    x = feature.observed
    if len(x) <= _MAX_DISTINCT:
        return feature
    step = (x[-1] - x[0]) / _MAX_DISTINCT
    distinct, index = np.unique(x[0] + step * np.round((feature.values - x[0]) / step), return_inverse=True)
    return Feature(feature.name, feature.kind, distinct, index)
