"""A straight line."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from itgam.arrays import Floats
from itgam.gam.basis import Basis, Spline
from itgam.gam.terms.base import TermKind
from itgam.gam.terms.factor import Factor
from itgam.schema import stored

if TYPE_CHECKING:
    from itgam.gam.table import Feature


@stored("term:linear")
@dataclass(frozen=True)
class Linear(TermKind):
    """One coefficient. The line goes on beyond the data."""

    name = "linear"

    def suited_to(self, feature: "Feature") -> TermKind:
        return self if len(feature.observed) > 1 else Factor()

    def first_size(self, feature: "Feature") -> int:
        return 2

    def build(self, feature: "Feature", k: int) -> Basis:
        x, counts = feature.observed, feature.observed_counts
        ends = x[[0, -1]]
        line = Spline(ends, (ends - counts @ x / counts.sum())[:, None], np.ones((2, 1)))
        return Basis(line).standardised(x, counts)

    def grid(self, basis: Basis, points: int) -> Floats:
        return along_knots(basis, points)


def along_knots(basis: Basis, points: int) -> Floats:
    """Evenly spaced values from a spline's first knot to its last."""
    assert isinstance(basis.functions, Spline)
    return np.linspace(basis.functions.knots[0], basis.functions.knots[-1], points)
