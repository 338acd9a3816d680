"""The commands on a time with its event, several classes, and successes out of trials."""

import json
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import itgam

pytestmark = pytest.mark.filterwarnings("always::UserWarning")

rng = np.random.default_rng(0)
X = pd.DataFrame({"dose": rng.normal(size=160), "site": rng.choice(["north", "south"], 160)})
LATENT = rng.logistic(2 * X["dose"])
GRADE = np.array(["low", "mid", "high"])[np.digitize(LATENT, [-1, 1])]
TABLES = {
    "cox": X.assign(y=rng.exponential(np.exp(-X["dose"])), died=rng.choice(["yes", "no"], 160, p=[0.8, 0.2])),
    "multinomial": X.assign(y=GRADE),
    "ordinal": X.assign(y=GRADE),
    "binomial_trials": X.assign(y=rng.binomial(8, expit(X["dose"])), sown=8),
    "binomial": X.assign(y=np.where(LATENT > 0, "good", "bad")),
}


@pytest.mark.parametrize(
    ("family", "option", "metric"),
    [
        ("cox", "--event died", "concordance"),
        ("multinomial", "", "log_loss"),
        ("ordinal", "--ordered low,mid,high", "log_loss"),
        ("binomial_trials", "--trials sown", "r2"),
        ("binomial", "--positive-class bad", "auc"),
    ],
)
def test_from_a_file_to_a_report_and_predictions(run, tmp_path, family, option, metric):
    table = TABLES[family]
    table.to_csv(tmp_path / "rows.csv", index=False)
    status, out, _ = run(f"select rows.csv --target y --max-k 4 --json --out result {option}")
    assert status == 0
    result, model = json.loads(out), itgam.load("result/model.itgam")
    assert (result["family"], result["selected_features"]) == (family, ["dose"])
    assert result["held_out"][metric] > 0.4
    assert "<img" in (tmp_path / "result/report.html").read_text()
    predicted = pd.read_csv(StringIO(run("predict result rows.csv --std-error")[1]))
    if family in ("cox", "binomial_trials"):
        assert_allclose(predicted["prediction"], model.predict(table))
    else:  # "bad" and "high" are each first in sorted order
        column = "probability" if family == "binomial" else "probability_high"
        assert_allclose(predicted[column], model.predict_proba(table)[:, 0])


@pytest.mark.parametrize(
    ("family", "option", "message"),
    [
        ("cox", "--family cox", "--event and the cox family go together"),
        ("cox", "--event died --formula", "cannot be written as a formula"),
        ("cox", "--event site", "taken for the event"),
        ("ordinal", "--ordered low,high", "'mid' in row"),
        ("ordinal", "--family ordinal", "--ordered"),
    ],
)
def test_a_target_that_is_described_wrongly_is_one_message(run, tmp_path, family, option, message):
    TABLES[family].to_csv(tmp_path / "rows.csv", index=False)
    assert message in run(f"fit rows.csv --target y {option}")[0]
