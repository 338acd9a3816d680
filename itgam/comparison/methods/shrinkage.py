"""Selection by smooths whose one penalty can take them to zero (Marra and Wood 2011)."""

from dataclasses import KW_ONLY, dataclass, replace

from itgam.checks import check_number
from itgam.comparison.common.additive import Additive
from itgam.comparison.common.full_model import MIN_EDF, solve_full, without_vanished
from itgam.comparison.method import Method
from itgam.gam.design import Design
from itgam.gam.terms.smooth import Smooth


@dataclass(repr=False, eq=False)
class Shrinkage(Method):
    """mgcv's ``bs="ts"``. Factors and linear terms have no penalty, so they always stay.

    Parameters
    ----------
    min_edf : float
        A penalty never takes a term quite to zero. One with fewer degrees of freedom than this is dropped.

    The other parameters are those of `Method`.
    """

    name = "shrinkage"
    relative_cost = 4

    _: KW_ONLY
    min_edf: float = MIN_EDF

    def learn(self, design: Design) -> Additive:
        check_number("min_edf", self.min_edf, 0, whole=False)
        table, smooth = design.table, Smooth(shrinks=True)
        features = tuple(replace(f, kind=smooth) if f.kind.is_curved else f for f in table.features)
        shrinking = Design(replace(table, features=features), design.max_k)
        return without_vanished(shrinking, solve_full(shrinking).fit, self.min_edf)
