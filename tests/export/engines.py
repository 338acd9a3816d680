"""Run an export in its own language. Each engine gives a row of results for each row of a table."""

import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import ironcalc
import numpy as np
import openpyxl
import pandas as pd

from itgam.estimators.predictors import predictor_of
from tests.literal import run_r


def in_sqlite(model, X, folder):
    with closing(sqlite3.connect(":memory:")) as database:
        X.to_sql("cases", database)
        return np.array(database.execute(f"SELECT {model.export('sql')} FROM cases").fetchall(), dtype=float)


def in_python(model, X, folder):
    model.export("python", folder / "model.py")
    rows = X.astype(object).where(X.notna(), None).to_dict("records")
    (folder / "rows.json").write_text(
        pd.Series(rows).to_json(orient="values", date_format="iso", double_precision=15)
    )
    script = """
import json, model
for row in json.load(open("rows.json")):
    result = model.predict(row)
    print(*(result.values() if isinstance(result, dict) else [result]))
"""
    return _printed([sys.executable, "-S", "-c", script], folder)  # -S: with no package installed


def in_c(model, X, folder):
    code = model.export("c", folder / "model.c")
    columns = {column.name: column for column in predictor_of(model).columns}
    names = [_c_bytes(name).decode() for name in re.findall(r';  /\* "(.*)": ', code)]

    def literal(name, value):
        if columns[name].kind == "category":
            text = "" if pd.isna(value) else str(value).removesuffix(".0")
            return "0" if pd.isna(value) else '"' + "".join(f"\\{byte:03o}" for byte in text.encode()) + '"'
        if pd.isna(value):
            return "NAN"
        return repr(value.timestamp() / 86400 if columns[name].kind == "date" else float(value))

    rows = [", ".join(literal(name, row[name]) for name in names) or "0" for row in X.to_dict("records")]
    several = re.search(r"double result\[(\d+)\]", code)
    count, call = (several[1], "predict(rows + i, r)") if several else (1, "r[0] = predict(rows + i)")
    (folder / "main.c").write_text(
        f"""#include <stdio.h>
        #include "model.c"
        struct row rows[] = {{{", ".join(f"{{{row}}}" for row in rows)}}};
        int main(void) {{
          double r[{count}];
          for (int i = 0; i < {len(X)}; i++) {{
            {call};
            for (int j = 0; j < {count}; j++) printf("%.17g ", r[j]);
            puts("");
          }}
        }}"""
    )
    compiler = shutil.which("cc") or next(Path(sys.prefix, "bin").glob("*-gcc"))  # r-base brings one
    subprocess.run(
        [compiler, "-std=c99", "-pedantic", "-Wall", "-Werror", "main.c", "-lm"], cwd=folder, check=True
    )
    return _printed(["./a.out"], folder)


def r_session(model, folder, code, **tables):
    """Source the export, read each table with its names as they are, and run `code`."""
    model.export("r", folder / "model.R", overwrite=True)
    lines = ['Sys.setlocale("LC_CTYPE", "C.UTF-8")', f'source("{folder}/model.R")']
    lines += [f'{name} <- read.csv("{name}.csv", check.names = FALSE, encoding = "UTF-8")' for name in tables]
    return run_r("\n".join([*lines, code]), **tables)


def in_r(model, X, folder):
    return r_session(model, folder, "list(result = predict_model(d))", d=X)["result"].reshape(len(X), -1)


def in_a_spreadsheet(model, X, folder):
    model.export("excel", folder / "model.xlsx", X=X)
    return recalculated(folder / "model.xlsx")


def recalculated(path):
    """The results: the columns that have formulas and are no parts."""
    sheet = openpyxl.load_workbook(path).active
    columns = [
        head.column
        for head, cell in zip(sheet[1], sheet[2], strict=True)
        if cell.data_type == "f" and not head.value.startswith("part: ")
    ]
    book = ironcalc.load_from_xlsx(str(path), "en", "UTC")
    book.evaluate()
    cells = [
        [book.get_cell_value(0, row, column) for column in columns] for row in range(2, sheet.max_row + 1)
    ]
    return np.array([[np.nan if cell == "#N/A" else cell for cell in row] for row in cells], dtype=float)


def _c_bytes(literal):
    return re.sub(rb"\\([0-7]{3})", lambda found: bytes([int(found[1], 8)]), literal.encode())


def _printed(command, folder):
    lines = subprocess.run(
        command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True
    ).stdout.splitlines()
    return np.array([line.split() for line in lines], dtype=float)


ENGINES = {"sql": in_sqlite, "python": in_python, "c": in_c, "r": in_r, "excel": in_a_spreadsheet}
