"""One of three or more classes in an order: the proportional odds model."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit, logit, xlogy

from itgam.arrays import Bools, Floats
from itgam.errors import InputError
from itgam.gam.families.base import Family
from itgam.gam.families.binomial import Binomial
from itgam.gam.families.links import IDENTITY, LOGIT
from itgam.gam.families.multinomial import class_columns, class_table_metrics

_FIRST_CUT = -1.0  # mgcv holds it there, and fits an intercept
_MOST_CLASSES = 30  # each has a cut point, which mgcv finds beside the smoothing parameters
_LEAST_INFORMATION = 1e-13  # as for two classes


def _edges(cuts: Floats | tuple[float, ...]) -> Floats:
    return np.array([-np.inf, *cuts, np.inf])


@dataclass(frozen=True)
class Ordinal(Family):
    """The class is the stretch between cut points in which η plus a logistic error falls.

    The shape is those cut points. A fitted model's family holds them too, as `cuts`.
    """

    name = "ordinal"
    other_names = ("ocat", "ordered")
    stored_keys = ("n_classes", "cuts")
    link = replace(
        IDENTITY, name="cumulative logit", scale_name="log odds of a higher class", ratio_name="odds ratio"
    )
    domain = "three or more classes in an order"
    has_classes = True
    is_ordered = True
    has_mean = False
    can_soften = False

    n_classes: int = 3
    cuts: tuple[float, ...] = ()

    @property
    def shape_names(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(f"cut {number}" for number in range(1, self.n_classes))

    @property
    def n_nuisance(self) -> int:
        return self.n_classes - 2

    @property
    def r_call(self) -> str:  # type: ignore[override]
        return f"ocat(R = {self.n_classes})"

    def for_classes(self, name: str, count: int) -> Self | Binomial:
        if count > _MOST_CLASSES:
            raise InputError(
                f"The target {name!r} has {count:,} classes, and an ordinal model takes up to "
                f"{_MOST_CLASSES}. Join neighbouring ones, or use a regressor."
            )
        return Binomial() if count == 2 else replace(self, n_classes=count)

    def at_shape(self, shape: Floats) -> Self:
        return replace(self, cuts=tuple(shape.tolist()))

    def accepts(self, y: Floats) -> Bools:
        return np.isin(y, range(self.n_classes))

    def draw(self, eta: Floats, shape: Floats, scale: float, random: np.random.Generator) -> Floats:
        return np.searchsorted(shape, random.logistic(eta)).astype(float)

    def r_arguments(self, y: Floats, weights: Floats) -> dict[str, Any]:
        return {"family": self.r_call, "y": y + 1, "weights": weights}

    def is_on_boundary(self, y: Floats) -> Bools:
        return (y == 0) | (y == self.n_classes - 1)

    def deviances(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> Floats:
        low, high = _edges(shape)[y.astype(int)], _edges(shape)[y.astype(int) + 1]
        # The difference of two logistic probabilities as a product, which keeps its digits in the tails.
        return -2 * weights * (log_expit(high - eta) + log_expit(eta - low) + np.log(-np.expm1(low - high)))

    def misfit(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> float:
        return self.deviance(y, eta, weights, shape)

    def null_deviance(self, y: Floats, offset: Floats, weights: Floats, shape: Floats) -> float:
        if offset.any():
            return super().null_deviance(y, offset, weights, shape)
        # With cut points of its own, the intercept gives each class its share.
        totals = np.bincount(y.astype(int), weights)
        return float(-2 * xlogy(totals, totals / totals.sum()).sum())

    def variance(self, mu: Floats, shape: Floats) -> Floats:
        return np.full_like(mu, np.pi**2 / 3)

    def linearise(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> tuple[Floats, Floats]:
        below = expit(_edges(shape) - eta[:, None])
        scores = below[:, 1:] + below[:, :-1] - 1  # the derivative in η of each class's log probability
        information = (np.diff(below) * scores**2).sum(axis=1).clip(min=_LEAST_INFORMATION)
        return scores[np.arange(len(y)), y.astype(int)] / information, weights * information

    def null_problem(self, y: Floats, offset: Floats, weights: Floats) -> tuple[Floats, Floats]:
        totals = np.bincount(y.astype(int), weights, self.n_classes)
        cuts = logit((np.cumsum(totals)[:-1] / totals.sum()).clip(max=1))
        return self.linearise(y, offset - offset.mean(), weights, cuts)

    def _rough_intercept(self, y: Floats, offset: Floats, weights: Floats) -> float:
        return float(_FIRST_CUT - logit(np.average(y == 0, weights=weights)) - offset.mean())

    def probabilities(self, mean: Floats) -> Floats:
        codes = (np.full(len(mean), code) for code in range(self.n_classes))
        deviances = [self.deviances(y, mean, np.ones(len(y)), np.array(self.cuts)) for y in codes]
        return np.exp(-np.column_stack(deviances) / 2)

    def probability_errors(self, eta: Floats, covariances: Floats) -> Floats:
        """As in mgcv, the cut points count as known."""
        below = expit(_edges(self.cuts) - eta[:, None])
        return np.abs(np.diff(below * (1 - below))) * np.sqrt(covariances[:, 0])

    def output_expressions(self, etas: list[Any]) -> list[Any]:
        above = [1, *(LOGIT.inverse_expression(etas[0] - cut) for cut in self.cuts), 0]
        return [first - second for first, second in pairwise(above)]

    def prediction_columns(self, y: Floats, mean: Floats) -> dict[str, Floats]:
        return class_columns(y, self.probabilities(mean))

    def table_metrics(self, table: pd.DataFrame) -> dict[str, float]:
        return class_table_metrics(table)

    def describe(self, shape: Floats) -> str:
        return (
            f"ordinal family (cut points {', '.join(f'{cut:.3g}' for cut in shape)}), {self.link.name} link"
        )
