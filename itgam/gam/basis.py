"""The columns that stand for one feature in a model matrix."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import CubicHermiteSpline, PPoly

from itgam.arrays import Floats
from itgam.gam.table import Feature
from itgam.rbridge import session


@dataclass(frozen=True, eq=False)
class Basis:
    """Functions of one feature, each with mean zero over the training rows.

    A thin plate spline of one variable is cubic between its knots and linear beyond them, so its
    values and slopes at the knots describe it exactly, and it can be evaluated without R.

    Attributes
    ----------
    knots : array (n_knots,)
        Increasing values of the feature. For a factor, the codes of its levels.
    values : array (n_knots, n_columns)
    slopes : array (n_knots, n_columns) or None
        None for a factor.
    missing : array (n_columns,) or None
        The row for a missing value, if training had one. The last column is then its indicator.
    penalty : array (n_columns, n_columns) or None
        A smooth's wiggliness.
    """

    knots: Floats
    values: Floats
    slopes: Floats | None = None
    missing: Floats | None = None
    penalty: Floats | None = None

    @property
    def width(self) -> int:
        return self.values.shape[1]

    @property
    def own_width(self) -> int:
        """The leading columns, on which concurvity is measured: all but the level for missing values.

        Otherwise one row with two empty cells would make those two features fully concurve.
        """
        return max(1, self.width - (self.missing is not None))

    def __call__(self, x: Floats) -> Floats:
        """The rows of the model matrix at `x`. They are NaN where the basis does not cover a value."""
        if self.slopes is None:
            positions = np.searchsorted(self.knots, x).clip(max=len(self.knots) - 1)
            rows = self.values[positions]
            rows[self.knots[positions] != x] = np.nan
        else:
            inside = x.clip(self.knots[0], self.knots[-1])
            rows = CubicHermiteSpline(self.knots, self.values, self.slopes)(inside)
            beyond = np.flatnonzero(x != inside)
            distance = x[beyond] - inside[beyond]
            rows[beyond] += distance[:, None] * self.slopes[np.where(distance > 0, -1, 0)]
        if self.missing is not None:
            rows[np.isnan(x)] = self.missing
        return rows

    def times(self, matrix: Floats) -> "Basis":
        """The functions that are these combinations of the columns."""
        return Basis(
            self.knots,
            self.values @ matrix,
            None if self.slopes is None else self.slopes @ matrix,
            None if self.missing is None else self.missing @ matrix,
        )


def build_basis(feature: Feature, k: int, shrink: bool = False) -> Basis:
    """The basis of a feature. A smooth's is mgcv's ``s(x, bs="tp", k=k)``, or ``bs="ts"`` with `shrink`."""
    x = feature.observed
    counts = feature.counts[: len(x)]
    shares = counts / counts.sum()
    if feature.kind == "factor":
        basis = Basis(x, np.eye(len(x))[:, 1:])
    elif feature.kind == "linear":
        ends = x[[0, -1]]
        basis = Basis(ends, (ends - shares @ x)[:, None], np.ones((2, 1)))
    else:
        basis = _thin_plate(x, float(shares @ x), k)
    columns = basis(x)
    if feature.kind != "factor":
        # mgcv gives each column a mean square of 1, and its optimiser starts from that.
        scale = 1 / np.sqrt(shares @ columns**2)
        penalty = None if basis.penalty is None else basis.penalty * np.outer(scale, scale)
        if shrink and penalty is not None:  # the straight line gets a tenth of the smallest penalty
            penalty[-1, -1] = 0.1 * np.linalg.eigvalsh(penalty[:-1, :-1])[0]
        basis, columns = replace(basis.times(np.diag(scale)), penalty=penalty), columns * scale
    basis = replace(basis, values=basis.values - shares @ columns)
    return with_missing_level(basis, 1 - counts.sum() / len(feature.index)) if feature.has_missing else basis


def _thin_plate(x: Floats, mean: float, k: int) -> Basis:
    """mgcv's columns Σ δᵢ|x − knotᵢ|³/12 and x − mean. Its constant column is left to the intercept."""
    built = session.call("thin_plate", distinct=np.unique(x - mean), k=k)
    knots, delta = built["knots"], built["weights"][:-2]
    # The third derivative is a step function. Integrating it costs O(knots), and summing O(knots²).
    third = np.cumsum(delta, axis=0)[:-1] - delta.sum(axis=0) / 2
    cubic = PPoly(third[None], knots).antiderivative(3)
    gaps = knots - knots[0]
    value, slope, curvature = gaps**3 @ delta / 12, -(gaps**2) @ delta / 4, gaps @ delta / 2
    gaps = gaps[:, None]
    values = cubic(knots) + value + slope * gaps + curvature * gaps**2 / 2
    slopes = cubic(knots, 1) + slope + curvature * gaps
    centred = knots + built["shift"]
    linear_weight = built["weights"][-1, -1]
    values[:, -1], slopes[:, -1] = linear_weight * centred, linear_weight
    kept = np.delete(np.arange(k), k - 2)
    # Adding the mean back can merge knots that differed in their last bit.
    knots, first = np.unique(centred + mean, return_index=True)
    return Basis(knots, values[first][:, kept], slopes[first][:, kept], None, built["penalty"][kept][:, kept])


def with_missing_level(basis: Basis, share: float) -> Basis:
    """As in mgcv's ``missing.data``: zero where the feature is missing, with an indicator of those rows."""
    return Basis(
        basis.knots,
        np.pad(basis.values, [(0, 0), (0, 1)], constant_values=-share),
        None if basis.slopes is None else np.pad(basis.slopes, [(0, 0), (0, 1)]),
        np.append(np.zeros(basis.width), 1 - share),
        None if basis.penalty is None else np.pad(basis.penalty, (0, 1)),
    )
