"""Files that store types, written by R, pyreadstat and Arrow themselves."""

import sys
import zipfile
from datetime import date, time
from decimal import Decimal

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from itgam.data.columns import Column, describe_columns
from itgam.data.reading import read_table
from itgam.errors import InputError, SetupError
from tests.literal import run_r

R_FILES = """
d <- data.frame(y = c(1.5, 2, 4))
bits <- as.integer(c(10, 0, -3, -1, 0, NA))  # the low and high halves of 10, -3 and NA
d$big <- structure(readBin(writeBin(bits, raw(), endian = "little"), "double", 3, endian = "little"), class = "integer64")
d$series <- ts(c(5, 6, 8), start = c(2020, 2), frequency = 12)
d$clock <- as.POSIXlt(c("2024-01-31 10:30:00", "2024-07-01 00:00:00", NA), tz = "UTC")
d$clock_in_tokyo <- as.POSIXlt(c("2024-01-31 10:30:00", "2024-07-01 00:00:00", NA), tz = "Asia/Tokyo")
d$tokyo <- as.POSIXct(d$clock_in_tokyo)
d$hours <- as.difftime(c(36, 6, NA), units = "hours")
d$weeks <- as.difftime(c(1L, 2L, NA), units = "weeks")
d$scaled <- scale(c(1, 2, 3))
d$with_na <- addNA(factor(c("b", NA, "a"), c("b", "a")))
d$with_gap <- ordered(c("low", NA, "high"), c("low", "high"))
d$as_is <- I(c(1L, NA, 3L))
d$truth <- c(TRUE, NA, FALSE)
d$town <- c("Gy\\u0151r", NA, "Pest")
d$sex <- structure(c(2, 1, 2), labels = c(male = 1, female = 2), class = c("haven_labelled", "vctrs_vctr", "double"))
d$pair <- cbind(u = 1:3, v = 4:6)
d$inner <- data.frame(w = c(7, 8, 9))
d$lists <- list(1, 2:3, "a")
saveRDS(d, file.path(folder, "classes.rds"))
saveRDS(data.frame(a = 1:2, a = 3:4, check.names = FALSE), file.path(folder, "twice.rds"))
saveRDS(list(train = cars, test = head(cars)), file.path(folder, "list.rds"))
linear <- lm(dist ~ speed, cars); smooth <- gam(dist ~ s(speed), data = cars); counts <- glm(dist ~ speed, poisson, cars)
helper <- compiler::cmpfun(function(x) sum(x, 1)); place <- list(new.env(), .BaseNamespaceEnv, as.environment("package:stats"))
mixed <- nlme::lme(distance ~ age, nlme::Orthodont); tree <- rpart::rpart(dist ~ speed, cars)
bytes <- as.raw(1:3); stops <- cars
save(mixed, tree, linear, smooth, counts, helper, place, bytes, stops, file = file.path(folder, "workspace.RData"))
list(dist = cars$dist)
"""


@pytest.fixture(scope="module")
def r_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("r")
    return folder, run_r(f'folder <- "{folder.as_posix()}"\n{R_FILES}')


def cells(values):
    return [None if pd.isna(value) else value for value in values]


def test_r_classes_keep_their_meaning(r_files):
    with pytest.warns(UserWarning, match="Left out column 'lists'"):
        table = read_table(r_files[0] / "classes.rds")
    clock = [pd.Timestamp("2024-01-31 10:30"), pd.Timestamp("2024-07-01")]
    tokyo = [stamp.tz_localize("Asia/Tokyo") for stamp in clock]
    assert {name: cells(values) for name, values in table.items()} == {
        "y": [1.5, 2, 4],
        "big": [10, -3, None],
        "series": [5, 6, 8],
        "clock": [*clock, None],
        "clock_in_tokyo": [*tokyo, None],
        "tokyo": [*tokyo, None],
        "hours": [pd.Timedelta(hours=36), pd.Timedelta(hours=6), None],
        "weeks": [pd.Timedelta(days=7), pd.Timedelta(days=14), None],
        "scaled": [-1, 0, 1],
        "with_na": ["b", None, "a"],
        "with_gap": ["low", None, "high"],
        "as_is": [1, None, 3],
        "truth": [True, None, False],
        "town": ["Győr", None, "Pest"],
        "sex": ["female", "male", "female"],
        "pair.u": [1, 2, 3],
        "pair.v": [4, 5, 6],
        "inner.w": [7, 8, 9],
    }
    assert table.with_gap.cat.ordered and list(table.with_na.cat.categories) == ["b", "a"]
    assert describe_columns(table)[1] == {}


