"""Selection by a second penalty on each smooth's straight line (Marra and Wood 2011)."""

from itgam.comparison.common.full_model import Penalised, solve_full
from itgam.gam.design import Design
from itgam.gam.fitting import Fit


class DoublePenalty(Penalised):
    """mgcv's ``select=TRUE``. The parameters are those of `Penalised`."""

    name = "double_penalty"
    relative_cost = 8

    def penalised_fit(self, design: Design) -> tuple[Design, Fit]:
        return design, solve_full(design, select=True).fit
