"""One table, saved in the ways that people save one, reads as that table or names the cause."""

import csv
import re
import shutil
import subprocess
import sys
import unicodedata
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import xlwt

from itgam.data.reading import read_table
from itgam.data.text import TEXT
from itgam.errors import InputError


def make_table(rows=24):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "policy": [f"P{i:03}" for i in range(rows)],
            "start": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 360, rows), "D"),
            "region": random.choice(["North", "South East", "Zürich"], rows),
            "age": random.integers(18, 80, rows),
            "income": random.uniform(-9000, 90_000, rows).round(2),
            "share": random.uniform(0, 1, rows).round(3),
            "smoker": random.random(rows) < 0.5,
            "claim": random.gamma(2, 900, rows).round(1),
        }
    )
    table.loc[[3, 9], "claim"] = np.nan
    table.loc[5, "region"] = None
    return table


TABLE = make_table()
CLEAN = TABLE.to_csv(index=False)
HEADER, *ROWS = CLEAN.splitlines()
SUMS = f",,{TABLE.age.sum()},{TABLE.income.sum():.2f},,,{TABLE.claim.sum():.1f}"


def saved(**options):
    return TABLE.to_csv(**{"index": False} | options)


def spelled(name, spell, **options):
    return TABLE.assign(**{name: TABLE[name].map(spell, na_action="ignore")}).to_csv(index=False, **options)


def with_cell(name, text, row=6):
    table = TABLE.astype(TEXT)
    table.loc[row, name] = text
    return table.to_csv(index=False)


def with_line(position, line):
    return "\n".join([HEADER, *ROWS[:position], line, *ROWS[position:]])


def german(number):
    return f"{number:,.2f}".translate(str.maketrans(",.", ".,"))


def r_table():
    header, *rows = saved(sep="\t", quoting=csv.QUOTE_NONNUMERIC).splitlines()
    return "\n".join([header, *(f'"{i}"\t{row}' for i, row in enumerate(rows, 1))])


