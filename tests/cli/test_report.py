"""What a report tells its reader, and the held-out figures behind it."""

import base64
import html
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import d2_tweedie_score, r2_score, roc_auc_score

from itgam import GAMRegressor, HGHSRegressor
from itgam.estimators.holdout import HeldOut, Rows, Trial, held_out
from itgam.estimators.performance import LINEAR, UNLIMITED, side_by_side
from itgam.metrics import gini
from itgam.report.answer import doubts
from tests.tables import TRUE_FEATURES, mixed

pytestmark = pytest.mark.filterwarnings("always::UserWarning")


def sections(folder):
    parts = re.split("<h2>(.*)</h2>", Path(folder, "report.html").read_text("utf-8"))
    return dict(zip(parts[1::2], map(html.unescape, parts[2::2]), strict=True))


def test_a_claims_report(run):
    X, _ = mixed(n=1500)
    rng = np.random.default_rng(0)
    X = X[["flag", "bend", "group"]].assign(years=rng.uniform(0.2, 2, len(X)))
    claims = rng.poisson(X.years * X.bend**1.5 * np.where(X.group == "c", 1.5, 1))
    X.assign(claims=claims).rename(columns={"bend": "年齢"}).to_csv("claims.csv", index=False)
    _, out, _ = run("fit claims.csv --target claims --exposure years --family poisson --out result --json")
    page, contrasts = sections("result"), pd.read_csv("result/contrasts.csv")
    assert "the most important first: 年齢, group, flag." in page["Answer"]
    assert f"the expected claims is {contrasts.ratio[0]:.4g} for each unit of years" in page["Effects"]
    performance = page["Performance on held-out rows"]
    assert all(name in performance for name in ("Deviance explained", "by decile", "Lift", LINEAR))
    assert "Cosine" not in performance and "quantile residuals" in page["Checks"]
    assert json.loads(out)["held_out"]["actual_to_expected"] == pytest.approx(1, abs=0.1)
    # Matplotlib's font lacks these letters, so they must reach the browser as text.
    (picture,) = re.findall(r'image/svg\+xml;base64,([^"]+)', page["Effects"])
    assert ">年齢</text>" in base64.b64decode(picture).decode()


def test_the_answer_names_the_class_and_what_should_stop_the_reader(run):
    X, y = mixed("binomial")
    table = X[["wave", "flag"]].assign(y=np.where(y, "bad", "good"), paid=np.where(y, 0, X.bend))
    table.to_csv("loans.csv", index=False)
    run("fit loans.csv --target y --positive-class bad --test loans.csv --out result")
    answer = sections("result")["Answer"]
    assert "the chance that y is bad rather than good" in answer
    assert re.search("<aside>.*paid.*</aside>", answer)


def test_the_yardsticks_are_a_linear_model_and_the_gam_without_the_limit():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=800), "c": rng.uniform(size=800)})
    X["b"] = X.a + rng.normal(0, 0.5, 800)
    y = (3 * X.a - 2 * X.b + np.sin(6 * X.c) + rng.normal(0, 0.3, 800)).rename("y")
    training, test = Rows(X[:400], y[:400]), Rows(X[400:], y[400:])
    scores = side_by_side(held_out(HGHSRegressor(certify=False).fit(*training), training, test))["r2"]
    assert scores[LINEAR] == pytest.approx(LinearRegression().fit(*training).score(*test))
    assert scores[UNLIMITED] == pytest.approx(GAMRegressor().fit(*training).score(*test), abs=1e-4)
    assert scores.iloc[0] < scores[UNLIMITED] - 0.2


def test_a_fit_of_features_that_mimic_one_another_says_so_beside_the_answer():
    X, y = mixed()
    X = X[["wave", "bend"]].assign(
        copy=X.bend + np.random.default_rng(0).normal(0, 0.1 * X.bend.std(), len(X))
    )
    entangled, apart = (
        doubts(GAMRegressor().fit(X[names], y), None, None) for names in (list(X), ["wave", "bend"])
    )
    assert re.search(r"mimic much of bend \(\d+%\), copy", entangled[0]) and "mimic" not in apart[0]


def test_a_long_table_is_judged_by_a_model_of_a_sample():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.uniform(0, 6, 48_000), "flag": np.resize([0, 1], 48_000)})
    rows = Rows(X, (np.sin(X.x) + X.flag + rng.normal(0, 1, len(X))).rename("y"))
    model = GAMRegressor().fit(*rows)
    result = held_out(model, rows, None)
    assert result.model.model_.n_rows == len(result.table) == 12_000
    assert "on a sample of 12,000 rows" in str(result)
    assert result.metrics["r2"] == pytest.approx(model.score(*result.rows[:2]), abs=0.003)


def test_a_small_table_is_cross_validated_and_a_large_one_is_not():
    for n_rows, n_trials in ((200, 4), (1200, 1)):
        X, y = mixed(n=n_rows)
        rows = Rows(X[["wave", "flag"]], y)
        result = held_out(GAMRegressor().fit(*rows), rows, None)
        assert len(result.trials) == n_trials and result.table.index.is_unique
        predicted = pd.concat(
            pd.Series(GAMRegressor().fit(rows.X.drop(tried), y.drop(tried)).predict(X.loc[tried]), tried)
            for tried in (trial.rows.X.index for trial in result.trials)
        )
        assert len(predicted) == n_rows * n_trials / 4
        assert result.metrics["r2"] == pytest.approx(r2_score(y[predicted.index], predicted))


def test_a_figure_from_other_features_says_so():
    X, y = mixed()
    final, twin = (GAMRegressor().fit(X[names], y) for names in (["wave", "flag"], ["echo", "flag"]))
    headline = HeldOut(final, [Trial.of(twin, Rows(X, y))]).headline
    assert "belong to other features" in headline and "left out wave and added echo" in headline
    assert "other features" not in HeldOut(final, [Trial.of(final, Rows(X, y))]).headline


def test_the_metrics_of_counts():
    (X, y), test = mixed("poisson"), Rows(*mixed("poisson", seed=1))
    model = GAMRegressor("poisson").fit(X[TRUE_FEATURES], y)
    metrics, predicted = held_out(model, Rows(X, y), test).metrics, model.predict(test.X)
    assert metrics["deviance_explained"] == pytest.approx(d2_tweedie_score(test.y, predicted, power=1))
    assert metrics["actual_to_expected"] == pytest.approx(test.y.sum() / predicted.sum())
    events = (test.y > 1).to_numpy(float)  # for which the Gini index follows from the AUC
    expected = (2 * roc_auc_score(events, predicted) - 1) * (1 - events.mean())
    assert gini(events, predicted, np.ones(len(events))) == pytest.approx(expected)
