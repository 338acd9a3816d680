"""Runs that meet another run, a full disk or a late failure, and output that is not in UTF-8."""

import json
import os
import resource
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

import itgam
from itgam.cli import main, output
from itgam.data.writing import reserve
from itgam.report import gam
from itgam.selection.checkpoint import Checkpoint
from tests.tables import TRUE_FEATURES, mixed

X, y = mixed()
LAW = 3 * X.wave + X.flag


@pytest.fixture(autouse=True)
def _tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X.assign(y=y).to_csv("table.csv", index=False)
    X[["wave", "flag"]].assign(y=LAW).to_csv("law.csv", index=False)


def status_of(arguments):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as stop:
        patch.setattr(sys, "argv", ["itgam", *arguments.split()])
        patch.setattr(output, "notes", [])
        main()
    return stop.value.code


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@contextmanager
def files_no_larger_than(size):
    """A write fails part of the way, as it does on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("command", ["select", "formula", "compare"])
def test_a_test_table_without_a_column_is_refused_before_the_search(command, monkeypatch):
    for search in ("itgam.HGHSRegressor.fit", "itgam.SymTreeRegressor.fit", "itgam.comparison.compare"):
        monkeypatch.setattr(search, lambda *_, **__: pytest.fail("the search began"))
    X.assign(y=y).drop(columns="wave").to_csv("partial.csv", index=False)
    assert "partial.csv has no column 'wave'" in status_of(
        f"{command} table.csv --target y --test partial.csv"
    )


@pytest.mark.parametrize("command", ["select", "formula", "compare"])
def test_a_second_run_into_one_folder_is_refused(command):
    with reserve(Path("result", output.REPORT)):
        assert "Another run is going" in status_of(f"{command} law.csv --target y --out result --force")
    assert contents("result") == {}


def test_a_failure_after_the_search_keeps_the_model(monkeypatch, capsys):
    def fail(*_):
        raise itgam.InputError("No report.")

    with monkeypatch.context() as patch:
        patch.setattr(gam, "gam_report", fail)
        assert status_of("select table.csv --target y --out result") == "Error: No report."
    assert "kept in result/unfinished.itgam" in capsys.readouterr().err
    assert set(contents("result")) == {"unfinished.itgam", "checkpoint.sqlite"}
    assert itgam.load("result/unfinished.itgam").selected_features_ == TRUE_FEATURES
    assert status_of("select table.csv --target y --out result --json") == 0
    assert json.loads(capsys.readouterr().out)["fits"] == 0
    assert set(contents("result")) == {"model.itgam", "report.html", "contrasts.csv"}


def test_a_full_disk_leaves_no_model_beside_another_models_report(capsys):
    assert status_of("formula law.csv --target wave --out result") == 0
    before = contents("result")
    with files_no_larger_than(len(before["report.html"]) // 2):
        status = status_of("formula law.csv --target y --out result --force")
    assert "File too large" in status and "result/report.html" in status
    assert_allclose(itgam.load("result/unfinished.itgam").predict(X), LAW, atol=1e-9)
    Path("result/unfinished.itgam").unlink()
    assert contents("result") == before


def test_a_search_outlives_a_checkpoint_on_a_full_disk():
    expected = itgam.HGHSRegressor().fit(X, y)
    Checkpoint("fits.sqlite", "").close()
    no_room = files_no_larger_than(Path("fits.sqlite").stat().st_size)
    with pytest.warns(UserWarning, match="checkpoint fits.sqlite failed") as caught, no_room:
        model = itgam.HGHSRegressor(checkpoint="fits.sqlite", verbose=False).fit(X, y)
    assert len(caught) == 1 and model.candidates_.equals(expected.candidates_)


def test_redirected_output_keeps_what_a_code_page_lacks():
    X[["wave"]].rename(columns={"wave": "Δx"}).assign(y=3 * X.wave).to_csv("greek.csv", index=False)
    command = [sys.executable, "-m", "itgam", "formula", "greek.csv", "--target=y", "--encoding=utf-8"]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1250"})
    assert done.returncode == 0, done.stderr
    assert "R²" in done.stdout.decode() and "3*Δx" in done.stdout.decode()