TEXTS = {
    "clean": CLEAN,
    "CRLF": saved(lineterminator="\r\n"),
    "CR": saved(lineterminator="\r"),
    "no final newline": CLEAN.rstrip(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": saved(sep="\t").encode("utf-16"),
    "UTF-16, big end first": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "tabs": saved(sep="\t"),
    "bars": saved(sep="|"),
    "spaces": saved(sep=" ", na_rep="NA"),
    "semicolons": saved(sep=";"),
    "semicolons and decimal commas": saved(sep=";", decimal=","),
    "tabs and decimal commas": saved(sep="\t", decimal=","),
    "quoted decimal commas": saved(decimal=","),
    "sep line": "sep=;\n" + saved(sep=";"),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "padding": CLEAN.replace(",", " , "),
    "padding before quotes": saved(quoting=csv.QUOTE_ALL).replace(",", ", "),
    "no-break spaces": CLEAN.replace("South East", "South\u00a0East\u00a0"),
    "title": "Claims of 2024\n\n" + CLEAN,
    "title with commas": "Claims, by policy, 2024\n" + saved(sep=";", decimal=","),
    "title as wide as the table": "Claims,,,,,,,\nExported,2024-12-31,,,,,,\n,,,,,,,\n" + CLEAN,
    "group names above the header": "Policy,,,Holder,,,,Outcome\n" + CLEAN,
    "one unit": with_line(0, ",,,-,$,,,-"),
    "units": with_line(0, ",,,years,EUR,,,EUR"),
    "blank rows": CLEAN.replace("\n", "\n\n"),
    "row of delimiters": with_line(7, ",,,,,,,"),
    "comment": with_line(7, "# checked"),
    "blank first column": re.sub(r"(?m)^(?=.)", ",", CLEAN),
    "delimiter after each row": CLEAN.replace("\n", ",\n"),
    "delimiter after each data row": HEADER + "\n" + ",\n".join(ROWS) + ",",
    "two files joined": with_line(12, HEADER),
    "footer": CLEAN + "\nSource: our books\nExported by,Ann\n",
    "total": CLEAN + "Total," + SUMS,
    "total without a label": CLEAN + "," + SUMS,
    "subtotals": with_line(9, "North Total,,,1,2,,,3") + "\nGrand Total," + SUMS,
    "index of pandas": saved(index=True),
    "index of pandas, saved twice": saved(index=True, index_label="Unnamed: 0"),
    "row names of write.table": r_table(),
    **{f"missing as {word}": saved(na_rep=word) for word in ("NA", "N/A", "#N/A", "NaN", "NULL")},
    "missing as a dash": TABLE.fillna({"region": ""}).to_csv(index=False, na_rep="-"),
    "thousands with commas": spelled("income", "{:,.2f}".format),
    "thousands with points": spelled("income", german, sep=";", decimal=","),
    "thousands with spaces": spelled("income", lambda x: f"{x:,.2f}".replace(",", "\u202f")),
    "thousands with apostrophes": spelled("income", lambda x: f"{x:,.2f}".replace(",", "'")),
    "dollars": spelled("income", lambda x: f"{'-' * (x < 0)}${abs(x):,.2f}"),
    "euros": spelled("income", lambda x: german(x) + " €", sep=";", decimal=","),
    "unit in each cell": spelled("age", "{} years".format),
    "negatives in brackets": spelled("income", lambda x: f"({-x})" if x < 0 else x),
    "typeset minus": spelled("income", lambda x: str(x).replace("-", "−")),
    "full-width digits": spelled("age", lambda x: "".join(chr(0xFF10 + int(digit)) for digit in str(x))),
    "percent": spelled("share", "{:.1%}".format),
    "exponents": spelled("income", "{:.8E}".format),
    "whole numbers with a point": spelled("age", float),
    "letter case of a label": CLEAN.replace("North", "NORTH ", 1),
    "TRUE and FALSE": CLEAN.replace("True", "TRUE").replace("False", "FALSE"),
    **{
        f"dates as {form}": saved(date_format=form)
        for form in (
            *("%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%Y. %m. %d.", "%d-%b-%y"),
            *("%d %B %Y", "%a, %b %d, %Y", "%Y-%m-%dT%H:%M:%S", "%m/%d/%Y %I:%M %p"),
        )
    },
}


def titled_workbook(path):
    TABLE.to_excel(path, index=False, startrow=3, startcol=1)
    book = openpyxl.load_workbook(path)
    book.active["A1"] = "Claims of 2024"
    book.active.merge_cells("A1:I1")
    book.create_sheet("Notes", 0)["A1"] = "From our books"
    book.save(path)


def old_workbook(path):
    book = xlwt.Workbook()
    sheet, date_style = book.add_sheet("Claims"), xlwt.easyxf(num_format_str="yyyy-mm-dd")
    for j, (name, values) in enumerate(TABLE.items()):
        sheet.write(2, j, name)
        for i, value in values.dropna().items():
            sheet.write(i + 3, j, value, *([date_style] if name == "start" else []))
    book.save(path)


def in_r(call):
    def write(path):
        rscript = shutil.which("Rscript", path=Path(sys.executable).parent) or shutil.which("Rscript")
        if rscript is None:
            pytest.skip("needs R to write the file")
        code = (
            'claims <- read.csv(file("stdin"), na.strings = "", encoding = "UTF-8"); '
            f"claims$smoker <- as.logical(claims$smoker); path <- commandArgs(TRUE); {call}"
        )
        subprocess.run([rscript, "--vanilla", "-e", code, path], input=CLEAN.encode(), check=True)

    return write


FILES = {
    "plain.xlsx": lambda path: TABLE.to_excel(path, index=False),
    "index.xlsx": TABLE.to_excel,
    "text.xlsx": lambda path: TABLE.astype(TEXT).to_excel(path, index=False),
    "titled.xlsx": titled_workbook,
    "old.xls": old_workbook,
    "plain.ods": lambda path: TABLE.to_excel(path, index=False, startrow=2, startcol=1),
    "plain.feather": TABLE.to_feather,
    **{
        f"plain.csv.{end}": lambda path: TABLE.to_csv(path, index=False) for end in ("gz", "bz2", "xz", "zip")
    },
    "plain.csv.zst": lambda path: path.write_bytes(pa.compress(CLEAN.encode(), "zstd", asbytes=True)),
    "plain.parquet": TABLE.to_parquet,
    "index.parquet": TABLE.set_index("policy").to_parquet,
    "table.rds": in_r("claims$start <- as.Date(claims$start); saveRDS(claims, path)"),
    "table.Rda": in_r('claims$start <- as.POSIXct(claims$start, "UTC"); save(claims, path, file = path)'),
}

REFUSED = {
    "stray word": (with_cell("age", "unknown"), "'age' has 'unknown' in row 8, where a number"),
    "stray word below a title": ("Claims\n\n" + with_cell("age", "4O"), "'4O' in row 10"),
    "spreadsheet error": (with_cell("share", "#DIV/0!"), "'#DIV/0!' in row 8"),
    "one decimal comma": (with_cell("share", "0,5"), "'0,5' in row 8, but its decimal mark is '.'"),
    "one percent sign": (with_cell("share", "5%"), "'share' has .* Use one unit"),
    "two currencies": (spelled("age", lambda x: f"${x}").replace("$", "€", 1), r"'€\d+' in row 2"),
    "word among dates": (with_cell("start", "soon"), "'soon' in row 8, where a date"),
    "30 February": (with_cell("start", "2024-02-30"), "'2024-02-30' in row 8"),
    "month 13": (with_cell("start", "2024-13-01"), "'2024-13-01' in row 8"),
    "day or month": (spelled("start", lambda x: f"01/{x.month:02}/2024"), "in row 2.*day_first"),
    "comma without quotes": (CLEAN.replace("P004", "P,004"), "Row 6 .* has 9 cells, and the header has 8"),
    "comma without quotes before a gap": (CLEAN.replace("P003", "P,003"), "Row 5 .* has 9 cells"),
    "short rows": (CLEAN.replace(",\n", "\n"), "Row 5 .* has 7 cells.*ragged"),
    "cut off": (CLEAN[: CLEAN.rindex("P023") + 20], "Row 25 .* has 3 cells"),
    "open quote": (CLEAN.replace("P004", '"P004'), "Line 6 opens a quotation mark"),
    "open quote in the last cell": (with_line(2, ROWS[3] + '"5\n'), "Line 4 opens a quotation mark"),
    "one name twice": (CLEAN.replace("share", "age "), "2 columns are named 'age'"),
    "a name missing": (CLEAN.replace("share", ""), "column 6, which has no name in row 1"),
    "no header": ("\n".join(ROWS), "Row 1 .* looks like values"),
    "only a header": (HEADER, "no rows of values"),
    "empty": ("", "empty"),
    "NUL": (CLEAN.replace("P004", "P\x00004"), "Line 6 has a NUL"),
}


def write(tmp_path, content):
    path = tmp_path / "claims.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def assert_is_the_table(path, **options):
    table = read_table(path, note=lambda sentence: None, **options).reset_index(drop=True)
    assert [dtype.kind for dtype in table.dtypes] == [dtype.kind for dtype in TABLE.dtypes]
    pd.testing.assert_frame_equal(table.astype(TABLE.dtypes), TABLE, check_exact=True)


@pytest.mark.parametrize("name", TEXTS)
def test_text_files_give_the_table(tmp_path, name):
    assert_is_the_table(write(tmp_path, TEXTS[name]))


@pytest.mark.parametrize("name", FILES)
def test_other_formats_give_the_table(tmp_path, name):
    FILES[name](tmp_path / name)
    assert_is_the_table(tmp_path / name)


@pytest.mark.parametrize("name", REFUSED)
def test_the_message_names_the_cause(tmp_path, name):
    content, cause = REFUSED[name]
    with pytest.raises(InputError, match=f"claims.csv: .*{cause}"):
        read_table(write(tmp_path, content), note=lambda sentence: None)


def test_short_rows_are_read_on_request(tmp_path):
    assert_is_the_table(write(tmp_path, REFUSED["short rows"][0]), ragged=True)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("title", "row 1 ('Claims of 2024'), above"),
        ("total", "row 26 ('Total |"),
        ("total without a label", "row 26, which is the sum"),
        ("units", "row 2 ('years | EUR | EUR')"),
        ("row of delimiters", "row 9"),
        ("index of pandas", "first column"),
        ("percent", "5% is 0.05"),
        ("letter case of a label", "'NORTH' as 'North'"),
        ("Windows-1252", "Windows-1252"),
    ],
)
def test_what_is_left_out_or_changed_is_noted(tmp_path, name, expected):
    with pytest.warns(UserWarning, match=re.escape(expected)):
        read_table(write(tmp_path, TEXTS[name]))
