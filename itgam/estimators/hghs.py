"""The best GAM whose features are significant and do not explain one another."""

import os
import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from itgam import __version__
from itgam.checks import check_number, check_share
from itgam.cluster.jobs import Pool
from itgam.data.frames import input_names, prediction_frame
from itgam.errors import InputError, ItgamError
from itgam.estimators.base import STORED, BaseGAM, Classifier, Regressor
from itgam.estimators.hghs_settings import checked_plan, checked_rules
from itgam.estimators.study import Study, Tick
from itgam.estimators.survival import Survival
from itgam.estimators.training import read_training
from itgam.estimators.workers import pool_of
from itgam.gam.design import Design
from itgam.gam.families import get_family
from itgam.gam.wording import model_contrasts, model_fit, model_notes, model_title
from itgam.progress import progress_bar
from itgam.schema import stored
from itgam.selection.checkpoint import Checkpoint
from itgam.selection.explain.price import price_of_limit
from itgam.selection.explain.reasons import explain_features
from itgam.selection.fitter import Fitter
from itgam.selection.proof.certificate import Certificate
from itgam.selection.result import Selection, candidate_table
from itgam.selection.run import select
from itgam.selection.scorer import Scorer
from itgam.selection.search.harmony import Harmony
from itgam.summary import Summary

_LIMITS = tuple(tenths / 10 for tenths in range(1, 11))


