"""Questions about a finished selection. They go back to the cluster, and reuse every fit made so far."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from itgam.checks import check_number, check_share
from itgam.data.frames import input_names, prediction_frame
from itgam.errors import InputError
from itgam.estimators.base import BaseGAM
from itgam.gam.encoding import Training
from itgam.gam.evaluation import held_out_metrics
from itgam.gam.fitting import Fit
from itgam.gam.model import FittedGAM
from itgam.gam.table import Subset
from itgam.progress import progress_bar
from itgam.selection.explain import reasons
from itgam.selection.explain.stability import selection_counts
from itgam.selection.fitter import Fitter
from itgam.selection.result import Selection
from itgam.selection.run import Plan, select
from itgam.selection.scorer import Scorer

_LIMITS = tuple(tenths / 10 for tenths in range(1, 11))


class Analyses(BaseGAM):
    """The methods of the HGHS estimators that need the training rows and R."""

    if TYPE_CHECKING:
        selection_: Selection
        explanation_: pd.DataFrame | None

    def explain(self) -> pd.DataFrame:
        """Why each column is in the model or out of it.

        Returns
        -------
        DataFrame
            A row for each column, with its ``status`` and the ``reason`` in words. The figures behind that
            are its ``concurvity`` and ``p_value`` beside the selected features, the features that it is
            ``explained_by``, and the ``score_change`` from adding it, or from dropping it if it is selected.
            ``stands_in_for`` is a selected feature that it could replace, and ``swap_cost`` the score lost.
        """
        selection = self._selection
        if self.explanation_ is None:
            with self._fitter("explain") as fitter:
                selected = [term.name for term in self.model_.terms]
                subset = tuple(
                    j for j, feature in enumerate(fitter.table.features) if feature.name in selected
                )
                table = reasons.explain(Scorer(fitter, selection.rules), subset)
            table = table.reindex(list(dict.fromkeys([*input_names(self), *selection.features])))
            for name, why in self.model_.left_out.items():
                table.loc[name, ["status", "reason"]] = "left out", f"Not a candidate: {why}."
            self.explanation_ = table
        return self.explanation_.copy()

    def tradeoff(
        self, X_test: Any = None, y_test: Any = None, limits: Sequence[float] = _LIMITS
    ) -> pd.DataFrame:
        """The price of interpretability: the best subset at each concurvity limit, and at each size.

        Parameters
        ----------
        X_test, y_test : optional
            Held-out rows to score each subset on.
        limits : sequence of float
            The limits to try. The sizes go up to that of the selected subset, at the model's own limit.

        Returns
        -------
        DataFrame
            ``constraint`` is ``"max_concurvity"`` or ``"max_features"``, and ``limit`` is its value. Then
            come the ``features``, their ``score`` and largest ``concurvity``, whether they are ``certified``,
            and with test rows ``test_r2`` and ``test_rmse``, or ``test_auc`` and ``test_log_loss``.
            `itgam.plots.plot_tradeoff` draws it.
        """
        rules = self._selection.rules
        for limit in limits:
            check_share("A concurvity limit", limit)
        cases: list[tuple[str, Any]] = [("max_concurvity", limit) for limit in sorted(limits)]
        cases += [
            ("max_features", size) for size in range(max(1, len(rules.forced)), len(self.model_.terms) + 1)
        ]
        rows, fits = [], []
        with self._fitter("tradeoff") as fitter:
            for constraint, limit in cases:
                case = replace(rules, **{constraint: limit})
                scorer = Scorer(fitter, case)
                if not scorer.passes_screen(scorer.forced):
                    continue
                best, certificate, _ = select(fitter, case, replace(self._plan, search="guided"))
                if best.fit.failure:  # of the forced features alone, so there is no model under these rules
                    continue
                names = tuple(sorted(fitter.table.names(best.subset), key=self.selection_.features.index))
                concurvity = max(best.fit.concurvity[rules.measure], default=0.0)
                rows.append((constraint, limit, names, best.score, concurvity, certificate.certified))
                fits.append(best.fit)
            table = pd.DataFrame(
                rows, columns=["constraint", "limit", "features", "score", "concurvity", "certified"]
            )
            if X_test is not None:
                scores = self._test_scores(fitter, {fit.subset: fit for fit in fits}.values(), X_test, y_test)
                table = table.join(
                    pd.DataFrame([scores[fit.subset] for fit in fits]).iloc[:, :2].add_prefix("test_")
                )
        return table

    def stability(self, n_resamples: int = 50, fraction: float = 0.632) -> pd.DataFrame:
        """How often each feature is selected from a random part of the rows.

        Parameters
        ----------
        n_resamples : int
            Each is one task on the cluster, with a guided search and no proof.
        fraction : float
            The share of the rows in each. The default is as many distinct rows as a bootstrap sample has.

        Returns
        -------
        DataFrame
            Each feature's ``frequency``, and whether it is ``selected`` on all rows, the most frequent first.
        """
        check_number("n_resamples", n_resamples, 1)
        check_share("fraction", fraction)
        self._training_rows("stability")
        with self._pool() as pool, progress_bar(self.verbose, "Resampling", "searches", n_resamples) as bar:
            counts, total = selection_counts(
                pool, self._design, self.selection_.rules, self._plan, n_resamples, fraction, bar.update
            )
        if not total:
            raise InputError("No resample could be searched. Raise fraction, or force fewer features in.")
        names = pd.Index(self.selection_.features, name="feature")
        selected = names.isin([term.name for term in self.model_.terms])
        table = pd.DataFrame(
            {"frequency": np.array([counts[name] for name in names]) / total, "selected": selected}, names
        )
        table.attrs["n_resamples"] = total
        return table.sort_values("frequency", ascending=False, kind="stable")

    @property
    def _selection(self) -> Selection:
        check_is_fitted(self)
        return self.selection_

    def _remember(self, training: Training, fitter: Fitter, plan: Plan) -> None:
        self._training, self._design, self._fits, self._plan = training, fitter.design, fitter.fits, plan
        self.explanation_ = None

    @contextmanager
    def _fitter(self, method: str) -> Iterator[Fitter]:
        self._training_rows(method)
        with self._pool() as pool, progress_bar(self.verbose, "Fitting nearby models", "fits") as bar:
            # A copy, so that no answer depends on which questions were asked before it.
            yield Fitter(self._design, pool, on_fit=bar.update, fits=dict(self._fits))

    def _test_scores(
        self, fitter: Fitter, fits: Iterable[Fit], X: Any, y: Any
    ) -> dict[Subset, dict[str, float]]:
        models = {d.fit.subset: FittedGAM.assemble(self._training, d) for d in fitter.details(fits)}
        frame = prediction_frame(self, X)
        covered = np.logical_and.reduce([model.covers(frame) for model in models.values()])
        return {subset: held_out_metrics(model, frame, y, covered) for subset, model in models.items()}
