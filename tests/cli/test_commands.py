"""The commands, from a file to a report, a saved model and its predictions."""

import io
import json
import re
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import r2_score

import itgam
from tests.tables import TRUE_FEATURES, draw_target, mixed

pytestmark = pytest.mark.filterwarnings("always::UserWarning")

X, y = mixed()


def test_select_prints_only_json(run):
    X_test, y_test = mixed(seed=1)
    X_test.assign(y=y_test).rename(columns=str.upper).to_csv("test.csv", index=False, sep=";", decimal=",")
    status, out, err = run("select table.csv --target Y --test test.csv --json")
    result, model = json.loads(out), itgam.HGHSRegressor().fit(X, y)
    assert (status, result["selected_features"], result["certified"], result["rows"]) == (
        0,
        TRUE_FEATURES,
        True,
        400,
    )
    assert result["score"] == pytest.approx(model.best_score_)
    assert result["held_out"]["r2"] == pytest.approx(r2_score(y_test, model.predict(X_test)))
    assert "Family: gaussian" in err


@pytest.mark.parametrize(
    ("drawn", "inferred"),
    [
        ("poisson", "poisson"),
        ("negative_binomial", "negative_binomial"),
        ("binomial", "binomial"),
        ("rating", "gaussian"),
    ],
)
def test_the_family_is_inferred(run, drawn, inferred):
    eta = np.sin(6 * X.wave.to_numpy()) + 1.5 * (drawn != "binomial")
    target = (
        (y + 3).round().clip(1, 5) if drawn == "rating" else draw_target(drawn, eta, np.random.default_rng(0))
    )
    X.assign(y=target).to_csv("table.csv", index=False)
    _, out, err = run("select table.csv --target y --json --no-certify")
    assert json.loads(out)["family"] == inferred
    assert f"Family: {inferred}" in err


