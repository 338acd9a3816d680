"""Literal R, in a process of its own: the truth that itgam's fits are held to."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

_PRELUDE = """
suppressMessages(library(mgcv))
for (file in list.files(pattern = "csv$"))
  assign(sub(".csv", "", file), read.csv(file, stringsAsFactors = TRUE))
"""
_EPILOGUE = """
for (name in names(result)) {
  value <- result[[name]]
  shape <- if (is.null(dim(value))) length(value) else dim(value)
  writeBin(as.numeric(c(length(shape), shape, value)), paste0(name, ".out"))
}
"""


def run_r(code, **tables):
    """Run `code` with each table as a data frame. Its last value, a named list, comes back as arrays."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        for key, table in tables.items():
            table.to_csv(folder / f"{key}.csv", index=False, float_format="%.17g", na_rep="NA")
        (folder / "script.R").write_text(f"{_PRELUDE}\nresult <- {{\n{code}\n}}\n{_EPILOGUE}")
        command = [Path(sys.prefix, "bin", "Rscript"), "--vanilla", "script.R"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return {path.stem: _array(np.fromfile(path)) for path in folder.glob("*.out")}


def _array(numbers):
    start = 1 + int(numbers[0])
    return numbers[start:].reshape(numbers[1:start].astype(int), order="F")
