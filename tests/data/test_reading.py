"""Ambiguous files, the options that settle them, and second tables."""

from datetime import time, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest

from itgam.data.columns import Column, describe_columns
from itgam.data.reading import find_column, read_table
from itgam.errors import InputError


@pytest.fixture
def notes():
    return []


@pytest.fixture
def read(tmp_path, notes):
    def read(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, note=notes.append, **options)

    return read


def test_a_clean_file_has_no_notes_and_its_own_row_numbers(read, notes):
    table = read("x,y\n1.234,2\n5.678,4\n")
    assert table.to_dict() == {"x": {2: 1.234, 3: 5.678}, "y": {2: 2, 3: 4}}
    assert notes == []


@pytest.mark.parametrize(
    ("text", "with_point", "with_comma"),
    [("x;y\n1.234;2\n", 1.234, 1234), ("x;y\n1,234;2\n", 1234, 1.234), ('x,y\n"1,234",2\n', 1234, 1.234)],
)
def test_three_digits_after_a_mark_need_the_option(read, text, with_point, with_comma):
    with pytest.raises(InputError, match=r"'1.234' in row 2.*decimal option"):
        read(text)
    assert (read(text, decimal=".").x[2], read(text, decimal=",").x[2]) == (with_point, with_comma)


def test_another_column_settles_the_mark_and_the_order(read):
    row = read("a;b;c;d\n1.234;2,5;01/02/2024;13/02/2024\n").loc[2]
    assert (row.a, row.c) == (1234, pd.Timestamp("2024-02-01"))


def test_an_option_never_overrides_what_a_cell_proves(read):
    with pytest.raises(InputError, match=r"'2.5' in row 2"):
        read("x;y\n2.5;1\n", decimal=",")
    with pytest.raises(InputError, match="'13/02/2024' in row 2"):
        read("x;y\n13/02/2024;1\n", day_first=False)


@pytest.mark.parametrize(("day_first", "date"), [(True, "2024-02-01"), (False, "2024-01-02")])
def test_day_first(read, day_first, date):
    assert read("when,y\n01/02/2024,1\n", day_first=day_first).when[2] == pd.Timestamp(date)


def test_dates_in_both_orders_are_refused(read):
    with pytest.raises(InputError, match="'01/15/2024' in row 4"):
        read("when,y\n13/01/2024,1\n14/01/2024,2\n01/15/2024,3\n")


def test_zones_become_utc(read):
    assert read("when,y\n2024-01-01T01:30+01:00,1\n").when[2] == pd.Timestamp("2024-01-01 00:30Z")


def test_labels_that_look_like_gaps(read):
    table = read("country,cover,metal,x\nNA,None,Na,None\nZA,Full,NA,1\nBW,-,Fe,2\n")
    assert list(table.country) == ["NA", "ZA", "BW"]
    assert list(table.cover) == ["None", "Full", "-"]
    assert (list(table.metal.isna()), list(table.x.isna())) == ([False, True, False], [True, False, False])


def test_labels_that_look_like_dates_or_totals_stay(read):
    table = read("grade,version,y\naverage,1.2.10,1\ngood,1.3.11,2\naverage,2.1.12,3\n")
    assert list(table.version) == ["1.2.10", "1.3.11", "2.1.12"]


def test_a_stray_word_in_a_short_column_is_reported_unless_declared(read):
    text = "rooms,y\n01,1\n2,2\nmany,3\n3,4\n"
    with pytest.raises(InputError, match="'many' in row 4"):
        read(text)
    assert list(read(text, categorical=["Rooms"]).rooms.cat.categories) == ["01", "2", "3", "many"]
    assert list(read(text, exclude=["ROOMS"])) == ["y"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["01234", "90210", "10001"], ["01234", "90210", "10001"]),
        (["030", "0221", "89"], ["030", "0221", "89"]),
        (['="01234"', '="90210"', "'00501"], ["01234", "90210", "00501"]),
        (["01234", "90210", "10001", "abroad"], ["01234", "90210", "10001", "abroad"]),
        (["0", "10", "200"], [0, 10, 200]),
        (["07", "5", "12"], [7, 5, 12]),
        (["01", "02", "2.5"], [1, 2, 2.5]),
    ],
)
def test_codes_with_leading_zeros_stay_text(read, cells, expected):
    text = "x,y\n" + "".join(f"{cell},1\n" for cell in cells)
    table = read(text)
    assert list(table.x) == expected
    columns, _ = describe_columns(table)
    np.testing.assert_equal(columns[0].encode(read(text, like=columns)), columns[0].encode(table))


