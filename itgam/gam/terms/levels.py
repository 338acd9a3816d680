"""What the terms for a category share."""

from typing import TYPE_CHECKING, Any

import numpy as np

from itgam.arrays import Floats
from itgam.data.sources import Source, shown_value
from itgam.gam.basis import Basis, Lookup
from itgam.gam.terms.base import MISSING, TermKind

if TYPE_CHECKING:
    from itgam.gam.table import Feature


class Levels(TermKind):
    """A term with one effect for each level of its feature."""

    is_categorical = True

    def first_size(self, feature: "Feature") -> int:
        return len(feature.observed)

    def probes(self, feature: "Feature", count: int, least_rows: int) -> Floats:
        """An indicator for each level, with the rare ones as one."""
        is_common = feature.observed_counts >= least_rows
        indicators = np.eye(len(is_common))[:, is_common]
        has_enough_rare = feature.observed_counts[~is_common].sum() >= least_rows
        return indicators if has_enough_rare else indicators[:, 1:]

    def grid(self, basis: Basis, points: int) -> Floats:
        assert isinstance(basis.functions, Lookup)
        return basis.functions.keys

    def positions(self, source: Source, basis: Basis, x: Floats) -> dict[str, Any]:
        return {
            "x": np.nan,
            "level": [MISSING if np.isnan(code) else shown_value(source, code) for code in x],
        }
