"""What a column is taken to hold, and its encoding."""

from datetime import time, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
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


DAYS = np.arange(1, 31)
DATES = pd.Series(pd.to_datetime(DAYS, unit="D"))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (pd.to_timedelta(DAYS, unit="D"), DAYS),
        (pd.Series([timedelta(days=int(day)) for day in DAYS], dtype=object), DAYS),
        (pd.to_timedelta(DAYS, unit="D").astype(pd.ArrowDtype(pa.duration("s"))), DAYS),
        (pd.to_timedelta(DAYS, unit="D").astype(str), DAYS),
        ([time(0, minute) for minute in DAYS], DAYS / 1440),
        (DATES.dt.to_period("D"), DAYS),
        (DATES.dt.to_period("D").astype(object), DAYS),
        (pd.period_range("1970-01", periods=3, freq="M"), [0, 31, 59]),
        (DATES.dt.date, DAYS),
        (DATES.astype(pd.ArrowDtype(pa.date32())), DAYS),
        (DATES.dt.strftime("%Y-%m-%d"), DAYS),
        (DATES.dt.strftime("%Y-%m-%dT06:00+06:00"), DAYS),
        (DATES.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"), DAYS),
        (["1970-01", "1970-02", "1970-03"], [0, 31, 59]),
    ],
)
def test_times_and_durations_of_any_type_count_days(values, expected):
    frame = pd.DataFrame({"x": values}).reindex(range(len(expected) + 1))
    (column,), _ = describe_columns(frame)
    days = column.encode(frame)
    np.testing.assert_allclose(days, [*expected, np.nan])
    np.testing.assert_allclose(column.encode(column.decode(days).to_frame("x")), days)


def test_seasons_are_labels_and_a_word_among_dates_is_reported():
    (seasons,), _ = describe_columns(pd.DataFrame({"x": ["2010-11", "2011-12", "2012-13"]}))
    assert seasons.kind == "category"
    with pytest.raises(InputError, match="'soon' in row 30, where a date"):
        describe_columns(pd.DataFrame({"x": [*DATES.astype(str), "soon"]}))


def test_times_keep_or_lack_a_zone_as_in_training():
    plain, zoned = DATES.to_frame("x"), DATES.dt.tz_localize("Asia/Tokyo").to_frame("x")
    for training, later, fault in ((zoned, plain, "without a time zone"), (plain, zoned, "with a time zone")):
        with pytest.raises(InputError, match=fault):
            describe_columns(training)[0][0].encode(later)
    assert [Column("x", "date").encode(frame)[0] for frame in (plain, zoned)] == [1, 1 - 9 / 24]


def test_durations_are_refused_where_training_had_numbers():
    (hours,), _ = describe_columns(pd.DataFrame({"x": [1.5, 36]}))
    with pytest.raises(InputError, match="holds durations"):
        hours.encode(pd.DataFrame({"x": [timedelta(hours=36)]}))


def test_text_is_a_category_even_when_it_is_digits():
    codes = [str(code) for code in range(100, 160)] * 3
    frame = pd.DataFrame(
        {
            "codes": codes,
            "padded": [*(f"0{code}" for code in codes[1:]), "unknown"],
            "decimals": [f"{code}.5" for code in codes],
            "all different": [str(7 * i) for i in range(180)],
        }
    )
    columns, left_out = describe_columns(frame)
    assert [column.kind for column in columns] == ["category", "category", "number"]
    assert "make the column numeric" in left_out["all different"]
    assert describe_columns(frame, keep=["all different"])[1] == {}
