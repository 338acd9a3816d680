"""Times to an event, several classes, successes out of trials and wild values, against literal R."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.metrics import get_scorer, log_loss

import itgam
from itgam import (
    GAMClassifier,
    GAMRegressor,
    GAMSurvival,
    HGHSClassifier,
    HGHSRegressor,
    HGHSSurvival,
    InputError,
)
from itgam.gam.families import get_family
from itgam.gam.workers import open_pool
from itgam.metrics import survival_metrics
from itgam.selection.fitter import Fitter
from itgam.selection.scorer import Scorer
from tests.literal import run_r

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

GRADES = ["poor", "fair", "good", "best"]
PLAIN = {"basis": "dissertation", "max_k": 10}


def features(n=240, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"a": rng.uniform(-2, 2, n), "b": rng.normal(size=n), "g": rng.choice(list("pqr"), n)})
    return X, (1.5 * np.sin(1.5 * X["a"]) + 1.2 * (X["g"] == "q")).to_numpy(), rng


def lifetimes(eta, rng):
    return pd.DataFrame(get_family("cox").draw(eta, (), 1, rng), columns=["time", "event"])


def kinds_of(eta, rng):
    codes = get_family("multinomial").draw(np.column_stack([eta, -eta]), (), 1, rng)
    return pd.Series(np.array(["ant", "bee", "cat"])[codes.astype(int)], name="kind")


def grades(eta, rng):
    return pd.Series(pd.Categorical.from_codes(np.digitize(rng.logistic(eta), [-1, 0.3, 1.5]), GRADES, True))


TARGETS = {
    "cox": (HGHSSurvival, lifetimes),
    "multinomial": (HGHSClassifier, kinds_of),
    "ordinal": (HGHSClassifier, grades),
}


# Where gam() ends its search for smoothing parameters depends on how the basis is rotated, by 1e-5 or so in η.
# So the literal model `b` is held to 1e-4 as it is, and then refitted at the parameters nearest to ours.
AT_OUR_SMOOTHING = """
gap <- function(b) scale(as.vector(predict(b, d)) - ours$eta, scale = FALSE)
stopifnot(max(abs(gap(b))) < 1e-4)
sp <- b$sp
for (step in 1:2) {
  slopes <- sapply(seq_along(sp), function(i) gap(update(b, sp = replace(sp, i, 1.01 * sp[i]))) - gap(b))
  sp <- sp * 1.01^-qr.solve(slopes, gap(b))
  b <- update(b, sp = sp)
}
"""


def assert_same(ours, theirs, tolerance=1e-6):
    assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)


def test_cox_is_mgcvs():
    X, eta, rng = features()
    y, X = lifetimes(eta, rng), X.assign(known=rng.normal(0, 0.3, len(X)))
    model = GAMSurvival(offset="known", **PLAIN).fit(X, y)
    r = run_r(
        f"""b <- gam(time ~ s(a) + s(b) + g + offset(known), cox.ph(), d, weights = event, method = "REML")
        {AT_OUR_SMOOTHING}
        list(eta = predict(b, d), edf = sum(b$edf), p = c(summary(b)$s.pv, summary(b)$pTerms.pv),
             loglik = logLik(b), survival = predict(b, transform(d, time = 0.5), type = "response"))""",
        d=X.join(y),
        ours=pd.DataFrame({"eta": model.predict_link(X)}),
    )
    # Without an intercept, η has no level of its own.
    assert_same(model.predict_link(X) - model.predict_link(X).mean(), r["eta"] - r["eta"].mean())
    assert_same([model.edf_, *model.terms_["p_value"]], np.r_[r["edf"], r["p"]])
    assert_same(model.model_.aic, 2 * model.edf_ - 2 * r["loglik"])
    assert_same(model.predict_survival(X, [0.5])[:, 0], r["survival"])


def test_a_linear_cox_model_with_weights_is_coxph():
    X, eta, rng = features()
    X, y, w = X.assign(g=X["g"] == "q").astype(float), lifetimes(eta, rng), rng.integers(1, 4, len(X))
    model = GAMSurvival(kinds={"a": "linear", "b": "linear"}, **PLAIN).fit(X, y, w)
    r = run_r(
        """library(survival); d <- d[rep(seq_len(nrow(d)), d$w), ]
        b <- coxph(Surv(time, event) ~ a + b + g, d, ties = "breslow")
        list(zph = cox.zph(b)$table[1:3, "p"], c = concordance(b)$concordance,
             ratio = summary(b)$conf.int["g", -2],
             survival = summary(survfit(b, d[1, ]), times = c(0.1, 1))$surv)""",
        d=X.join(y).assign(w=w),
    )
    assert_same(model.proportional_hazards()["p_value"], r["zph"])
    assert_same(model.score(X, y, w), r["c"])
    assert_same(model.contrasts().filter(like="ratio").iloc[-1], r["ratio"])
    assert_same(model.predict_survival(X[:1], [0.1, 1])[0], r["survival"])


def test_concordance_counts_every_pair():
    rng = np.random.default_rng(0)
    time, event, risk, w = rng.integers(0, [[9], [2], [20], [5]], (4, 60)).astype(float)
    outlasts = (time[:, None] < time) | ((time[:, None] == time) & (event == 0))
    pairs = np.outer(w * event, w) * outlasts
    expected = (pairs * (1 + np.sign(risk[:, None] - risk)) / 2).sum() / pairs.sum()
    assert survival_metrics(time, event, risk, w)["concordance"] == pytest.approx(expected)


def test_cox_fits_terms_whose_penalty_has_rank_one():
    """A curve of three values, and a gap. mgcv's own call stops on these, unless it avoids derivatives."""
    X, eta, rng = features()
    X = X.assign(b=np.digitize(eta, [0, 1]))
    y = lifetimes(eta, rng)
    model = GAMSurvival(**PLAIN).fit(X[["b"]], y)
    r = run_r(
        """b <- gam(time ~ s(b, k = 3), cox.ph(), d, weights = event, method = "REML", optimizer = "efs")
        list(eta = predict(b, d))""",
        d=X.join(y),
    )
    assert_allclose(model.predict_link(X[["b"]]), r["eta"], atol=0.01)
    X.loc[:30, "a"] = np.nan
    assert np.isfinite(GAMSurvival().fit(X, y).predict(X)).all()


