"""The screen against mgcv's concurvity()."""

from itertools import combinations

import numpy as np
from numpy.testing import assert_allclose

from itgam import HGHSRegressor
from itgam.gam.workers import open_pool
from tests.literal import run_r
from tests.tables import fitter_for, mixed


def test_all_255_concrete_subsets(concrete):
    with open_pool() as pool:
        fitter = fitter_for(HGHSRegressor(basis="dissertation"), concrete.X_train, concrete.y_train, pool)
        screen, names = fitter.screen, fitter.table.names(range(8))
    subsets = [subset for size in range(1, 9) for subset in combinations(range(8), size)]
    # The smoothing parameters are fixed to save time. Worst concurvity does not depend on them.
    truth = run_r(
        """
        terms <- sprintf("s(%s, k = %d, sp = 1)", names(d)[1:8], pmin(10, sapply(d[1:8], function(x) length(unique(x)))))
        subsets <- unlist(lapply(1:8, function(size) combn(8, size, simplify = FALSE)), recursive = FALSE)
        list(worst = unlist(lapply(subsets, function(s) concurvity(gam(reformulate(terms[s], "y"), data = d))[1, -1])))
        """,
        d=concrete.X_train[names].assign(y=concrete.y_train),
    )
    assert_allclose(
        np.concatenate([screen.concurvity(subset) for subset in subsets]), truth["worst"], atol=1e-6
    )
    for a, b in combinations(range(8), 2):
        assert_allclose(screen.pairwise[a, b], screen.concurvity((a, b)), atol=1e-8)


def test_duplicate_columns_are_fully_concurve_and_leave_the_others_alone():
    X, y = mixed()
    with open_pool() as pool:
        fitter = fitter_for(
            HGHSRegressor(basis="dissertation"), X[["wave", "bend"]].assign(twin=X.wave), y, pool
        )
        screen, names = fitter.screen, fitter.table.names(range(3))
    values = dict(zip(names, screen.concurvity((0, 1, 2)), strict=True))
    assert_allclose([values["wave"], values["twin"]], 1, atol=1e-8)
    assert_allclose(values["bend"], screen.pairwise[names.index("bend"), names.index("wave")], atol=1e-6)
