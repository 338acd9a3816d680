"""The default basis on small, skewed, coded and separated tables."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import itgam
from itgam import GAMClassifier, GAMRegressor, HGHSClassifier, HGHSRegressor, InputError
from itgam.errors import NoveltyWarning
from itgam.gam.adaptive.isolated import isolated_values
from itgam.gam.adaptive.probes import _chance
from tests.literal import run_r
from tests.sampling import sampled
from tests.tables import R_FAMILIES, TRUE_FEATURES, draw_target, gam, hghs, mixed


def normal(rng, n, names):
    return pd.DataFrame(rng.normal(size=(n, len(names))), columns=list(names))


def text_of(model):
    return " ".join(model.summary().split())


@pytest.mark.parametrize("family", sampled(R_FAMILIES, 2))
def test_it_is_mgcvs_thin_plate_spline_on_the_scale_with_a_random_effect(family):
    X, y = mixed(family)
    X = X[["wave", "bend", "flag"]].assign(zone=X.group + (X.index % 5).astype(str))
    model = gam(family).fit(X, y)
    wave, bend = (term.kind for term in model.model_.terms[:2])
    assert wave.scale.is_plain and not bend.scale.is_plain
    truth = run_r(
        f"""
        d$t <- asinh((d$bend - {bend.scale.centre}) / {bend.scale.width})
        b <- bam(y ~ s(wave, k = {model.terms_.k["wave"]}) + s(t, k = {model.terms_.k["bend"]}) + flag + s(zone, bs = "re"),
                 {R_FAMILIES[family]}, d, knots = as.list(knots))
        se <- predict.gam(b, se.fit = TRUE, unconditional = TRUE)$se.fit  # predict.bam ignores `unconditional`
        list(link = predict(b), se = se, edf = sum(b$edf), p = summary(b)$s.pv)
        """,
        d=X.assign(y=y),
        knots=pd.DataFrame({"wave": wave.knots, "t": bend.knots}),
    )
    # The columns span the same functions, and mgcv's optimiser stops at slightly different points on them.
    # bam estimates Tweedie's power at a fixed scale, and itgam the two together.
    tolerance = 0.01 if family == "tweedie" else 2e-3
    assert_allclose(model.predict_link(X, return_std=True), [truth["link"], truth["se"]], atol=tolerance)
    assert model.edf_ == pytest.approx(truth["edf"][0], abs=0.03)
    assert_allclose(model.terms_.p_value.drop("flag"), truth["p"], atol=1e-4)


@pytest.mark.parametrize(("p", "q", "n"), [(1, 1, 20), (2, 8, 30), (3, 12, 100), (9, 40, 500)])
def test_chance_reaches_its_level_about_one_time_in_twenty(p, q, n):
    draws = np.random.default_rng(0).normal(size=(600, n, p + q))
    draws -= draws.mean(axis=1, keepdims=True)
    own, others = np.linalg.qr(draws[..., :p])[0], np.linalg.qr(draws[..., p:])[0]
    correlations = np.linalg.norm(own.mT @ others, 2, axis=(1, 2)) ** 2
    assert 0.015 < np.mean(correlations > _chance(p, q, n)) < 0.08


@pytest.mark.parametrize(("n", "m"), [(20, 2), (40, 4), (100, 12), (300, 20)])
def test_independent_features_are_all_kept_on_few_rows(n, m):
    rng = np.random.default_rng(n)
    X = rng.uniform(size=(n, m))
    model = HGHSRegressor().fit(X, X.sum(axis=1) + rng.normal(0, 0.05, n))
    assert len(model.selected_features_) == m


@pytest.mark.parametrize(
    ("n", "law"),
    [
        (30, lambda X: X.a),
        (80, lambda X: X.a**2),
        (60, lambda X: X.a + X.b + X.c),
        (900, lambda X: np.cos(2 * X.a)),
    ],
)
def test_true_concurvity_is_refused_among_unrelated_features(n, law):
    rng = np.random.default_rng(n)
    X = normal(rng, n, "abcde")
    X["echo"] = law(X) + rng.normal(0, 0.15 * law(X).std(), n)
    y = X.sum(axis=1) + rng.normal(0, 0.1, n)
    assert GAMRegressor().fit(X, y).concurvity_["echo"] > 0.5
    model = HGHSRegressor().fit(X, y)
    assert len(model.selected_features_) < 6 and model.concurvity_.max() <= 0.5


def test_shared_outliers_codes_and_unknown_labels_relate_nothing():
    rng = np.random.default_rng(0)
    X = normal(rng, 800, "ab").assign(p=rng.choice(list("xyz"), 800), q=rng.choice(list("uv"), 800))
    y = X.a + X.b**2 + (X.p == "x") + (X.q == "u") + rng.normal(0, 0.3, 800)
    X.loc[:2, ["a", "b"]] = [[7, 8], [9, 9], [8, 11]]
    X.loc[10:49] = [99999, 99999, "Unknown", "unknown"]
    model = HGHSRegressor().fit(X, y)
    assert (model.selected_features_, model.certified_) == (list(X), True)
    assert model.concurvity_.max() < 0.1 and model.score(X[50:], y[50:]) > 0.95
    assert "99999 in a (40 rows), 99999 in b (40 rows)" in text_of(model)
    effects = model.effects().query("feature == 'a'")
    assert effects.x.max() < 20 and effects.level.dropna().tolist() == ["99999"]
    # No fit can tell the four shared levels apart, but their sum is known.
    assert model.effects().dropna(subset="level").std_error.max() < 1
    formula = model.to_formula()
    assert np.corrcoef(formula.predict(X[3:]), model.predict(X[3:]))[0, 1] > 0.98
    assert "if a is 99999" in formula.text() and formula.digits <= 5
    assert_allclose(formula.predict(X[10:12]), model.predict(X[10:12]), atol=0.05)
    for exported in (model, formula):
        module = {}
        exec(exported.export("python"), module)
        assert module["predict"](X.loc[10].to_dict()) == pytest.approx(exported.predict(X[10:11])[0])


@pytest.mark.parametrize(
    ("ordinary", "extra", "is_isolated"),
    [
        (np.arange(18, 71), [99], True),
        (np.arange(18, 99), [99], False),
        (np.arange(1, 6), [97, 98, 99], True),
        (np.arange(0, 2), [-9, 99], True),
        (np.linspace(0, 90000, 200), [-999], True),
        (np.arange(0, 9), [-2, -1], False),
        (np.arange(44, 200), [0, 0, 0], True),
        (np.linspace(0, 1, 50), [123456.7], True),
        (10.0 ** np.arange(7), [1e7], False),
        (np.exp(np.linspace(-4, 4, 300)), [300], False),
    ],
)
def test_which_values_are_isolated(ordinary, extra, is_isolated):
    distinct, counts = np.unique(np.r_[ordinary, extra].astype(float), return_counts=True)
    assert set(isolated_values(distinct, counts)) == (set(extra) if is_isolated else set())


def test_a_hump_in_a_long_tail_is_followed_and_shown_in_its_own_units():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"dose": rng.lognormal(0, 2.5, 1000)})
    truth = np.exp(-(np.log(X.dose) ** 2))
    model = HGHSRegressor().fit(X, truth + rng.normal(0, 0.1, 1000))
    assert np.std(model.predict(X) - truth) < 0.025
    effects = model.effects()
    assert effects.x[effects.effect.idxmax()] == pytest.approx(1, abs=0.25)


@pytest.mark.parametrize("family", ["binomial", "poisson", "negative_binomial", "tweedie"])
@pytest.mark.parametrize("cause", ["flag", "level", "threshold"])
def test_a_feature_under_which_nothing_happens_is_selected_and_named(family, cause):
    rng = np.random.default_rng(1)
    X = normal(rng, 400, ["rain", "noise"])
    cover = rng.uniform(size=400)
    X["cover"] = {"flag": cover < 0.15, "level": pd.cut(cover, [0, 0.15, 0.6, 1], labels=list("abc"))}.get(
        cause, cover
    )
    y = draw_target(family, 0.6 * X.rain.to_numpy() + 0.3, rng) * (cover >= 0.15)
    with pytest.warns(UserWarning, match="values of cover.*may be a leak"):
        model = hghs(family, alpha=0.001).fit(X, y)
    assert model.selected_features_ == ["rain", "cover"]
    assert np.abs(model.predict_link(X)).max() < 100
    assert model.predict_link(X[cover < 0.1]).mean() < -2
    assert "converge" not in " ".join(model.candidates_.warnings) and "values of rain" not in text_of(model)


def test_classes_that_only_two_features_together_separate():
    X = normal(np.random.default_rng(0), 150, "abc")
    with pytest.warns(UserWarning, match="may be a leak"):
        model = HGHSClassifier().fit(X, X.a > 2 * X.b)
    assert model.selected_features_ == ["a", "b"] and np.abs(model.predict_link(X)).max() < 300


def test_a_strong_effect_is_no_leak_and_a_line_is_glms():
    rng = np.random.default_rng(0)
    X = normal(rng, 1000, "ab")
    y = rng.random(1000) < expit(3 * X.a + X.b)
    with warnings.catch_warnings(action="error"):
        HGHSClassifier().fit(X, y)
        lines = GAMClassifier(kinds=dict.fromkeys("ab", "linear")).fit(X, y)
    truth = run_r("list(link = predict(glm(y ~ a + b, binomial(), d)))", d=X.assign(y=y.astype(int)))
    assert_allclose(lines.predict_link(X), truth["link"], atol=1e-5)


def test_a_wild_target_is_named_with_its_row():
    X, y = mixed()
    with pytest.warns(UserWarning, match="'4321' in row 17, far from the rest"):
        assert "row 17" in text_of(HGHSRegressor().fit(X, y.mask(y.index == 17, 4321)))


def test_whole_numbers_are_labels_only_if_their_effect_jumps():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({name: rng.integers(1, 31, 900) for name in ("school", "age")})
    effects = rng.normal(size=31)
    y = effects[X.school] + np.sin(X.age / 2) + rng.normal(0, 0.3, 900)
    model = HGHSRegressor().fit(X, y)
    assert model.terms_.kind.to_dict() == {"school": "factor", "age": "smooth"}
    assert "whole numbers in school were taken as labels" in text_of(model)
    assert model.effects().level.dropna().tolist() == [str(number) for number in range(1, 31)]
    assert GAMRegressor(kinds={"school": "smooth"}).fit(X, y).terms_.kind["school"] == "smooth"


def test_rare_levels_are_shrunk_and_predict_better_for_it():
    rng = np.random.default_rng(0)
    codes, effects = rng.integers(0, 80, 2400), rng.normal(0, 0.6, 80)
    X, y = pd.DataFrame({"shop": [f"s{code}" for code in codes]}), effects[codes] + rng.normal(size=2400)
    seen = X.shop.isin(X.shop[:400])[400:]
    shrunk, plain = (
        GAMRegressor(basis=basis).fit(X[:400], y[:400]).score(X[400:][seen], y[400:][seen])
        for basis in ("adaptive", "dissertation")
    )
    assert shrunk > plain + 0.01


def test_row_numbers_are_left_out_unless_they_are_named():
    X, y = mixed()
    X = X.loc[y.sort_values().index].assign(id=np.arange(len(y)))
    y = y.sort_values()
    model = HGHSRegressor().fit(X, y)
    assert model.selected_features_ == TRUE_FEATURES and "name it in kinds" in text_of(model)
    assert "id" in HGHSRegressor(kinds={"id": "smooth"}).fit(X, y).selected_features_


def test_forced_features_stand_outside_the_limit():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"illness": rng.normal(size=1500)})
    X["treated"] = X.illness + rng.normal(0, 0.3, 1500) > 0
    model = HGHSRegressor(force_in=["treated"]).fit(X, 2 * X.illness - X.treated + rng.normal(0, 0.5, 1500))
    assert (model.selected_features_, model.certified_) == (["illness", "treated"], True)
    assert model.concurvity_["treated"] > 0.6 and model.concurvity_["illness"] == 0
    assert np.diff(model.predict(X[:2].assign(illness=0, treated=[False, True]))) == pytest.approx(
        -1, abs=0.15
    )
    assert len(HGHSRegressor(force_in=["wave", "echo"]).fit(*mixed()).selected_features_) == 5


def test_every_row_is_predicted_with_one_warning(tmp_path):
    X, y = mixed()
    HGHSRegressor(kinds={"bend": "linear"}).fit(X, y).save(tmp_path / "model.itgam")
    model = itgam.load(tmp_path / "model.itgam")
    new = X.loc[[0] * 6].reset_index(drop=True).astype({"flag": float})
    new.loc[1, "group"], new.loc[2, "wave"], new.loc[3, ["wave", "flag"]] = "new", np.nan, 1e6
    new.loc[4, "bend"], new.loc[5, "wave"] = 100, 1
    with pytest.warns(NoveltyWarning) as caught:
        predicted, error = model.predict(new, return_std=True)
    (message,) = (str(one.message) for one in caught)
    assert message.startswith("4 of 6 rows") and "group has a new level ('new') in 1 row" in message
    assert predicted[1] == pytest.approx(model.predict(X.assign(**new.loc[0].drop("group"))).mean())
    assert predicted[2] == pytest.approx(model.predict(X.assign(**new.loc[0].drop("wave"))).mean())
    assert predicted[3] == pytest.approx(model.predict(new[5:].assign(flag=1))[0])
    assert predicted[4] > 50 and np.isfinite(error).all()
    assert model.novelty(new)[[0, 1, 2]].tolist() == ["", "group: a new level", "wave: no value"]
    with pytest.raises(InputError, match="never missing"):
        model.set_params(strict=True).predict(new)


def test_a_level_for_gaps_is_no_surer_than_its_rows():
    rng = np.random.default_rng(0)
    X = normal(rng, 400, "a")
    y = X.a + rng.normal(size=400)
    X.loc[:24, "a"] = np.nan
    y[:25] += y[25:].mean() - y[:25].mean()  # so that the level is shrunk to nothing
    effects = GAMRegressor().fit(X, y).effects().dropna(subset="level")
    assert effects.std_error.item() == pytest.approx(1 / np.sqrt(25), rel=0.2)


def test_the_price_of_the_limit_is_the_score_without_it():
    rng = np.random.default_rng(0)
    X = normal(rng, 500, ["income", "other"])
    X["spending"] = X.income + rng.normal(0, 0.5, 500)
    y = 2 * X.income - X.spending + X.other / 2 + rng.normal(0, 0.2, 500)
    free = HGHSRegressor(max_concurvity=1).fit(X, y)
    summary = text_of(HGHSRegressor().fit(X, y))
    assert f"a model scores {free.best_score_:.6f}" in summary and "keeps out spending" in summary
    assert "no better model was found" in text_of(HGHSRegressor().fit(X.drop(columns="spending"), y))
    assert "Without the" not in text_of(free)


TARGETS = {
    "gaussian": lambda mean, rng: rng.normal(50 + 5 * mean).round(),
    "binomial": lambda mean, rng: rng.binomial(1, mean / (1 + mean)),
    "poisson": lambda mean, rng: rng.poisson(mean),
    "negative_binomial": lambda mean, rng: rng.negative_binomial(1, 1 / (1 + 3 * mean)),
    "gamma": lambda mean, rng: np.ceil(rng.gamma(1, 900 * mean)),
    "tweedie": lambda mean, rng: rng.gamma(rng.poisson(mean / 2), 700).round(),
    "beta": lambda mean, rng: rng.beta(3 * mean, 4),
    "quasibinomial": lambda mean, rng: rng.binomial(7, mean / (1 + mean)) / 7,
}


@pytest.mark.parametrize("family", TARGETS)
def test_the_family_is_inferred(family):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.uniform(-1, 1, 400)})
    model = HGHSRegressor("auto").fit(X, TARGETS[family](np.exp(X.a), rng))
    assert (model.family_, model.family, model.selected_features_) == (family, "auto", ["a"])
    assert f"The family is {family}, because" in text_of(model)


def test_events_with_an_exposure_are_poisson_and_rows_without_either_are_dropped():
    rng = np.random.default_rng(0)
    X = normal(rng, 500, "a").assign(years=rng.uniform(0, 1, 500).round(1))
    y = rng.poisson(X.years * np.exp(X.a - 1)).clip(max=1)
    with pytest.warns(UserWarning, match=f"Dropped {(X.years == 0).sum()} rows with no exposure"):
        model = GAMRegressor("auto", exposure="years").fit(X, y)
    assert model.family_ == "poisson" and (model.predict(X)[X.years == 0] == 0).all()
    with pytest.raises(InputError, match="exposure above 0"):
        model.fit(X, np.where(X.years == 0, 1, y))
