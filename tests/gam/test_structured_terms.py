"""Groups, monotone and cyclic effects, dates and pairs."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import itgam
from itgam import GAMRegressor, GAMSurvival, HGHSRegressor, InputError
from itgam.estimators.holdout import Rows, held_out
from itgam.gam.design import Design
from itgam.selection.explain import stability
from tests.literal import run_r
from tests.sampling import sampled
from tests.selection.test_certificate import brute_force
from tests.tables import BASIC_FAMILIES, R_FAMILIES, draw_target, gam, hghs

SETTINGS = {
    "groups": {"groups": "school"},
    "increasing": {"kinds": {"dose": "increasing", "noise": "decreasing"}},
    "cyclic": {"kinds": {"hour": ("cyclic", 0, 24)}},
    "pairs": {"pairs": [("dose", "hour"), ("sex", "noise")]},
}


def table(family="gaussian", n=500, seed=0):
    rng = np.random.default_rng(seed)
    school, traits = rng.integers(0, 25, n), rng.normal(size=(25, 2))
    X = pd.DataFrame(
        {
            "dose": rng.uniform(0, 4, n),
            "hour": rng.uniform(0, 24, n),
            "sex": rng.choice(["f", "m"], n),
            "noise": rng.normal(size=n),
            "funding": traits[school, 0],
            "school": [f"s{number}" for number in school],
        }
    )
    eta = np.tanh(X.dose - 2) + np.cos(X.hour * np.pi / 12) / 2 + 0.4 * X.funding + 0.25 * traits[school, 1]
    return X, pd.Series(draw_target(family, eta.to_numpy(), rng), name="y")


def text_of(model):
    return " ".join(model.summary().split())


def literal(model, X, y, terms, family, knots="NULL", fitter="bam", tolerance=1e-6, **tables):
    """The model's predictions and edf are those of a literal call, in which x is the first column."""
    truth = run_r(
        f"b <- {fitter}(y ~ {terms}, {R_FAMILIES[family]}, d, knots = {knots}); list(link = predict(b), edf = sum(b$edf))",
        d=X.assign(y=y),
        **tables,
    )
    assert_allclose(model.predict_link(X), truth["link"], atol=tolerance)
    assert model.edf_ == pytest.approx(truth["edf"][0], abs=20 * tolerance)


