"""The checks of models without one expected value: of a time to an event, and of several classes."""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from itgam.gam.evaluation import survival_curves
from itgam.gam.model import FittedGAM
from itgam.plots.classes import plot_class_calibration, plot_confusion
from itgam.plots.survival import plot_survival


class Check(NamedTuple):
    """A plot that is drawn from a model and a table of its predictions."""

    draw: Callable[[FittedGAM, pd.DataFrame], Figure]
    caption: str


def own_checks(model: FittedGAM) -> dict[str, Check]:
    """The checks by the kind of plot. A model with an expected value has the usual ones instead."""
    if model.response.family.has_mean:
        return {}
    if model.hazard:
        return {"survival": Check(_survival, "Observed and predicted survival, by predicted risk")}
    return {
        "calibration": Check(_calibration, "Calibration of each class"),
        "predictions": Check(_confusion, "Observed against likeliest class"),
    }


def _survival(model: FittedGAM, table: pd.DataFrame) -> Figure:
    assert model.hazard is not None
    return plot_survival(survival_curves(table, model.hazard), model.response.name)


def _calibration(model: FittedGAM, table: pd.DataFrame) -> Figure:
    return plot_class_calibration(table, model.response.classes)


def _confusion(model: FittedGAM, table: pd.DataFrame) -> Figure:
    return plot_confusion(table, model.response.classes)
