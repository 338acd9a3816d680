"""The GAM with every feature."""

from dataclasses import dataclass

from itgam.comparison.common.additive import Additive
from itgam.comparison.method import Method
from itgam.gam.design import Design
from itgam.gam.fitting import Solution, solve


@dataclass(repr=False, eq=False)
class FullGAM(Method):
    """No selection: the model of `itgam.GAMRegressor`. The parameters are those of `Method`."""

    def learn(self, design: Design) -> Additive:
        return Additive.of_fit(design, solve_full(design).fit)


def solve_full(design: Design, select: bool = False) -> Solution:
    """Fit every feature, with automatic basis sizes."""
    return solve(design, tuple(range(len(design.table.features))), select=select)
