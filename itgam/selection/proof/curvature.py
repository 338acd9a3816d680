"""A bound on Gaussian fits that charges each curve for the degrees of freedom that its bends must take.

The plain bound lets every curve bend for nothing. Take coordinates b in which a penalty is λ|b|².

1. At REML's optimum, the edf that the penalty leaves is λ|b|² / scale.
2. Let the Gram matrix G exceed some D that has a block for each penalty, with eigenvalues q. Then that edf is
   at least Σ q / (q + λ).
3. The first rises with λ and the second falls, so the edf is at least where they cross: some g(|b|²).
4. If an edf costs c, then for any t there is an m with c·g(|b|²) ≥ m + 2t′b − b′Db for all b. The largest
   lies on a path of ridge regressions, and so is a search in one dimension.

So the residual sum of squares plus the cost of the edf is at least a quadratic with the Gram matrix G − D,
whose minimum over any set of features is least squares again. D and t decide only how tight the bound is.
"""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy.linalg import lapack

from itgam.cluster.jobs import Job, run_all
from itgam.gam.table import Subset
from itgam.selection.proof.charges import find_charges
from itgam.selection.quadratic import Quadratic
from itgam.selection.scorer import Candidate, Scorer, plus

_MOST_EDF = 0.25  # as a share of the rows. Beyond it, the cost of one more edf falls too far
_MORE_COLUMNS = 150  # beyond the best subset's, that are charged. The search takes their cube


class CurvatureBound:
    """Rules out the sets of features in which no subset can beat the `best`.

    Parameters
    ----------
    order : list of int
        The features, of which the first are most worth charging.
    """

    def __init__(self, scorer: Scorer, best: Candidate, problem: Quadratic, order: list[int]) -> None:
        n_rows = scorer.fitter.table.n_rows
        self._objective, self._score = scorer.objective, best.score
        self._most_edf = max(2, min(1 + sum(problem.widths), int(_MOST_EDF * n_rows)))
        # The sum of squares to beat is convex in the edf, so its last step is the least cost of one.
        cost = self._to_beat(self._most_edf - 1) - self._to_beat(self._most_edf)
        scale = self._to_beat(1) / (n_rows - 1)  # no fit that beats the best has a larger one
        charged, room = best.subset, _MORE_COLUMNS
        for j in order:
            if j not in charged and scorer.conflicts[j].isdisjoint(charged) and problem.widths[j] <= room:
                charged, room = plus(charged, j), room - problem.widths[j]
        sizes = {j: problem.sizes[j] for j in charged}
        arguments = sizes, *problem.of(charged), cost / problem.unit, scale / problem.unit
        (charges,) = run_all(scorer.fitter.pool, find_charges, [Job("bound: curvature", arguments, 0.1)])
        columns = problem.columns_of(charged)
        self._problem = replace(problem, gram=problem.gram.copy(), moments=problem.moments.copy())
        self._problem.gram[np.ix_(columns, columns)] -= charges.allowance
        self._problem.moments[columns] -= charges.tilt
        self._constants = charges.constants
        self.least = cache(self._least)  # a node and one of its children have the same features

    def rules_out(self, union: Subset, least_edf: int) -> bool:
        """Whether no subset of these features can win, if it has at least so many unpenalised columns."""
        return self.least(union) >= self._to_beat(least_edf)

    def _least(self, union: Subset) -> float:
        """A bound on the residual sum of squares plus the cost of the penalised edf, or else 0."""
        problem, (gram, moments) = self._problem, self._problem.of(union)
        if not 0 < len(gram) < self._most_edf:
            return 0.0
        root, failed = lapack.dpotrf(gram, lower=True)
        if failed:  # G does not exceed D for these features
            return 0.0
        explained = np.sum(lapack.dtrtrs(root, moments, lower=True)[0] ** 2)
        constant = sum(self._constants.get(j, 0) for j in union)
        return float(problem.unit * (problem.total * (1 - 1e-8) - explained + constant))

    def _to_beat(self, edf: int) -> float:
        return self._objective.deviance_for(self._score, edf)
