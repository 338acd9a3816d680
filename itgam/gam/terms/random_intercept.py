"""An intercept for each group of rows, such as the pupils of one school."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from itgam.arrays import Floats
from itgam.gam.basis import Basis
from itgam.gam.terms.shrunk_factor import ShrunkFactor
from itgam.schema import stored

if TYPE_CHECKING:
    from itgam.gam.table import Feature


@stored("term:random_intercept")
@dataclass(frozen=True)
class RandomIntercept(ShrunkFactor):
    """mgcv's ``s(x, bs="re")``, in every model. It explains any trait of a group, so has no concurvity."""

    name = "random"
    is_grouping = True

    def probes(self, feature: "Feature", count: int, least_rows: int) -> Floats:
        return np.empty((len(feature.observed), 0))

    def note(self, basis: Basis, k: int, edf: float, k_check_p: float) -> str:
        return f"Each of the {k:,} groups of {{}} has a random intercept. A new group gets the average."
