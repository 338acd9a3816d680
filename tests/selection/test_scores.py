"""One likelihood scores every model, whatever the units and the weights."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from itgam import HGHSRegressor
from itgam.gam.families import get_family
from itgam.gam.fitting import Fit
from itgam.selection.objective import CRITERIA, Objective
from itgam.selection.scorer import Candidate
from tests.literal import run_r
from tests.sampling import sampled
from tests.tables import R_FAMILIES, draw_target, hghs, mixed

WITH_SCALE = ["gaussian", "gamma", "tweedie"]
WITHOUT_SCALE = [family for family in R_FAMILIES if family not in WITH_SCALE]


def table(family, seed=0, n=300):
    rng = np.random.default_rng([seed, list(R_FAMILIES).index(family)])
    X = pd.DataFrame({"a": rng.normal(size=n), "b": rng.choice(list("pqr"), n), "noise": rng.random(n)})
    return X, draw_target(family, (np.sin(X.a) + 0.8 * (X.b == "q")).to_numpy(), rng)


def gains(model):
    """By each criterion, how far the selected model is ahead of the intercept."""
    study = model._study
    objectives = [Objective(criterion, study.design.table, study.fits[()]) for criterion in CRITERIA]
    return [one.score(study.fits[study.selected]) - one.score(study.fits[()]) for one in objectives]


@pytest.mark.parametrize("family", WITH_SCALE)
@pytest.mark.parametrize("criterion", CRITERIA)
def test_neither_units_nor_equal_weights_change_a_family_with_a_scale(family, criterion):
    seed = CRITERIA.index(criterion)
    X, y = table(family, seed)
    plain = hghs(family, criterion=criterion, alpha=0.002).fit(X, y)
    assert plain.selected_features_ == ["a", "b"]
    unit, weight = [(1000, 365), (1e-4, 0.01), (7.3, 0.49), (3e6, 2), (40, 9)][seed]
    for other in (
        hghs(family, criterion=criterion, alpha=0.002).fit(X, y * unit),
        hghs(family, criterion=criterion, alpha=0.002).fit(X, y, np.full(len(y), weight)),
    ):
        assert (other.selected_features_, other.certified_) == (["a", "b"], plain.certified_)
        assert_allclose(gains(other), gains(plain), rtol=2e-3)


@pytest.mark.parametrize("family", WITHOUT_SCALE)
@pytest.mark.parametrize("criterion", CRITERIA)
def test_whole_weights_are_repeated_rows(family, criterion):
    X, y = table(family, CRITERIA.index(criterion))
    X = X.assign(a=(2 * X.a).round().clip(-2, 2), noise=(3 * X.noise).round())  # so no copies are merged
    counts = np.random.default_rng(0).integers(1, 4, len(y))
    settings = {
        "criterion": criterion,
        "kinds": dict.fromkeys(X, "factor"),
        "basis": "dissertation",
        "alpha": 0.001,
    }
    weighted = hghs(family, **settings).fit(X, y, counts)
    repeated = hghs(family, **settings).fit(X.loc[X.index.repeat(counts)], y.repeat(counts))
    assert repeated.model_.n_rows == counts.sum()
    assert weighted.selected_features_ == repeated.selected_features_
    assert {"a", "b"} <= set(weighted.selected_features_)
    assert_allclose(gains(weighted)[:3], gains(repeated)[:3], rtol=1e-4)  # r.sq counts rows


@pytest.mark.parametrize("family", WITHOUT_SCALE)
@pytest.mark.parametrize("weight", [0.49, 300])
def test_equal_frequencies_scale_the_likelihood_and_do_not_saturate_the_score(family, weight):
    X, y = table(family)
    X = X.drop(columns="noise")
    plain, weighted = (hghs(family, kinds={"a": "linear"}).fit(X, y, np.full(len(y), w)) for w in (1, weight))
    assert weighted.selected_features_ == ["a", "b"]
    assert weighted.best_score_ == pytest.approx(plain.best_score_, abs=0.03)
    extra = 2 * (plain.edf_ - 1)
    assert gains(weighted)[1] + extra == pytest.approx(weight * (gains(plain)[1] + extra), rel=1e-4)


LIKELIHOODS = {
    "gaussian": "most(function(s) sum(dnorm(y, mu, sqrt(exp(s) / w), log = TRUE)))",
    "binomial": "sum(w * dbinom(y, 1, mu, log = TRUE))",
    "poisson": "sum(w * dpois(y, mu, log = TRUE))",
    "gamma": "most(function(s) sum(dgamma(y, w / exp(s), w / exp(s) / mu, log = TRUE)))",
    "negative_binomial": "sum(w * dnbinom(y, shape, mu = mu, log = TRUE))",
    "beta": "sum(w * dbeta(y, mu * shape, (1 - mu) * shape, log = TRUE))",
    "tweedie": "optim(c(0, 1.4), function(t) sum(ldTweedie(y, mu, p = t[2], phi = exp(t[1]) / w)[, 1]), control = list(fnscale = -1, reltol = 1e-11))$value",
}


@pytest.mark.parametrize("family", R_FAMILIES)
def test_every_figure_of_the_summary_is_mgcvs(family):
    X, y = table(family)
    rng = np.random.default_rng(1)
    X["known"], weights = rng.normal(0, 0.1, len(y)) * (family != "beta"), rng.uniform(0.4, 1.6, len(y))
    weights /= weights.mean()
    model = hghs(family, offset="known", criterion="aic", basis="dissertation").fit(X, y, weights)
    truth = run_r(
        f"""
        b <- bam(y ~ s(a) + b + offset(known), {R_FAMILIES[family]}, d, weights = w)
        s <- summary(b); y <- d$y; w <- d$w; mu <- fitted(b)
        shape <- if (is.null(b$family$getTheta)) numeric() else b$family$getTheta(TRUE)
        # bam's own null deviance leaves out the offset, unless the family has a shape.
        null <- if (length(shape)) b$null.deviance else deviance(glm(y ~ offset(known), b$family, d, weights = w))
        most <- function(f) optimize(f, c(-9, 9), maximum = TRUE, tol = 1e-8)$objective
        list(explained = 1 - b$deviance / null, edf = sum(b$edf), shape = shape, scale = b$sig2,
             term_edf = c(s$edf, sum(b$edf[2:3])), p = c(s$s.pv, s$pTerms.pv), likelihood = {LIKELIHOODS[family]})
        """,
        d=X.assign(y=y, w=weights),
    )
    summary = " ".join(model.summary().split())
    explained, edf = re.search(r"explains ([\d.]+)% of the deviance, with ([\d.]+) eff", summary).groups()
    assert (explained, edf) == (f"{100 * truth['explained'][0]:.1f}", f"{truth['edf'][0]:.1f}")
    assert all(f"= {shape:.4g})" in summary for shape in truth["shape"])
    assert_allclose(model.summary().table[["edf", "p_value"]].T, [truth["term_edf"], truth["p"]], atol=1e-5)
    assert model.model_.scale == pytest.approx(truth["scale"][0], rel=1e-5)
    parameters = truth["edf"][0] + get_family(family).n_nuisance
    score = float(re.search(r"Score \(minus AIC\): (-?[\d.]+)\.", summary)[1])
    assert score == pytest.approx(2 * truth["likelihood"][0] - 2 * parameters, abs=2e-3)


@pytest.mark.parametrize("seed", sampled(range(4), 2))
@pytest.mark.parametrize(("family", "level"), [("gaussian", 0), ("gaussian", 1e7), ("gamma", 0)])
def test_a_target_without_noise_keeps_its_features_and_no_others(seed, family, level):
    X = pd.DataFrame(np.random.default_rng(seed).normal(size=(200, 3)), columns=list("abc"))
    y = level + get_family(family).link.inverse(X @ [0.3, 0.2, 0])
    model = hghs(family, criterion=CRITERIA[seed % 3]).fit(X, y)
    assert (model.selected_features_, model.certified_) == (["a", "b"], True)
    assert_allclose(model.predict(X) - level, y - level, atol=1e-5)


def test_a_subset_without_a_p_value_is_not_ruled_out():
    def judged(p_values):
        failing = tuple(j for j, p in enumerate(p_values) if not p < 0.01)
        return Candidate(Fit((0, 1), p_values=p_values), 0.5, failing)

    assert [judged(p).is_undecided for p in ([0, np.nan], [0.5, np.nan], [0, 0])] == [True, False, False]


def test_admissible_subsets_that_lose_to_the_intercept_are_not_called_absent():
    X, y = table("gaussian")
    with pytest.warns(UserWarning, match="Some subsets .* none that was fitted scores higher"):
        model = HGHSRegressor(criterion="bic", alpha=1, correction=None).fit(X[["noise"]], y)
    assert model.candidates_.admissible.all() and model.selected_features_ == []


@pytest.mark.parametrize(("criterion", "power"), [("auto", 2), ("gcv", 2), ("adjusted", 1)])
def test_the_default_score_is_generalised_cross_validation(criterion, power):
    X, y = mixed()
    model = hghs("gaussian", criterion=criterion, certify=False).fit(X, y)
    unexplained = np.sum((y - model.predict(X)) ** 2) / np.sum((y - y.mean()) ** 2)
    assert model.best_score_ == pytest.approx(1 - unexplained * (399 / (400 - model.edf_)) ** power)
