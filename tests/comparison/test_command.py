"""``itgam compare``."""

import json

import pandas as pd
import pytest
from typer.testing import CliRunner

from itgam.cli import app
from itgam.comparison import METHODS, compare
from itgam.errors import InputError
from tests.comparison.problems import easy


def run(*arguments):
    return CliRunner().invoke(app, ["compare", *map(str, arguments)], catch_exceptions=False)


def test_json_and_files_hold_the_table_of_the_function(tmp_path):
    X, y, _ = easy("binomial", 300)
    X = X.rename(columns={"wave": "<b>wave</b>"})
    X.assign(y=y)[:200].to_csv(tmp_path / "train.csv", index=False)
    X.assign(y=y)[200:].to_csv(tmp_path / "test.csv", index=False)
    arguments = [tmp_path / "train.csv", "--target", "y", "--test", tmp_path / "test.csv", "--jobs", 1]
    arguments += ["--methods", "mrmr, tree", "--methods", "backfitting", "--json", "--out", tmp_path / "out"]
    printed = json.loads(run(*arguments).stdout)
    expected = compare(X[:200], y[:200], X[200:], y[200:], methods=["mrmr", "tree", "backfitting"], n_jobs=1)
    assert (printed["metric"], printed["scored_rows"], printed["methods"][0]["lower"]) == ("auc", 100, None)
    for table in (pd.DataFrame(printed["methods"]), pd.read_csv(tmp_path / "out" / "comparison.csv")):
        columns = ["auc", "lower", "upper", "max_concurvity"]
        pd.testing.assert_frame_equal(table.set_index("method")[columns], expected.table[columns])
    report = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "&lt;b&gt;wave" in report and "<b>wave" not in report
    with pytest.raises(InputError, match="pass --force"):
        run(*arguments)


def test_help_names_every_method():
    text = run("--help").stdout.lower()
    assert [name for name in METHODS if name not in text] == []
