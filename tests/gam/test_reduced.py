"""A fit from the cross-products against bam's fit from the rows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from itgam.cluster.jobs import Job, run_all
from itgam.gam.mgcv import Call
from itgam.gam.residual_checks import k_check, k_index
from itgam.gam.table import Feature
from itgam.gam.terms.smooth import Smooth
from itgam.gam.workers import open_pool
from tests.tables import BASIC_FAMILIES, draw_target, fitter_for, hghs

COMPARED = ("linear_predictor", "edf", "p_values", "deviance", "r_squared", "scale", "shape", "covariance")


def table(family, n=600):
    rng = np.random.default_rng(1)
    X = pd.DataFrame(rng.uniform(0, 3, (n, 4)), columns=["wave", "gappy", "u", "v"])
    X["zone"], X["flag"] = rng.choice(list("abcdefghijklmno"), n), rng.integers(0, 2, n)
    X["known"] = rng.normal(0, 0.2, n)
    eta = np.sin(2 * X.wave) / 2 + (X.gappy - 1) ** 2 / 5 + np.sin(1.5 * X.u) * np.cos(1.5 * X.v) + X.known
    eta += 0.15 * X.flag + 0.2 * np.cos(X.zone.map(ord))
    X.loc[:39, "gappy"] = np.nan
    return X, draw_target(family, eta.to_numpy(float), rng), rng.integers(1, 3, n)


@pytest.mark.parametrize("family", [*BASIC_FAMILIES, "negative_binomial"])
def test_draft_and_reduced_fit_are_bams(family):
    """With a curve, gaps, a surface, a shrunk factor, a flag, weights and an offset."""

    def three_ways(design):
        ks = {j: design.first_k(j) for j, f in enumerate(design.table.features) if f.name not in ("u", "v")}
        call = Call(design, ks)
        draft = call.draft()
        fits = draft, draft.finished(), call.fit_by("bam", control={"epsilon": 1e-10})
        by_term = ([fit.edf[span].sum() for span in design.spans(ks)] for fit in fits)
        return [vars(fit) | {"edf": edf, "finish": None} for fit, edf in zip(fits, by_term, strict=True)]

    X, y, weights = table(family)
    with open_pool() as pool:
        fitter_for(hghs(family, offset="known", pairs=[("u", "v")]), X, y, pool, weights)
        ((draft, reduced, bam),) = run_all(pool, three_ways, [Job("fit", (), 1)])
    # For the negative binomial, bam takes the observed information and the reduced fit the expected one.
    tolerance = 0.05 if family == "negative_binomial" else 5e-3
    for name in COMPARED:
        assert_allclose(reduced[name], bam[name], rtol=tolerance, atol=1e-3, err_msg=name)
    for name in ("deviance", "edf"):
        assert_allclose(draft[name], reduced[name], rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("pattern", [0, 0.3, 0.45])
def test_the_k_index_is_k_checks(pattern):
    rng = np.random.default_rng(0)
    x = rng.uniform(size=500)
    arguments = Feature.of("x", Smooth(), x), pattern * np.sin(40 * x) + rng.normal(size=500), np.arange(500)
    with open_pool() as pool:
        pool.share(None)
        ((index, p_value),) = run_all(
            pool, lambda _, *args: k_check(*args, 4000), [Job("check", arguments, 1)]
        )
    assert k_index(*arguments) == (pytest.approx(index), pytest.approx(p_value, abs=0.025))
