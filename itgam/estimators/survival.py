"""What the estimators of a time to an event add to a GAM for the log hazard."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from itgam.arrays import Floats
from itgam.data.columns import as_numbers
from itgam.data.frames import prediction_frame
from itgam.errors import InputError
from itgam.gam.evaluation import prediction_table, table_metrics
from itgam.gam.tables import hazards_table


class Survival:
    """Prediction of risks and survival curves."""

    def predict(self: Any, X: Any, return_std: bool = False) -> Any:
        """Each row's hazard relative to an average row's, and with `return_std` also its standard error."""
        risk, error = self._mean(X, return_std)
        return (risk, error) if return_std else risk

    def predict_survival(self: Any, X: Any, times: Any) -> Floats:
        """The chance of being free of the event, with a row for each row of `X` and a column for each time.

        It is NaN after the end of follow-up, of which the training rows say nothing.
        """
        hazard, at = self._model.hazard, as_numbers(pd.Series(np.ravel(times), name="times"))
        if not (at >= 0).all():
            raise InputError("The times must be numbers from 0 up, in the units of the training times.")
        if (is_late := at > hazard.last_time).any():
            warnings.warn(
                f"Follow-up ended at {hazard.last_time:g}, so survival after it is NaN.", stacklevel=2
            )
        return np.where(is_late, np.nan, hazard.survival(self.predict_link(X), at))

    def score(self: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Harrell's concordance. Chance gives 0.5, and a perfect order of the events 1."""
        table = prediction_table(self._model, prediction_frame(self, X), y, sample_weight=sample_weight)
        return table_metrics(table, self._model.response.family)["concordance"]

    def proportional_hazards(self: Any) -> pd.DataFrame:
        """Whether each effect keeps its size over time, by the test of ``survival::cox.zph``.

        A low ``p_value`` says that it does not. It then grows if ``z`` is above 0, and else it fades.
        """
        return hazards_table(self._model)