def test_from_a_spreadsheet_to_predictions(run, tmp_path):
    names = {"wave": "<script>alert(1)</script>", "group": "=1+1", "bend": 'a); stop("x")', "flag": "$x_1$"}
    table = X.rename(columns=names).assign(
        key=[f"c-{i}" for i in range(400)], y=np.where(y > 0, "=yes", "<b>no")
    )
    table.loc[::10, names["bend"]], table.loc[:4, "y"] = np.nan, None
    with pd.ExcelWriter("monday.xlsx") as writer:
        table.to_excel(writer, index=False, startrow=2)
        for cell in (cell for row in writer.book.active.iter_rows() for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
        writer.book.active["A1"] = "Monday's figures"
    status, out, err = run("select monday.xlsx --target y --out result --formula")
    assert status == 0 and "Left out key: looks like an identifier" in out and "Dropped 5 of 400" in err
    assert sorted(path.name for path in (tmp_path / "result").iterdir()) == [
        "contrasts.csv",
        "formula.itgam",
        "model.itgam",
        "report.html",
    ]

    report = (tmp_path / "result/report.html").read_text()
    headings = re.findall("<h2>(.*)</h2>", report)
    assert headings[:4] == ["Answer", "Effects", "As a formula", "Why the other columns were left out"]
    assert headings[4:] == ["Performance on held-out rows", "Checks", "Settings and versions"]
    assert "<script" not in report and "<b>" not in report and "&lt;script&gt;alert(1)" in report
    assert not re.search(r'(src|href)="(?!data:)', report)
    assert "4 times, each time without one part of the 395 rows" in report

    status, out, _ = run("predict result/model.itgam monday.xlsx --std-error")
    predictions, model = pd.read_csv(io.StringIO(out)), itgam.load("result/model.itgam")
    assert list(predictions.row[:2]) == [4, 5]
    assert set(predictions.prediction) == {"'=yes", "<b>no"}
    assert_allclose(predictions.probability, model.predict_proba(table)[:, 1])


def test_held_out_rows_are_not_seen_by_the_selection(run, monkeypatch):
    fit, seen = itgam.HGHSRegressor.fit, []
    monkeypatch.setattr(
        itgam.HGHSRegressor,
        "fit",
        lambda self, X, *rest, **options: seen.append(X.index) or fit(self, X, *rest, **options),
    )
    result = json.loads(run("select table.csv --target y --json --out result")[1])
    assert [len(rows) for rows in seen] == [400, 300, 300, 300, 300]
    predicted = pd.Series(np.nan, X.index)
    for rows in seen[1:]:
        known = X.index.isin(rows - 2)  # the file's first row of values is its row 2
        predicted[~known] = fit(itgam.HGHSRegressor(certify=False), X[known], y[known], None).predict(
            X[~known]
        )
    assert result["held_out"]["r2"] == pytest.approx(r2_score(y, predicted))
    assert (result["rows"], result["held_out"]["rows"]) == (400, 400)


def test_formula_and_predict_need_neither_r_nor_dask(run, tmp_path):
    X.assign(y=3 * X.wave**2 / X.bend + X.flag).to_csv("law.csv", index=False)
    itgam.GAMRegressor().fit(X, y).save("gam.itgam")
    script = "import sys; sys.modules.update(rpy2=None, distributed=None, dask=None); from itgam.cli import main; main()"

    def without_r(arguments):
        return subprocess.run(
            [sys.executable, "-c", script, *arguments.split()], capture_output=True, text=True
        )

    result = json.loads(without_r("formula law.csv --target y --out result --json").stdout)
    assert (result["formula"], result["held_out"]["r2"]) == ("3*wave**2/bend + flag", pytest.approx(1))
    assert "y = 3*wave**2/bend + flag" in (tmp_path / "result/report.html").read_text()
    for model, expected in (
        ("result", 3 * X.wave**2 / X.bend + X.flag),
        ("gam.itgam", itgam.load("gam.itgam").predict(X)),
    ):
        assert_allclose(
            pd.read_csv(io.StringIO(without_r(f"predict {model} table.csv").stdout)).prediction, expected
        )
    refused = without_r("select table.csv --target y --family gaussian")
    assert refused.returncode == 1 and "conda install" in refused.stderr and "Traceback" not in refused.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("select table.csv --target waev", "Did you mean 'wave'"),
        ("select absent.csv --target y", "absent.csv.*cannot be opened"),
        ("select table.csv --target y --family gamma", "numbers above 0"),
        ("select table.csv --target group --family binomial", "3 classes"),
        ("select table.csv --target y --out taken", "already exists.*--force"),
        ("select table.csv --target y --out table.csv", "table.csv"),
        ("select slip.csv --target y", "'bend' has 'l.2' in row 9"),
        ("select table.csv --target y --test partial.csv --json", "no column 'wave'"),
        ("fit table.csv --target y --exposure flag", "'flag' has '0' in row .*--drop-unexposed"),
        ("formula table.csv --target y --out taken", "already exists"),
        ("formula table.csv --target y --function sine", "Did you mean 'sin'"),
        ("predict table.csv table.csv", "not an itgam model"),
        ("predict taken table.csv --out table.csv", "already exists"),
    ],
)
def test_a_user_error_is_one_message(run, tmp_path, arguments, message):
    (tmp_path / "taken").mkdir()
    (tmp_path / "taken/report.html").write_text("precious")
    X.assign(y=y, bend=X.bend.astype(object).mask(X.index == 7, "l.2")).to_csv("slip.csv", index=False)
    X.assign(y=y).drop(columns="wave").to_csv("partial.csv", index=False)
    status, out, _ = run(arguments)
    assert re.match(f"Error: .*{message}", status) and out == ""
    assert (tmp_path / "taken/report.html").read_text() == "precious"


def test_the_same_call_resumes_after_kill_9(run, tmp_path):
    arguments = "select table.csv --target y --search dissertation --json --out result"
    process = subprocess.Popen(
        [sys.executable, "-m", "itgam", *arguments.split(), "--jobs=1"], stderr=subprocess.DEVNULL
    )
    kept = 0
    while kept < 5:
        assert process.poll() is None
        time.sleep(0.02)
        with (
            suppress(sqlite3.Error),
            closing(sqlite3.connect("file:result/checkpoint.sqlite?mode=ro", uri=True)) as file,
        ):
            (kept,) = file.execute("SELECT count(*) FROM fits").fetchone()
    process.kill()
    process.wait()
    resumed = json.loads(run(arguments)[1])
    fresh = json.loads(run(arguments, "--force")[1])
    assert resumed.pop("fits") <= fresh.pop("fits") - kept
    assert resumed == fresh
