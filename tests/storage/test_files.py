"""The model file."""

import io
import json
import re
import zipfile
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import itgam
from itgam import GAMRegressor, HGHSClassifier, InputError, SymTreeRegressor
from itgam.schema import RECORDS
from itgam.storage.schema import MODELS, schema
from tests.tables import mixed

X, y = mixed()
STORED = sorted(Path(__file__).parent.glob("format-*/*.itgam"))


@pytest.fixture(scope="module")
def classifier():
    table = X.assign(
        day=pd.Timestamp("2024-01-01") + pd.to_timedelta(X.pipe(lambda X: X.wave * 300).round(), "D")
    )
    table = table.drop(columns=["wave", "echo"]).assign(bend=X.bend.mask(X.index % 9 == 0))
    return table, HGHSClassifier(force_in=["flag"]).fit(table, np.where(y > 0, "yes", "no"))


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        members = change({name: archive.read(name) for name in archive.namelist()})
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def test_a_selection_comes_back_whole(classifier, tmp_path):
    table, model = classifier
    model.explain()
    model.save(tmp_path / "model.itgam")
    loaded = itgam.load(tmp_path / "model.itgam")
    assert (type(loaded), loaded.get_params(), loaded.summary()) == (
        type(model),
        model.get_params(),
        model.summary(),
    )
    assert_array_equal(loaded.predict(table), model.predict(table))
    assert_array_equal(
        loaded.predict_proba(table, return_std=True)[1], model.predict_proba(table, return_std=True)[1]
    )
    for part in (lambda m: m.candidates_, lambda m: m.history_, lambda m: m.explain(), lambda m: m.effects()):
        pd.testing.assert_frame_equal(part(loaded), part(model))
    with pytest.raises(InputError, match="needs the training rows"):
        loaded.stability()
    model.to_formula().save(tmp_path / "formula.itgam")
    assert_array_equal(
        itgam.load(tmp_path / "formula.itgam").predict_proba(table), model.to_formula().predict_proba(table)
    )


def test_a_formula_with_a_function_of_ones_own(tmp_path):
    def softplus(z):
        return np.logaddexp(0, z)

    model = SymTreeRegressor(functions=[softplus]).fit(X, 2 * softplus(X.noise))
    model.save(tmp_path / "model.itgam")
    with pytest.raises(InputError, match="'softplus'"):
        itgam.load(tmp_path / "model.itgam")
    loaded = itgam.load(tmp_path / "model.itgam", functions=[softplus])
    assert_array_equal(loaded.predict(X), model.predict(X))
    assert loaded.equations_.equals(model.equations_)


def test_it_holds_no_training_rows(tmp_path):
    GAMRegressor().fit(X, y).save(tmp_path / "model.itgam")
    with zipfile.ZipFile(tmp_path / "model.itgam") as archive:
        arrays = [
            np.load(io.BytesIO(archive.read(name))) for name in archive.namelist() if name.endswith(".npy")
        ]
        assert len(archive.read("model.json")) < 12_000
    assert not any(np.isin(array, y).any() for array in arrays)
    for column in ("wave", "bend", "noise"):
        assert not any(np.isclose(a.ravel()[:, None], X[column].to_numpy(), 0, 1e-12).any() for a in arrays)


def test_nothing_is_overwritten_unasked_or_by_half(classifier, tmp_path, monkeypatch):
    path = tmp_path / "model.itgam"
    path.write_text("precious")
    with pytest.raises(InputError, match="already exists"):
        classifier[1].save(path)
    monkeypatch.setattr("os.fsync", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        classifier[1].save(path, overwrite=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["precious"]


def test_damaged_newer_and_foreign_files_are_refused(classifier, tmp_path):
    path = tmp_path / "model.itgam"
    classifier[1].save(path)
    whole = path.read_bytes()
    for length in (0, 100, len(whole) // 2, len(whole) - 5):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match="cut off or damaged"):
            itgam.load(path)
    pickled = io.BytesIO()
    np.save(pickled, np.array([print], dtype=object))
    for change, message in (
        (
            lambda m: m | {"model.json": json.dumps(json.loads(m["model.json"]) | {"format_version": 99})},
            "has format 99",
        ),
        (lambda m: m | {"model.json": m["model.json"].replace(b'"Basis"', b'"Popen"')}, "not an itgam model"),
        (lambda m: m | {"arrays/1.npy": pickled.getvalue()}, "allow_pickle"),
    ):
        path.write_bytes(whole)
        rewritten(path, change)
        with pytest.raises(InputError, match=message):
            itgam.load(path)


@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_files_of_every_format_still_open(path):
    """These were saved from a simulated table, with their predictions. They are never to be written again."""
    rows, model = pd.read_csv(path.with_name("rows.csv")), itgam.load(path)
    assert_allclose(model.predict(rows), rows[path.stem], rtol=1e-9)
    basis = "dissertation" if path.parent.name == "format-1" else "adaptive"
    assert getattr(model, "basis", basis) == basis
    assert len(model.summary().table) and model.plot().axes


def test_what_is_saved_does_not_depend_on_what_was_asked(tmp_path):
    model = HGHSClassifier().fit(X, y > 0)
    model.save(tmp_path / "first.itgam")
    explanation, model.stray_ = model.explain(), 1
    model.tradeoff(limits=[0.3])
    model.save(tmp_path / "second.itgam")
    assert (tmp_path / "first.itgam").read_bytes() == (tmp_path / "second.itgam").read_bytes()
    pd.testing.assert_frame_equal(itgam.load(tmp_path / "first.itgam").explain(), explanation)


def test_the_schema_is_that_of_the_docs():
    page = (Path(__file__).parents[2] / "docs" / "model-format.md").read_text("utf-8")
    rows = re.findall(r"^\| `([^`]+)` \|(.*)\|$", page.partition("## Schema")[2], re.MULTILINE)
    assert {name: re.findall(r"`([^`]+)`", keys) for name, keys in rows} == schema()


def test_no_field_of_a_stored_class_is_left_out():
    for record in RECORDS.values():
        if is_dataclass(record.cls) and record.cls not in MODELS and not hasattr(record.cls, "from_dict"):
            assert {field.name for field in fields(record.cls)} == set(record.attributes.values())
