"""A straight line."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from itgam.arrays import Floats
from itgam.gam.adaptive.scales import Curve, Scale
from itgam.gam.basis import Basis, Penalty, Spline
from itgam.gam.terms.base import MgcvTerm, TermKind
from itgam.gam.terms.factor import Factor
from itgam.schema import stored

if TYPE_CHECKING:
    from itgam.gam.table import Feature


@stored("term:linear", "is_held", "is_shrunk")
@dataclass(frozen=True)
class Linear(TermKind):
    """One coefficient. The line goes on beyond the data, unless it `is_held` level there.

    One that `is_shrunk` has a ridge penalty.
    """

    name = "linear"

    is_held: bool = False
    is_shrunk: bool = False

    def suited_to(self, feature: "Feature") -> TermKind:
        return self if len(feature.observed) > 1 else Factor()

    def as_line(self, is_shrunk: bool) -> TermKind:
        return replace(self, is_shrunk=is_shrunk)

    def first_size(self, feature: "Feature") -> int:
        return 2

    def build(self, feature: "Feature", k: int) -> Basis:
        x, counts = feature.observed, feature.observed_counts
        ends = np.array(Scale().ends(x))
        line = Spline(ends, (ends - counts @ x / counts.sum())[:, None], np.ones((2, 1)))
        basis = Basis(Curve(line, Scale(), *ends.tolist()) if self.is_held else line).standardised(x, counts)
        return replace(basis, penalties=(Penalty(np.eye(1), 1),)) if self.is_shrunk else basis

    @property
    def is_bounded(self) -> bool:
        return self.is_held

    def in_mgcv(self, basis: Basis, k: int) -> MgcvTerm:
        low, high = self.grid(basis, 2).tolist()
        variable = f"pmin(pmax({{}}, {low!r}), {high!r})" if self.is_held else "{}"
        return MgcvTerm('bs = "re"' if self.is_shrunk else "", variable)

    def note(self, basis: Basis, k: int, edf: float, k_check_p: float) -> str:
        return (
            "With more columns than rows, {} are shrunk lines. HGHS would select among them." * self.is_shrunk
        )

    def grid(self, basis: Basis, points: int) -> Floats:
        if isinstance(basis.functions, Curve):
            return np.linspace(basis.functions.low, basis.functions.high, points)
        return along_knots(basis, points)


def along_knots(basis: Basis, points: int) -> Floats:
    """Evenly spaced values from a spline's first knot to its last."""
    assert isinstance(basis.functions, Spline)
    return np.linspace(basis.functions.knots[0], basis.functions.knots[-1], points)
