"""What the rest of itgam knows of a family. No other file tests a family by its name."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from scipy.optimize import brentq, minimize_scalar

from itgam.arrays import Bools, Floats
from itgam.data.columns import as_numbers, first_cell
from itgam.errors import InputError
from itgam.gam.families.links import LOG, Link
from itgam.gam.families.units import Units
from itgam.metrics import amount_metrics
from itgam.schema import stored

if TYPE_CHECKING:
    from itgam.gam.families.bounds import Bound
    from itgam.gam.survival import Hazard

FAMILIES: dict[str, type["Family"]] = {}


class Family(ABC):
    """The distribution of a target, with its link.

    In every method `y` has a row for each observation, and two columns for a target such as a time with
    its event. `eta` includes the offset, and has a column for each linear predictor if there are several.
    `shape` is what mgcv estimates beside the scale, such as θ, and is empty for most families.

    Attributes
    ----------
    name : str
        What users call it. Giving a subclass a name adds it to the families.
    other_names : tuple of str
    stored_keys : tuple of str
        The attributes that a model file holds, if it has settings.
    r_call : str
        mgcv's family, as R code.
    fitters : tuple of str
        The functions of mgcv to try, in order.
    link : Link
    domain : str
        The values that a target may have, in words.
    has_classes : bool
        Whether the target is a class, coded from 0 up.
    is_ordered : bool
        Whether the order of those codes matters.
    needs_trials : bool
    is_survival : bool
        Whether the target is a time with its event.
    has_scale : bool
        Whether a scale is estimated. Weights are then precisions, and otherwise frequencies.
    has_mean : bool
        Whether the inverse of the link is the expected target. Formulas and products are built on that.
    has_intercept : bool
    is_discrete : bool
        Whether the target is a whole number.
    has_weights : bool
        Whether mgcv takes weights for it. If not, they must be whole numbers, and the rows are repeated.
    is_coupled : bool
        Whether the likelihood ties one η to another, so that no weights stand for its `information`.
    can_soften : bool
        Whether it has `softened_arguments`. If not, a ridge penalty keeps separated effects finite.
    is_robust : bool
        Whether a wild target has little say.
    is_least_squares : bool
        Whether the working problem is the model itself, so that one Gram matrix serves every fit.
    is_reducible : bool
        Whether mgcv's fit is Fisher scoring by `linearise` or `information`, in turns with `likelier_shape`.
        mgcv then needs only the cross-products of the rows, which is far quicker.
    shape_names : tuple of str
        What each shape parameter is called.
    score_name : str
        What the default score is called.
    bound : Bound or None
        A deviance that no fit on some columns can go below. Without one there is no certificate.
    """

    name: ClassVar[str]
    other_names: ClassVar[tuple[str, ...]] = ()
    stored_keys: ClassVar[tuple[str, ...]] = ()
    r_call: str
    fitters: ClassVar[tuple[str, ...]] = ("bam", "gam")
    link: ClassVar[Link]
    domain: ClassVar[str]
    has_classes: ClassVar[bool] = False
    is_ordered: ClassVar[bool] = False
    needs_trials: ClassVar[bool] = False
    is_survival: ClassVar[bool] = False
    has_scale: ClassVar[bool] = False
    has_mean: ClassVar[bool] = True
    has_intercept: ClassVar[bool] = True
    is_discrete: ClassVar[bool] = False
    has_weights: ClassVar[bool] = True
    is_coupled: ClassVar[bool] = False
    can_soften: ClassVar[bool] = True
    is_robust: ClassVar[bool] = False
    is_least_squares: ClassVar[bool] = False
    is_reducible: ClassVar[bool] = False
    shape_names: ClassVar[tuple[str, ...]] = ()
    score_name: ClassVar[str] = "adjusted likelihood R²"
    bound: ClassVar["Bound | None"] = None

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            FAMILIES[cls.name] = stored(f"family:{cls.name}", *cls.stored_keys)(cls)

    # The target

    @abstractmethod
    def accepts(self, y: Floats) -> Bools:
        """Which rows of a target the family can have."""

    def for_classes(self, name: str, count: int) -> "Family":
        """The family for a target of this name with so many classes."""
        if count > 2:
            raise InputError(
                f"Only binary classification is supported by the {self.name} family, and the target {name!r} "
                f"has {count} classes. Leave the family out, or choose multinomial or ordinal."
            )
        return self

    def for_trials(self) -> "Family":
        """The family for the share of successes in some trials."""
        raise InputError(f"Trials need the binomial or the quasibinomial family, not {self.name}.")

    def at_shape(self, shape: Floats) -> "Family":
        """The family of a fitted model, which keeps the shape if its predictions depend on it."""
        return self

    def check_target(self, name: str, y: Floats) -> None:
        """Refuse an encoded target from which nothing can be learnt."""
        if np.ptp(y) == 0:
            raise InputError(
                f"The target {name!r} is constant, so there is nothing to predict. Check the column."
            )

    def encode(self, y: pd.Series) -> Floats:
        """A target that has no missing values, as numbers that the family can have."""
        is_labels = not pd.api.types.is_numeric_dtype(y) and pd.to_numeric(y, errors="coerce").isna().all()
        if is_labels and y.nunique() == 2:
            raise InputError(f"The target {y.name!r} holds two labels, not numbers. Use a classifier for it.")
        values = as_numbers(y)
        if not (accepted := self.accepts(values)).all():
            raise InputError(
                f"{first_cell(y, ~accepted)}, but a target of the {self.name} family takes "
                f"{self.domain}. Choose another family, or correct those rows."
            )
        return values

    @property
    def takes_constraints(self) -> bool:
        """Whether mgcv's ``scasm`` fits it, as it does those that bam fits."""
        return "bam" in self.fitters

    @property
    def takes_exposure(self) -> bool:
        """Whether the mean is proportional to an exposure whose logarithm is the offset."""
        return self.link is LOG

    @property
    def n_predictors(self) -> int:
        """The number of linear predictors. Each has every term."""
        return 1

    @abstractmethod
    def draw(self, eta: Floats, shape: Floats, scale: float, random: np.random.Generator) -> Floats:
        """A simulated target, for rows of weight 1."""

    def distribution(self, mean: Floats, variance: Floats, shape: Floats) -> Any:
        """The target's distribution at this mean and variance, with SciPy's ``cdf`` and ``ppf``."""
        raise InputError(f"A {self.name} model has no interval for a new observation. Predict its chances.")

    # The R call

    def units(self, y: Floats, weights: Floats) -> Units:
        """The units to fit in."""
        return Units()

    def r_arguments(self, y: Floats, weights: Floats) -> dict[str, Any]:
        """The ``family``, ``y`` and ``weights`` that mgcv is called with."""
        return {"family": self.r_call, "y": y, "weights": weights}

    def is_on_boundary(self, y: Floats) -> Bools:
        """Which rows have a target that only an infinite η would fit. If some can be, see the next two."""
        return np.zeros(len(y), dtype=bool)

    def excludable(self, y: Floats) -> list[Bools]:
        """For each outcome that an infinite effect would rule out, the rows that have it."""
        return [y != outcome for outcome in np.unique(y[self.is_on_boundary(y)])]

    def softened_arguments(self, y: Floats, weights: Floats, shape: Floats) -> dict[str, Any]:
        """`r_arguments`, and perhaps ``options``, for a fit that stays finite when the target is separated.

        The target is moved off its boundary, by half an event in all. Any shape is held.
        """
        raise NotImplementedError

    # The likelihood

    @abstractmethod
    def deviances(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> Floats:
        """Each row's part of the deviance."""

    def deviance(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> float:
        return float(self.deviances(y, eta, weights, shape).sum())

    @abstractmethod
    def misfit(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> float:
        """−2 times the log-likelihood, with any scale at its maximum. It scores every model."""

    def likelier_shape(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> Floats:
        """A step towards the shape at which `misfit` is least. A reducible family with a shape needs it."""
        raise NotImplementedError

    def deviance_residuals(
        self, y: Floats, eta: Floats, weights: Floats, shape: Floats, deviances: Floats
    ) -> Floats:
        """As mgcv has them, from the rows' `deviances`."""
        return np.copysign(np.sqrt(deviances.clip(min=0)), y - self.link.inverse(eta))

    def null_deviance(self, y: Floats, offset: Floats, weights: Floats, shape: Floats) -> float:
        """The deviance of the intercept and the offset alone. Deviances compare only at one shape."""
        start, _ = self.null_start(y, offset, weights)
        least = minimize_scalar(lambda a: self.deviance(y, offset + a, weights, shape), (start, start + 0.1))
        return float(least.fun)

    @property
    def n_nuisance(self) -> int:
        """The parameters beside the coefficients, which AIC counts too."""
        return self.has_scale + len(self.shape_names)

    def sample_size(self, y: Floats, weights: Floats) -> float:
        """How many observations the rows stand for."""
        return len(weights) if self.has_scale else float(weights.sum())

    # The working problem

    @abstractmethod
    def variance(self, mu: Floats, shape: Floats) -> Floats:
        """The variance function."""

    def linearise(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> tuple[Floats, Floats]:
        """The working residuals and weights of one step of Fisher scoring from `eta`."""
        mu = self.link.inverse(eta)
        derivative = self.link.derivative(mu)
        return (y - mu) / derivative, weights * derivative**2 / self.variance(mu, shape)

    def information(self, y: Floats, eta: Floats, weights: Floats, X: Floats) -> Floats:
        """Half the Hessian of a coupled deviance in the coefficients of `X`, predictor by predictor."""
        raise NotImplementedError

    def null_problem(self, y: Floats, offset: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """The working residuals and weights of a rough model with no feature, for use before any fit.

        They are one column, however many predictors there are.
        """
        intercept, shape = self.null_start(y, offset, weights)
        return self.linearise(y, offset + intercept, weights, shape)

    def null_start(self, y: Floats, offset: Floats, weights: Floats) -> tuple[float, Floats]:
        """The intercept and the shape of that model. For a coupled family the intercept is 0."""
        shape = np.ones(len(self.shape_names))
        if self.is_coupled:
            return 0.0, shape
        mean = np.average(y, weights=weights, keepdims=True)
        return float(self.link.apply(mean).item() - offset.mean()), shape

    def worth_of_row(self, y: Floats) -> float:
        """What a row is worth against one of a numeric target: twice the share of the rarer outcomes."""
        commonest = np.unique(y, return_counts=True)[1].max()
        return min(1.0, 2 * (1 - commonest / len(y)))

    # What people read

    @property
    def ratio_name(self) -> str:
        """What the exponential of a difference in η is called, or nothing if it has no meaning."""
        return self.link.ratio_name

    def probabilities(self, mean: Floats) -> Floats:
        """A column for each class, from the expected target."""
        raise InputError(f"A {self.name} model has no classes. Use predict().")

    def probability_errors(self, eta: Floats, covariances: Floats) -> Floats:
        """Their standard errors, from each row's covariance matrix of η. Two classes share one."""
        return np.sqrt(covariances[:, 0, 0]) * self.link.derivative(self.link.inverse(eta))

    def output_expressions(self, etas: list[Any]) -> list[Any]:
        """In SymPy symbols for the predictors: the mean, or the probability of each of several classes."""
        return [self.link.inverse_expression(*etas)]

    def hazard(self, y: Floats, eta: Floats, weights: Floats, effects: Iterable[Floats]) -> "Hazard | None":
        """What a model of the time to an event keeps of time. `effects` has each term's at the rows."""
        return None

    def prediction_columns(self, y: Floats, mean: Floats) -> dict[str, Floats]:
        """The columns that set predictions beside the target: ``observed``, ``predicted`` and any others."""
        return {"observed": y, "predicted": mean}

    def table_metrics(self, table: pd.DataFrame) -> dict[str, float]:
        """The `metrics` of a table with those columns and a ``weight``."""
        return self.metrics(*(table[name].to_numpy() for name in ("observed", "predicted", "weight")))

    def metrics(self, y: Floats, predicted: Floats, weights: Floats) -> dict[str, float]:
        """Scores of predicted means, the main one first."""
        return amount_metrics(y, predicted, weights)

    def describe(self, shape: Floats) -> str:
        """The family with its shape and link, in words."""
        shapes = ", ".join(
            f"{name} = {value:.4g}" for name, value in zip(self.shape_names, shape, strict=True)
        )
        return f"{self.name} family{f' ({shapes})' if shapes else ''}, {self.link.name} link"


class DevianceFamily(Family):
    """A family without a shape. Its likelihood follows from the deviance, which compares between fits."""

    score_name = "adjusted deviance R²"

    @abstractmethod
    def misfit_at(self, deviance: float, y: Floats, weights: Floats) -> float:
        """The `misfit` of any fit with this deviance. It rises with the deviance."""

    def misfit(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> float:
        return self.misfit_at(self.deviance(y, eta, weights, shape), y, weights)


NO_SHAPE: Floats = np.empty(0)


def peak(score: Callable[[float], float], low: float, high: float) -> float:
    """Where in a range a likelihood with this score is greatest."""
    if (at_high := score(high)) < 0 < score(low):
        return float(brentq(score, low, high, xtol=1e-9))
    return high if at_high >= 0 else low
