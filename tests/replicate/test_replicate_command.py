"""``itgam replicate``, and the parts that it keeps."""

import re
from dataclasses import replace

import pandas as pd
import pytest
from typer.testing import CliRunner

from itgam.cli import app
from itgam.errors import InputError, SetupError
from itgam.replicate import Study, franca


def command(*args):
    return CliRunner().invoke(app, ["replicate", *map(str, args)], catch_exceptions=False)


def test_a_part_is_reused_only_under_the_same_settings(tmp_path):
    study, made = Study(tmp_path, n_jobs=1), []

    def compute():
        made.append(len(made))
        return pd.DataFrame({"number": made[-1:]})

    changes = [
        {},
        {},
        {"verbose": False},
        {"seed": 1},
        {"quick": True},
        {"credit_runs": 2},
        {"n_jobs": 2},
        {},
    ]
    numbers = [replace(study, **change).part("a part", compute)["number"].item() for change in changes]
    assert numbers == [0, 0, 0, 1, 2, 3, 4, 0]


def test_mistakes_are_caught_before_any_work(tmp_path, monkeypatch):
    monkeypatch.setenv("ITGAM_DATA", str(tmp_path))
    with pytest.raises(InputError, match="Did you mean 'concrete'"):
        command("concrte", "--out", tmp_path / "out")
    with pytest.raises(InputError, match="workers"):
        command("all", "--jobs", 0, "--out", tmp_path / "out")
    with pytest.raises(SetupError, match=r"train\.Rda and test\.Rda from https://.*ITGAM_DATA"):
        command("all", "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_results_are_written_kept_and_judged_afresh(papers_data, tmp_path, monkeypatch):
    args, folder = ("symtree", "--quick", "--out", tmp_path), tmp_path / "symtree-quick"
    assert "Running symtree functions" in command(*args).stderr
    baselines = pd.read_csv(folder / "symtree-baselines.csv")
    assert baselines["LR ours"].to_numpy() == pytest.approx(baselines["LR published"].to_numpy(), abs=0.006)
    text, page = ((folder / name).read_text("utf-8") for name in ("results.md", "report.html"))
    (image,) = re.findall(r"\]\((.*?\.png)\)", text)
    assert (folder / image).read_bytes().startswith(b"\x89PNG")
    assert "quick size" in text and "data:image/png" in page and "not F6" not in page

    with pytest.raises(InputError, match="pass --force"):
        command(*args)
    # Against a figure that no method reaches, the same saved errors must get another verdict.
    monkeypatch.setattr(franca, "TABLE_2", franca.TABLE_2.replace({0.58: 0.01}))
    assert "Running" not in command(*args, "--force").stderr
    verdicts = pd.read_csv(folder / "symtree-verdicts.csv").set_index("claim")
    row = verdicts.loc["Table 2: the others reach the published error"]
    assert (row["ours"], row["verdict"]) == ("1 of 2; not F6", "differs")
