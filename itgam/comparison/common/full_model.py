"""The GAM with every feature, from which several rivals start."""

from dataclasses import KW_ONLY, dataclass, replace

from itgam.checks import check_number
from itgam.comparison.common.additive import Additive
from itgam.comparison.method import Method
from itgam.gam.design import Design
from itgam.gam.fitting import Fit, Solution, solve

#: Below a tenth of a degree of freedom, a smooth has shrunk to a tenth of even its straight line.
_MIN_EDF = 0.1


def solve_full(design: Design, select: bool = False) -> Solution:
    """Fit every feature, with automatic basis sizes."""
    return solve(design, tuple(range(len(design.table.features))), select=select)


@dataclass(repr=False, eq=False)
class Penalised(Method):
    """Selection by penalties that can take a smooth to zero. Factors and linear terms always stay.

    Parameters
    ----------
    min_edf : float
        A penalty never takes a term quite to zero. One with fewer degrees of freedom than this is dropped.

    The other parameters are those of `Method`.
    """

    _: KW_ONLY
    min_edf: float = _MIN_EDF

    def penalised_fit(self, design: Design) -> tuple[Design, Fit]:
        """The fit of every feature under those penalties, and the design that it was made on."""
        raise NotImplementedError

    def learn(self, design: Design) -> Additive:
        check_number("min_edf", self.min_edf, 0, whole=False)
        design, fit = self.penalised_fit(design)
        model = Additive.of_fit(design, fit)
        kept = [j for j, edf in zip(fit.subset, fit.edfs, strict=True) if edf >= self.min_edf]
        return replace(model, terms={j: model.terms[j] for j in kept})
