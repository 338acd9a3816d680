"""The dissertation's curve: a thin plate spline on the feature's own scale."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from itgam.arrays import Floats, Ints
from itgam.gam.adaptive.evidence import Evidence
from itgam.gam.basis import Basis, Penalty, Spline
from itgam.gam.residual_checks import K_CHECK_LEVEL, fails_k_check, k_check, misses_oscillation
from itgam.gam.terms.adaptive_smooth import AdaptiveSmooth
from itgam.gam.terms.base import Growth, MgcvTerm, Residuals, TermKind
from itgam.gam.terms.linear import Linear, along_knots
from itgam.gam.thin_plate import thin_plate
from itgam.schema import stored

if TYPE_CHECKING:
    from itgam.gam.table import Feature

FIRST_K = 10  # mgcv's default
_SPARE_EDF = 3  # with more to spare, a low p-value of k.check comes from replicated rows and not from k
_FAR = 300  # times the span of the other values: a thin plate spline is then little more than a line


@stored("term:smooth", "shrinks")
@dataclass(frozen=True)
class Smooth(TermKind):
    """mgcv's ``s(x, bs="tp")``, or with `shrinks` its ``bs="ts"``. It goes on as a line beyond the data."""

    name = "smooth"
    is_curved = True

    shrinks: bool = False

    def suited_to(self, feature: "Feature") -> TermKind:
        return self if feature.n_values >= 3 else Linear().suited_to(feature)

    def adapted(self, feature: "Feature", evidence: Evidence) -> TermKind:
        return AdaptiveSmooth.of(feature, evidence)

    def first_size(self, feature: "Feature") -> int:
        return min(FIRST_K, feature.n_values)

    def build(self, feature: "Feature", k: int) -> Basis:
        x, counts = feature.observed, feature.observed_counts
        basis = thin_plate(x, float(counts / counts.sum() @ x), k).standardised(x, counts)
        if not self.shrinks:
            return basis
        # As in mgcv, the straight line gets a tenth of the smallest penalty.
        matrix = basis.penalties[0].matrix.copy()
        matrix[-1, -1] = 0.1 * np.linalg.eigvalsh(matrix[:-1, :-1])[0]
        return replace(basis, penalties=(Penalty(matrix, k - 1),))

    def largest_size(self, feature: "Feature", max_k: int) -> int:
        return min(max_k, feature.n_values)

    def growth(self, feature: "Feature", k: int, edf: float, effect: Floats, residuals: Residuals) -> Growth:
        if (
            is_nearly_full(k, edf)
            and residuals.for_k_check
            and fails_k_check(feature, *residuals.for_k_check())
        ):
            return Growth.NEEDED
        if misses_oscillation(feature, effect, residuals):
            return Growth.TRIAL
        return Growth.ENOUGH

    def would_outgrow(self, feature: "Feature", k: int, effect: Floats, residuals: Residuals) -> bool:
        return misses_oscillation(feature, effect, residuals)

    def k_check(self, feature: "Feature", residuals: Floats, rows: Ints) -> tuple[float, float]:
        return k_check(feature, residuals, rows)

    def grid(self, basis: Basis, points: int) -> Floats:
        return along_knots(basis, points)

    def in_mgcv(self, basis: Basis, k: int) -> MgcvTerm:
        return MgcvTerm(f'bs = "{"ts" if self.shrinks else "tp"}", k = {k}')

    def caution(self, feature: "Feature") -> str:
        x = feature.observed
        trimmed = 1 + len(x) // 100
        low, high = x[trimmed], x[-1 - trimmed]
        if len(x) < 6 or x[-1] - x[0] < _FAR * (high - low):
            return ""
        wild = x[0] if low - x[0] > x[-1] - high else x[-1]
        return (
            f"{feature.name} has the value {wild:g}, so far from the rest that its curve cannot bend "
            "among them. If it stands for a missing value, empty it. If it is real, take logarithms."
        )

    def note(self, basis: Basis, k: int, edf: float, k_check_p: float) -> str:
        assert isinstance(basis.functions, Spline)
        if k_check_p < K_CHECK_LEVEL and is_nearly_full(k, edf) and k < len(basis.functions.knots):
            return "The basis of {} is as large as it may be, and still too small. Raise max_k."
        return ""


def is_nearly_full(k: int, edf: float) -> bool:
    """Whether a smooth uses nearly all of its k − 1 degrees of freedom."""
    return k - 1 - edf < _SPARE_EDF
