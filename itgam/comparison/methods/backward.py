"""Backward elimination by p-value."""

from dataclasses import KW_ONLY, dataclass

from itgam.checks import check_share
from itgam.cluster.jobs import InlinePool
from itgam.comparison.common.additive import Additive
from itgam.comparison.method import Method
from itgam.errors import FitError
from itgam.gam.design import Design
from itgam.selection.fitter import Fitter
from itgam.selection.scorer import Rules, Scorer, minus


@dataclass(repr=False, eq=False)
class Backward(Method):
    """From the full GAM, drop the least significant term and refit, until every term is significant.

    Parameters
    ----------
    alpha : float
        The level, with no correction for the number of features.

    The other parameters are those of `Method`.
    """

    name = "backward"
    relative_cost = 3

    _: KW_ONLY
    alpha: float = 0.05

    def learn(self, design: Design) -> Additive:
        check_share("alpha", self.alpha)
        scorer = Scorer(Fitter(design, InlinePool()), Rules(self.alpha))
        (candidate,) = scorer.score([tuple(range(scorer.n_features))])
        while candidate.insignificant:
            (candidate,) = scorer.score([minus(candidate.subset, candidate.insignificant[0])])
        if candidate.fit.failure:
            raise FitError(candidate.fit.failure)
        return Additive.of_fit(design, candidate.fit)
