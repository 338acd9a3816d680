"""The nonnegative garrote for additive models (Cantoni, Mills Flemming and Ronchetti 2011)."""

from dataclasses import KW_ONLY, dataclass, replace

import numpy as np
from scipy.linalg import block_diag

from itgam.arrays import Bools, Floats
from itgam.comparison.common.additive import Additive
from itgam.comparison.common.full_model import solve_full
from itgam.comparison.common.solvers import (
    capped_nonnegative,
    penalised_fit,
)
from itgam.comparison.common.splines import penalty_of
from itgam.comparison.common.tuning import held_out_losses, simplest_good
from itgam.comparison.method import Method
from itgam.gam.algebra import side_by_side, spans
from itgam.gam.design import Design
from itgam.gam.families import Family
from itgam.gam.fisher_scoring import LinearFit, Target, fisher_scoring
from itgam.gam.fitting import Solution


@dataclass(repr=False, eq=False)
class Garrote(Method):
    """Fit the full GAM, and scale its components by factors c ≥ 0 with Σc ≤ s.

    s is chosen by cross-validation. Each fold refits the components, at the smoothing parameters of the
    full fit. For a binary target the deviance takes the place of the paper's sum of squares, and for
    either the least s within one standard error of the best is taken.

    Parameters
    ----------
    n_folds : int

    The other parameters are those of `Method`.
    """

    name = "garrote"

    _: KW_ONLY
    n_folds: int = 5

    def learn(self, design: Design) -> Additive:
        family, y = design.table.family, design.table.y
        full = solve_full(design)
        blocks = [design.columns(j, k) for j, k in full.fit.sizes.items()]
        columns = side_by_side(blocks, len(y))
        penalty = penalty_matrix(design, full)
        positions = spans([block.shape[1] for block in blocks])
        # s runs from no feature to the full GAM, in quarters of a component or else in 40 steps.
        caps = np.linspace(0, len(blocks), min(4 * len(blocks), 40) + 1)

        def components(coefficients: Floats) -> Floats:
            return np.column_stack([columns[:, span] @ coefficients[span] for span in positions])

        def losses(train: Bools) -> Floats:
            refit = penalised_fit(
                Target(family, y[train]), columns[train], penalty, full.linear_predictor[train]
            )
            parts = components(refit.coefficients)
            seen, unseen = parts[train], parts[~train]
            garrotes = [shrink(family, y[train], seen, cap) for cap in caps]
            return np.array([Target(family, y[~train]).deviances(garrote(unseen)) for garrote in garrotes])

        cap = caps[simplest_good(held_out_losses(y, self.n_folds, losses))]
        intercept, factors = shrink(family, y, components(np.array(full.fit.coefficients[1:])), cap)
        model = Additive.of_fit(design, full.fit)
        terms = {j: (basis, factors[j] * beta) for j, (basis, beta) in model.terms.items() if factors[j] > 0}
        return replace(model, intercept=intercept, terms=terms, tuning={"s": float(cap)})


def shrink(family: Family, y: Floats, components: Floats, cap: float) -> LinearFit:
    """The factors c ≥ 0 with Σc ≤ `cap` that give the least deviance."""
    return fisher_scoring(
        Target(family, y), components, lambda normal: capped_nonnegative(normal.gram, normal.moment, cap)
    )


def penalty_matrix(design: Design, solution: Solution) -> Floats:
    """The penalty that mgcv chose. A term's edf is its width less λ·tr(V·S) / scale, which gives its λ."""
    fit, blocks = solution.fit, []
    for (j, k), span, edf in zip(fit.sizes.items(), design.spans(fit.sizes), fit.edfs, strict=True):
        basis = design.basis(j, k)
        penalty = penalty_of(basis)
        trace = np.sum(solution.covariance[span, span] * penalty)
        blocks.append(penalty * fit.scale * max(basis.width - edf, 0) / max(abs(trace), 1e-100))
    return block_diag(*blocks)