@pytest.mark.parametrize("family", sampled(["gaussian", "binomial"], 2))
def test_each_term_is_a_literal_one(family):
    X, y = table(family)
    plain = {"basis": "dissertation"}
    model = gam(family, groups="school", **plain).fit(X[["dose", "school"]], y)
    literal(model, X, y, "s(dose) + s(school, bs = 're')", family, tolerance=1e-4)
    model = gam(family, **SETTINGS["cyclic"], **plain).fit(X[["hour"]], y)
    k = model.terms_.k["hour"] + 1
    literal(
        model,
        X,
        y,
        f"s(hour, bs = 'cc', k = {k})",
        family,
        f"list(hour = seq(0, 24, length = {k}))",
        tolerance=1e-4,
    )

    model = gam(family, pairs=[("dose", "hour")], **plain).fit(X[["dose", "hour"]], y)
    count = round(model.terms_.k.item() ** 0.5)
    knots = [curve.knots[:: 128 // (count - 1)] for curve in model.model_.terms[0].kind.curves]
    grid = pd.DataFrame(dict(zip(["dose", "hour"], knots, strict=True)))
    literal(model, X, y, f"te(dose, hour, k = {count})", family, "as.list(grid)", tolerance=1e-3, grid=grid)

    model = gam(family, pairs=[("sex", "dose")], **plain).fit(X[["dose", "sex"]], y)
    count = model.terms_.k.item() // 2
    grid = pd.DataFrame({"dose": model.model_.terms[0].kind.curves[0].knots[:: 128 // (count - 1)]})
    terms = f"sex + s(dose, by = sex, bs = 'cr', k = {count}, id = 1)"
    literal(model, X, y, terms, family, "as.list(grid)", tolerance=1e-3, grid=grid)

    model = gam(family, kinds={"dose": "increasing"}, **plain).fit(X[["dose"]], y)
    (term,) = model.model_.terms
    spelling = term.kind.in_mgcv(term.basis, term.k)
    grid = pd.DataFrame({"dose": spelling.knots})
    # scasm stops once its smoothing parameters move by under 1%.
    literal(model, X, y, f"s(dose, {spelling.arguments})", family, "as.list(grid)", "scasm", 5e-3, grid=grid)


@pytest.mark.parametrize("name", SETTINGS)
@pytest.mark.parametrize("family", sampled(BASIC_FAMILIES[:3], 3))
def test_the_proof_equals_brute_force(name, family):
    X, y = table(family, 250, BASIC_FAMILIES.index(family))
    columns = {"groups": ["dose", "noise", "funding", "school"]}.get(name, ["dose", "hour", "sex", "noise"])
    model = hghs(family, **SETTINGS[name], population=1, generations=1).fit(X[columns], y)
    assert model.certified_
    assert model.best_score_ == pytest.approx(brute_force(model, X[columns], y), abs=1e-9)


@pytest.mark.parametrize("name", SETTINGS)
def test_each_is_a_full_member(name, tmp_path):
    X, y = table(n=300)
    X = X.drop(columns=["funding", *["school"] * (name != "groups")])
    X.loc[::11, "dose"], X.loc[::13, "hour"] = np.nan, np.nan
    model = HGHSRegressor(**SETTINGS[name], certify=False).fit(X, y, np.resize([1, 2], len(y)))
    assert model.score(X, y) > 0.5
    assert set(model.selected_features_) <= set(model.explain().query("status == 'selected'").index)
    assert model.tradeoff(limits=[0.5]).features[0] == tuple(model.selected_features_)
    assert model.stability(2).frequency[model.selected_features_].max() == 1
    assert model.plot().axes and model.plot("concurvity") and model.plot("features", X, y)
    assert set(model.selected_features_) <= set(model.contrasts().feature)
    assert_allclose(model.contributions(X).sum(axis=1), model.predict_link(X))
    model.save(tmp_path / "model.itgam")
    assert_allclose(itgam.load(tmp_path / "model.itgam").predict(X), model.predict(X))
    for exported in (model, model.to_formula()):
        module = {}
        exec(exported.export("python"), module)
        new = X[:40].assign(hour=X.hour + 24 * (name == "cyclic"))
        assert_allclose(
            [module["predict"](row) for row in new.to_dict("records")], exported.predict(new), atol=0.01
        )
    published = HGHSRegressor(**SETTINGS[name], search="dissertation", population=3, generations=1).fit(X, y)
    assert published.certified_ and published.score(X, y) > 0.5


def test_a_trait_of_the_groups_is_tested_against_the_groups():
    X, y = table(n=1000)
    rng = np.random.default_rng(1)
    for name in ("height", "altitude"):
        X[name] = rng.normal(size=25)[pd.factorize(X.school)[0]]
    model = HGHSRegressor(groups="school", max_features=3).fit(X.drop(columns=["sex", "noise"]), y)
    assert model.selected_features_ == ["dose", "hour", "funding"]
    assert model.terms_.kind["school"] == "random" and np.isnan(model.concurvity_["school"])
    average = model.predict(X.assign(school="new"))
    assert_allclose((model.predict(X) - average).mean(), 0, atol=1e-8)
    assert (model.predict(X) - average).std() > 0.1


def test_the_score_with_groups_is_the_marginal_likelihood():
    X, y = table(n=1000)
    settings = {"groups": "school", "criterion": "aic", "kinds": {"funding": "linear"}, "alpha": 1}
    scores = (
        HGHSRegressor(**settings).fit(X[["funding", "school"]], y).candidates_.set_index("features").score
    )
    truth = run_r(
        "list(aic = c(AIC(lme(y ~ funding, d, ~ 1 | school, method = 'ML')), AIC(lme(y ~ 1, d, ~ 1 | school, method = 'ML'))))",
        d=X.assign(y=y),
    )
    assert -scores.iloc[0] == pytest.approx(truth["aic"][0], abs=1.5)
    assert -scores.iloc[1] == pytest.approx(truth["aic"][1], abs=1.5)


def test_every_split_keeps_groups_whole(monkeypatch):
    X, y = table(n=300)
    X = X[["dose", "school"]]
    model = HGHSRegressor(groups="school", certify=False).fit(X, y)
    trials = held_out(model, Rows(X, y), None).trials
    assert sum(trial.rows.X.school.nunique() for trial in trials) == 25
    study, taken = model._study, []
    monkeypatch.setattr(Design, "take", lambda design, rows: taken.append(rows) or 1 / 0)
    with pytest.raises(ZeroDivisionError):
        stability._select_on_resample(study.design, study.rules, study.plan, 0.6, 0)
    groups = study.design.table.features[study.design.table.group]
    assert len(taken[0]) == groups.counts[np.unique(groups.index[taken[0]])].sum() < 300
    # Only a split that lets a group's own rows vouch for it would predict a target that is the group's alone.
    luck = pd.Series(np.random.default_rng(0).normal(size=25)[pd.factorize(X.school)[0]]) + y / 20
    assert itgam.compare(X, luck, methods=["tree"], groups="school", cv=3).table.r2.max() < 0.05


@pytest.mark.parametrize("has_name", [False, True])
def test_no_curve_learns_unnamed_units_by_heart(has_name):
    rng = np.random.default_rng(0)
    subjects = pd.DataFrame(rng.normal(size=(240, 6)), columns=[*"abcde", "level"])
    rows = subjects.loc[subjects.index.repeat(15)].rename_axis("subject").reset_index(drop=not has_name)
    y = rows.pop("level") + rng.normal(0, 0.3, len(rows))
    model = HGHSRegressor().fit(rows[:600], y[:600])
    assert (model.terms_.query("kind == 'smooth'").k <= 3).all()
    assert model.score(rows[600:], y[600:]) > -0.4
    assert "repeat 40 units" in text_of(model) and ("likely group is subject" in text_of(model)) == has_name


@pytest.mark.parametrize("family", sampled(R_FAMILIES, 2))
def test_a_monotone_effect_holds_everywhere(family):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"debt": rng.uniform(0, 3, 300), "flag": rng.integers(0, 2, 300)})
    y = draw_target(family, (np.sin(4 * X.debt) / 2 - X.debt / 2 + 0.5 - X.flag / 2).to_numpy(), rng)
    model = gam(family, kinds={"debt": "decreasing", "flag": "increasing"}).fit(X, y)
    grid = pd.DataFrame({"debt": np.linspace(-1, 4, 2000), "flag": 0})
    curve = model.predict_link(grid)
    assert np.diff(curve).max() < 1e-9 and np.ptp(curve) > 0.7
    assert_allclose(model.predict_link(grid.assign(flag=1)), curve, atol=1e-3)
    if family == "gaussian":
        curve = model.to_formula().predict(grid)
        assert np.diff(curve).max() < 1e-9 and np.ptp(curve) > 0.7


def days(count, step="D"):
    rng = np.random.default_rng(0)
    return pd.Series(pd.date_range("2016-03-05", periods=count, freq=step)), rng.normal(0, 0.3, count)


def test_a_date_offers_its_cycles_and_they_hold_later():
    time, noise = days(5000, "5h")
    truth = (time.dt.dayofweek == 6) + np.sin(time.dt.dayofyear / 58.1) + np.cos(time.dt.hour * np.pi / 12)
    X, y = time.to_frame("time"), truth + noise
    model = HGHSRegressor().fit(X[:4000], y[:4000])
    assert model.selected_features_ == ["weekday(time)", "season(time)", "hour(time)"]
    assert np.std(model.predict(X[4000:]) - truth[4000:]) < 0.06 and "autocorrelated" not in text_of(model)
    effects = model.effects()
    assert effects.level[effects.query("feature == 'weekday(time)'").effect.idxmax()] == "Sunday"
    for exported in (model, model.to_formula()):
        module = {}
        exec(exported.export("python"), module)
        assert_allclose(
            [module["predict"]({"time": str(t)}) for t in time[-30:]], exported.predict(X[-30:]), atol=0.01
        )
        assert np.std(exported.predict(X) - truth) < 0.15


@pytest.mark.parametrize(
    ("count", "step", "parts"),
    [(300, "D", ["weekday(d)"]), (60, "MS", ["season(d)"]), (100, "h", ["hour(d)"]), (40, "YS", [])],
)
def test_a_cycle_is_offered_only_if_the_dates_run_through_it(count, step, parts):
    time, noise = days(count, step)
    assert list(GAMRegressor().fit(time.to_frame("d"), noise).terms_.index) == ["d", *parts]


def test_autocorrelation_is_reported_and_the_latest_rows_can_be_held_out():
    time, noise = days(400)
    X, y = time.to_frame("day"), pd.Series(np.convolve(noise, np.ones(4), "same"), name="y")
    model = GAMRegressor().fit(X, y)
    assert "residuals are autocorrelated" in text_of(model)
    trial = held_out(model, Rows(X, y), None, "day")
    assert list(trial.rows.X.day) == list(time[300:]) and "latest by day" in str(trial)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"kinds": {"hour": "cyclic"}}, "start and the end"),
        ({"kinds": {"sex": "increasing"}}, "holds labels"),
        ({"pairs": [("sex", "school")]}, "one of them numeric"),
        ({"pairs": ("dose", "hour")}, "list of pairs"),
        ({"groups": "dose"}, "some must have several rows"),
        ({"groups": np.arange(500)}, "must name one column"),
    ],
)
def test_what_cannot_be_fitted_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        HGHSRegressor(**settings).fit(*table())


def test_scasm_is_not_asked_for_survival_times():
    X, y = table()
    with pytest.raises(InputError, match="scasm does not fit the cox"):
        GAMSurvival(kinds={"dose": "increasing"}).fit(X, np.c_[np.exp(y), y > 0])
