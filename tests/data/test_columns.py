"""What a column is taken to hold, and its encoding."""

import numpy as np
import pandas as pd
import pytest

from itgam.data.columns import MAX_LEVELS, Column, as_numbers, describe_columns
from itgam.errors import InputError


def test_kinds_and_the_columns_left_out():
    frame = pd.DataFrame(
        {
            "x": np.arange(30.0),
            "when": pd.date_range("1970-01-02", periods=30),
            "group": ["b", "a", None] * 10,
            "code": ["1", "2"] * 15,
            "id": [f"P{i}" for i in range(30)],
            "same": 1,
            "gap": np.nan,
        }
    )
    columns, left_out = describe_columns(frame)
    assert [column.kind for column in columns] == ["number", "date", "category", "category"]
    assert left_out == {
        "id": "looks like an identifier (30 different labels)",
        "same": "constant",
        "gap": "empty",
    }
    np.testing.assert_equal(columns[1].encode(frame)[:2], [1, 2])
    np.testing.assert_equal(columns[2].encode(frame)[:3], [1, 0, np.nan])


@pytest.mark.parametrize("rows", [4, 100])
def test_a_stray_word_is_reported_with_its_index_label(rows):
    frame = pd.DataFrame({"x": [*map(str, range(rows)), "n.d."]}, index=range(2, rows + 3))
    with pytest.raises(InputError, match=f"'n.d.' in row {rows + 2}"):
        describe_columns(frame)
    assert describe_columns(frame.iloc[-3:], categorical=["x"])[0][0].levels[-1] == "n.d."


@pytest.mark.parametrize("dtype", ["int64", "float64", "float32", "Int32", "str"])
def test_a_code_is_one_level_whatever_its_type(dtype):
    frame = pd.DataFrame({"x": [2, 1]}).astype(dtype)
    assert list(Column("x", "category", ("1", "2")).encode(frame)) == [1, 0]


def test_infinity_and_too_many_levels_are_refused():
    with pytest.raises(InputError, match="'inf' in row 1"):
        as_numbers(pd.Series([1, np.inf], name="x"))
    with pytest.raises(InputError, match=f"the limit is {MAX_LEVELS}"):
        describe_columns(pd.DataFrame({"x": [f"L{i}" for i in range(MAX_LEVELS + 1)] * 3}))
