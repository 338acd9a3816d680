"""An effect for each level."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from itgam.gam.adaptive.evidence import Evidence
from itgam.gam.basis import Basis, Lookup
from itgam.gam.terms.base import MgcvTerm, TermKind
from itgam.gam.terms.levels import Levels
from itgam.gam.terms.shrunk_factor import ShrunkFactor
from itgam.schema import stored

if TYPE_CHECKING:
    from itgam.gam.table import Feature

_MOST_LEVELS = 12  # the months are left as they are
_LEAST_ROWS = 10  # the usual rule for one coefficient


@stored("term:factor")
@dataclass(frozen=True)
class Factor(Levels):
    """An indicator for each level but the first, which is the reference level. They are tested together."""

    name = "factor"

    def adapted(self, feature: "Feature", evidence: Evidence) -> TermKind:
        counts = feature.observed_counts
        is_rare = counts.min() * evidence.worth < _LEAST_ROWS
        # Two levels say nothing of how far levels vary.
        return ShrunkFactor() if len(counts) > _MOST_LEVELS or (is_rare and len(counts) > 2) else self

    def build(self, feature: "Feature", k: int) -> Basis:
        return Basis(Lookup(feature.observed, np.eye(k)[:, 1:]))

    def in_mgcv(self, basis: Basis, k: int) -> MgcvTerm:
        return MgcvTerm()
