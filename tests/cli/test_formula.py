"""``itgam formula`` reaches each loss and option, and its saved model predicts."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit


@pytest.fixture
def X():
    return pd.DataFrame(np.random.default_rng(0).uniform(1, 4, (400, 2)), columns=["dose", "years"])


def test_two_labels_get_a_classifier(run, X, tmp_path):
    chance = expit(3 * X.dose - 7)
    X.assign(y=np.where(np.random.default_rng(1).random(400) < chance, "well", "ill")).to_csv(
        "t.csv", index=False
    )
    result = json.loads(run("formula t.csv --target y --out result --json --no-wide-forms")[1])
    assert result["held_out"]["auc"] > 0.85
    assert "P(y = well) = 1/(1 + exp(" in (tmp_path / "result/report.html").read_text()
    predictions = pd.read_csv(io.StringIO(run("predict result t.csv")[1]))
    assert np.abs(predictions.probability - chance).mean() < 0.05


def test_an_exposure_gets_counts(run, X):
    mean = X.years * np.exp(0.8 * X.dose)
    X.assign(y=np.random.default_rng(1).poisson(mean)).to_csv("t.csv", index=False)
    result = json.loads(
        run("formula t.csv --target y --exposure years --out result --json --no-wide-forms")[1]
    )
    assert result["formula"].startswith("years*exp(")
    predictions = pd.read_csv(io.StringIO(run("predict result t.csv")[1]))
    np.testing.assert_allclose(predictions.prediction, mean, rtol=0.06)


def test_units_and_guesses_reach_the_json_and_the_report(run, X, tmp_path):
    X.assign(y=1.7 * X.dose / X.years**2).to_csv("t.csv", index=False)
    options = (
        "--unit dose=mg --unit years=year --target-unit mg/year --guess c*dose*years**p --exponent-range -3 3"
    )
    result = json.loads(run("formula t.csv --target y --out result --json", options)[1])
    assert (result["verdict"], result["constants"][0]["unit"]) == ("exact", "a")
    assert [row["estimate"] for row in result["guess_constants"]] == pytest.approx([1.7, -2])
    assert "c*dose*years**p" in (tmp_path / "result/report.html").read_text()
    assert "COLUMN=UNIT" in run("formula t.csv --target y --unit dose")[0]
