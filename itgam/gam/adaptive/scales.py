"""The scale on which a curve is fitted, so that a long tail neither takes the knots nor levers the fit."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from itgam.arrays import Bools, Floats
from itgam.data.spans import round_step, rounded_outwards
from itgam.gam.basis import Functions, Spline
from itgam.schema import stored

# Up to these a column is left as it is. A normal sample of 30 exceeds either about one time in twenty.
_SKEWNESS, _KURTOSIS = 1.0, 6.0
_QUANTILES = 1000  # enough to judge a tail by, however long the table


@stored("Scale", "centre", "width")
@dataclass(frozen=True)
class Scale:
    """asinh((x − centre) / width): linear within `width` of the centre, and logarithmic further out.

    With an infinite width it is x itself.
    """

    centre: float = 0.0
    width: float = np.inf

    @property
    def is_plain(self) -> bool:
        return self.width == np.inf

    def __call__(self, x: Floats) -> Floats:
        return x if self.is_plain else np.arcsinh((x - self.centre) / self.width)

    def inverse(self, t: Floats) -> Floats:
        return t if self.is_plain else self.centre + self.width * np.sinh(t)

    def grid(self, low: float, high: float, points: int) -> Floats:
        """Values from one end to the other, evenly spaced on the scale."""
        first, last = self(np.array([low, high]))
        return np.r_[low, self.inverse(np.linspace(first, last, points))[1:-1], high][:points]

    def ends(self, x: Floats) -> tuple[float, float]:
        """Round numbers just outside increasing values, which would otherwise give away two rows."""
        ends = x[[0, -1]]
        stretch = np.ones(2) if self.is_plain else np.hypot(ends - self.centre, self.width)  # dx/dt
        return rounded_outwards(x[0], x[-1], stretch * np.ptp(self(ends)) / 20)


@stored("Curve", "spline", "scale", "low", "high")
@dataclass(frozen=True, eq=False)
class Curve(Functions):
    """A spline on a scale, held level below `low` and above `high`."""

    spline: Spline
    scale: Scale
    low: float
    high: float

    @property
    def width(self) -> int:
        return self.spline.width

    def __call__(self, x: Floats) -> Floats:
        return self.spline(self.scale(x.clip(self.low, self.high)))

    def times(self, matrix: Floats) -> Self:
        return replace(self, spline=self.spline.times(matrix))

    def plus(self, row: Floats) -> Self:
        return replace(self, spline=self.spline.plus(row))

    def grid(self, points: int) -> Floats:
        return self.scale.grid(self.low, self.high, points)

    def is_far(self, x: Floats) -> Bools:
        return self.spline.is_far(self.scale(x))


def suitable_scale(distinct: Floats, counts: Floats) -> Scale:
    """The plainest scale on which a column is near to normal: its own, its logarithm, or one between."""
    # A heap at one value, such as zero, looks like skewness on every scale.
    shares = np.cumsum(counts.clip(max=max(1, counts.sum() / 10)))
    picks = np.linspace(0, shares[-1], min(_QUANTILES, max(int(shares[-1]), 100)))
    x = distinct[np.searchsorted(shares, picks).clip(max=len(distinct) - 1)]
    if _is_near_normal(x):
        return Scale()
    nearest = []
    for centre in _centres(x):
        distances = np.abs(x - centre)
        # Narrower than the nearest values, the scale would only tear the centre away from its neighbours.
        narrowest = np.quantile(distances[distances > 0], 0.01)
        scales = [Scale(centre, _two_digits(w)) for w in np.geomspace(distances.max(), narrowest, 14)]
        logarithm = Scale(centre, _two_digits(narrowest / 10))
        if distances.min() > logarithm.width and _is_near_normal(logarithm(x), strictness=2):
            return logarithm
        nearest.append(min(scales, key=lambda scale: _distance_from_normal(scale(x))))
        if _is_near_normal(nearest[-1](x)):
            return nearest[-1]
    return min(nearest, key=lambda scale: _distance_from_normal(scale(x)))


def _centres(x: Floats) -> list[float]:
    """Where the values may crowd, the plainest first: zero, the short end, and between two long tails."""
    step = float(round_step(np.diff(np.quantile(np.unique(x), [0.25, 0.75])) / 4)[0])
    middle = float(np.round(np.median(x) / step) * step)
    if _moments(x)[0] < 0:
        return [float(np.ceil(x[-1] / step) * step), middle]
    return [*([0.0] if x[0] > 0 else []), float(np.floor(x[0] / step) * step), middle]


def _is_near_normal(x: Floats, strictness: float = 1) -> bool:
    skewness, kurtosis = _moments(x)
    return abs(skewness) * strictness <= _SKEWNESS and kurtosis <= _KURTOSIS


def _distance_from_normal(x: Floats) -> float:
    """As in the Jarque-Bera test, but short tails do no harm."""
    skewness, kurtosis = _moments(x)
    return skewness**2 + max(kurtosis - 3, 0) ** 2 / 4


def _moments(x: Floats) -> tuple[float, float]:
    z = (x - x.mean()) / np.ptp(x)
    z /= z.std()
    return float(np.mean(z**3)), float(np.mean(z**4))


def _two_digits(value: float) -> float:
    return float(f"{value:.2g}")
