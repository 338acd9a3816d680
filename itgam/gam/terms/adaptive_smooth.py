"""The default curve: a thin plate spline on a scale that suits the feature, and level beyond the data."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from itgam.arrays import Floats, Ints
from itgam.gam.adaptive.evidence import Evidence
from itgam.gam.adaptive.scales import Curve, Scale, suitable_scale
from itgam.gam.basis import Basis, Spline
from itgam.gam.residual_checks import has_pattern, is_saturated, k_index, misses_oscillation
from itgam.gam.terms.base import Growth, MgcvTerm, Residuals, TermKind
from itgam.gam.terms.linear import Linear
from itgam.gam.thin_plate import thin_plate
from itgam.schema import stored

if TYPE_CHECKING:
    from itgam.gam.table import Feature

_BINS = 20  # of the histogram that places the knots: too coarse to give away a row
_KNOTS = 129  # so that every second, fourth, ... knot is a coarser grid within this one
_LARGEST_K = 100  # the knots are the same at every k, so that the bases nest
_EVEN_SHARE = 0.25  # of the knots are spread evenly, so that sparse stretches have some
# On real tables a first basis of 10 predicted no better than one of 6. Each of its functions that an
# unrelated feature does not need loosens the proof's bounds.
_FIRST_K = (3, 6)
_USUAL_K = 10  # mgcv's default, which every curve may grow to
_ROWS_PER_FUNCTION = 60  # on small real tables, a larger first basis predicted worse
_LEAST_ROWS_PER_FUNCTION = 8  # with fewer, a curve for two classes bends around single rows
_UNITS_PER_FUNCTION = 15  # a curve through 40 subjects' noise then explains about 5% of it


@stored("term:adaptive_smooth", "scale", "low", "high", "shares", "first_k", "largest_k")
@dataclass(frozen=True)
class AdaptiveSmooth(TermKind):
    """mgcv's ``s(t, bs="tp")`` of the feature on its `scale`, with knots that are not values of it.

    Attributes
    ----------
    low, high : float
        Round numbers that enclose the training values.
    shares : tuple of float
        The share of the rows in each of some equal stretches of the scale between them.
    """

    name = "smooth"
    is_curved = True
    is_choice = False

    scale: Scale
    low: float
    high: float
    shares: tuple[float, ...]
    first_k: int
    largest_k: int

    @classmethod
    def of(cls, feature: "Feature", evidence: Evidence) -> TermKind:
        """The curve for a feature, or a line if it has only two values."""
        if feature.n_values < 3:
            return Linear(is_held=True).suited_to(feature)
        curve = cls.around(feature.observed, feature.observed_counts, evidence.n_rows(feature))
        if feature.n_units is None:
            return curve
        # Each unit has a level of its own, which a larger basis would learn by heart.
        return replace(curve, largest_k=max(curve.first_k, feature.n_units // _UNITS_PER_FUNCTION))

    @classmethod
    def around(cls, x: Floats, counts: Floats, n_rows: float | None = None) -> "AdaptiveSmooth":
        """The curve for increasing values with these counts, which are worth `n_rows` rows."""
        scale = suitable_scale(x, counts) if len(x) > 2 else Scale()
        low, high = scale.ends(x)
        rows = np.histogram(scale(x), _BINS, tuple(scale(np.array([low, high]))), weights=counts)[0]
        n_rows = counts.sum() if n_rows is None else n_rows
        first_k = np.clip(round(2 + n_rows / _ROWS_PER_FUNCTION), *_FIRST_K)
        largest_k = np.clip(n_rows / _LEAST_ROWS_PER_FUNCTION, _USUAL_K, _LARGEST_K)
        return cls(
            scale, low, high, tuple((rows / rows.sum()).round(3).tolist()), int(first_k), int(largest_k)
        )

    def as_line(self, is_shrunk: bool) -> TermKind:
        return Linear(is_held=True, is_shrunk=is_shrunk)

    def held(self, spline: Spline) -> Curve:
        """A spline of the scaled value as a function of the feature, level beyond its range."""
        return Curve(spline, self.scale, self.low, self.high)

    @property
    def r_variable(self) -> str:
        """The same scaled value in R, with ``{}`` for the feature."""
        x, scale = f"pmin(pmax({{}}, {self.low!r}), {self.high!r})", self.scale
        return x if scale.is_plain else f"asinh(({x} - {scale.centre!r}) / {scale.width!r})"

    def suited_to(self, feature: "Feature") -> TermKind:
        return self if feature.n_values >= 3 else Linear(is_held=True).suited_to(feature)

    @cached_property
    def knots(self) -> Floats:
        """On the scale. They are dense where the rows are."""
        shares = (1 - _EVEN_SHARE) * np.array(self.shares) + _EVEN_SHARE / _BINS
        return self._quantiles(shares, np.linspace(0, 1, _KNOTS))

    def first_size(self, feature: "Feature") -> int:
        return min(self.first_k, feature.n_values)

    def build(self, feature: "Feature", k: int) -> Basis:
        x, counts = feature.observed, feature.observed_counts
        # mgcv gets the knots between 0 and 1, since on other ranges its columns differ hugely in size.
        start, length = self.knots[0], np.ptp(self.knots)
        mean = np.average(self.scale(x), weights=counts)
        unit = thin_plate((self.knots - start) / length, (mean - start) / length, k)
        spline = unit.functions
        assert isinstance(spline, Spline)
        spline = Spline(start + length * spline.knots, spline.values, spline.derivatives / length)
        return Basis(self.held(spline), unit.penalties).standardised(x, counts)

    def scaled(self, x: Floats) -> Floats:
        return self.scale(x)

    def probes(self, feature: "Feature", count: int, least_rows: int) -> Floats:
        return super().probes(feature, min(count, self.largest_k - 1), least_rows)

    def largest_size(self, feature: "Feature", max_k: int) -> int:
        return min(max_k, self.largest_k, feature.n_values)

    def next_size(self, k: int) -> int:
        return next((size for size in (4, _FIRST_K[1], _USUAL_K) if size > k), 2 * k)

    def growth(self, feature: "Feature", k: int, edf: float, effect: Floats, residuals: Residuals) -> Growth:
        if k < _USUAL_K and is_saturated(k, edf):
            return Growth.NEEDED
        if has_pattern(feature, k, edf, residuals):
            return Growth.NEEDED
        if misses_oscillation(feature, effect, residuals):
            return Growth.TRIAL
        return Growth.ENOUGH

    def would_outgrow(self, feature: "Feature", k: int, effect: Floats, residuals: Residuals) -> bool:
        return has_pattern(feature, k, k - 1, residuals) or misses_oscillation(feature, effect, residuals)

    def k_check(self, feature: "Feature", residuals: Floats, rows: Ints) -> tuple[float, float]:
        return k_index(feature, residuals, rows)

    @property
    def is_bounded(self) -> bool:
        return True

    def grid(self, basis: Basis, points: int) -> Floats:
        return self.scale.grid(self.low, self.high, points)

    def in_mgcv(self, basis: Basis, k: int) -> MgcvTerm:
        t = self.r_variable
        start, length = float(self.knots[0]), float(np.ptp(self.knots))
        return MgcvTerm(
            f'bs = "tp", k = {k}', f"({t} - {start!r}) / {length!r}", (self.knots - start) / length
        )

    def _even(self, count: int) -> Floats:
        """Evenly spaced points of the scale, from one end to the other."""
        low, high = self.scale(np.array([self.low, self.high]))
        return np.linspace(low, high, count)

    def _quantiles(self, shares: Floats, levels: Floats) -> Floats:
        edges = self._even(_BINS + 1)
        return np.interp(levels, np.r_[0, np.cumsum(shares)] / shares.sum(), edges)

    def cells(self, x: Floats) -> Ints:
        return np.searchsorted(self.knots[1:-1], self.scale(x))
