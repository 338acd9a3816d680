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
from itgam.symtree.formula import Formula

_FAMILY_OF_LINK = {"identity": "gaussian", "log": "poisson", "logit": "binomial"}


def predictor_of(model: Any, target: str = "y") -> Predictor:
    """The predictor inside a fitted estimator. A `GAMFormula` is its own."""
    if hasattr(model, "formula_"):
        formula, classes = model.formula_, tuple(np.asarray(getattr(model, "classes_", ())).tolist())
        family = get_family(_FAMILY_OF_LINK[formula.link])
        return _SymTreePredictor(formula, Response(target, family, classes, exposure=formula.exposure))
    return getattr(model, "model_", model)


@dataclass(frozen=True)
class _SymTreePredictor:
    formula: Formula
    response: Response

    @property
    def columns(self) -> list[Column]:
        return self.formula.columns

    def linear_predictor(self, frame: pd.DataFrame) -> Floats:
        return self.formula.linear_predictor(frame)

    def covers(self, frame: pd.DataFrame) -> Bools:
        return self.formula.covers(frame)
