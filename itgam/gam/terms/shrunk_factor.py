"""A factor whose levels are drawn towards their mean."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.linalg import helmert

from itgam.arrays import Floats
from itgam.gam.basis import Basis, Lookup, Penalty
from itgam.gam.terms.base import MgcvTerm
from itgam.gam.terms.levels import Levels
from itgam.schema import stored

if TYPE_CHECKING:
    from itgam.gam.table import Feature


@stored("term:shrunk_factor")
@dataclass(frozen=True)
class ShrunkFactor(Levels):
    """A random effect, as mgcv's ``s(x, bs="re")``. The fewer rows a level has, the more it is shrunk."""

    name = "factor"
    is_choice = False

    def build(self, feature: "Feature", k: int) -> Basis:
        if k < 2:  # a resample may have just one level
            return Basis(Lookup(feature.observed, np.empty((k, 0))))
        # Orthonormal contrasts: a ridge on them is one on the levels, less the mean that the intercept has.
        return Basis(Lookup(feature.observed, helmert(k).T), (Penalty(np.eye(k - 1), k - 1),))

    def forecast(self, gains: Floats) -> tuple[float, float, float]:
        gain, degrees, p_value = super().forecast(gains)
        kept = max(0.0, 1 - degrees / gain) if gain > 0 else 0.0  # James and Stein's factor
        return gain * (1 - (1 - kept) ** 2), kept * degrees, p_value

    def in_mgcv(self, basis: Basis, k: int) -> MgcvTerm:
        return MgcvTerm('bs = "re"')

    def note(self, basis: Basis, k: int, edf: float, k_check_p: float) -> str:
        return "The effects of many or rare levels are shrunk towards the average, in {}."
