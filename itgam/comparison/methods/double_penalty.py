"""Selection by a second penalty on each smooth's straight line (Marra and Wood 2011)."""

from dataclasses import KW_ONLY, dataclass

from itgam.checks import check_number
from itgam.comparison.common.additive import Additive
from itgam.comparison.common.full_model import MIN_EDF, solve_full, without_vanished
from itgam.comparison.method import Method
from itgam.gam.design import Design


@dataclass(repr=False, eq=False)
class DoublePenalty(Method):
    """mgcv's ``select=TRUE``. Factors and linear terms have no penalty, so they always stay.

    Parameters
    ----------
    min_edf : float
        A penalty never takes a term quite to zero. One with fewer degrees of freedom than this is dropped.

    The other parameters are those of `Method`.
    """

    name = "double_penalty"
    relative_cost = 8

    _: KW_ONLY
    min_edf: float = MIN_EDF

    def learn(self, design: Design) -> Additive:
        check_number("min_edf", self.min_edf, 0, whole=False)
        return without_vanished(design, solve_full(design, select=True).fit, self.min_edf)
