"""The GAM with every feature."""

from dataclasses import dataclass

from itgam.comparison.common.additive import Additive
from itgam.comparison.common.full_model import solve_full
from itgam.comparison.method import Method
from itgam.gam.design import Design


@dataclass(repr=False, eq=False)
class FullGAM(Method):
    """No selection: the model of `itgam.GAMRegressor`. The parameters are those of `Method`."""

    name = "full_gam"

    def learn(self, design: Design) -> Additive:
        return Additive.of_fit(design, solve_full(design).fit)
