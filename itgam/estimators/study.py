"""Questions about a finished selection. They go back to the cluster, and reuse every fit made so far."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from itgam.cluster.jobs import Pool
from itgam.errors import InputError
from itgam.gam.design import Design
from itgam.gam.encoding import Training
from itgam.gam.evaluation import held_out_metrics
from itgam.gam.fitting import Fit
from itgam.gam.model import FittedGAM
from itgam.gam.table import Subset
from itgam.selection.explain.reasons import explain_features
from itgam.selection.explain.stability import selection_counts
from itgam.selection.explain.tradeoff import tradeoff
from itgam.selection.fitter import Fitter
from itgam.selection.run import Plan
from itgam.selection.scorer import Rules, Scorer

Tick = Callable[[], object]


@dataclass(frozen=True, eq=False)
class Study:
    """What a selection keeps for later questions. The estimators' methods document the tables."""

    training: Training
    design: Design
    fits: dict[Subset, Fit]
    rules: Rules
    plan: Plan
    selected: Subset

    def explain(self, pool: Pool, tick: Tick) -> pd.DataFrame:
        return explain_features(Scorer(self._fitter(pool, tick), self.rules), self.selected)

    def by_column(self, table: pd.DataFrame, columns: list[str], derived: dict[str, str]) -> pd.DataFrame:
        """That table in the user's order, with the columns that are no candidates or are part of others."""
        table = table.reindex(list(dict.fromkeys([*columns, *self.training.sources])))
        for name, why in self.training.left_out.items():
            table.loc[name, ["status", "reason"]] = "left out", f"Not a candidate: {why}."
        selected = self._names(self.selected)
        for name, why in derived.items():
            table.loc[name, "reason"] = why
            for part in (c.name for c in self.training.sources[name].columns if c.name not in selected):
                table.loc[part, "status"] = "part of another"
                table.loc[part, "reason"] = f"It is in the model through {name}."
        return table

    def tradeoff(
        self, pool: Pool, tick: Tick, limits: Sequence[float], test: tuple[pd.DataFrame, object] | None
    ) -> pd.DataFrame:
        fitter = self._fitter(pool, tick)
        cases = tradeoff(fitter, self.rules, self.plan, limits, len(self._names(self.selected)))
        rows = [
            (
                case.constraint,
                case.limit,
                self._names(case.fit.subset),
                case.score,
                case.concurvity,
                case.certified,
            )
            for case in cases
        ]
        table = pd.DataFrame(
            rows, columns=["constraint", "limit", "features", "score", "concurvity", "certified"]
        )
        if test is None:
            return table
        frame, y = test
        distinct = {case.fit.subset: case.fit for case in cases}.values()
        models = {d.fit.subset: FittedGAM.assemble(self.training, d) for d in fitter.details(distinct)}
        covered = np.logical_and.reduce([model.covers(frame) for model in models.values()])
        scores = {subset: held_out_metrics(model, frame, y, covered) for subset, model in models.items()}
        main_scores = pd.DataFrame([scores[case.fit.subset] for case in cases]).iloc[:, :2]
        return table.join(main_scores.add_prefix("test_"))

    def stability(self, pool: Pool, tick: Tick, n_resamples: int, fraction: float) -> pd.DataFrame:
        counts, total = selection_counts(
            pool, self.design, self.rules, self.plan, n_resamples, fraction, tick
        )
        if not total:
            raise InputError("No resample could be searched. Raise fraction, or force fewer features in.")
        names = pd.Index(self._names(tuple(range(len(self.training.sources)))), name="feature")
        frequency = np.array([counts[name] for name in names]) / total
        table = pd.DataFrame(
            {"frequency": frequency, "selected": names.isin(self._names(self.selected))}, names
        )
        table.attrs["n_resamples"] = total
        return table.sort_values("frequency", ascending=False, kind="stable")

    def _fitter(self, pool: Pool, tick: Tick) -> Fitter:
        # A copy of the fits, so that no answer depends on which questions were asked before it.
        return Fitter(self.design, pool, on_fit=tick, fits=dict(self.fits))

    def _names(self, subset: Subset) -> tuple[str, ...]:
        """In the user's order of columns."""
        names = self.design.table.feature_names(subset)
        return tuple(name for name in self.training.sources if name in names)