def test_the_numeric_option_overrides_leading_zeros_and_stored_text(read, notes):
    assert list(read("x,y\n007,1\n012,2\n", numeric=["x"]).x) == [7, 12]
    stored = pd.DataFrame({"x": ["7", "12"]}).to_parquet()
    assert list(read(stored, "table.parquet", numeric=["x"]).x) == [7, 12]
    assert notes == []
    assert list(read(stored, "table.parquet").x) == ["7", "12"]
    assert "numeric option" in notes[0]


def test_codes_among_words_are_labels_with_a_note(read, notes):
    assert set(read("doors,y\n" + "2,1\n4,2\n5+,3\n" * 4).doors) == {"2", "4", "5+"}
    assert "'5+' in row 4" in notes[0]


def test_a_declared_category_keeps_its_letter_case(read):
    assert list(read("gene,y\nAA,1\nAa,2\naa,3\n", categorical=["gene"]).gene) == ["AA", "Aa", "aa"]


def test_a_cell_may_span_lines(read):
    assert list(read('x,remark,y\n1,"two\nlines, here",2\n3,one,4\n').remark) == ["two lines, here", "one"]


def test_a_narrow_table_keeps_its_names_and_its_last_row(read):
    assert read("Author,Ann\n\ng,y\na,1\nb,2\nc,\n").g.to_dict() == {4: "a", 5: "b", 6: "c"}


def test_lost_digits_are_noted(read, notes):
    assert read("account,y\n12345678901234567891,1\n").account[2] == float(12345678901234567891)
    assert "16 digits" in notes[0]


def test_one_column(read):
    assert list(read("full name\nAnn Lee\nBo Ek\n")) == ["full name"]
    assert list(read("when due\n2024-01-01\n2024-01-02\n")) == ["when due"]
    assert list(read("x\n1.234\n2.345\n").x) == [1.234, 2.345]


@pytest.mark.parametrize("text", ["Δx", "ER−", "µm²", "Győr", "Ø", "≥5", "×÷±§", "年齢", "Ã©", "½°"])
def test_valid_utf8_is_read_as_utf8(read, notes, text):
    table = read(f"{text},y\nx{text},1\n")
    assert (table.columns[0], table.iloc[0, 0], notes) == (text, f"x{text}", [])


def test_header_row_delimiter_and_encoding(read):
    assert list(read("2023,2024\n1,2\n", header_row=1)) == ["2023", "2024"]
    assert read("város:y\nGyőr:1\n".encode("cp1250"), encoding="cp1250", delimiter=":").város[2] == "Győr"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoding": "klingon"}, "encoding 'klingon'"),
        ({"decimal": ";"}, "decimal option"),
        ({"delimiter": "tab"}, "one character"),
        ({"header_row": 9}, "Row 9 is empty"),
        ({"categorical": ["weigth"]}, "Did you mean 'weight'"),
        ({"numeric": ["y"], "categorical": ["Y"]}, "both numeric and categorical"),
        ({"name": "table.numbers"}, "Save the table as"),
        ({"name": "table.xls"}, "cannot be read as an Excel"),
        ({"name": "table.sav"}, "cannot be read as an SPSS"),
        ({"name": "table.csv.gz"}, "cannot be read as a .gz"),
        ({"name": "table.xlsx"}, "cannot be read as an Excel"),
        ({"name": "table.parquet"}, "cannot be read as Parquet"),
        ({"name": "table.rds"}, "cannot be read as an R file"),
    ],
)
def test_wrong_options_and_formats(read, options, message):
    with pytest.raises(InputError, match=message):
        read("weight,y\n1,2\n", **options)


