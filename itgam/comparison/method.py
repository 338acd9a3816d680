"""The interface that every comparison method has."""

import warnings
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Protocol, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import ClassifierTags, RegressorTags, check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from itgam.arrays import Floats
from itgam.checks import check_choice
from itgam.cluster.jobs import Job, run_all
from itgam.data.frames import prediction_frame, training_frame
from itgam.data.sources import known_values
from itgam.data.targets import two_classes
from itgam.estimators.client import clone_sharing_client, picklable_state
from itgam.estimators.inputs import usable_rows
from itgam.gam.candidates import Choices
from itgam.gam.concurvity import concurvity
from itgam.gam.design import Design
from itgam.gam.encoding import Training, encode_training
from itgam.gam.families import get_family
from itgam.gam.response import Response
from itgam.gam.table import Subset, Table
from itgam.gam.workers import open_pool

FAMILIES = ("gaussian", "binomial")


class Model(Protocol):
    """What a method learns. Features are numbered as in the table that it learnt from."""

    @property
    def subset(self) -> Subset:
        """The features that it uses."""

    @property
    def sizes(self) -> Mapping[int, int]:
        """Each feature's k, if mgcv fitted it."""

    def mean(self, values: Mapping[int, Floats], n_rows: int) -> Floats:
        """The expected target, from the values of the features that it uses."""


@dataclass(repr=False, eq=False)
class Method(BaseEstimator):
    """A way to choose features and predict from them, as a scikit-learn estimator.

    Parameters
    ----------
    family : {"gaussian", "binomial"}
        A regressor, or a classifier for two classes.
    n_jobs, client, timeout
        As for `itgam.GAMRegressor`. A fit is one task on one worker.
    random_state : int, RandomState or None

    Attributes
    ----------
    selected_features_ : list of str
        In the order of the columns.
    concurvity_ : Series
        Each selected feature's worst concurvity with the others.
    model_ : Model
    classes_ : ndarray of shape (2,)
        For the binomial family.

    Notes
    -----
    A subclass writes `learn`, and declares its own parameters as keyword-only fields of a dataclass.
    """

    #: What `itgam.compare` and the command call it. The file in ``methods/`` has the same name.
    name: ClassVar[str]
    #: Its rough time, where the full GAM's is 1. The slowest start first, so that the workers end together.
    relative_cost: ClassVar[float] = 1

    family: str = "gaussian"
    _: KW_ONLY
    n_jobs: int | None = -1
    client: Any = None
    timeout: float | None = None
    random_state: Any = 0

    __sklearn_clone__ = clone_sharing_client
    __getstate__ = picklable_state

    def learn(self, design: Design) -> Model:
        """Run the algorithm on an encoded table. This runs on a worker."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        """Choose features and fit their model. The arguments are those of `itgam.GAMRegressor.fit`."""
        self.__dict__.pop("model_", None)  # if this fit fails, the earlier model must not predict
        frame = training_frame(self, X)
        training = encode(frame, y, self.family)
        table = training.table
        job = Job(f"method: {type(self).__name__}", (self, table), job_seconds(table))
        with open_pool(self.client, self.n_jobs, self.timeout) as pool:
            model, worst = run_all(pool, _learn, [job])[0]
        features = {j: table.features[j] for j in model.subset}
        self._inputs = {j: (training.sources[f.name], f.has_missing) for j, f in features.items()}
        self.selected_features_ = [name for name in training.sources if name in worst]
        self.concurvity_ = pd.Series(worst, index=self.selected_features_, dtype=float, name="concurvity")
        self._response = training.response
        if self._is_binary():
            self.classes_ = training.response.labels
        for message in getattr(model, "warnings", ()):
            warnings.warn(f"mgcv warned: {message}.", stacklevel=2)
        self.model_: Model = model
        return self

    def _is_binary(self) -> bool:
        return self.family in FAMILIES and get_family(self.family).has_classes

    def predict(self, X: Any) -> np.ndarray:
        """The expected target, or the likelier class."""
        mean = self._mean(X)
        return self._response.likeliest(mean) if self._is_binary() else mean

    @available_if(_is_binary)
    def predict_proba(self, X: Any) -> Floats:
        """Each class's probability."""
        mean = self._mean(X)
        return self._response.family.probabilities(mean)

    def score(self, X: Any, y: Any) -> float:
        """R², or the accuracy, as scikit-learn's estimators give."""
        return float((accuracy_score if self._is_binary() else r2_score)(y, self.predict(X)))

    def _mean(self, X: Any) -> Floats:
        check_is_fitted(self, "model_")
        frame, values = prediction_frame(self, X), {}
        for j, (column, has_missing) in self._inputs.items():
            values[j] = known_values(column, frame, has_missing)
        return self.model_.mean(values, len(frame))

    def seed(self) -> int:
        """An integer seed drawn from `random_state`, for `learn` to use."""
        return int(check_random_state(self.random_state).randint(2**31))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = True
        if self._is_binary():
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags(multi_class=False)
        else:
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        return tags


def encode(frame: pd.DataFrame, y: Any, family: str, choices: Choices | None = None) -> Training:
    """Check and encode the training rows."""
    check_choice("family for a comparison called", family, FAMILIES)
    given, chosen = usable_rows(frame, y), get_family(family)
    classes = tuple(two_classes(given.y).tolist()) if chosen.has_classes else ()
    return encode_training(*given, Response(str(given.y.name), chosen, classes), choices or Choices())


def job_seconds(table: Table) -> float:
    """A rough forecast of the time that one method takes."""
    return 0.1 + 1e-6 * table.n_rows * len(table.features) ** 2


def worst_concurvity(design: Design, subset: Subset, sizes: Mapping[int, int]) -> dict[str, float]:
    """Each feature's worst concurvity on mgcv's bases, at the given k or else at the initial k."""
    ks = {j: sizes.get(j, design.first_k(j)) for j in subset}
    # The worst case does not depend on the coefficients.
    coefficients = np.zeros(design.width(ks))
    worst = concurvity(design, ks, coefficients)[:, 0]
    return dict(zip(design.table.names(subset), worst.tolist(), strict=True))


def _learn(_: object, method: Method, table: Table) -> tuple[Model, dict[str, float]]:
    design = Design(table)
    model = method.learn(design)
    return model, worst_concurvity(design, model.subset, model.sizes)
