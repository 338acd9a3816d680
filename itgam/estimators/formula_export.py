"""The ``export`` method of the SymTree estimators."""

import os
from functools import partial
from typing import Any

from itgam.data.frames import prediction_frame


def export(
    self: Any,
    to: str,
    path: str | os.PathLike[str] | None = None,
    *,
    X: Any = None,
    n_terms: int | None = None,
    overwrite: bool = False,
) -> Any:
    """The chosen formula, or that of `n_terms`, in another language. See `itgam.GAMRegressor.export`."""
    from itgam.export import export as write
    from itgam.export.formulas import formula_program

    formula, name = self._formula(n_terms), f"expected {self.target_name_}"
    if hasattr(self, "classes_"):
        name = f"P({self.target_name_} = {self.classes_[1]})"
    rows = None if X is None else prediction_frame(self, X)
    return write(partial(formula_program, formula, name), to, path, rows, overwrite)