@pytest.mark.parametrize("name", ["absent.csv", "absent.xlsx", "absent.rds", "absent.parquet", "."])
def test_a_path_that_is_no_file(tmp_path, name):
    with pytest.raises(InputError, match="cannot be opened"):
        read_table(tmp_path / name)


def workbook(tmp_path, merge=None, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if merge:
        sheet.merge_cells(merge)
    book.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


def test_a_choice_of_sheets(tmp_path):
    path = workbook(tmp_path, Train=[["x", "y"], [1, 2]], Test=[["x", "y"], [1.234, "2,5"]])
    with pytest.raises(InputError, match=r"'Train', 'Test'.*sheet option"):
        read_table(path)
    assert list(read_table(path, sheet="test", decimal=",").loc[2]) == [1.234, 2.5]


def test_cells_merged_downwards_fill_their_rows(tmp_path):
    path = workbook(tmp_path, merge="A2:A3", Data=[["site", "y"], ["a", 1], [None, 2], ["b", 3]])
    assert list(read_table(path).site) == ["a", "a", "b"]


def test_cells_stored_as_numbers_are_never_ambiguous(tmp_path):
    rows = [["a", "b", "mixed"], [1.234, "2,5", 1.125], [5.678, "3,5", "0,5"]]
    for options in ({}, {"decimal": ","}):
        table = read_table(workbook(tmp_path, Data=rows), **options)
        assert table.to_dict("list") == {"a": [1.234, 5.678], "b": [2.5, 3.5], "mixed": [1.125, 0.5]}


def test_percent_formats_and_durations_in_a_workbook(tmp_path):
    rows = [
        ["rate", "wait", "at"],
        [0.01234, timedelta(hours=36), time(6)],
        ["5%", timedelta(hours=6), time(18)],
    ]
    book = openpyxl.load_workbook(path := workbook(tmp_path, Data=rows))
    with pytest.raises(InputError, match=r"'0.01234' in row 2, where a percentage"):
        read_table(path)
    book["Data"]["A2"].number_format = "0.0%"
    book.save(path)
    table = read_table(path, note=lambda sentence: None)
    columns, _ = describe_columns(table)
    assert [list(column.encode(table)) for column in columns] == [[0.01234, 0.05], [1.5, 0.25], [0.25, 0.75]]
    assert [column.unit for column in columns] == ["%", "duration", "duration"]


def test_leading_zeros_that_a_number_format_shows(tmp_path):
    book = openpyxl.load_workbook(path := workbook(tmp_path, Data=[["zip", "y"], [501, 1], [90210, 2]]))
    book["Data"]["A2"].number_format = book["Data"]["A3"].number_format = "00000"
    book.save(path)
    assert list(read_table(path, note=lambda sentence: None).zip) == ["00501", "90210"]


def test_a_formula_without_a_result_is_not_a_gap(tmp_path):
    with pytest.raises(InputError, match="Cell B2 has a formula"):
        read_table(workbook(tmp_path, Data=[["x", "y"], [1, "=A2*2"]]))


def test_r_files_of_the_papers_equal_their_exports(papers_data):
    table, export = (read_table(papers_data / "concrete" / name) for name in ("test.Rda", "test.csv"))
    np.testing.assert_allclose(table, export)


TRAINING = [
    Column("Zone", "category", ("01", "2", "NA")),
    Column("Cover", "category", ("Full", "None")),
    Column("Start", "date"),
    Column("Age", "number"),
]


@pytest.mark.parametrize(
    ("row", "codes"),
    [
        ("1,FULL,20240102,30", [0, 0, 19724, 30]),
        ("2.0, none,,", [1, 1, np.nan, np.nan]),
        ("NA,NA,NA,7", [2, np.nan, np.nan, 7]),
    ],
)
def test_a_second_table_of_one_row_follows_the_first(read, row, codes):
    table = read(f"zone,COVER ,start,age\n{row}\n", like=TRAINING)
    np.testing.assert_equal([column.encode(table)[0] for column in TRAINING], codes)


def test_a_second_table_is_strict_only_about_known_columns(read):
    assert read("age,sent\n3,01/02/2024\n", like=TRAINING).loc[2].to_dict() == {
        "Age": 3,
        "sent": "01/02/2024",
    }
    with pytest.raises(InputError, match="'old' in row 2"):
        read("age,y\nold,1\n", like=TRAINING)
    with pytest.raises(InputError, match="'Part' in row 2, a level that was not"):
        TRAINING[1].encode(read("cover,y\nPart,1\n", like=TRAINING))


def test_columns_learned_from_a_file_encode_it_again(read):
    text = "flag,code,when,y\nTRUE,1,2024-01-13,1.5\nFALSE,2,2024-01-14,2\n,1,,3\n"
    first = read(text, categorical=["code"])
    columns, _ = describe_columns(first)
    second = read(text.lower(), like=columns)
    assert [column.kind for column in columns] == ["number", "category", "date", "number"]
    for column in columns:
        np.testing.assert_equal(column.encode(second), column.encode(first))


@pytest.mark.parametrize(
    ("training", "later", "expected"),
    [
        (("2%", "30%"), "12.5%", 0.125),
        (("2%", "30%"), "500%", 5),
        (("2%", "30%"), "0.125", 0.125),
        (("2%", "30%"), "12.5", "'12.5' in row 2, but the training rows had percent signs"),
        (("0.1%", "0.9%"), "0.5", "percent signs"),
        (("0.02", "0.3"), "12.5%", 0.125),
        (("2", "30"), "12.5%", "training rows had none"),
        (("0.1", "0.9"), "0.5%", "training rows had none"),
        (("2 kg", "30 kg"), "12 kg", 12),
        (("$2", "$30"), "12", 12),
        (("$2", "$30"), "€12", "is in '€', but the training rows had '[$]'"),
        (("1:30:00", "2 days 00:00:00"), "36:00:00", 1.5),
        (("1:30:00", "2 days 00:00:00"), "36", "where a duration"),
        (("2024-01-01T10:00+01:00", "2024-06-01T10:00+02:00"), "1970-01-02T06:00+06:00", 1),
        (("2024-01-01T10:00+01:00", "2024-06-01T10:00+02:00"), "2024-03-01 10:00", "without a time zone"),
        (("2024-01-01 10:00", "2024-06-01 10:00"), "2024-03-01T10:00+09:00", "with a time zone"),
        (("2024-01-01 10:00", "2024-06-01T10:00Z"), "", "row 2, without the time zone that its other"),
    ],
)
def test_a_second_table_means_what_the_first_did_or_is_refused(read, training, later, expected):
    def encoded():
        columns, _ = describe_columns(read("x,y\n{},1\n{},2\n".format(*training)))
        return columns[0].encode(read(f"x,y\n{later},1\n", like=columns))[0]

    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            encoded()
    else:
        assert encoded() == expected


def test_a_dataframe_is_held_to_the_percent_signs_of_a_training_file(read):
    (column, _), _ = describe_columns(read("x,y\n2%,1\n30%,2\n").iloc[::-1])
    assert [column.encode(pd.DataFrame({"x": [x]}))[0] for x in (0.125, "12.5%")] == [0.125, 0.125]
    with pytest.raises(InputError, match="percent signs"):
        column.encode(pd.DataFrame({"x": [12.5]}))


def test_find_column():
    frame = pd.DataFrame(columns=["Claim size", "t", "T"])
    assert [find_column(frame, name) for name in (" claim  SIZE", "t", "T ")] == ["Claim size", "t", "T"]
    with pytest.raises(InputError, match="Did you mean 'Claim size'"):
        find_column(frame, "claimsize")
