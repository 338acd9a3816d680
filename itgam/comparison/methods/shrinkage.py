"""Selection by smooths whose one penalty can take them to zero (Marra and Wood 2011)."""

from dataclasses import replace

from itgam.comparison.common.full_model import Penalised, solve_full
from itgam.gam.design import Design
from itgam.gam.fitting import Fit
from itgam.gam.terms.smooth import Smooth


class Shrinkage(Penalised):
    """mgcv's ``bs="ts"``. The parameters are those of `Penalised`."""

    name = "shrinkage"
    relative_cost = 4

    def penalised_fit(self, design: Design) -> tuple[Design, Fit]:
        table, smooth = design.table, Smooth(shrinks=True)
        features = tuple(replace(f, kind=smooth) if f.kind.is_curved else f for f in table.features)
        shrinking = Design(replace(table, features=features), design.max_k)
        return shrinking, solve_full(shrinking).fit
