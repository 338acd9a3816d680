"""An effect for each level."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from itgam.arrays import Floats
from itgam.data.columns import Column
from itgam.data.products import Source
from itgam.gam.basis import Basis, Lookup
from itgam.gam.terms.base import MISSING, TermKind
from itgam.schema import stored

if TYPE_CHECKING:
    from itgam.gam.table import Feature


@stored("term:factor")
@dataclass(frozen=True)
class Factor(TermKind):
    """An indicator for each level but the first, which is the reference level. They are tested together."""

    name = "factor"
    is_categorical = True

    def first_size(self, feature: "Feature") -> int:
        return len(feature.observed)

    def build(self, feature: "Feature", k: int) -> Basis:
        return Basis(Lookup(feature.observed, np.eye(k)[:, 1:]))

    def grid(self, basis: Basis, points: int) -> Floats:
        assert isinstance(basis.functions, Lookup)
        return basis.functions.keys

    def positions(self, source: Source, x: Floats) -> dict[str, Any]:
        levels = source.levels if isinstance(source, Column) else ()

        def label(code: float) -> str:
            if np.isnan(code):
                return MISSING
            return levels[int(code)] if levels else f"{code:g}"

        return {"x": np.nan, "level": [label(code) for code in x]}