def test_a_fading_effect_is_named():
    X, _, rng = features(500)
    early = rng.exponential(np.exp(-1.5 * X["b"]))
    time = np.where(early < 0.3, early, 0.3 + rng.exponential(1, len(X)))
    notes = GAMSurvival().fit(X, np.column_stack([time, np.ones(len(X))])).summary().notes
    assert [note.split(" (")[0] for note in notes if "proportional" in note] == [
        "Hazards are not proportional in b: its effect fades with time"
    ]


def test_each_form_of_a_survival_target_gives_one_model():
    X, eta, rng = features(120)
    y = lifetimes(eta, rng)
    model = GAMSurvival().fit(X, y)
    records = np.array(list(zip(y["event"] == 1, y["time"], strict=True)), [("status", "?"), ("days", "f8")])
    assert_same(GAMSurvival().fit(X, records).predict(X), model.predict(X))
    assert model.score(X, records) == model.score(X, y.to_numpy()) > 0.7
    with pytest.warns(UserWarning, match="Follow-up ended"):
        curve = model.predict_survival(X[:1], [0, 1, 1e3])[0]
    assert curve[0] == 1 > curve[1] > 0
    assert np.isnan(curve[2])
    y.loc[:4, "event"] = np.nan
    assert GAMSurvival().fit(X, y).model_.n_dropped == 5


