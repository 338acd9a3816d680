"""A fitted model against the literal, uncached mgcv call."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import itgam
from tests import tables
from tests.literal import run_r
from tests.sampling import sampled
from tests.tables import R_FAMILIES, TRUE_FEATURES, draw_target, mixed

# These are the models that a literal s(x) gives. test_adaptive.py has the default ones.
GAMRegressor, gam, hghs = (
    partial(make, basis="dissertation") for make in (itgam.GAMRegressor, tables.gam, tables.hghs)
)


def literal_fit(model, X, y, new, family="gaussian", extra="", weights=1.0):
    terms = [
        f"s({name}, bs = 'tp', k = {row.k})" if row.kind == "smooth" else name
        for name, row in model.terms_.iterrows()
    ]
    return run_r(
        f"""
        b <- bam(y ~ {" + ".join(terms)}{extra}, {R_FAMILIES[family]}, train, weights = w,
                 method = "fREML", chunk.size = 1e6)
        s <- summary(b)
        link <- predict(b, new, se.fit = TRUE)
        response <- predict(b, new, type = "response", se.fit = TRUE)
        pairs <- concurvity(b, full = FALSE)
        list(deviance = b$deviance, null = b$null.deviance, edf = sum(b$edf), smooth_edf = s$edf,
             smooth_p = s$s.pv, other_p = s$pTerms.pv, concurvity = concurvity(b)[, -1],
             worst = pairs$worst[-1, -1], observed = pairs$observed[-1, -1], estimate = pairs$estimate[-1, -1],
             link = link$fit, link_se = link$se.fit, mean = response$fit, mean_se = response$se.fit)
        """,
        train=X.assign(y=y, w=weights),
        new=new,
    )


def assert_same(model, truth, new):
    terms, close = model.terms_, {"rtol": 1e-6, "atol": 1e-6}
    smooths = terms.index[terms.kind == "smooth"]
    assert_allclose([model.deviance_, model.edf_], np.r_[truth["deviance"], truth["edf"]], **close)
    assert_allclose(terms.edf[smooths], truth["smooth_edf"], **close)
    assert_allclose(terms.p_value[smooths], truth["smooth_p"], **close)
    assert_allclose(terms.p_value.drop(smooths), truth["other_p"], rtol=1e-4)
    assert_allclose(model.concurvity().loc[smooths].T, truth["concurvity"], **close)
    for measure in ("worst", "observed", "estimate"):
        assert_allclose(model.pairwise_concurvity(measure).loc[smooths, smooths], truth[measure], **close)
    assert_allclose(model.predict_link(new, return_std=True), [truth["link"], truth["link_se"]], **close)
    mean, error = getattr(model, "predict_proba", model.predict)(new, return_std=True)
    assert_allclose(mean if mean.ndim == 1 else mean[:, 1], truth["mean"], **close)
    assert_allclose(error, truth["mean_se"], **close)


def new_rows():
    """Some lie beyond the range of the training rows."""
    new = mixed(n=50, seed=1)[0]
    return new.assign(wave=1.4 * new.wave - 0.2)


@pytest.mark.parametrize("family", sampled(R_FAMILIES, 2))
def test_gam_equals_bam(family):
    X, y = mixed(family)
    model = gam(family).fit(X, y)
    assert list(model.terms_.kind) == ["smooth", "factor", "smooth", "linear", "smooth", "smooth"]
    assert_same(model, literal_fit(model, X, y, new_rows(), family), new_rows())


@pytest.mark.parametrize("family", sampled(R_FAMILIES, 2, 1))
def test_selected_model_equals_bam(family):
    X, y = mixed(family, n=900)
    model = hghs(family).fit(X, y)
    assert model.selected_features_ == TRUE_FEATURES
    truth = literal_fit(model, X, y, new_rows(), family)
    assert_same(model, truth, new_rows())
    deviance, null, edf = truth["deviance"][0], truth["null"][0], truth["edf"][0]
    if family in ("binomial", "poisson"):
        assert model.best_score_ == pytest.approx(1 - (deviance + 2 * edf) / null, abs=1e-6)
    elif family in ("gaussian", "gamma"):
        assert model.best_score_ == pytest.approx(1 - deviance / (900 - edf) / (null / 899), abs=1e-6)
    assert model.certified_ or "estimates a shape" in model.certificate_.reason
    assert model.certified_ or family not in ("binomial", "poisson", "gaussian", "gamma")


def test_above_the_sampled_knots_and_bams_chunk():
    X, y = mixed("binomial", n=10_500)
    model = gam("binomial").fit(X[TRUE_FEATURES], y)
    assert_same(model, literal_fit(model, X, y, new_rows(), "binomial"), new_rows())


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_a_model_wide_enough_for_cholesky(family):
    X, y = mixed(family, n=5200)
    X["zone"] = [f"z{number:02}" for number in np.random.default_rng(0).integers(0, 60, len(X))]
    model, new = gam(family).fit(X, y), new_rows().assign(zone="z07")
    assert_same(model, literal_fit(model, X, y, new, family), new)


def test_weights_and_exposure():
    rng = np.random.default_rng(0)
    X, y = mixed("poisson")
    X["years"], weights = rng.uniform(0.5, 2, len(X)), rng.integers(1, 4, len(X))
    new = new_rows().assign(years=3.0)
    model = GAMRegressor("poisson", exposure="years").fit(X, y, sample_weight=weights)
    assert "years" not in model.terms_.index
    assert_same(model, literal_fit(model, X, y, new, "poisson", " + offset(log(years))", weights), new)


def test_weights_and_offset_of_a_gaussian():
    rng = np.random.default_rng(0)
    X, y = mixed()
    X["known"], weights, new = (
        rng.normal(size=len(X)),
        rng.uniform(0.2, 3, len(X)),
        new_rows().assign(known=2.0),
    )
    model = GAMRegressor(offset="known").fit(X, y + X.known, sample_weight=weights)
    assert_same(model, literal_fit(model, X, y + X.known, new, "gaussian", " + offset(known)", weights), new)


def test_values_one_bit_apart_do_not_bend_the_curve():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"a": rng.integers(1, 9, 300) * 0.1 + rng.integers(1, 9, 300) * 0.1, "b": rng.random(300)}
    )
    assert X.a.nunique() > X.a.round(9).nunique()
    y, new = (
        draw_target("gaussian", np.sin(3 * X.a) + X.b**2, rng),
        pd.DataFrame({"a": np.linspace(0, 2, 99), "b": 0.5}),
    )
    model = GAMRegressor().fit(X, y)
    assert_allclose(model.predict(new), literal_fit(model, X, y, new)["mean"], atol=1e-4)


def test_missing_values_equal_mgcvs_by_variable_model():
    X, y = mixed()
    X = X[["wave", "group", "bend"]]
    X.loc[::7, "wave"], X.loc[::9, "group"] = np.nan, None
    model = GAMRegressor().fit(X, y)
    truth = run_r(
        f"""
        d$lacks <- as.numeric(is.na(d$wave))
        seen <- d$wave[d$lacks == 0]
        knots <- list(wave = unique(seen))
        d$wave[d$lacks == 1] <- mean(seen)
        d$has <- ordered(1 - d$lacks)
        d$group <- addNA(d$group)
        b <- bam(y ~ s(wave, by = has, k = {model.terms_.k["wave"]}) + lacks + group + s(bend), data = d, knots = knots)
        list(deviance = b$deviance, edf = sum(b$edf), fitted = fitted(b))
        """,
        d=X.assign(y=y),
    )
    assert model.model_.n_rows == len(X)
    # mgcv scales its columns over the filled-in rows too, so its optimiser stops at a slightly different point.
    assert_allclose([model.deviance_, model.edf_], np.r_[truth["deviance"], truth["edf"]], rtol=1e-4)
    assert_allclose(model.predict(X), truth["fitted"], atol=1e-4)


def test_concurvity_of_a_linear_term_or_factor_is_a_canonical_correlation():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=300)})
    X["b"], X["c"] = X.a + rng.normal(0, 0.05, 300), pd.qcut(X.a + rng.normal(size=300), 3, list("xyz"))
    model = GAMRegressor(kinds={"a": "linear", "b": "linear"}).fit(X, X.a + rng.normal(size=300))
    truth = run_r(
        "list(a = summary(lm(a ~ b + c, d))$r.squared, c = cancor(model.matrix(~c, d)[, -1], d[1:2])$cor[1]^2)",
        d=X,
    )
    assert_allclose(model.concurvity_[["a", "c"]], np.r_[truth["a"], truth["c"]], atol=1e-7)


def test_basis_check_has_mgcvs_index():
    X, y = mixed()
    check = GAMRegressor().fit(X[["wave", "bend"]], y).basis_check()
    truth = run_r("list(check = k.check(bam(y ~ s(wave) + s(bend), data = d)))", d=X.assign(y=y))["check"]
    assert_allclose(check[["edf", "k_index"]], truth[:, 1:3], atol=1e-6)
    assert_allclose(check.p_value, truth[:, 3], atol=0.15)  # 400 permutations each
