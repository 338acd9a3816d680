"""One of three or more classes that have no order."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import log_softmax, softmax

from itgam.arrays import Bools, Floats
from itgam.errors import InputError
from itgam.gam.algebra import side_by_side, weighted_gram
from itgam.gam.families.base import DevianceFamily
from itgam.gam.families.binomial import Binomial
from itgam.gam.families.bounds import Choice, ChoiceBound
from itgam.gam.families.links import Link
from itgam.metrics import several_class_metrics

_MOST_CLASSES = 10  # mgcv needs the likelihood's fourth derivatives, whose number grows as the fourth power
_LEAST_VARIANCE = 1e-13  # as for two classes


def _with_reference(eta: Floats) -> Floats:
    return side_by_side([np.zeros((len(eta), 1)), eta], len(eta))


def _log_odds(probabilities: Floats) -> Floats:
    return np.log(probabilities[:, 1:] / probabilities[:, :1])


def _probabilities(eta: Floats) -> Floats:
    return softmax(_with_reference(eta), axis=1)


def _variances(probabilities: Floats) -> Floats:
    return probabilities * (1 - probabilities)


def _information(probabilities: Floats, weights: Floats, X: Floats) -> Floats:
    """From the probabilities of all classes but the reference."""
    count, width = probabilities.shape[1], X.shape[1]
    blocks = np.empty((count, width, count, width))
    for a, b in zip(*np.triu_indices(count), strict=True):
        covariance = probabilities[:, a] * ((a == b) - probabilities[:, b])
        blocks[a, :, b] = blocks[b, :, a] = weighted_gram(X, weights * abs(covariance)) * (
            1 if a == b else -1
        )
    return blocks.reshape(count * width, -1)


class _Bound(ChoiceBound):
    """Each row picks one of the classes. What is dropped is one class in one row."""

    def choice(self, y: Floats, eta: Floats, weights: Floats, X: Floats, dropped: Bools | None) -> Choice:
        logits = _with_reference(eta)
        is_chosen = y[:, None] == np.arange(logits.shape[1])
        if dropped is not None:  # a row that loses its own class keeps only that one, and so costs nothing
            is_lost = (dropped & is_chosen).any(axis=1, keepdims=True)
            logits[np.where(is_lost, ~is_chosen, dropped)] = -np.inf
        logs = log_softmax(logits, axis=1)
        p = np.exp(logs)

        def deviations(step: Floats) -> Floats:
            change = _with_reference(X @ step.reshape(eta.shape[1], -1).T)
            return np.where(np.isfinite(logs), change - (p * change).sum(axis=1, keepdims=True), np.inf)

        return Choice(
            float(-2 * weights @ logs[is_chosen]),
            ((weights * (is_chosen - p)[:, 1:].T) @ X).ravel(),
            _information(p[:, 1:], weights, X),
            deviations,
        )


def class_columns(y: Floats, probabilities: Floats) -> dict[str, Floats]:
    """The observed and the likeliest class by their codes, and the probability of each code."""
    columns = {f"probability_{code}": column for code, column in enumerate(probabilities.T)}
    return {"observed": y, "predicted": probabilities.argmax(axis=1).astype(float), **columns}


def class_table_metrics(table: pd.DataFrame) -> dict[str, float]:
    """The metrics of a table with those columns."""
    probabilities = table.filter(like="probability_").to_numpy()
    return several_class_metrics(table["observed"].to_numpy(), probabilities, table["weight"].to_numpy())


@dataclass(frozen=True)
class Multinomial(DevianceFamily):
    """Each class but the first has a linear predictor: its log odds against the first."""

    name = "multinomial"
    other_names = ("multinom",)
    stored_keys = ("n_classes",)
    fitters = ("gam",)
    link = Link("logit", _log_odds, _probabilities, _variances, "log odds of {}", "softmax({})", "odds ratio")
    domain = "three or more classes"
    has_classes = True
    has_mean = False
    has_weights = False
    is_coupled = True
    is_reducible = True
    can_soften = False
    score_name = "adjusted McFadden R²"
    bound = _Bound()

    n_classes: int = 3

    @property
    def n_predictors(self) -> int:
        return self.n_classes - 1

    @property
    def r_call(self) -> str:  # type: ignore[override]
        return f"multinom(K = {self.n_predictors})"

    def for_classes(self, name: str, count: int) -> Self | Binomial:
        if count > _MOST_CLASSES:
            raise InputError(
                f"The target {name!r} has {count:,} classes, and a multinomial model takes up to "
                f"{_MOST_CLASSES}. Join the rare ones, give them an order, or use a regressor for an amount."
            )
        return Binomial() if count == 2 else replace(self, n_classes=count)

    def accepts(self, y: Floats) -> Bools:
        return np.isin(y, range(self.n_classes))

    def draw(self, eta: Floats, shape: Floats, scale: float, random: np.random.Generator) -> Floats:
        return random.multinomial(1, _probabilities(eta)).argmax(axis=1).astype(float)

    def is_on_boundary(self, y: Floats) -> Bools:
        return self.accepts(y)

    def excludable(self, y: Floats) -> list[Bools]:
        return [y == code for code in range(self.n_classes)]

    def deviances(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> Floats:
        return -2 * weights * log_softmax(_with_reference(eta), axis=1)[np.arange(len(y)), y.astype(int)]

    def deviance_residuals(
        self, y: Floats, eta: Floats, weights: Floats, shape: Floats, deviances: Floats
    ) -> Floats:
        """They are of rows of weight 1, and positive where the class is the likeliest."""
        return np.where(_with_reference(eta).argmax(axis=1) == y, 1, -1) * np.sqrt(deviances / weights)

    def misfit_at(self, deviance: float, y: Floats, weights: Floats) -> float:
        return deviance

    def variance(self, mu: Floats, shape: Floats) -> Floats:
        return _variances(mu)

    def linearise(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> tuple[Floats, Floats]:
        p = _probabilities(eta)[:, 1:]
        variances = _variances(p).clip(min=_LEAST_VARIANCE)
        return ((y[:, None] == np.arange(1, self.n_classes)) - p) / variances, weights[:, None] * variances

    def information(self, y: Floats, eta: Floats, weights: Floats, X: Floats) -> Floats:
        return _information(_probabilities(eta)[:, 1:], weights, X)

    def null_problem(self, y: Floats, offset: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """The commonest class against the rest: whatever moves the others moves that too."""
        is_commonest = y == np.bincount(y.astype(int), weights).argmax()
        return Binomial().null_problem(is_commonest.astype(float), offset, weights)

    def probabilities(self, mean: Floats) -> Floats:
        return mean

    def probability_errors(self, eta: Floats, covariances: Floats) -> Floats:
        p = _probabilities(eta)
        jacobian = p[:, :, None] * (np.eye(self.n_classes)[:, 1:] - p[:, None, 1:])
        return np.sqrt(np.einsum("ica,iab,icb->ic", jacobian, covariances, jacobian).clip(min=0))

    def output_expressions(self, etas: list[Any]) -> list[Any]:
        from sympy import exp

        logits = [0, *etas]
        return [1 / sum(exp(other - own, evaluate=other == own) for other in logits) for own in logits]

    def prediction_columns(self, y: Floats, mean: Floats) -> dict[str, Floats]:
        return class_columns(y, mean)

    def table_metrics(self, table: pd.DataFrame) -> dict[str, float]:
        return class_table_metrics(table)