@dataclass(repr=False, eq=False)
class _HGHS(SelectorMixin, BaseGAM):
    _: KW_ONLY
    max_concurvity: float = 0.5
    measure: str = "worst"
    alpha: float = 0.05
    correction: str | None = "auto"
    criterion: str = "auto"
    force_in: Collection[str | int] | None = None
    keep_out: Collection[str | int] | None = None
    max_features: int | None = None
    interactions: bool = False
    search: str = "guided"
    population: int = Harmony.population
    generations: int = Harmony.generations
    patience: int = Harmony.patience
    restarts: int = Harmony.restarts
    hmcr: tuple[float, float] = Harmony.hmcr
    bandwidth: tuple[float, float] = Harmony.bandwidth
    certify: bool = True
    proof_budget: int | None = None
    checkpoint: str | os.PathLike[str] | None = None
    random_state: Any = 0

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, explain: bool = False) -> Self:
        """Select features and fit their GAM. The first three arguments are those of `GAMRegressor.fit`.

        With `explain`, that method's table is worked out at once, while the workers still have the bases.
        On a large table that saves seconds, if the model is to be explained or saved.
        """
        self._forget()
        plan = checked_plan(self)
        basis = "dissertation" if plan.search == "dissertation" else self.basis
        training = read_training(self, X, y, sample_weight, basis, self.keep_out, self.force_in)
        rules = checked_rules(self, training)
        with ExitStack() as stack:
            checkpoint = None
            if self.checkpoint is not None:
                key = [__version__, training.table.fingerprint(), self.max_k, self.interactions, rules, plan]
                checkpoint = stack.enter_context(closing(Checkpoint(self.checkpoint, repr(key))))
            pool = stack.enter_context(pool_of(self))
            bar = stack.enter_context(progress_bar(self.verbose, "Selecting features", "fits"))
            fitter = Fitter(Design(training.table, self.max_k), pool, checkpoint, bar.update)
            reasons: dict[str, str] = {}
            searched, n_tried = None, 0
            if self.interactions:
                from itgam.hybrid.derived.selection import with_derived_features

                additive = select(fitter, rules, replace(plan, search="guided", certify=False))
                derived = with_derived_features(fitter, training, rules, self.alpha, plan.seed)
                training, rules, n_tried, reasons = derived
                searched = additive.history if plan.search == "guided" else None
            best, certificate, history = select(fitter, rules, plan, fitter.anticipate_details, searched)
            has_price = training.table.is_adaptive and rules.max_concurvity < 1 and not best.fit.failure
            price = price_of_limit(fitter, rules, best) if has_price else None
            (details,) = fitter.details([best.fit])
            nearby = None
            with suppress(ItgamError):  # `save` will try again, and say what went wrong
                nearby = explain_features(Scorer(fitter.branch(), rules), best.subset) if explain else None
        scorer, order = Scorer(fitter, rules), list(training.sources)
        features = training.table.feature_names(range(len(order)))
        n_selected = len(training.table.feature_names(best.subset))
        self.selection_ = Selection(
            tuple(name for name in order if name in features),
            rules,
            best.score,
            scorer.objective.name,
            certificate,
            fitter.n_fits,
            n_tried,
            candidate_table(scorer, order),
            pd.DataFrame(history),
            price,
            training.table.is_adaptive,
            {name: reasons[name] for name in training.table.names(best.subset) if name in reasons},
        )
        self._keep(training, details, pool.dashboard_link)
        self._study = Study(training, fitter.design, fitter.fits, rules, plan, best.subset)
        self._explanation = None if nearby is None else self._by_column(nearby)
        if not n_selected or not best.admissible:
            warnings.warn(self.selection_.found(n_selected), stacklevel=2)
        return self

    @property
    def selected_features_(self) -> list[str]:
        return [term.name for term in self._model.terms if not term.kind.is_grouping]

    @property
    def best_score_(self) -> float:
        return self._selection.score

    @property
    def certificate_(self) -> Certificate:
        return self._selection.certificate

    @property
    def certified_(self) -> bool:
        return self.certificate_.certified

    @property
    def n_fits_(self) -> int:
        return self._selection.n_fits

    @property
    def candidates_(self) -> pd.DataFrame:
        return self._selection.candidates

    @property
    def history_(self) -> pd.DataFrame:
        return self._selection.history

    def summary(self) -> Summary:
        """The selected features, their figures, and whether they are proved to be the best."""
        model, selection = self._model, self._selection
        findings = selection.findings(len(self.selected_features_)) + selection.reasons()
        headline = [model_title(model), *findings, model_fit(model)]
        return Summary.of(
            headline, self.terms_, selection.notes() + model_notes(model), model_contrasts(model)
        )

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
        check_is_fitted(self)
        if self._explanation is None:
            with self._asking("explain", "Fitting nearby models", "fits") as (pool, tick):
                self._explanation = self._by_column(self._study.explain(pool, tick))
        return self._explanation.copy()

    def _by_column(self, explanation: pd.DataFrame) -> pd.DataFrame:
        return self._study.by_column(explanation, input_names(self), self._selection.derived)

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
            and with test rows the family's two main metrics, such as ``test_r2`` and ``test_rmse``.
            `itgam.plots.plot_tradeoff` draws it.
        """
        for limit in limits:
            check_share("A concurvity limit", limit)
        with self._asking("tradeoff", "Fitting nearby models", "fits") as (pool, tick):
            test = None if X_test is None else (prediction_frame(self, X_test), y_test)
            return self._study.tradeoff(pool, tick, limits, test)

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
        with self._asking("stability", "Resampling", "searches", n_resamples) as (pool, tick):
            return self._study.stability(pool, tick, n_resamples, fraction)

    def transform(self, X: Any) -> Any:
        """The columns that the selected features use: an array, or a DataFrame if any is not numeric."""
        names = self.get_feature_names_out().tolist()
        frame = prediction_frame(self, X)
        if absent := [name for name in names if name not in frame.columns]:
            raise InputError(f"The table has no column {absent[0]!r}, which was selected.")
        selected = frame[names]
        is_numeric = all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in selected.dtypes)
        return (
            selected.to_numpy(dtype=np.result_type(*selected.dtypes) if names else float)
            if is_numeric
            else selected
        )

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        used = [column.name for term in self.model_.terms for column in term.source.columns]
        return np.isin(input_names(self), used)

    @property
    def _selection(self) -> Selection:
        check_is_fitted(self)
        return self.selection_

    @property
    def _stored_explanation(self) -> pd.DataFrame | None:
        """What a model file holds of `explain`. It is worked out if need be, so a file is always the same."""
        if self._explanation is None and hasattr(self, "_training"):
            try:
                self.explain()
            except ItgamError as error:  # which must not keep the model from being saved
                warnings.warn(f"The model is saved without its explanation. {error}", stacklevel=4)
        return self._explanation

    @_stored_explanation.setter
    def _stored_explanation(self, table: pd.DataFrame | None) -> None:
        self._explanation = table

    @contextmanager
    def _asking(
        self, method: str, task: str, unit: str, total: int | None = None
    ) -> Iterator[tuple[Pool, Tick]]:
        """The workers and a progress bar, for a method that needs the training rows."""
        self._training_rows(method)
        with pool_of(self) as pool, progress_bar(self.verbose, task, unit, total) as bar:
            yield pool, bar.update


@stored("HGHSRegressor", *STORED, "selection_", explanation_="_stored_explanation")
@dataclass(repr=False, eq=False)
class HGHSRegressor(Regressor, _HGHS):
    """Select the GAM that scores best while each feature is significant and free of concurvity.

    This is the hybrid genetic and harmony search of Kovács (2021), followed by a proof by branch and
    bound. The answer depends on `random_state`, and never on the workers or the order of rows or columns.

    Parameters
    ----------
    family, basis, kinds, groups, pairs, max_k, offset, exposure, trials, strict
        As for `GAMRegressor`.
    n_jobs, client, timeout, verbose
        Likewise.
    max_concurvity : float
        The largest share of a feature's effect that the other features may be able to explain.
    measure : {"worst", "observed", "estimate"}
        mgcv's measure of that. Only ``"worst"`` can be screened without a fit, and certified.
    alpha : float
        The significance level.
    correction : {"auto", "fdr", "bonferroni", None}
        ``"bonferroni"`` divides `alpha` by the number m of candidate features. ``"fdr"`` asks a subset of s
        features for alpha (s − ½) / m, which limits the share of false ones. ``"auto"`` is that, or
        Bonferroni's with the dissertation's basis.
    criterion : {"auto", "gcv", "adjusted", "aic", "bic", "r.sq"}
        The score: an R² of the deviance, by generalised cross-validation or adjusted, minus AIC or BIC, or
        mgcv's ``r.sq``. ``"auto"`` is the first, or with the dissertation's basis the second.
    force_in, keep_out : list of str or int, optional
        Columns that every subset has, and columns that none may have. Those forced in need not be
        significant, and stand outside the concurvity limit unless the basis is the dissertation's.
    max_features : int, optional
    interactions : bool
        Whether features may be derived from the columns: ratios such as ``weight/power``, products,
        differences, sums, means, surfaces, and a curve for each level.
    search : {"guided", "dissertation"}
        The published search, or the same loop with repairs, forecasts and a polish of the best subset.
        ``"dissertation"`` implies that `basis` too.
    population, generations, patience, restarts : int
        The size of the search. It ends early after `patience` generations without a gain.
    hmcr, bandwidth : (float, float)
        The chance that a new individual descends from a good one, and that each of its bits is then
        flipped, in the first and the last generation.
    certify : bool
        Whether to prove the answer, or replace it with a better one.
    proof_budget : int, optional
        The fits that the proof may make. By default, as many as should take one core about 14 s.
    checkpoint : path, optional
        A file that keeps each fit as it arrives, so that the same call resumes after an interruption.
    random_state : int, RandomState or None

    Attributes
    ----------
    selected_features_ : list of str
        In the order of the columns.
    best_score_ : float
    certified_ : bool
    certificate_ : Certificate
        With the ``premise`` of the proof, and the ``gap`` and ``reason`` if there is none.
    n_fits_ : int
        The subsets that mgcv fitted, without those read from a checkpoint.
    candidates_ : DataFrame
        Every subset fitted, its score, and why it was rejected.
    history_ : DataFrame
        A row for each generation.
    model_, family_, terms_, deviance_, edf_, concurvity_, left_out_, dashboard_link_
        As for `GAMRegressor`.
    """


@stored("HGHSClassifier", *STORED, "selection_", explanation_="_stored_explanation")
@dataclass(repr=False, eq=False)
class HGHSClassifier(Classifier, _HGHS):
    """Select a GAM for classes. Its parameters and attributes are those of `HGHSRegressor`.

    `family`, `positive_class` and ``classes_`` are as for `GAMClassifier`.
    """

    family: str = "auto"


@stored("HGHSSurvival", *STORED, "selection_", explanation_="_stored_explanation")
@dataclass(repr=False, eq=False)
class HGHSSurvival(Survival, _HGHS):
    """Select a Cox model. Its parameters and attributes are those of `HGHSRegressor`.

    ``y`` is as for `GAMSurvival`.
    """

    family: str = "cox"


def selector_for(family: str, **settings: Any) -> _HGHS:
    """The HGHS estimator of a family."""
    chosen = get_family(family)
    if chosen.is_survival:
        return HGHSSurvival(**settings)
    return (HGHSClassifier if chosen.has_classes else HGHSRegressor)(chosen.name, **settings)
