"""Contrasts, contributions and reasons, against R and against the model's own predictions."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import itgam
from itgam import GAMRegressor, InputError
from tests.literal import run_r
from tests.tables import R_FAMILIES, gam, mixed


@pytest.fixture(scope="module")
def tariff():
    X, _ = mixed(n=900)
    rng = np.random.default_rng(1)
    X = X[["wave", "group", "bend"]].assign(years=rng.uniform(0.2, 2, len(X)))
    # Weekly, and too short for a season, so that the date is one feature.
    X["start"] = pd.Timestamp("2015-03-07") + pd.to_timedelta(7 * rng.integers(0, 45, len(X)), unit="D")
    y = rng.poisson(X.years * np.exp(np.sin(6 * X.wave) + (X.group == "c")) * X.bend)
    X.loc[::9, "wave"], X.loc[::11, "bend"] = np.nan, -999
    return X, GAMRegressor("poisson", exposure="years").fit(X, y)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_ratios_and_their_intervals_are_those_of_glm(family):
    X, y = mixed(family)
    X = X[["bend", "group", "flag"]]
    model = gam(family, kinds={"bend": "linear"}).fit(X, y)
    table = model.contrasts({"bend": 1, "group": ["b", "c"], "flag": 1}, {"bend": 0, "group": "a"}, level=0.9)
    expected = run_r(
        f"""fit <- glm(y ~ bend + group + flag, {R_FAMILIES[family]}, d)
        list(ratios = exp(cbind(coef(fit), confint.default(fit, level = 0.9))))""",
        d=X.assign(y=y),
    )
    assert_allclose(table[["ratio", "ratio_lower", "ratio_upper"]], expected["ratios"], rtol=1e-3)


def test_a_curves_contrasts_are_those_of_the_lpmatrix():
    X, y = mixed()
    model = GAMRegressor(basis="dissertation", max_k=10).fit(X[["wave", "bend"]], y)
    table = model.contrasts({"wave": [0.1, 0.35, 0.9]}, {"wave": 0.6}).query("feature == 'wave'")
    expected = run_r(
        """fit <- gam(y ~ s(wave) + s(bend), data = d, method = "REML")
        rows <- predict(fit, data.frame(wave = c(0.1, 0.35, 0.9, 0.6), bend = 1), type = "lpmatrix")
        D <- sweep(rows[1:3, ], 2, rows[4, ])
        list(table = drop(D %*% coef(fit)) + sqrt(diag(D %*% fit$Vp %*% t(D))) %o% qnorm(c(0.5, 0.025, 0.975)))""",
        d=X.assign(y=y),
    )
    assert_allclose(table[["difference", "lower", "upper"]], expected["table"], atol=1e-3)
    assert "ratio" not in table


def test_the_base_rate_times_the_ratios_is_the_prediction(tariff):
    _, model = tariff
    table = model.contrasts()
    picks = {
        name: rows.sample(40, replace=True, random_state=0) for name, rows in table[1:].groupby("feature")
    }
    new = pd.DataFrame(
        {name: [None if v == "(missing)" else v for v in rows.value] for name, rows in picks.items()}
    )
    product = table.ratio[0] * np.prod([rows.ratio for rows in picks.values()], axis=0)
    assert_allclose(model.predict(new.assign(years=2)), 2 * product)
    assert new.wave.hasnans and -999 in set(new.bend)


def test_the_default_values_are_round_and_account_for_every_row(tariff, tmp_path):
    X, model = tariff
    table = model.contrasts()[1:].set_index("feature")
    assert list(table.value["wave"]) == [*(np.arange(1, 10) / 10), "(missing)"]
    assert all(value.endswith("-01") for value in table.value["start"])
    assert_allclose(table.groupby("feature")[["rows", "exposure"]].sum(), [[len(X), X.years.sum()]] * 4)
    exposures = X.groupby("group").years.sum()
    assert_allclose(table.exposure["group"], exposures)
    assert set(table.reference["group"]) == {exposures.idxmax()}
    assert table.rows["wave"].iloc[2] == X.wave.between(0.25, 0.35).sum()
    model.save(tmp_path / "model.itgam")
    pd.testing.assert_frame_equal(itgam.load(tmp_path / "model.itgam").contrasts(), model.contrasts())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"at": {"waev": [1]}}, "Did you mean 'wave'"),
        ({"reference": {"group": "z"}}, "no level of 'group' called 'z'"),
        ({"at": {"wave": ["high"]}}, "where a number is expected"),
        ({"at": {"start": [None]}}, "never missing"),
        ({"level": 95}, "between 0 and 1"),
    ],
)
def test_a_value_without_a_contrast_is_refused(tariff, arguments, message):
    with pytest.raises(InputError, match=message):
        tariff[1].contrasts(**arguments)


@pytest.mark.filterwarnings("ignore::itgam.errors.NoveltyWarning")
def test_contributions_add_up_and_give_the_reasons(tariff):
    X, model = tariff
    assert_allclose(model.contributions(X).abs().mean()[model.importance_.index], model.importance_)
    X = X.replace("b", "new")
    parts = model.contributions(X)
    assert list(parts) == ["wave", "group", "bend", "start", "intercept", "offset"]
    assert_allclose(parts.sum(axis=1), model.predict_link(X))
    effects = parts.iloc[:, :4]
    assert list(model.reasons(X, 9).reason_1) == list(effects.abs().idxmax(axis=1))
    up = model.reasons(X, 2, "up")
    assert_allclose(up.effect_1, effects.max(axis=1).where(effects.max(axis=1) > 0))
    assert list(up.reason_2.notna()) == list((effects > 0).sum(axis=1) > 1)


def test_the_reasons_for_one_of_several_classes():
    X, y = mixed(n=300)
    X = X[["flag", "group"]]
    model = itgam.GAMClassifier().fit(X, pd.qcut(y, 3, labels=False))
    ranking = np.argsort(-model.predict_proba(X), axis=1)[:, :2]
    logs = np.log(model.predict_proba(X))
    # Each term averages zero, so the reasons add up to the distance from the average row.
    moved = np.take_along_axis(logs - logs.mean(axis=0), ranking, axis=1) @ [1, -1]
    assert_allclose(model.reasons(X, 2)[["effect_1", "effect_2"]].sum(axis=1), moved, atol=1e-8)


def test_values_between_two_long_tails_are_evenly_spaced():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"days": (280 + 8 * rng.standard_t(3, 1000)).round()})
    model = GAMRegressor().fit(X, X.days + rng.normal(0, 5, 1000))
    assert not model.model_.terms[0].kind.scale.is_plain
    assert set(np.diff(model.contrasts().query("feature == 'days'").value)) == {10}
