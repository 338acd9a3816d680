"""A report's sections on held-out rows, with the metrics and pictures that suit the family."""

import numpy as np
import pandas as pd

from itgam.estimators.figures import Check, checks_of, mean_checks
from itgam.estimators.holdout import HeldOut
from itgam.estimators.predictors import predictor_of
from itgam.gam.diagnostics import Spread
from itgam.gam.families.base import NO_SHAPE
from itgam.gam.model import FittedGAM
from itgam.metrics import LABELS
from itgam.report.page import Element, Picture


def performance(held_out: HeldOut | None, scores: pd.DataFrame | None = None) -> list[Element]:
    """How the rows were held out, the metrics, and the pictures. `scores` has other models' beside them."""
    if held_out is None:
        return ["No rows could be held out, so the performance on new rows is unknown."]
    if scores is None:
        scores = pd.DataFrame([held_out.metrics])[held_out.main_metrics]
    pictures = [
        Picture.of(check.draw(held_out.table, held_out.frame), check.caption)
        for kind, check in _checks(held_out).items()
        if check.is_reported and kind != "residuals"
    ]
    return [str(held_out), scores.dropna(axis=1, how="all").rename(columns=LABELS), pictures]


def residual_checks(held_out: HeldOut | None) -> list[Element]:
    """The residuals of the held-out rows, where the family has any."""
    check = held_out and _checks(held_out).get("residuals")
    if not (held_out and check):
        return []
    return [check.caption, [Picture.of(check.draw(held_out.table, held_out.frame), "Residuals")]]


def _checks(held_out: HeldOut) -> dict[str, Check]:
    predictor = predictor_of(held_out.final, str(held_out.rows.y.name))
    if isinstance(predictor, FittedGAM):
        return checks_of(predictor)
    # A formula has no scale of its own, so that of its errors stands in.
    errors = held_out.table["observed"] - held_out.table["predicted"]
    scale = float((held_out.table["weight"] * errors**2).mean())
    return mean_checks(Spread(predictor.response, max(scale, np.finfo(float).tiny), NO_SHAPE), [])