def test_multinomial_is_mgcvs():
    X, eta, rng = features()
    y, X = kinds_of(eta, rng), X.drop(columns="b")
    model = GAMClassifier(**PLAIN).fit(X, y)
    r = run_r(
        f"""d$y <- as.integer(d$kind) - 1
        b <- gam(list(y ~ s(a) + g, ~ s(a) + g), multinom(K = 2), d, method = "REML")
        {AT_OUR_SMOOTHING}
        link <- predict(b, d, se.fit = TRUE); p <- predict(b, d, type = "response", se.fit = TRUE)
        g <- grep("^g", names(coef(b)))
        list(eta = link$fit, se = link$se.fit, p = p$fit, p_se = p$se.fit, edf = sum(b$edf),
             deviance = deviance(b), wald = pchisq(coef(b)[g] %*% solve(b$Vp[g, g], coef(b)[g]), 4, lower = FALSE))""",
        d=X.join(y),
        ours=pd.DataFrame({"eta": model.predict_link(X).ravel(order="F")}),
    )
    assert_same(model.predict_link(X, return_std=True), [r["eta"], r["se"]])
    assert_same(model.predict_proba(X, return_std=True), [r["p"], r["p_se"]])
    assert_same([model.edf_, model.deviance_], np.r_[r["edf"], r["deviance"]])
    assert_allclose(model.terms_.loc["g", "p_value"], r["wald"].item(), rtol=1e-5)
    levels = model.effects().query("feature == 'g'").pivot(index="level", columns="class", values="effect")
    eta = model.predict_link(pd.DataFrame({"a": 0.0, "g": list("pqr")}))
    assert_same(np.diff(levels[["bee", "cat"]], axis=0), np.diff(eta, axis=0))
    contrast = model.contrasts({"g": ["q"]}, {"g": "p"}).query("feature == 'g'").set_index("class")
    assert_same(contrast.loc[["bee", "cat"], "ratio"], np.exp(eta[1] - eta[0]))
    assert_same(model.contributions(X)["cat"].sum(axis=1), r["eta"][:, 1])


def test_ordinal_is_mgcvs():
    X, eta, rng = features()
    y, w = grades(eta, rng), rng.uniform(0.5, 2, len(X))
    model = GAMClassifier(**PLAIN).fit(X, y, w)
    r = run_r(
        """b <- bam(y ~ s(a) + s(b) + g, ocat(R = 4), d, weights = w)
        p <- predict.gam(b, d, type = "response", se.fit = TRUE)
        list(p = p$fit, se = p$se.fit, cuts = b$family$getTheta(TRUE), deviance = deviance(b))""",
        d=X.assign(y=y.cat.codes + 1, w=w),
    )
    order = [GRADES.index(name) for name in model.classes_]
    assert list(model.classes_) == sorted(GRADES)
    assert_same(model.predict_proba(X, return_std=True), [r["p"][:, order], r["se"][:, order]])
    assert_same([*model.model_.shape, model.deviance_], np.r_[r["cuts"], r["deviance"]])
    loss = log_loss(y, model.predict_proba(X), sample_weight=w, normalize=False)
    assert_same(2 * loss, model.deviance_)


@pytest.mark.parametrize("family", ["binomial", "quasibinomial"])
def test_trials_are_mgcvs(family):
    X, eta, rng = features()
    X["sown"] = rng.integers(1, 30, len(X))
    y = rng.binomial(X["sown"], expit(eta))
    model = GAMRegressor(family, trials="sown", **PLAIN).fit(X, y)
    r = run_r(
        f"""b <- bam(cbind(y, sown - y) ~ s(a) + s(b) + g, {family}(), d)
        p <- predict(b, d, type = "response", se.fit = TRUE)
        list(mean = p$fit * d$sown, se = p$se.fit * d$sown, deviance = deviance(b),
             loglik = sum(dbinom(d$y, d$sown, p$fit, log = TRUE)))""",
        d=X.assign(y=y),
    )
    # With a scale the weights go to mgcv at a mean of 1, which moves the end of its search a little.
    assert_same(
        model.predict(X, return_std=True), [r["mean"], r["se"]], 1e-6 if family == "binomial" else 1e-5
    )
    assert_same(model.deviance_, r["deviance"])
    if family == "binomial":
        assert_same(model.model_.aic, 2 * model.edf_ - 2 * r["loglik"])
    assert_allclose(model.to_formula().predict(X), model.predict(X), atol=2)


