"""Curves that only rise, or only fall."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.interpolate import BSpline

from itgam.arrays import Floats
from itgam.gam.adaptive.evidence import Evidence
from itgam.gam.basis import Basis, Penalty, Spline
from itgam.gam.cardinal import wiggliness
from itgam.gam.terms.adaptive_smooth import AdaptiveSmooth
from itgam.gam.terms.base import MgcvTerm, TermKind
from itgam.gam.terms.factor import Factor
from itgam.schema import stored

if TYPE_CHECKING:
    from itgam.gam.table import Feature

_EXTRA = 3  # functions beyond a free curve's first basis, since the constraint smooths too and k cannot grow


@dataclass(frozen=True)
class Monotone(TermKind):
    """mgcv's ``s(x, bs="sc")``, fitted by ``scasm``: B-splines whose coefficients keep their order.

    It has the scale and range of the free `curve`, and like that is held level beyond the data.
    """

    is_curved = True

    curve: AdaptiveSmooth | None = None

    def suited_to(self, feature: "Feature") -> TermKind:
        if feature.n_values < 2:
            return Factor()
        counts = feature.observed_counts
        return self if self.curve else replace(self, curve=AdaptiveSmooth.around(feature.observed, counts))

    def adapted(self, feature: "Feature", evidence: Evidence) -> TermKind:
        curve = AdaptiveSmooth.around(feature.observed, feature.observed_counts, evidence.n_rows(feature))
        return replace(self, curve=curve)

    def first_size(self, feature: "Feature") -> int:
        return min(self._curve.first_k + _EXTRA, feature.n_values)

    def build(self, feature: "Feature", k: int) -> Basis:
        degree, knots = self._knots(k)
        inner = knots[degree:-degree]
        # Each coefficient is the step from one B-spline's to the next, so none may be negative.
        steps = BSpline(knots, self.direction * np.tri(k, k - 1, -1), degree)
        penalty = Penalty(wiggliness(inner, steps(inner, 2)), k - 2) if degree > 1 else Penalty(np.eye(1), 1)
        functions = self._curve.held(Spline(inner, steps(inner), steps(inner, 1)))
        return Basis(functions, (penalty,), n_nonnegative=k - 1)

    def least_edf(self, feature: "Feature", basis: Basis) -> int:
        return 0  # against its direction it is flat

    def scaled(self, x: Floats) -> Floats:
        return self._curve.scaled(x)

    @property
    def is_bounded(self) -> bool:
        return True

    def grid(self, basis: Basis, points: int) -> Floats:
        return self._curve.grid(basis, points)

    def in_mgcv(self, basis: Basis, k: int) -> MgcvTerm | None:
        degree, knots = self._knots(k)
        arguments = f'bs = "sc", xt = "m{"+" if self.direction > 0 else "-"}", k = {k}, m = c({degree}, 2)'
        return MgcvTerm(arguments, self._curve.r_variable, knots) if degree > 1 else None

    @property
    def _curve(self) -> AdaptiveSmooth:
        assert self.curve is not None
        return self.curve

    def _knots(self, k: int) -> tuple[int, Floats]:
        """The degree of k B-splines, and their knots with those that lie outside the range."""
        degree, fine = min(3, k - 1), self._curve.knots
        inner = np.quantile(fine, np.linspace(0, 1, k - degree + 1))
        outer = np.ptp(inner) / (len(inner) - 1) * np.arange(1, degree + 1)
        return degree, np.r_[inner[0] - outer[::-1], inner, inner[-1] + outer]


@stored("term:increasing", "curve")
class Increasing(Monotone):
    name = "increasing"
    direction = 1


@stored("term:decreasing", "curve")
class Decreasing(Monotone):
    name = "decreasing"
    direction = -1
