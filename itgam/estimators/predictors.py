"""One view of every kind of fitted model, for code that scores it or feeds it a file."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from itgam.arrays import Bools, Floats
from itgam.data.columns import Column
from itgam.gam.evaluation import Predictor
from itgam.gam.families import get_family
from itgam.gam.response import Response
from itgam.symtree.expression.terms import Values
from itgam.symtree.formula import Formula
from itgam.symtree.inputs import feature_matrix


def predictor_of(model: Any, target: str = "y") -> Predictor:
    """The predictor inside a fitted estimator. A `GAMFormula` is its own."""
    if hasattr(model, "formula_"):
        return _SymTreePredictor(model.formula_, Response(target, get_family("gaussian")))
    return getattr(model, "model_", model)


@dataclass(frozen=True)
class _SymTreePredictor:
    formula: Formula
    response: Response

    @property
    def columns(self) -> list[Column]:
        return list(
            dict.fromkeys(self.formula.features[j].column for j in sorted(self.formula.total.columns))
        )

    def linear_predictor(self, frame: pd.DataFrame) -> Floats:
        return self.formula.predict(frame)

    def covers(self, frame: pd.DataFrame) -> Bools:
        rows = np.ones(len(frame), dtype=bool)
        for column in self.columns:
            rows &= column.knows(frame, missing=False)
        if rows.any():
            used, X = sorted(self.formula.total.columns), np.empty((rows.sum(), len(self.formula.features)))
            X[:, used] = feature_matrix([self.formula.features[j] for j in used], frame[rows])
            with np.errstate(all="ignore"):
                rows[rows] = np.isfinite(Values(X).of_sum(self.formula.total))
        return rows
