"""The best GAM whose features are significant and do not explain one another."""

import os
import warnings
from collections.abc import Collection
from contextlib import ExitStack, closing
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from itgam import __version__
from itgam.checks import check_choice, check_number, check_share
from itgam.data.frames import input_names, prediction_frame
from itgam.data.products import columns_of
from itgam.errors import InputError
from itgam.estimators.analyses import Analyses
from itgam.estimators.base import Classifier, Regressor
from itgam.gam.concurvity import MEASURES
from itgam.gam.design import Design
from itgam.gam.encoding import Training
from itgam.gam.model import FittedGAM
from itgam.progress import progress_bar
from itgam.selection.checkpoint import Checkpoint
from itgam.selection.fitter import Fitter
from itgam.selection.objective import CRITERIA
from itgam.selection.proof.certificate import Certificate
from itgam.selection.result import Selection, candidate_table
from itgam.selection.run import SEARCHES, Plan, select
from itgam.selection.scorer import Rules, Scorer
from itgam.selection.search.harmony import Harmony
from itgam.summary import Summary


@dataclass(repr=False, eq=False)
class _HGHS(SelectorMixin, Analyses):
    _: KW_ONLY
    max_concurvity: float = 0.5
    measure: str = "worst"
    alpha: float = 0.05
    correction: str | None = "bonferroni"
    criterion: str = "adjusted"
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

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Select features and fit their GAM. The arguments are those of `GAMRegressor.fit`."""
        plan = self._checked_plan()
        training = self._read(X, y, sample_weight, self.keep_out)
        rules = self._checked_rules(training)
        with ExitStack() as stack:
            checkpoint = None
            if self.checkpoint is not None:
                key = [__version__, training.table.fingerprint(), self.max_k, self.interactions, rules, plan]
                checkpoint = stack.enter_context(closing(Checkpoint(self.checkpoint, repr(key))))
            pool = stack.enter_context(self._pool())
            bar = stack.enter_context(progress_bar(self.verbose, "Selecting features", "fits"))
            fitter, n_tried = Fitter(Design(training.table, self.max_k), pool, checkpoint, bar.update), 0
            if self.interactions:
                from itgam.hybrid.interactions import with_interactions

                training, rules, n_tried = with_interactions(fitter, training, rules, plan, self.alpha)
            best, certificate, history = select(fitter, rules, plan)
            (details,) = fitter.details([best.fit])
        scorer, order = Scorer(fitter, rules), list(training.sources)
        self.selection_ = Selection(
            tuple(order),
            rules,
            best.score,
            scorer.objective.name,
            certificate,
            fitter.n_fits,
            n_tried,
            candidate_table(scorer, order),
            pd.DataFrame(history),
        )
        self.model_, self.dashboard_link_ = FittedGAM.assemble(training, details), pool.dashboard_link
        self._remember(training, fitter, plan)
        if not best.subset or not best.admissible:
            warnings.warn(self.selection_.headline(len(best.subset))[0], stacklevel=2)
        return self

    @property
    def selected_features_(self) -> list[str]:
        return [term.name for term in self._model.terms]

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
        model, selection = super().summary(), self._selection
        title, fit = model.headline
        headline = [title, *selection.headline(len(model.table)), fit]
        return Summary.of(headline, model.table, selection.notes() + model.notes)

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
        used = [column.name for term in self.model_.terms for column in columns_of(term.source)]
        return np.isin(input_names(self), used)

    def _checked_plan(self) -> Plan:
        check_choice("search", self.search, SEARCHES)
        for name in ("population", "generations", "patience", "restarts"):
            check_number(name, getattr(self, name), 1)
        for name in ("hmcr", "bandwidth"):
            if np.shape(getattr(self, name)) != (2,):
                raise InputError(f"{name} must be a pair: its value in the first and in the last generation.")
            for value in getattr(self, name):
                check_share(name, value)
        if self.proof_budget is not None:
            check_number("proof_budget", self.proof_budget, 1)
        harmony = Harmony(
            self.population, self.generations, self.patience, self.restarts, self.hmcr, self.bandwidth
        )
        seed = int(check_random_state(self.random_state).randint(2**31))
        return Plan(self.search, harmony, bool(self.certify), self.proof_budget, seed)

    def _checked_rules(self, training: Training) -> Rules:
        check_share("max_concurvity", self.max_concurvity)
        check_share("alpha", self.alpha)
        check_choice("measure", self.measure, MEASURES)
        check_choice("correction", self.correction, ("bonferroni", None))
        check_choice("criterion", self.criterion, CRITERIA)
        if self.max_features is not None:
            check_number("max_features", self.max_features, 1)
        forced = tuple(dict.fromkeys(self._columns(self.force_in)))
        for name in forced:
            if name in training.left_out:
                raise InputError(f"{name!r} cannot be forced in: it is left out ({training.left_out[name]}).")
        level = self.alpha / len(training.sources) if self.correction else self.alpha
        return Rules(level, self.max_concurvity, self.measure, self.criterion, forced, self.max_features)


@dataclass(repr=False, eq=False)
class HGHSRegressor(Regressor, _HGHS):
    """Select the GAM that scores best while each feature is significant and free of concurvity.

    This is the hybrid genetic and harmony search of Kovács (2021), followed by a proof by branch and
    bound. The answer depends on `random_state`, and never on the workers or the order of rows or columns.

    Parameters
    ----------
    family, kinds, max_k, offset, exposure, n_jobs, client, timeout, verbose
        As for `GAMRegressor`.
    max_concurvity : float
        The largest share of a feature's effect that the other features may be able to explain.
    measure : {"worst", "observed", "estimate"}
        mgcv's measure of that. Only ``"worst"`` can be screened without a fit, and certified.
    alpha : float
        The significance level.
    correction : {"bonferroni", None}
        Whether `alpha` is divided by the number of candidate features.
    criterion : {"adjusted", "aic", "bic", "r.sq"}
        The score: an adjusted R² of the deviance, minus AIC or BIC, or mgcv's ``r.sq``.
    force_in, keep_out : list of str or int, optional
        Columns that every subset has, significant or not, and columns that none may have.
    max_features : int, optional
    interactions : bool
        Whether products and ratios of two columns, such as ``Water/Cement``, may be features too.
    search : {"guided", "dissertation"}
        The published search, or the same loop with repairs, forecasts and a polish of the best subset.
    population, generations, patience, restarts : int
        The size of the search. It ends early after `patience` generations without a gain.
    hmcr, bandwidth : (float, float)
        The chance that a new individual descends from a good one, and that each of its bits is then
        flipped, in the first and the last generation.
    certify : bool
        Whether to prove the answer, or replace it with a better one.
    proof_budget : int, optional
        The fits that the proof may make. By default 500, and down to 32 where fits are large.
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
    model_, terms_, deviance_, edf_, concurvity_, left_out_, dashboard_link_
        As for `GAMRegressor`.
    """


@dataclass(repr=False, eq=False)
class HGHSClassifier(Classifier, _HGHS):
    """Select a logistic GAM for two classes. Its parameters and attributes are those of `HGHSRegressor`.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels in sorted order. Effects are on the log odds of the second.
    """

    family: str = "binomial"
