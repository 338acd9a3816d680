"""Row numbers are left out, and real inputs that count up are not."""

import numpy as np
import pandas as pd
import pytest

from itgam import SymTreeRegressor
from itgam.data.columns import describe_columns
from itgam.data.reading import read_table

COUNTER = np.arange(1, 201)
SAMPLES = {
    "whole": lambda frame: frame,
    "shuffled half": lambda frame: frame.sample(frac=0.5, random_state=0),
    "last rows": lambda frame: frame.iloc[60:],
    "bootstrap": lambda frame: frame.sample(frac=1, replace=True, random_state=0),
}


def table(name, values):
    return pd.DataFrame({name: values, "other": np.random.default_rng(0).normal(size=len(values))})


@pytest.mark.parametrize("sample", SAMPLES)
@pytest.mark.parametrize(
    ("name", "values"),
    [
        *((name, COUNTER) for name in ("rownames", "Unnamed: 0", "X", "...1", "index", "patient", "Sorszám")),
        ("case", COUNTER + 100_000.0),
        ("PassengerId", COUNTER**2),
        ("policy_no", COUNTER * 10),
        ("ID", COUNTER + 1800),
    ],
)
def test_row_numbers_are_left_out(name, values, sample):
    columns, left_out = describe_columns(SAMPLES[sample](table(name, values)))
    assert [column.name for column in columns] == ["other"]
    assert "To use it" in left_out[name]


@pytest.mark.parametrize("sample", SAMPLES)
@pytest.mark.parametrize(
    ("name", "values"),
    [
        *((name, COUNTER) for name in ("x", "x0", "t", "day", "DaysSinceStart", "dose_mg", "Weg (mm)")),
        ("Jahr", COUNTER + 1820),
        ("setting", COUNTER * 2),
        ("setting", COUNTER[:20]),
        ("setting", COUNTER - 100),
        ("setting", np.repeat(COUNTER[:50], 4)),
        ("school_id", np.repeat(COUNTER[:50], 4)),
        ("acid", COUNTER**2),
        ("reynolds_number", COUNTER**2),
        ("Id", COUNTER / 7),
    ],
)
def test_real_inputs_are_kept(name, values, sample):
    assert describe_columns(SAMPLES[sample](table(name, values)))[1] == {}


@pytest.mark.parametrize("seed", range(10))
def test_the_target_tells_a_sorted_table_from_a_law(seed):
    random, frame = np.random.default_rng(seed), table("x0", COUNTER)
    noise = random.normal(size=len(COUNTER))
    rows = random.permutation(len(COUNTER))[:150]

    def left_out(target):
        return list(describe_columns(frame.iloc[rows], target=target[rows].astype(float))[1])

    for target in (np.sort(noise), -np.sort(np.exp(noise)), np.sort(noise > 0)):
        assert left_out(target) == ["x0"]
    for target in (COUNTER**2, 1 / COUNTER, 3 * COUNTER + noise / 2, COUNTER + 20 * noise, noise):
        assert left_out(target) == []


def test_the_ways_to_keep_row_numbers(tmp_path):
    frame = table("id", COUNTER)
    frame.to_csv(tmp_path / "table.csv", index=False)
    assert describe_columns(frame, keep=["id"])[1] == {}
    assert describe_columns(frame, keep_row_numbers=True)[1] == {}
    assert describe_columns(frame[["id"]])[1] == {}
    assert describe_columns(read_table(tmp_path / "table.csv", numeric=["ID"]).iloc[::-1])[1] == {}


def test_symtree_uses_row_numbers_only_on_request():
    frame, model = table("id", COUNTER), SymTreeRegressor(max_terms=1, functions=[])
    assert "id" not in model.fit(frame, 2 * frame.id).text()
    assert "Left out id" in str(model.summary())
    assert model.set_params(keep=["id"]).fit(frame, 2 * frame.id).text() == "2*id"
    with pytest.raises(ValueError, match="Did you mean 'id'"):
        model.set_params(keep=["idd"]).fit(frame, frame.id)
