"""Selection by a second penalty on each smooth's straight line (Marra and Wood 2011)."""

from dataclasses import KW_ONLY, dataclass, replace

from itgam.checks import check_number
from itgam.comparison.common.additive import Additive
from itgam.comparison.method import Method
from itgam.comparison.methods.full_gam import solve_full
from itgam.gam.design import Design
from itgam.gam.fitting import Fit


@dataclass(repr=False, eq=False)
class DoublePenalty(Method):
    """mgcv's ``select=TRUE``. Factors and linear terms have no penalty, so they always stay.

    Parameters
    ----------
    min_edf : float
        A penalty never takes a term quite to zero. One with fewer degrees of freedom than this is dropped.

    The other parameters are those of `Method`.
    """

    _: KW_ONLY
    min_edf: float = 0.1

    def learn(self, design: Design) -> Additive:
        check_number("min_edf", self.min_edf, 0, whole=False)
        return without_vanished(design, solve_full(design, select=True).fit, self.min_edf)


def without_vanished(design: Design, fit: Fit, min_edf: float) -> Additive:
    """A fit's model, without the terms whose edf is below `min_edf`."""
    model = Additive.of_fit(design, fit)
    kept = [j for j, edf in zip(fit.subset, fit.edfs, strict=True) if edf >= min_edf]
    return replace(model, terms={j: model.terms[j] for j in kept})
