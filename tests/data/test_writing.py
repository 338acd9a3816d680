"""Written tables keep their digits, and their text stays text."""

import io

import numpy as np
import pandas as pd

from itgam.data.reading import read_table
from itgam.data.text import TEXT
from itgam.data.writing import write_table


def test_formulas_are_guarded_and_numbers_are_not():
    frame = pd.DataFrame({"=name": pd.Categorical(["=1+1", "@x", "-1", "-a"]), "y": [-1.5, "+cmd", None, 2]})
    write_table(frame, stream := io.StringIO())
    assert stream.getvalue() == "'=name,y\n'=1+1,-1.5\n'@x,'+cmd\n-1,\n'-a,2\n"
    assert frame.iloc[0, 0] == "=1+1"


def test_a_written_table_reads_back_exactly(tmp_path):
    random = np.random.default_rng(0)
    labels = ["=1+1", "<script>", 'a); stop("x")', "$x_1$", "-a, b", "Győr"] * 10
    frame = pd.DataFrame({"=A1": labels, "x": random.normal(size=60) * 10.0 ** random.integers(-30, 30, 60)})
    write_table(frame, tmp_path / "out.csv")
    pd.testing.assert_frame_equal(
        read_table(tmp_path / "out.csv").reset_index(drop=True), frame.astype({"=A1": TEXT}), check_exact=True
    )