def test_a_data_frame_is_found_among_other_r_objects(r_files):
    folder, truth = r_files
    np.testing.assert_equal(read_table(folder / "workspace.RData").dist.to_numpy(), truth["dist"])
    assert len(read_table(folder / "list.rds", sheet="test")) == 6
    with pytest.raises(InputError, match="2 columns are named 'a'"):
        read_table(folder / "twice.rds")


def test_a_difftime_is_not_taken_for_the_plain_numbers_of_training(r_files):
    with pytest.raises(InputError, match="a duration, but the training rows had plain numbers"):
        read_table(r_files[0] / "classes.rds", like=[Column("hours", "number")], note=lambda sentence: None)


@pytest.mark.parametrize("suffix", ["parquet", "feather"])
def test_arrow_types(tmp_path, suffix):
    table = pd.DataFrame(
        {
            "wait": pd.to_timedelta([36, 6], unit="h"),
            "month": pd.period_range("1970-01", periods=2, freq="M"),
            "at": [time(6), time(18)],
            "price": [Decimal("1.10"), Decimal("2.25")],
        }
    )
    getattr(table, f"to_{suffix}")(path := tmp_path / f"table.{suffix}")
    table = read_table(path)
    values = [list(column.encode(table)) for column in describe_columns(table)[0]]
    assert values == [[1.5, 0.25], [0, 31], [0.25, 0.75], [1.1, 2.25]]


SURVEY = pd.DataFrame(
    {
        "GRADE": [3, 1, 2, 1],
        "AGE": [30, 99, 41, 52],
        "PAY": [1.234, np.nan, 2.5, 4],
        "TOWN": ["Pest", "", "Buda", "Pest"],
        "SEEN": [date(2024, 1, day) for day in (1, 2, 3, 31)],
    }
)
LABELS = {"GRADE": {1: "poor", 2: "fair", 3: "good"}, "AGE": {99: "refused"}}
WRITERS = {
    "dta": pyreadstat.write_dta,
    "sav": pyreadstat.write_sav,
    "zsav": lambda *given, **options: pyreadstat.write_sav(*given, compress=True, **options),
    "por": pyreadstat.write_por,
    "xpt": pyreadstat.write_xport,
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_statistical_files_give_the_table(tmp_path, suffix):
    WRITERS[suffix](SURVEY, path := tmp_path / f"survey.{suffix}")
    expected = SURVEY.assign(SEEN=pd.to_datetime(SURVEY.SEEN), TOWN=["Pest", None, "Buda", "Pest"])
    table = read_table(path).reset_index(drop=True)
    assert table.SEEN.dtype.kind == "M"
    pd.testing.assert_frame_equal(table.astype(expected.dtypes), expected)


@pytest.mark.parametrize("suffix", ["dta", "sav"])
def test_value_labels(tmp_path, suffix):
    WRITERS[suffix](SURVEY, path := tmp_path / f"survey.{suffix}", variable_value_labels=LABELS)
    with pytest.warns(UserWarning, match="'AGE' as numbers.*99 is 'refused'"):
        table = read_table(path)
    assert (list(table.GRADE), list(table.AGE)) == (["good", "poor", "fair", "poor"], [30, 99, 41, 52])
    assert list(table.GRADE.cat.categories) == ["poor", "fair", "good"]
    declared = read_table(path, numeric=["grade"], categorical=["age"])
    assert (list(declared.GRADE), list(declared.AGE)) == ([3, 1, 2, 1], ["30", "refused", "41", "52"])
    for training in (table, declared):
        columns, _ = describe_columns(training)
        later = read_table(path, like=columns)
        np.testing.assert_equal([c.encode(later) for c in columns], [c.encode(training) for c in columns])


def test_codes_that_spss_declares_missing_are_missing(tmp_path):
    pyreadstat.write_sav(
        SURVEY, tmp_path / "a.sav", variable_value_labels=LABELS, missing_ranges={"AGE": [99]}
    )
    assert cells(read_table(tmp_path / "a.sav").AGE) == [30, None, 41, 52]


def test_a_choice_of_files_in_an_archive(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "tables.zip", "w") as archive:
        archive.writestr("data/train.csv", "x,y\n1,2\n")
        archive.writestr("__MACOSX/data/._train.csv", "\0")
        archive.writestr("data/test.parquet", pd.DataFrame({"x": [3]}).to_parquet())
    with pytest.raises(InputError, match="holds 2 files"):
        read_table(path)
    assert list(read_table(path, sheet="data/test.parquet").x) == [3]


@pytest.mark.parametrize(("name", "package"), [("table.sav", "pyreadstat"), ("table.ods", "python_calamine")])
def test_a_reader_that_is_not_installed_is_named_with_its_extra(name, package, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, package, None)
    (tmp_path / name).touch()
    with pytest.raises(SetupError, match=f"extra 'formats'.*pip install {package}"):
        read_table(tmp_path / name)