@pytest.mark.parametrize(("noise", "family"), [(0, "binomial_trials"), (1, "quasibinomial")])
def test_overdispersed_trials_are_noticed(noise, family):
    X, eta, rng = features()
    X["sown"] = rng.integers(0, 30, len(X))
    model = GAMRegressor("auto", trials="sown").fit(X, rng.binomial(X["sown"], expit(rng.normal(eta, noise))))
    assert (model.family_, model.model_.n_rows) == (family, (X["sown"] > 0).sum())
    assert (model.predict(X)[X["sown"] == 0] == 0).all()


def test_a_weighted_rate_is_the_offset_model_or_is_pointed_to_it():
    X, eta, rng = features()
    years = rng.choice([0.25, 0.5, 1], len(X))
    claims = rng.poisson(years * np.exp(eta))
    weighted = GAMRegressor("poisson", **PLAIN).fit(X, claims / years, years)
    offset = GAMRegressor("poisson", exposure="years", **PLAIN).fit(X.assign(years=years), claims)
    assert_allclose(weighted.predict(X) * years, offset.predict(X.assign(years=years)), rtol=1e-4)
    years = rng.uniform(0.1, 2, len(X))
    with pytest.raises(InputError, match="name the column of weights as the exposure"):
        GAMRegressor("poisson").fit(X, claims / years, years)
    assert "looks like a rate" in " ".join(GAMRegressor("auto").fit(X, claims / years, years).summary().notes)


def test_student_t_is_mgcvs_and_free_of_units():
    X, eta, rng = features()
    y, w = eta + 0.4 * rng.standard_t(4, len(X)), rng.uniform(0.5, 2, len(X))
    model = GAMRegressor("student_t", **PLAIN).fit(X, y, w)
    r = run_r(
        """b <- bam(y ~ s(a) + s(b) + g, scat(), d, weights = w); p <- predict(b, d, se.fit = TRUE)
        shape <- b$family$getTheta(TRUE)
        list(mean = p$fit, se = p$se.fit, shape = shape,
             loglik = sum(d$w * (dt((d$y - p$fit) / shape[2], shape[1], log = TRUE) - log(shape[2]))))""",
        d=X.assign(y=y, w=w),
    )
    assert_same(model.predict(X, return_std=True), [r["mean"], r["se"]])
    assert_same(
        [*model.model_.shape, model.model_.aic], np.r_[r["shape"], 2 * (model.edf_ + 2 - r["loglik"])]
    )
    large = GAMRegressor("student_t", **PLAIN).fit(X, 1e6 * y + 1e10, w)
    assert_allclose((large.predict(X) - 1e10) / 1e6, model.predict(X), atol=1e-3)
    assert_allclose(large.model_.shape, model.model_.shape * [1, 1e6], rtol=1e-2)


def test_student_t_selects_through_wild_values():
    X, eta, rng = features()
    y = np.where(np.arange(len(X)) < 5, 9999, rng.normal(eta, 0.4))
    model = HGHSRegressor("student_t").fit(X, y)
    assert model.selected_features_ == ["a", "g"]
    assert np.abs(model.predict(X) - eta).mean() < 0.1
    assert model.certified_ and model.certificate_.n_bounds == 0  # it has no bound, so every subset is fitted


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("family", ["cox", "multinomial", "binomial"])
def test_the_proof_finds_what_brute_force_does(family, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(150, 5)), columns=list("abcde"))
    X["b"] += 1.2 * X["a"]
    eta = (0.7 * X["a"] + 0.4 * X["b"] + 0.5 * X["c"] + 0.25 * X["d"]).to_numpy()
    settings = {"kinds": dict.fromkeys("abde", "linear"), "max_k": 5, "alpha": 0.3, "search": "dissertation"}
    settings |= {"population": 2, "generations": 1}  # so that the answer is the proof's own
    if family == "binomial":
        model = HGHSRegressor(family, trials="n", **settings).fit(X.assign(n=3), rng.binomial(3, expit(eta)))
    else:
        model = TARGETS[family][0](**settings).fit(X, TARGETS[family][1](eta, rng))
    with open_pool() as pool:
        scorer = Scorer(Fitter(model._study.design, pool), model._study.rules)
        scorer.score(subset for size in range(6) for subset in combinations(range(5), size))
    assert model.certified_
    assert model.n_fits_ < 24
    assert model.best_score_ == pytest.approx(scorer.best().score, abs=1e-12)


