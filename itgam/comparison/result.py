"""The outcome of a comparison, and its table."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from itgam.comparison.bootstrap import paired_intervals
from itgam.comparison.catalogue import BASELINE
from itgam.comparison.trial import Trial
from itgam.metrics import THRESHOLD, amount_metrics, class_metrics
from itgam.summary import Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """What `itgam.compare` found.

    Attributes
    ----------
    table : DataFrame
        A row for each method: its ``features`` and ``n_features``; ``n_concurve``, those over the limit;
        ``max_concurvity``; the metrics; the ``difference`` of its main metric from that of HGHS, with a 95%
        interval from ``lower`` to ``upper`` and a ``verdict``; the ``seconds`` of its fit; and its
        ``failure``, or nothing.
    observed : Series
        The target at the rows that were scored. Two classes are 0 and 1.
    predictions : DataFrame
        Each method's prediction at those rows.
    metric : {"r2", "auc"}
        The main metric.
    max_concurvity : float
        The limit.
    n_folds : int
        0 if test rows were given.
    notes : list of str
    """

    table: pd.DataFrame
    observed: pd.Series
    predictions: pd.DataFrame
    metric: str
    max_concurvity: float
    n_folds: int
    notes: list[str]

    @property
    def title(self) -> str:
        """What was compared, and on which rows."""
        how = f"{self.n_folds}-fold cross-validation of" if self.n_folds else "a test on"
        return f"{len(self.table)} methods for {self.observed.name}, by {how} {len(self.observed):,} rows"

    @property
    def legend(self) -> str:
        """How to read the columns of the summary."""
        return (
            f"n_concurve counts the features with worst concurvity above {self.max_concurvity:g}. lower and "
            f"upper are a 95% paired bootstrap interval for {self.metric} less that of {BASELINE}."
        )

    def summary(self) -> Summary:
        """The main columns of the table, each method's features, and the notes."""
        columns = [
            "n_features",
            "n_concurve",
            "max_concurvity",
            self.metric,
            "lower",
            "upper",
            "verdict",
            "seconds",
        ]
        shown = self.table[columns].round({"max_concurvity": 4, "lower": 4, "upper": 4})
        notes = [
            f"{name} {verdict}: {failure}" if failure else f"{name}: {', '.join(features) or 'no feature'}"
            for name, features, failure, verdict in self.table[
                ["features", "failure", "verdict"]
            ].itertuples()
        ]
        notes += self.notes
        if self.metric == "auc":
            notes.append(f"Metrics of classes take a threshold of {THRESHOLD}.")
        return Summary.of([self.title, self.legend], shown, notes)

    def plot(self) -> "Figure":
        """Draw each method's accuracy against its largest concurvity."""
        from itgam.plots.comparison import plot_comparison

        return plot_comparison(self.table, self.max_concurvity)

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()


def comparison_table(
    trials: Mapping[str, Trial],
    observed: pd.Series,
    is_binary: bool,
    limit: float,
    n_resamples: int,
    seed: int,
) -> pd.DataFrame:
    """The table of `Comparison`, from one trial for each method that predicts every row of `observed`."""
    y = observed.to_numpy(dtype=float)
    measure = class_metrics if is_binary else amount_metrics
    metrics = list(measure(y, y))  # their names, with the main one first
    rows = []
    for trial in trials.values():
        scores = {} if trial.failure else measure(y, trial.predicted)
        rows.append(_row(trial, limit) | scores)
    columns = ["features", "n_features", "n_concurve", "max_concurvity", *metrics]
    columns += ["difference", "lower", "upper", "verdict", "seconds", "failure"]
    table = pd.DataFrame(rows, index=pd.Index(list(trials), name="method"), columns=columns)
    if not trials[BASELINE].failure:
        predictions = {name: trial.predicted for name, trial in trials.items() if not trial.failure}
        intervals = paired_intervals(y, predictions, BASELINE, is_binary, n_resamples, seed).drop(BASELINE)
        main_score = table[metrics[0]]
        table["difference"] = main_score - main_score[BASELINE]
        table[["lower", "upper"]] = intervals.reindex(table.index)
    # A row gets the first of these that holds. The baseline has no interval, and so no verdict.
    verdicts = {
        "stopped": np.array([trial.is_stopped for trial in trials.values()]),
        "failed": table["failure"] != "",
        "better": table["lower"] > 0,
        "worse": table["upper"] < 0,
        "unclear": table["lower"].notna(),
    }
    table["verdict"] = np.select(list(verdicts.values()), list(verdicts), default="")
    return table.astype({"n_features": "Int64", "n_concurve": "Int64"})


def _row(trial: Trial, limit: float) -> dict[str, Any]:
    row: dict[str, Any] = {"features": trial.features, "seconds": trial.seconds, "failure": trial.failure}
    if not trial.failure:
        row["n_features"] = len(trial.features)
    if trial.concurvity is not None:
        worst = np.array(list(trial.concurvity.values()))
        row |= {"n_concurve": int((worst > limit).sum()), "max_concurvity": worst.max(initial=0)}
    return row
