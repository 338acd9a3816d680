"""What every GAM estimator does: read its inputs, predict, and describe its model."""

import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin, is_classifier
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from itgam.arrays import Floats
from itgam.checks import check_choice, check_number
from itgam.cluster.jobs import Pool
from itgam.data.columns import Column
from itgam.data.frames import input_names, prediction_frame, training_frame
from itgam.data.targets import sample_weights, target_series, two_classes
from itgam.errors import InputError, unknown_name
from itgam.estimators.client import HasClient
from itgam.gam import tables
from itgam.gam.encoding import Training, encode_training
from itgam.gam.families import get_family
from itgam.gam.model import FittedGAM
from itgam.gam.response import Response
from itgam.gam.table import TermKind
from itgam.gam.wording import describe_model, model_notes
from itgam.gam.workers import open_pool
from itgam.progress import show_dashboard
from itgam.saving import Savable
from itgam.summary import ShowsSummary, Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from itgam.hybrid.gam_formula import GAMFormula


@dataclass(repr=False, eq=False)
class BaseGAM(Savable, ShowsSummary, HasClient):
    """The parameters and methods of all four estimators. `GAMRegressor` documents the parameters."""

    family: str = "gaussian"
    _: KW_ONLY
    kinds: Mapping[Any, TermKind] | None = None
    max_k: int = 30
    offset: str | int | None = None
    exposure: str | int | None = None
    n_jobs: int | None = -1
    client: Any = None
    timeout: float | None = None
    verbose: bool | None = None

    if TYPE_CHECKING:

        def __post_init__(self) -> None:
            self.model_: FittedGAM
            self._training: Training

    @property
    def terms_(self) -> pd.DataFrame:
        """Each term's ``kind``, basis size ``k``, ``edf``, ``p_value`` and worst ``concurvity``."""
        return tables.term_table(self._model)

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
        """
        return tables.effect_table(self._model, points)

    def predict_link(self, X: Any, return_std: bool = False) -> Any:
        """The linear predictor, and with `return_std` also its standard error."""
        model, frame = self._model, prediction_frame(self, X)
        eta = model.linear_predictor(frame)
        return (eta, model.standard_errors(frame)) if return_std else eta

    def summary(self) -> Summary:
        """The model's terms and figures, with whatever should be known about them."""
        return Summary.of(describe_model(self._model), self.terms_, model_notes(self._model))

    def plot(self, kind: str = "effects", X: Any = None, y: Any = None) -> "Figure":
        """Draw the model.

        Parameters
        ----------
        kind : str
            ``"effects"`` or ``"concurvity"``; after a selection also ``"search"``. With `X` and `y`,
            ``"residuals"`` or ``"predictions"``, and for a classifier ``"roc"`` or ``"calibration"``.
        X, y : optional
            Rows to check the model on.
        """
        from itgam.estimators.figures import draw

        check_is_fitted(self)
        return draw(self, kind, X, y)

    def to_formula(self, X_test: Any = None, y_test: Any = None, *, max_terms: int = 3) -> "GAMFormula":
        """Replace each smooth by the shortest expression that follows it, and refit the weights.

        Parameters
        ----------
        X_test, y_test : optional
            Held-out rows on which to measure what the formula loses.
        max_terms : int
            The most terms for one smooth.
        """
        from itgam.hybrid.distil import distil

        check_number("max_terms", max_terms, 1)
        formula = distil(self._model, self._training_rows("to_formula"), max_terms)
        vars(formula).update({name: value for name, value in vars(self).items() if name.endswith("_in_")})
        if X_test is not None:
            formula.score_beside(self._model, X_test, y_test)
        return formula

    @property
    def _model(self) -> FittedGAM:
        check_is_fitted(self)
        return self.model_

    def _mean(self, X: Any, return_std: bool) -> tuple[Floats, Floats | None]:
        link = self._model.response.family.link
        eta, error = self.predict_link(X, True) if return_std else (self.predict_link(X), None)
        mean = link.inverse(eta)
        return mean, None if error is None else error * link.slope(mean)

    def _read(
        self, X: Any, y: Any, sample_weight: Any, keep_out: Collection[str | int] | None = None
    ) -> Training:
        """Check the settings and the data. Nothing has been started yet."""
        for name in ("model_", "_training"):  # a fit that fails must not leave the last model under new names
            self.__dict__.pop(name, None)
        family = get_family(self.family)
        if self.n_jobs is not None and not (isinstance(self.n_jobs, Integral) and self.n_jobs):
            raise InputError(
                f"n_jobs must be a number of workers, or -1 for all cores, and is {self.n_jobs!r}."
            )
        check_number("max_k", self.max_k, 3)
        check_number("timeout", 1 if self.timeout is None else self.timeout, 0.001, whole=False)
        frame = training_frame(self, X)
        y, weights = target_series(y, frame), sample_weights(sample_weight, frame)
        classes: tuple[object, ...] = ()
        if is_classifier(self):
            check_choice("family for a classifier called", family.name, ["binomial"])
            self.classes_ = two_classes(y[y.notna().to_numpy() & (weights > 0)])
            classes = tuple(self.classes_.tolist())
        if self.exposure is not None and family.link.name != "log":
            raise InputError(
                f"An exposure needs a family with a log link, such as poisson, not {family.name}."
            )
        offset, exposure = (
            None if name is None else Column(self._column(name), "number")
            for name in (self.offset, self.exposure)
        )
        kinds = {self._column(name): kind for name, kind in (self.kinds or {}).items()}
        response = Response(str(y.name), family, classes, offset, exposure)
        training = encode_training(frame, y, weights, response, kinds, self._columns(keep_out))
        if training.n_dropped:
            warnings.warn(f"Dropped {training.n_dropped:,} of {len(y):,} rows with no target.", stacklevel=3)
        for caution in training.cautions:
            warnings.warn(caution, stacklevel=3)
        return training

    def _column(self, name: str | int) -> str:
        """The name of a column that was given by name or by position."""
        names = input_names(self)
        if str(name) in names:
            return str(name)
        if isinstance(name, Integral) and 0 <= name < len(names):
            return names[name]
        raise unknown_name("column", name, names)

    def _columns(self, names: Collection[str | int] | None) -> list[str]:
        return [
            self._column(name)
            for name in ([names] if isinstance(names, str) else () if names is None else names)
        ]

    def _training_rows(self, method: str) -> Training:
        check_is_fitted(self)
        if not hasattr(self, "_training"):
            raise InputError(
                f"{method}() needs the training rows, which a saved model does not hold. Fit it again."
            )
        return self._training

    @contextmanager
    def _pool(self) -> Iterator[Pool]:
        # This process's matrices are small, and its BLAS threads would only spin on the workers' cores.
        with open_pool(self.client, self.n_jobs, self.timeout) as pool, threadpool_limits(1, "blas"):
            show_dashboard(self.verbose, pool.dashboard_link)
            yield pool

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class Regressor(RegressorMixin):
    """Prediction of a mean."""

    def predict(self: Any, X: Any, return_std: bool = False) -> Any:
        """The expected target, and with `return_std` also the standard error of that expectation."""
        mean, error = self._mean(X, return_std)
        return (mean, error) if return_std else mean


class Classifier(ClassifierMixin):
    """Prediction of one of two classes."""

    def decision_function(self: Any, X: Any) -> Floats:
        """The log odds of ``classes_[1]``."""
        return self.predict_link(X)

    def predict_proba(self: Any, X: Any, return_std: bool = False) -> Any:
        """Each class's probability, and with `return_std` also their standard error, which is the same."""
        mean, error = self._mean(X, return_std)
        probabilities = np.column_stack([1 - mean, mean])
        return (probabilities, error) if return_std else probabilities

    def predict(self: Any, X: Any) -> np.ndarray:
        """The likelier class."""
        is_second = self.predict_link(X) > 0
        return self.classes_[is_second.astype(int)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
