"""A GAM report's sections on held-out rows, with the metrics and pictures that suit the family."""

import pandas as pd

from itgam.estimators.figures import checks_of
from itgam.estimators.holdout import HeldOut
from itgam.metrics import LABELS
from itgam.report.page import Element, Picture


def performance(held_out: HeldOut | None, scores: pd.DataFrame | None) -> list[Element]:
    """How the rows were held out, the metrics, and the pictures. `scores` has other models' beside them."""
    if held_out is None or scores is None:
        return ["No rows could be held out, so the performance on new rows is unknown."]
    pictures = [
        Picture.of(check.draw(held_out.table, held_out.frame), check.caption)
        for kind, check in checks_of(held_out.final.model_).items()
        if check.is_reported and kind != "residuals"
    ]
    return [str(held_out), scores.dropna(axis=1, how="all").rename(columns=LABELS), pictures]


def residual_checks(held_out: HeldOut | None) -> list[Element]:
    """The residuals of the held-out rows, where the family has any."""
    check = held_out and checks_of(held_out.final.model_).get("residuals")
    if not (held_out and check):
        return []
    return [check.caption, [Picture.of(check.draw(held_out.table, held_out.frame), "Residuals")]]
