"""The bound that charges curves for their bends, against mgcv's fits."""

import numpy as np
import pandas as pd
import pytest

from itgam import HGHSRegressor
from itgam.gam.workers import open_pool
from itgam.selection.proof.curvature import CurvatureBound
from itgam.selection.scorer import Rules, Scorer
from tests.sampling import sampled
from tests.selection.test_certificate import random_problem, subsets_of
from tests.selection.test_significance import near_the_threshold
from tests.tables import fitter_for

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def verdicts(X, y, weights, criterion):
    """Each fit of several is the one to beat, by a hair. For each: whether it is ruled out, and its own."""
    with open_pool() as pool:
        fitter = fitter_for(HGHSRegressor(), X, y, pool, weights)
        scorer, every = Scorer(fitter, Rules(0.05, criterion=criterion)), range(len(fitter.table.features))
        candidates = [c for c in scorer.score(subsets_of(every)) if not c.fit.failure]
        problem = fitter.problem(
            fitter.null, {j: max(c.fit.sizes.get(j, 0) for c in candidates) for j in every}
        )
        candidates.sort(key=lambda candidate: -candidate.score)
        bars = [(bar, CurvatureBound(scorer, bar, problem, list(every))) for bar in candidates[1:20:3]]
    rows = []
    for bar, bound in bars:
        for candidate in candidates:
            subset = candidate.subset
            edf = 1 + sum(fitter.design.bases[j, fitter.first_sizes[j]].n_unpenalised() for j in subset)
            is_plain = problem.least_deviance(subset) >= scorer.objective.deviance_for(bar.score, edf)
            rows.append((candidate.score > bar.score, is_plain, bound.rules_out(subset, edf)))
    return pd.DataFrame(rows, columns=["wins", "plain", "charged"])


@pytest.mark.parametrize("seed", sampled(range(40), 4))
def test_no_better_subset_is_ruled_out(seed):
    if seed % 8 < 4:
        X, y, weights = near_the_threshold(seed, 5)
    else:
        _, X, y, weights, _ = random_problem(4 * seed)
    table = verdicts(X.iloc[:, :5], y, weights, ["gcv", "aic", "adjusted", "bic"][seed // 8 % 4])
    assert table.wins.any() and not (table.wins & table.charged).any()


def test_it_rules_out_most_of_what_the_plain_bound_leaves():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(-1, 1, (1000, 6))).add_prefix("x")
    y = np.sin(3 * X.x0) + np.abs(X.x1) + X.iloc[:, 2:].sum(axis=1) / 6 + rng.normal(size=1000)
    table = verdicts(X, y, None, "gcv")
    assert table.query("not wins and not plain").charged.mean() > 0.5