@pytest.mark.parametrize("family", TARGETS)
def test_a_full_member(family, tmp_path):
    X, eta, rng = features(300)
    selector, draw = TARGETS[family]
    y = draw(eta, rng)
    X.loc[:9, "a"], X.loc[10:19, "g"] = np.nan, None
    model = selector(max_k=6).fit(X, y)
    assert (model.family_, model.selected_features_) == (family, ["a", "g"])
    assert model.certified_
    assert list(model.explain()["status"] == "selected") == [True, False, True]
    assert model.tradeoff(X, y, limits=[0.5]).filter(like="test_").notna().all(axis=None)
    assert model.stability(2).loc["a", "frequency"] == 1
    for kind in ["effects", *(["survival"] if family == "cox" else ["calibration", "predictions"])]:
        assert model.plot(kind, X, y).axes
    model.save(tmp_path / "model.itgam")
    loaded = itgam.load(tmp_path / "model.itgam")
    assert loaded.summary() == model.summary()
    predict = (lambda m: m.predict_survival(X, [0.3])) if family == "cox" else (lambda m: m.predict_proba(X))
    assert (predict(loaded) == predict(model)).all()
    with pytest.raises(InputError, match="A formula needs"):
        model.to_formula()


@pytest.mark.parametrize("family", TARGETS)
def test_noise_selects_nothing_and_still_predicts(family):
    X, eta, rng = features(150)
    selector, draw = TARGETS[family]
    y = draw(0 * eta, rng)
    model = selector(max_k=4).fit(X, y)
    assert model.selected_features_ == []
    if family == "cox":
        assert (model.score(X, y), set(model.predict(X))) == (0.5, {1})
    else:
        assert_allclose(
            model.predict_proba(X)[0], [np.mean(y == name) for name in model.classes_], atol=0.005
        )


@pytest.mark.parametrize("is_binary", [False, True])
@pytest.mark.parametrize("family", TARGETS)
def test_a_level_that_rules_out_an_outcome_is_selected_and_finite(family, is_binary):
    X, eta, rng = features()
    X = X.drop(columns="b")
    selector, draw = TARGETS[family]
    y, is_level = draw(eta - 1.2 * (X["g"] == "q").to_numpy(), rng), X["g"] == "r"
    if family == "cox":
        y.loc[is_level, "event"] = 0
    elif family == "ordinal":
        y[is_level] = "best"
    else:
        y[is_level & (y == "ant")] = "bee"
    model = selector(max_k=5).fit(X.assign(g=is_level) if is_binary else X, y)
    assert model.selected_features_ == ["a", "g"]
    assert not model.selection_.candidates["score"].isna().any()
    assert model.effects()["effect"].abs().max() < 15
    assert [note[:20] for note in model.summary().notes if "leak" in note] == ["For some values of g"]


@pytest.mark.parametrize("family", ["cox", "multinomial"])
def test_a_table_that_was_pasted_twice_is_one_with_weights(family):
    X, eta, rng = features(100)
    y = TARGETS[family][1](eta, rng)
    gam = (GAMSurvival if family == "cox" else GAMClassifier)(max_k=4)
    pasted = gam.fit(pd.concat([X, X]), pd.concat([y, y])).predict_link(X)
    assert gam.model_.n_rows == 100
    assert_same(gam.fit(X, y, 2).predict_link(X), pasted)


