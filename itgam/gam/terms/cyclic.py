"""A curve that ends where it begins, as over the hours of a day."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from itgam.arrays import Floats, Ints
from itgam.errors import InputError
from itgam.gam.adaptive.evidence import Evidence
from itgam.gam.basis import Basis, Penalty
from itgam.gam.cardinal import Periodic, cardinal_spline
from itgam.gam.residual_checks import has_pattern, is_saturated
from itgam.gam.terms.base import Growth, MgcvTerm, Residuals, TermKind
from itgam.gam.terms.factor import Factor
from itgam.schema import stored

if TYPE_CHECKING:
    from itgam.gam.table import Feature

_SIZES = (6, 12, 24, 48, 96)  # each has all the knots of the one before, and they suit hours and months
_MANY_ROWS = 500  # from here, it starts from the second size
_CELLS = 192


@stored("term:cyclic", "start", "end", "first_k")
@dataclass(frozen=True)
class Cyclic(TermKind):
    """mgcv's ``s(x, bs="cc")`` with even knots. `start` and `end` are the same point of the cycle."""

    name = "cyclic"
    is_curved = True
    example_arguments = (0, 5)

    start: float
    end: float
    first_k: int = _SIZES[1]

    @classmethod
    def from_arguments(cls, column: str, *arguments: Any) -> TermKind:
        is_span = len(arguments) == 2 and all(isinstance(end, Real) for end in arguments)
        if not (is_span and -np.inf < arguments[0] < arguments[1] < np.inf):
            raise InputError(
                f"A cyclic term needs the start and the end of its cycle, as in kinds={{{column!r}: "
                "('cyclic', 0, 24)}."
            )
        return cls(float(arguments[0]), float(arguments[1]))

    @property
    def cycle(self) -> tuple[float, float]:
        return self.start, self.end

    def suited_to(self, feature: "Feature") -> TermKind:
        return self if self._n_phases(feature) >= 3 else Factor()

    def adapted(self, feature: "Feature", evidence: Evidence) -> TermKind:
        is_long = evidence.n_rows(feature) >= _MANY_ROWS
        return replace(self, first_k=_SIZES[bool(is_long)]).suited_to(feature)

    def first_size(self, feature: "Feature") -> int:
        return self.largest_size(feature, self.first_k)

    def build(self, feature: "Feature", k: int) -> Basis:
        spline, penalty = cardinal_spline(np.linspace(self.start, self.end, k + 1), is_periodic=True)
        # The functions sum to 1, so one is left to the intercept.
        return Basis(Periodic(spline.times(np.eye(k)[:, 1:])), (Penalty(penalty[1:, 1:], k - 1),))

    def scaled(self, x: Floats) -> Floats:
        """The share of the cycle that has passed."""
        return (x - self.start) / (self.end - self.start) % 1

    def probes(self, feature: "Feature", count: int, least_rows: int) -> Floats:
        angles = 2 * np.pi * np.outer(self.scaled(feature.observed), np.arange(1, count // 2 + 1))
        return np.hstack([np.sin(angles), np.cos(angles)])

    def largest_size(self, feature: "Feature", max_k: int) -> int:
        most = min(max_k, self._n_phases(feature))
        return max((k for k in _SIZES if k <= most), default=most)

    def next_size(self, k: int) -> int:
        return 2 * k

    def growth(self, feature: "Feature", k: int, edf: float, effect: Floats, residuals: Residuals) -> Growth:
        is_short = is_saturated(k, edf) or has_pattern(feature, k, edf, residuals)
        return Growth.NEEDED if is_short else Growth.ENOUGH

    def would_outgrow(self, feature: "Feature", k: int, effect: Floats, residuals: Residuals) -> bool:
        return has_pattern(feature, k, k - 1, residuals)

    def grid(self, basis: Basis, points: int) -> Floats:
        return np.linspace(self.start, self.end, points)

    def in_mgcv(self, basis: Basis, k: int) -> MgcvTerm:
        variable = f"{self.start!r} + ({{}} - {self.start!r}) %% {self.end - self.start!r}"
        return MgcvTerm(f'bs = "cc", k = {k + 1}', variable, self.grid(basis, k + 1))

    def cells(self, x: Floats) -> Ints:
        return (self.scaled(x) * _CELLS).astype(int)

    def _n_phases(self, feature: "Feature") -> int:
        return len(np.unique(self.scaled(feature.observed).round(9) % 1))
