"""Every notebook runs from top to bottom, and reaches what its text says that it does."""

import os
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
NEED_DATA = {"5-dissertation", "6-symtree-paper"}
# Each is run in the notebook's kernel, after its last cell.
CHECKS = {
    "1-first-selection": """
import numpy as np
assert model.certified_ and model.concurvity_.max() <= 0.5
assert full.concurvity_[["s1", "s2", "s3", "s4", "s5"]].min() > 0.8
assert 0.8 < covered < 0.98 and "age" in steered.selected_features_
assert np.allclose(from_sql, model.predict(X_test.head()), atol=0.05)
""",
    "2-symbolic-regression": """
assert model.n_terms_ == 2
assert np.allclose(model.predict(faster), 1.5 * faster.speed**2 + 9.81 * 6, rtol=0.01)
""",
    "3-interactions-and-formulas": """
assert additive.selected_features_ == ["water", "cement", "age"]
assert set(model.selected_features_) in ({"age", "cement/water"}, {"age", "water/cement"})
assert paired.score(X_test, y_test) > additive.score(X_test, y_test)
truth = 14 * X_test.cement / X_test.water + 2 * np.sqrt(X_test.age)
assert np.abs(formula.predict(X_test) - truth).mean() < 0.3
""",
    "4-dashboard-and-clusters": """
assert elsewhere.selected_features_ == model.selected_features_ == ["x0", "x1", "x2", "x3", "x4"]
assert published.n_fits_ > model.n_fits_
""",
    "5-dissertation": """
assert [claim.verdict for claim in concrete.claims[:2]] == ["agrees", "agrees"]
best = concrete.exhibits["concrete-subsets"].table["score"]
assert best[:2].round(6).tolist() == [0.855800, 0.842639]
searches = credit.exhibits["credit-searches"].table
assert "PAY_0" in searches["features"]["default search"] and credit.claims[0].verdict == "agrees"
simulated = scaling.exhibits["scaling-simulated"].table
assert (simulated["side_by_side"] <= simulated["amdahl"]).all() and (simulated["in_turn"] > 1).all()
""",
    "6-symtree-paper": """
assert model.score(f5.X_test, f5.y_test) > 0.999999
assert (result.exhibits["symtree-table2"].table["verdict"] == "agrees").all()
""",
}


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebook(path, request, tmp_path, monkeypatch):
    notebook = nbformat.read(path, 4)
    assert not any(cell.get("outputs") for cell in notebook.cells), "commit notebooks without their outputs"
    if path.stem in NEED_DATA:
        monkeypatch.setenv("ITGAM_DATA", str(request.getfixturevalue("papers_data").expanduser().resolve()))
    else:
        monkeypatch.setenv("ITGAM_DATA", str(tmp_path))  # empty, so that any use of the papers' data fails
    # The kernel must be this environment's, whether or not it is activated.
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("JUPYTER_PATH", str(Path(sys.prefix, "share", "jupyter")))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook.cells.append(nbformat.v4.new_code_cell(CHECKS[path.stem]))
    NotebookClient(notebook, timeout=900, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in data or "<img" in data.get("text/html", "") for data in shown)
