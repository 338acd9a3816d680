"""A GAM's held-out performance beside that of a linear model, and of the GAM without the concurvity limit."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import pandas as pd

from itgam.cluster.jobs import Pool
from itgam.errors import ItgamError
from itgam.estimators.holdout import HeldOut, predictions
from itgam.estimators.workers import pool_of
from itgam.gam.evaluation import Predictor
from itgam.gam.yardsticks import gam_of, linear_model

OWN, LINEAR, UNLIMITED = "this model", "linear model of all columns", "GAM without the concurvity limit"


def side_by_side(held_out: HeldOut) -> pd.DataFrame:
    """A row of metrics for each model, all fitted and tried on the same rows. One that fails is left out."""
    makers: dict[str, Callable[[Any, Pool], Predictor]] = {LINEAR: _linear}
    if all(hasattr(t.model, "selection_") and t.model.selection_.price for t in held_out.trials):
        makers[UNLIMITED] = _unlimited
    rows = {OWN: held_out.metrics}
    with pool_of(held_out.model) as pool:
        for name, make in makers.items():
            with suppress(ItgamError):
                tables = [predictions(make(t.model, pool), t.rows_used) for t in held_out.trials]
                rows[name] = held_out.metrics_of(pd.concat(tables))
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")[held_out.main_metrics]


def _linear(model: Any, pool: Pool) -> Predictor:
    return linear_model(model._training, pool)


def _unlimited(model: Any, pool: Pool) -> Predictor:
    """The search has already found which features the limit keeps out, so one fit is enough."""
    kept_out = model.selection_.price.kept_out
    if not kept_out:
        return model.model_
    return gam_of(model._training, [*model.selected_features_, *kept_out], model.max_k, pool)
