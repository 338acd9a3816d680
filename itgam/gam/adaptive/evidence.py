"""What the target says of one feature by itself, before any fit."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import fdtrc

from itgam.arrays import Floats

if TYPE_CHECKING:
    from itgam.gam.table import Feature

# A choice that the target makes is one more chance for noise to pass, so it needs far more than a term does.
_LEVEL = 1e-4
_ROWS_PER_VALUE = 3  # below it, a level's mean is mostly noise
_THINNING = -0.5  # a correlation of the values with the logarithms of their counts
_LEAST_VALUES = 4  # a curve passes through any three


@dataclass(frozen=True, eq=False)
class Evidence:
    """The target, as the working problem of the model with no feature.

    Attributes
    ----------
    residuals, weights : array
    worth : float
        What one row is worth, in rows of a numeric target. Rare events make it small.
    """

    residuals: Floats
    weights: Floats
    worth: float = 1.0

    def n_rows(self, feature: "Feature") -> float:
        """How many independent rows of a numeric target would say as much of a feature."""
        return feature.n_units or self.worth * feature.n_witnesses

    def differs_between(self, feature: "Feature") -> bool:
        """Whether the target clearly differs between a feature's values, by the analysis of variance."""
        means, totals, within = self.by_value(feature)
        between, spare = (
            totals @ (means - np.average(means, weights=totals)) ** 2,
            len(self.weights) - len(means),
        )
        return bool(
            fdtrc(len(means) - 1, spare, between / (len(means) - 1) / (within / spare + 1e-300)) < _LEVEL
        )

    def unexplained(self, feature: "Feature", columns: Floats) -> float:
        """The sum of squares that some functions of a feature's values leave of the means at those values."""
        means, totals, _ = self.by_value(feature)
        weighted, target = columns * np.sqrt(totals)[:, None], means * np.sqrt(totals)
        return float(np.sum((target - weighted @ np.linalg.lstsq(weighted, target)[0]) ** 2))

    def by_value(self, feature: "Feature") -> tuple[Floats, Floats, float]:
        """Each observed value's mean residual and weight, and the sum of squares about those means."""
        totals, sums, squares = (feature.sums(self.weights * self.residuals**power) for power in range(3))
        means = sums / totals
        return means, totals, max(float(squares.sum() - means @ sums), 0.0)

    def jumps(self, feature: "Feature") -> bool:
        """Whether a feature is whole numbers whose effect jumps from one to the next, as with codes."""
        x, n_rows = feature.observed, feature.observed_counts.sum()
        if not (_LEAST_VALUES <= len(x) <= n_rows / _ROWS_PER_VALUE and (x == np.round(x)).all()):
            return False
        # A count starts at 0 and thins out. Its effect may well jump, as at a heap, but it is no label.
        if x[0] == 0 and np.corrcoef(x, np.log(feature.observed_counts) + 1e-9 * x)[0, 1] < _THINNING:
            return False
        means, totals, within = self.by_value(feature)
        noise = within / (n_rows - len(x))
        # The part of the means that no gentle curve follows.
        degree = min(len(x) // 3 + 1, 8)
        rough = self.unexplained(
            feature, np.polynomial.legendre.legvander(np.linspace(-1, 1, len(x)), degree).astype(float)
        )
        spare = len(x) - degree - 1
        if not fdtrc(spare, n_rows - len(x), rough / spare / (noise + 1e-300)) < _LEVEL:
            return False
        # Unrelated effects differ as much from their neighbours as from their mean (von Neumann's ratio).
        # Those of a curve, however wiggly, differ far less. Both are taken net of noise.
        pairs = 1 / (1 / totals[1:] + 1 / totals[:-1])
        step = (pairs @ np.diff(means) ** 2 - noise * len(pairs)) / pairs.sum() / 2
        spread = (
            totals @ (means - np.average(means, weights=totals)) ** 2 - noise * len(pairs)
        ) / totals.sum()
        return bool(step > spread / 2)
