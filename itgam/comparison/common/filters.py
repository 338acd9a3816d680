"""What the filter methods share: they rank the features, and a GAM is fitted on the first few."""

from dataclasses import KW_ONLY, dataclass

from itgam.checks import check_number
from itgam.comparison.common.additive import Additive
from itgam.comparison.method import Method
from itgam.gam.design import Design
from itgam.gam.fitting import fit_subset, solve
from itgam.gam.table import Table
from itgam.selection.objective import Objective

# BIC need not fall at every step of a ranking, so the search looks this many features beyond the best.
_PATIENCE = 3


@dataclass(repr=False, eq=False)
class Filter(Method):
    """A ranking of the features, followed by a GAM on the first of them.

    Parameters
    ----------
    n_features : int, optional
        How many to keep. The papers leave that to the user. By default it is the number whose GAM has the
        least BIC, and the search for it ends when three more features bring no gain.

    The other parameters are those of `Method`.
    """

    _: KW_ONLY
    n_features: int | None = None

    def rank(self, table: Table) -> list[int]:
        """The features in the order that the method picks them. It may leave some out."""
        raise NotImplementedError

    def learn(self, design: Design) -> Additive:
        table = design.table
        if self.n_features is not None:
            check_number("n_features", self.n_features, 1)
            subset = tuple(sorted(self.rank(table)[: self.n_features]))
            return Additive.of_fit(design, solve(design, subset).fit)
        order = self.rank(table)
        best = solve(design, ()).fit
        objective = Objective("bic", table, best)
        for count in range(1, len(order) + 1):
            fit = fit_subset(design, tuple(sorted(order[:count])))
            if objective.score(fit) > objective.score(best):
                best = fit
            elif count >= len(best.subset) + _PATIENCE:
                break
        return Additive.of_fit(design, best)
