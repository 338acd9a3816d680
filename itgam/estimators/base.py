"""What every GAM estimator does: predict, and describe its model."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from itgam.arrays import Floats
from itgam.checks import check_choice, check_level, check_number
from itgam.data.frames import prediction_frame
from itgam.data.targets import sample_weights
from itgam.errors import InputError, NoveltyWarning
from itgam.estimators.client import clone_sharing_client, picklable_state
from itgam.gam import tables
from itgam.gam.contrasts import by_importance, contrast_table
from itgam.gam.contributions import DIRECTIONS, contribution_table, reason_table
from itgam.gam.details import Details
from itgam.gam.encoding import Training
from itgam.gam.intervals import interval_table
from itgam.gam.model import FittedGAM
from itgam.gam.novelty import novelty_marks, novelty_warning
from itgam.gam.wording import model_contrasts, model_fit, model_notes, model_title
from itgam.records.writing import save
from itgam.summary import Summary, notebook_display

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from itgam.hybrid.gam_formula import GAMFormula


# What a model file holds of every GAM estimator.
STORED = ("model_", "n_features_in_", "feature_names_in_", "classes_")


@dataclass(repr=False, eq=False)
class BaseGAM(BaseEstimator):
    """The parameters and methods of all the GAM estimators. `GAMRegressor` documents the parameters."""

    family: str = "gaussian"
    _: KW_ONLY
    basis: str = "adaptive"
    kinds: Mapping[Any, Any] | None = None
    groups: str | int | None = None
    pairs: Sequence[tuple[str | int, str | int]] | None = None
    max_k: int = 30
    offset: str | int | None = None
    exposure: str | int | None = None
    strict: bool | None = None
    n_jobs: int | None = -1
    client: Any = None
    timeout: float | None = None
    verbose: bool | None = None

    save = save
    __sklearn_clone__ = clone_sharing_client
    __getstate__ = picklable_state
    _repr_mimebundle_ = notebook_display

    if TYPE_CHECKING:

        def __post_init__(self) -> None:
            self.model_: FittedGAM
            self._training: Training

    @property
    def terms_(self) -> pd.DataFrame:
        """Each term's ``kind``, basis size ``k``, ``edf``, ``p_value`` and worst ``concurvity``."""
        return tables.term_table(self._model)

    @property
    def family_(self) -> str:
        """The family that was fitted, which ``family="auto"`` chooses."""
        return self._model.response.family.name

    @property
    def deviance_(self) -> float:
        return self._model.deviance

    @property
    def edf_(self) -> float:
        """The model's effective degrees of freedom, with the intercept."""
        return self._model.edf

    @property
    def concurvity_(self) -> pd.Series:
        """Each term's concurvity with all the others."""
        return self.concurvity()[getattr(self, "measure", "worst")].rename("concurvity")

    @property
    def importance_(self) -> pd.Series:
        """The mean size of each term's contribution in the training rows, the largest first."""
        return by_importance(self._model)

    @property
    def left_out_(self) -> dict[str, str]:
        """Why each column that was not a candidate was left out."""
        return self._model.left_out

    def concurvity(self) -> pd.DataFrame:
        """Each term's ``worst``, ``observed`` and ``estimate`` concurvity, as mgcv's ``concurvity()``."""
        return tables.concurvity_table(self._model)

    def pairwise_concurvity(self, measure: str = "worst") -> pd.DataFrame:
        """How far each row's term explains each column's, as mgcv's ``concurvity(full=FALSE)``."""
        return tables.pairwise_table(self._model, measure)

    def basis_check(self) -> pd.DataFrame:
        """mgcv's ``k.check``. A low ``p_value`` with an ``edf`` near k − 1 says that `max_k` is too small."""
        return tables.basis_table(self._model)

    def effects(self, points: int = 200) -> pd.DataFrame:
        """Each term's ``effect`` on the linear predictor, with its ``std_error`` and 95% band.

        A numeric feature has `points` rows with its value in ``x``. A factor has a row for each ``level``.
        A multinomial model has those rows for each ``class`` but the reference class.
        """
        return tables.effect_table(self._model, points)

    def contrasts(
        self,
        at: Mapping[str, Any] | None = None,
        reference: Mapping[str, Any] | None = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """How far each value of a feature is from its reference, with the other features held fixed.

        Parameters
        ----------
        at : dict, optional
            The values to list, by feature. Other features have every level, or round values along the curve.
        reference : dict, optional
            The value to compare with. By default the first of two, a round value near the median, or the
            level with the most rows or exposure.
        level : float
            Of the intervals.

        Returns
        -------
        DataFrame
            ``feature``, ``value``, ``reference``, and the ``difference`` in the linear predictor from
            ``lower`` to ``upper``. Where its exponential is a rate, odds or hazard ratio, also ``ratio``,
            ``ratio_lower`` and ``ratio_upper``. Last come the ``rows`` and any ``exposure`` behind each
            value. The row ``"(base)"`` has every feature at its reference, and an exposure of 1.
            A multinomial model has these rows for each ``class``, against the reference class.
        """
        check_level(level)
        return contrast_table(self._model, at or {}, reference or {}, level)

    def contributions(self, X: Any) -> pd.DataFrame:
        """A column for each term, ``intercept``, and any ``offset``. A row sums to `predict_link`.

        Each term averages zero over the training rows. A multinomial model has them for each class.
        """
        return contribution_table(self._model, prediction_frame(self, X))

    def reasons(self, X: Any, n: int = 3, direction: str = "both") -> pd.DataFrame:
        """The `n` features that move each row most: ``reason_1``, its contribution ``effect_1``, and so on.

        With a `direction` of ``"up"`` or ``"down"``, only features that move the row that way count.
        """
        check_number("The number of reasons", n, 1)
        check_choice("direction", direction, DIRECTIONS)
        return reason_table(self._model, prediction_frame(self, X), n, direction)

    def predict_interval(self, X: Any, level: float = 0.95, sample_weight: Any = None) -> pd.DataFrame:
        """The ``lower`` and ``upper`` bound for a new observation in each row.

        In a family with a scale, it has the precision `sample_weight`, or 1. For counts the bounds are the
        whole numbers that come nearest to the level.
        """
        check_level(level)
        model, frame = self._model, prediction_frame(self, X)
        weights = sample_weights(sample_weight, frame)
        if not weights.all():
            raise InputError("A row with a weight of 0 has no interval. Leave it out.")
        return interval_table(model, frame, level, weights)

    def predict_link(self, X: Any, return_std: bool = False) -> Any:
        """The linear predictor, and with `return_std` also its standard error."""
        model, frame = self._model, prediction_frame(self, X)
        eta, novelties = model.predict(frame)
        if novelties:
            warnings.warn(novelty_warning(novelties, frame), NoveltyWarning, stacklevel=3)
        return (eta, model.standard_errors(frame)) if return_std else eta

    def novelty(self, X: Any) -> pd.Series:
        """What is new to the model in each row: a level, a gap, or a value far out of range."""
        frame = prediction_frame(self, X)
        return novelty_marks(self._model.predict(frame)[1], frame)

    def summary(self) -> Summary:
        """The model's terms and figures, with whatever should be known about them."""
        model = self._model
        return Summary.of(
            [model_title(model), model_fit(model)], self.terms_, model_notes(model), model_contrasts(model)
        )

    def plot(self, kind: str = "effects", X: Any = None, y: Any = None) -> "Figure":
        """Draw the model.

        Parameters
        ----------
        kind : str
            ``"effects"``, ``"ratios"`` or ``"concurvity"``; after a selection also ``"search"``. With `X` and
            `y`, ``"residuals"``, ``"predictions"``, and actual against expected by ``"deciles"`` or by
            ``"features"``; ``"lift"`` unless the link is the identity; and for two classes ``"roc"`` or
            ``"calibration"``. More classes have ``"predictions"`` and ``"calibration"``, and a time
            ``"survival"``.
        X, y : optional
            Rows to check the model on. They add partial residuals to the ``"effects"``.
        """
        from itgam.estimators.figures import draw

        check_is_fitted(self)
        return draw(self, kind, X, y)

    def to_formula(self, X_test: Any = None, y_test: Any = None, *, max_terms: int = 12) -> "GAMFormula":
        """Replace each smooth by the shortest expression that follows it, and refit the weights.

        Parameters
        ----------
        X_test, y_test : optional
            Held-out rows on which to measure what the formula loses.
        max_terms : int
            The most terms for one curve. A surface may have twice as many.
        """
        from itgam.hybrid.distil import distil

        self._model.response.need_mean("A formula")
        check_number("max_terms", max_terms, 1)
        formula = distil(self._model, self._training_rows("to_formula"), max_terms)
        vars(formula).update({name: value for name, value in vars(self).items() if name.endswith("_in_")})
        if X_test is not None:
            formula.score_beside(self._model, X_test, y_test)
        return formula

    def export(
        self,
        to: str,
        path: str | os.PathLike[str] | None = None,
        *,
        X: Any = None,
        tolerance: float = 1e-4,
        overwrite: bool = False,
    ) -> Any:
        """The model as code that needs no itgam, or as a workbook with live formulas.

        Parameters
        ----------
        to : {"sql", "excel", "c", "python", "r"}
            The R script also has the mgcv call that fits the model again.
        path : str or path, optional
            A file to write. A workbook needs one.
        X : optional
            Rows to put in the workbook.
        tolerance : float
            The error of each curve in the linear predictor. On the identity link it is a share of the
            largest `importance_`. The export states the sum of the errors.
        overwrite : bool

        Returns
        -------
        str, or None for a workbook
        """
        from itgam.export import export
        from itgam.export.gams import gam_program

        check_number("tolerance", tolerance, 1e-9, whole=False)
        write = partial(gam_program, self._model, tolerance)
        return export(write, to, path, None if X is None else prediction_frame(self, X), overwrite)

    @property
    def _model(self) -> FittedGAM:
        check_is_fitted(self)
        return self.model_ if self.strict is None else replace(self.model_, is_strict=self.strict)

    def _mean(self, X: Any, return_std: bool) -> tuple[Floats, Floats | None]:
        link = self._model.response.family.link
        eta, error = self.predict_link(X, True) if return_std else (self.predict_link(X), None)
        mean = link.inverse(eta)
        return mean, None if error is None else error * link.derivative(mean)

    def _forget(self) -> None:
        """Drop the last model, so that a fit that fails does not leave it under new names."""
        for name in ("model_", "_training"):
            self.__dict__.pop(name, None)

    def _keep(self, training: Training, details: Details, dashboard_link: str | None) -> None:
        """Take up the model that was fitted, and warn of what only a fit could show."""
        self.model_, self._training = FittedGAM.assemble(training, details), training
        self.dashboard_link_ = dashboard_link
        for caution in self.model_.cautions:
            if caution not in training.cautions:
                warnings.warn(caution, stacklevel=3)

    def _training_rows(self, method: str) -> Training:
        check_is_fitted(self)
        if not hasattr(self, "_training"):
            raise InputError(
                f"{method}() needs the training rows, which a saved model does not hold. Fit it again."
            )
        return self._training

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


@dataclass(repr=False, eq=False, kw_only=True)
class Regressor(RegressorMixin):
    """Prediction of a mean."""

    trials: str | int | None = None

    def predict(self: Any, X: Any, return_std: bool = False) -> Any:
        """The expected target, and with `return_std` also the standard error of that expectation."""
        mean, error = self._mean(X, return_std)
        response = self._model.response
        trials = response.n_trials(prediction_frame(self, X)) if response.trials else 1
        return (mean * trials, error * trials) if return_std else mean * trials


@dataclass(repr=False, eq=False, kw_only=True)
class Classifier(ClassifierMixin):
    """Prediction of a class."""

    positive_class: Any = None

    def decision_function(self: Any, X: Any) -> Floats:
        """The log odds of ``classes_[1]``. With more than two classes, the log probability of each."""
        response = self._model.response
        if len(response.classes) > 2:
            return np.log(self.predict_proba(X).clip(min=np.finfo(float).tiny))
        return self.predict_link(X) * (1 if response.classes[1] == self.classes_[1] else -1)

    def predict_proba(self: Any, X: Any, return_std: bool = False) -> Any:
        """The probability of each of ``classes_``, and with `return_std` also their standard errors.

        Two classes have the same standard error, so it is given once.
        """
        model, eta = self._model, self.predict_link(X)
        response, family = model.response, model.response.family
        probabilities = response.probabilities(family.link.inverse(eta))
        if not return_std:
            return probabilities
        errors = family.probability_errors(eta, model.covariances(prediction_frame(self, X)))
        return probabilities, errors if errors.ndim == 1 else response.by_label(errors)

    def predict(self: Any, X: Any) -> np.ndarray:
        """The likeliest class."""
        return self._model.response.predict(self.predict_link(X))

    def __sklearn_tags__(self: Any) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self.family != "binomial"
        return tags
