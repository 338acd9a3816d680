"""Selection by smooths whose one penalty can take them to zero (Marra and Wood 2011)."""

from dataclasses import KW_ONLY, dataclass

from itgam.checks import check_number
from itgam.comparison.common.additive import Additive
from itgam.comparison.method import Method
from itgam.comparison.methods.double_penalty import DoublePenalty, without_vanished
from itgam.comparison.methods.full_gam import solve_full
from itgam.gam.design import Design


@dataclass(repr=False, eq=False)
class Shrinkage(Method):
    """mgcv's ``bs="ts"``. The parameters are those of `DoublePenalty`."""

    _: KW_ONLY
    min_edf: float = DoublePenalty.min_edf

    def learn(self, design: Design) -> Additive:
        check_number("min_edf", self.min_edf, 0, whole=False)
        shrinking = Design(design.table, design.max_k, shrink=True)
        return without_vanished(shrinking, solve_full(shrinking).fit, self.min_edf)