def test_positive_class_turns_the_effects_and_leaves_the_predictions():
    X, eta, rng = features()
    y = np.where(rng.logistic(eta) > 0, "good", "bad")
    default, model = GAMClassifier().fit(X, y), GAMClassifier(positive_class="bad").fit(X, y)
    assert model.summary().headline[0].startswith("GAM for y = bad")
    assert_same(model.predict_link(X), -default.predict_link(X))
    assert_same(model.predict_proba(X), default.predict_proba(X))
    assert np.abs(model.to_formula().predict_proba(X) - default.predict_proba(X)).mean() < 0.08
    assert list(model.predict(X)) == list(default.predict(X))
    assert get_scorer("roc_auc")(model, X, y) > 0.7


X, ETA, RNG = features(60)
TIMES, KINDS, COUNTS = lifetimes(ETA, RNG), kinds_of(ETA, RNG), np.arange(60) % 4


@pytest.mark.parametrize(
    ("estimator", "y", "weights", "message"),
    [
        (GAMSurvival(), TIMES["time"], None, "two columns"),
        (GAMSurvival(), TIMES[["event", "time"]], None, "Column 'time' has .* taken for the event"),
        (GAMSurvival(), TIMES.assign(event=0), None, "Every time in 'time' is censored"),
        (GAMSurvival(), TIMES.assign(time=-1), None, "cannot be negative"),
        (GAMSurvival(), TIMES, 0.5, "no weights for the cox family"),
        (GAMSurvival(exposure="n"), TIMES, None, "no exposure"),
        (GAMSurvival("poisson"), TIMES, None, "take no other"),
        (GAMRegressor(), TIMES, None, "needs HGHSSurvival"),
        (HGHSSurvival(interactions=True), TIMES, None, "interactions needs"),
        (HGHSSurvival(criterion="r.sq"), TIMES, None, "r.sq' needs"),
        (GAMClassifier(), KINDS, 0.5, "no weights for the multinomial family"),
        (GAMClassifier(offset="n"), KINDS, None, "offset has no meaning"),
        (GAMClassifier("ordinal"), KINDS, None, "have no order"),
        (GAMClassifier("binomial"), KINDS, None, "has 3 classes"),
        (GAMClassifier(), np.arange(60) % 20, None, "takes up to 10"),
        (GAMClassifier(positive_class="ant"), KINDS, None, "is for two classes"),
        (GAMClassifier(positive_class="maybe"), ETA > 0, None, "maybe"),
        (GAMRegressor("ordinal"), COUNTS, None, "is for classes"),
        (GAMRegressor(trials="n"), COUNTS, None, "Trials need the binomial"),
        (GAMRegressor("binomial", trials="n"), COUNTS + 1, None, "must count successes"),
        (GAMRegressor("binomial", trials="a"), COUNTS, None, "whole number of trials"),
        (GAMRegressor("binomial_trials"), COUNTS, None, "needs trials"),
    ],
)
def test_refusals_come_before_any_fit(estimator, y, weights, message):
    with pytest.raises(InputError, match=message):
        estimator.fit(X.assign(n=3), y, weights)


@pytest.mark.parametrize("family", ["student_t", "binomial", "quasibinomial"])
def test_intervals_cover_new_rows(family):
    X, eta, rng = features(6000)
    if family == "student_t":
        model, y = GAMRegressor(family), eta + rng.standard_t(4, len(X))
    else:
        X["n"], spread = rng.integers(20, 200, len(X)), 0.2 * (family == "quasibinomial")
        model, y = GAMRegressor(family, trials="n"), rng.binomial(X["n"], expit(rng.normal(eta, spread)))
    bounds = model.fit(X[:800], y[:800]).predict_interval(X[800:])
    assert 0.93 <= np.mean((bounds["lower"] <= y[800:]) & (y[800:] <= bounds["upper"])) <= 0.97


@pytest.mark.parametrize("is_step", [False, True])
def test_a_class_that_stops_abruptly_is_a_leak_and_one_that_fades_out_is_not(is_step):
    X, _, rng = features(400)
    y = np.digitize(rng.logistic(2 * X["b"]), [-1, 1])
    if is_step:
        y = rng.integers((X["b"] > 0.3).astype(int), 3)
    model = HGHSClassifier().fit(X[["b"]], y)
    assert model.selected_features_ == ["b"]
    assert any("leak" in note for note in model.summary().notes) == is_step
