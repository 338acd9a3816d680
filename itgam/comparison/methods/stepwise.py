"""Stepwise selection by AIC."""

from dataclasses import dataclass

from itgam.cluster.jobs import InlinePool
from itgam.comparison.common.additive import Additive
from itgam.comparison.method import Method
from itgam.gam.design import Design
from itgam.gam.fitting import Fit
from itgam.selection.fitter import Fitter
from itgam.selection.scorer import minus, plus

# A smooth with a smaller p-value has a χ² over twice its degrees of freedom, so dropping it would raise AIC.
_CERTAIN_P_VALUE = 1e-4


@dataclass(repr=False, eq=False)
class Stepwise(Method):
    """From the full GAM, drop or add one feature while AIC improves.

    The textbook fits every move at every step. Here drops are tried from the least significant term on,
    the first that improves AIC is taken, and a smooth with p < 0.0001 is not tried. When no drop helps, the
    best addition is taken. If the full GAM cannot be fitted, the search starts from the intercept. The
    parameters are those of `Method`.
    """

    name = "stepwise"
    relative_cost = 8

    def learn(self, design: Design) -> Additive:
        fitter = Fitter(design, InlinePool())
        (full,) = fitter.fit([tuple(range(len(design.table.features)))])
        fit = fitter.null if full.failure else full
        while better := _drop(fitter, fit) or _add(fitter, fit):
            fit = better
        return Additive.of_fit(design, fit)


def _drop(fitter: Fitter, fit: Fit) -> Fit | None:
    """The first fit with one term fewer that improves AIC, trying the least significant term first."""
    for p_value, j in sorted(zip(fit.p_values, fit.subset, strict=True), reverse=True):
        is_smooth = fitter.table.features[j].kind.is_curved
        if not (is_smooth and p_value < _CERTAIN_P_VALUE):
            (smaller,) = fitter.fit([minus(fit.subset, j)])
            if smaller.aic < fit.aic:
                return smaller
    return None


def _add(fitter: Fitter, fit: Fit) -> Fit | None:
    """The best fit with one term more, if it improves AIC."""
    larger = fitter.fit(plus(fit.subset, j) for j in range(len(fitter.table.features)) if j not in fit.subset)
    return min((other for other in larger if other.aic < fit.aic), key=lambda other: other.aic, default=None)
