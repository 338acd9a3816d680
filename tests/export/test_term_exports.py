"""Monotone and cyclic curves, groups, the parts of a date, and pairs, in every export and on the page."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression

from itgam import GAMRegressor
from itgam.estimators.holdout import Rows, held_out
from itgam.estimators.performance import side_by_side
from itgam.report.gam import gam_report
from tests.export.engines import ENGINES, r_session

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")

SETTINGS = {
    "shapes": (
        ["u", "angle", "school", "time"],
        {"kinds": {"u": "increasing", "angle": ("cyclic", 0, 360)}, "groups": "school"},
    ),
    "pairs": (["u", "v", "angle", "sex"], {"pairs": [("u", "v"), ("angle", "sex")]}),
}


def table(seed, n):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "u": rng.lognormal(0, 0.7, n),
            "v": rng.uniform(size=n),
            "angle": rng.uniform(0, 360, n),
            "sex": rng.choice(["f", "m"], n),
            "school": [f"s{i}" for i in rng.integers(0, 20, n)],
            "time": pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(0, 24 * 1100, n), unit="h"),
        }
    )
    time = X.time.dt
    y = (
        np.log(X.u) * (1 + X.v)
        + np.sin(np.radians(X.angle)) * (1 + (X.sex == "f"))
        + X.school.str[1:].astype(int) / 9
    )
    y += (time.weekday > 4) + np.cos(time.hour / 24 * 2 * np.pi) + np.sin(time.dayofyear / 365 * 2 * np.pi)
    return X, (y + rng.normal(0, 0.3, n)).rename("y")


@cache
def fitted(name):
    (X, y), (columns, settings) = table(0, 600), SETTINGS[name]
    return GAMRegressor(max_k=12, **settings).fit(X[columns], y), Rows(X[columns], y)


def novel_rows():
    X = table(1, 20)[0]
    X.loc[0, "angle"], X.loc[1, "angle"], X.loc[2, "u"], X.loc[3, "v"] = -725.0, 360.0, 1e3, np.nan
    X.loc[8, "u"], X.loc[9, "angle"] = np.nan, np.nan
    X.loc[4, "school"], X.loc[5, "sex"], X.loc[6, "sex"], X.loc[7, "time"] = "new", "x", None, None
    return X


@pytest.mark.parametrize("language", ENGINES)
@pytest.mark.parametrize("name", SETTINGS)
def test_an_export_is_within_its_stated_error(name, language, tmp_path):
    model, X = fitted(name)[0], novel_rows()
    assert name == "pairs" or {"weekday(time)", "season(time)", "hour(time)"} <= set(model.terms_.index)
    stated = float(re.search(r"within (\S+) of", model.export("sql"))[1])
    assert stated < 1e-3
    assert_allclose(ENGINES[language](model, X, tmp_path)[:, 0], model.predict(X), atol=stated)


def test_the_r_script_fits_the_shapes_again(tmp_path):
    (model, (X, y, _)), new = fitted("shapes"), table(1, 20)[0]
    code = "list(eta = predict(refit(d), prepare(new, d)))"
    assert_allclose(
        r_session(model, tmp_path, code, d=X.assign(y=y), new=new)["eta"], model.predict(new), atol=0.03
    )


@pytest.mark.parametrize("name", SETTINGS)
def test_intervals_contrasts_and_the_report(name):
    (model, rows), X = fitted(name), novel_rows()
    bounds, (_, errors) = model.predict_interval(X), model.predict(X, return_std=True)
    assert_allclose(
        (bounds.upper - bounds.lower) / 2, 1.964 * np.sqrt(model.model_.scale + errors**2), rtol=0.01
    )
    assert_allclose(model.contrasts()[1:].groupby("feature").rows.sum(), len(rows.y))
    trial = held_out(model, rows, Rows(*table(2, 200)))
    page = gam_report(model, trial, side_by_side(trial), None, [], {})
    assert all(f'alt="The effect of {feature}"' in page for feature in model.terms_.index)
    assert "linear model of all columns" in page


def test_the_contrasts_of_a_pair_are_differences_of_predictions():
    model, (X, _, _) = fitted("pairs")
    table = model.contrasts({"angle:sex": [(90, "f"), (270, "m")]}, {"angle:sex": (0, "m")})
    predicted = model.predict(X.iloc[[0] * 3].assign(angle=[90, 270, 0], sex=["f", "m", "m"]))
    assert_allclose(table.query("feature == 'angle:sex'").difference, predicted[:2] - predicted[2])


def test_the_linear_model_has_the_columns_of_each_pair():
    (model, (X, y, _)), (X_test, y_test) = fitted("pairs"), table(2, 200)
    scores = side_by_side(held_out(model, Rows(X, y), Rows(X_test, y_test)))
    line = LinearRegression().fit(pd.get_dummies(X), y)
    assert scores.r2.iloc[1] == pytest.approx(line.score(pd.get_dummies(X_test[X.columns]), y_test))
