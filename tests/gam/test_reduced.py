"""A fit from the cross-products against mgcv's fit from the rows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from itgam import GAMRegressor
from itgam.cluster.jobs import Job, run_all
from itgam.gam.families import FAMILIES
from itgam.gam.mgcv import Call
from itgam.gam.reduced.draft import draft
from itgam.gam.residual_checks import k_check, k_index
from itgam.gam.table import Feature
from itgam.gam.terms.smooth import Smooth
from itgam.gam.workers import open_pool
from tests.tables import design_of

COMPARED = (
    "linear_predictor",
    "edf",
    "p_values",
    "deviance",
    "r_squared",
    "scale",
    "shape",
    "covariance",
)
REDUCIBLE = [name for name, family in FAMILIES.items() if family.is_reducible]


def table(n=600):
    rng = np.random.default_rng(1)
    X = pd.DataFrame(rng.uniform(0, 3, (n, 4)), columns=["wave", "gappy", "u", "v"])
    X["zone"], X["flag"] = rng.choice(list("abcdefghijklmno"), n), rng.integers(0, 2, n)
    X["known"] = rng.normal(0, 0.2, n)
    eta = np.sin(2 * X.wave) / 2 + (X.gappy - 1) ** 2 / 5 + np.sin(1.5 * X.u) * np.cos(1.5 * X.v) + X.known
    eta += 0.15 * X.flag + 0.2 * np.cos(X.zone.map(ord))
    X.loc[:39, "gappy"] = np.nan
    return X, eta.to_numpy(float), rng.integers(1, 3, n)


def three_ways(design, leave_out=(), **options):
    """The draft, the fit from it, and the fit from the rows."""

    def fits(design):
        ks = {j: design.first_k(j) for j, f in enumerate(design.table.features) if f.name not in leave_out}
        call = Call(design, ks, **options)
        first, fitter = draft(call), call.fitters[0]
        tight = {"epsilon": 1e-10} if fitter == "bam" else {"efs.tol": 1e-6}
        fits = first, first.finished(), call.fit_by(fitter, control=tight)
        by_term = ([fit.edf[span].sum() for span in design.spans(ks)] for fit in fits)
        return [vars(fit) | {"edf": edf, "finish": None} for fit, edf in zip(fits, by_term, strict=True)]

    with open_pool() as pool:
        design.distribute(pool)
        return run_all(pool, fits, [Job("fit", (), 1)])[0]


def assert_alike(fit, truth, tolerance, names=COMPARED):
    for name in names:
        margin = max(1e-3, tolerance * np.std(truth[name]) if np.size(truth[name]) > 20 else 0)
        margin = 0.06 if name == "edf" and tolerance > 5e-3 else margin  # where Fellner-Schall updates stop
        assert_allclose(fit[name], truth[name], rtol=tolerance, atol=margin, err_msg=name)


@pytest.mark.parametrize("family", REDUCIBLE)
def test_draft_and_reduced_fit_are_mgcvs(family):
    """With a curve, gaps, a surface, a shrunk factor, a flag, weights and an offset."""
    X, eta, weights = table()
    if family in ("beta", "student_t"):  # mgcv leaves weights out of one's residuals and the other's errors
        weights = None
    design = design_of(family, X, eta, weights, offset="known", pairs=[("u", "v")])
    first, reduced, truth = three_ways(design, leave_out=("u", "v"))
    # For some families with a shape, bam takes the observed information and the reduced fit the expected one.
    tolerance = 0.05 if design.table.family.shape_names else 0.01 if family == "multinomial" else 5e-3
    assert_alike(reduced, truth, tolerance)
    ours, theirs = (fit["residuals"] / fit["residuals"].std() for fit in (reduced, truth))
    assert np.quantile(np.abs(ours - theirs), 0.99) < tolerance
    for name in ("deviance", "edf"):
        assert_allclose(first[name], reduced[name], rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("family", ["beta", "student_t"])
def test_on_few_rows_the_tests_allow_for_the_shape(family):
    X, eta, _ = table(40)
    _, reduced, truth = three_ways(design_of(family, X[["wave", "flag", "known"]], eta))
    assert_allclose(reduced["p_values"], truth["p_values"], rtol=0.01)


@pytest.mark.parametrize("family", ["cox", "multinomial", "ordinal"])
def test_a_ridge_is_mgcvs_fixed_penalty(family):
    X, eta, weights = table()
    design = design_of(family, X[["flag"]], eta, weights)
    _, reduced, truth = three_ways(design, ridges={0: 0.02})
    assert_alike(reduced, truth, 5e-3, ("linear_predictor", "deviance", "edf"))
    assert reduced["deviance"] > three_ways(design)[1]["deviance"] + 0.1


@pytest.mark.parametrize("n", [300, 5000])
@pytest.mark.parametrize("family", ["gaussian", "binomial", "gamma", "negative_binomial"])
def test_monotone_curves_from_stand_ins_are_scasms_from_the_rows(family, n):
    """Both curves turn, so that their constraints bind."""
    design = design_of(family, *table(n), kinds={"wave": "decreasing", "gappy": "increasing"})
    _, reduced, truth = three_ways(design, leave_out=("u", "v"))
    assert_alike(reduced, truth, 0.05, ("linear_predictor", "edf", "r_squared", "scale", "shape"))
    assert_allclose(np.log(reduced["p_values"] + 1e-4), np.log(truth["p_values"] + 1e-4), atol=0.25)
    assert_allclose(*(np.diag(fit["covariance"]) ** 0.5 for fit in (reduced, truth)), rtol=0.05, atol=0.05)
    assert reduced["deviance"] == pytest.approx(truth["deviance"], abs=0.5)


def test_an_offset_is_no_noise_beside_a_monotone_curve():
    X, eta, _ = table()
    y, kinds = eta + np.random.default_rng(0).normal(0, 0.3, len(X)), {"wave": "decreasing"}
    offset = GAMRegressor(kinds=kinds, offset="known").fit(X.assign(known=10 * X.known), y + 9 * X.known)
    plain = GAMRegressor(kinds=kinds).fit(X.drop(columns="known"), y - X.known)
    assert offset.model_.scale == pytest.approx(plain.model_.scale, rel=1e-3)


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
