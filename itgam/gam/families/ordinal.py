"""One of three or more classes in an order: the proportional odds model."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit, logit, xlogy

from itgam.arrays import Bools, Floats, Ints
from itgam.errors import InputError
from itgam.gam.families.base import Family
from itgam.gam.families.binomial import Binomial
from itgam.gam.families.bounds import ProfileBound
from itgam.gam.families.links import IDENTITY, LOGIT
from itgam.gam.families.multinomial import class_columns, class_table_metrics

_FIRST_CUT = -1.0  # mgcv holds it there, and fits an intercept
_MOST_CLASSES = 30  # each has a cut point, which mgcv finds beside the smoothing parameters
_LEAST_INFORMATION = 1e-13  # as for two classes


def _edges(cuts: Floats | tuple[float, ...]) -> Floats:
    return np.array([-np.inf, *cuts, np.inf])


def _derivatives(classes: Ints, eta: Floats, weights: Floats, cuts: Floats) -> tuple[Floats, Floats]:
    """The score and the observed information, for the cut points and then for a factor on η.

    A row's log-likelihood is log F(high) + log F(−low) + log(1 − exp(low − high)), for the logistic F and
    its class's cut points less η. The factor's score counts as 0, since the penalty balances it.
    """
    edges, centred = _edges(cuts), eta - np.average(eta, weights=weights)
    low, high = expit(edges[classes] - eta), expit(edges[classes + 1] - eta)
    at_low, at_high = low * (1 - low), high * (1 - high)

    def by_class(values: Floats | float) -> Floats:
        return np.bincount(classes, weights * values, len(cuts) + 1)

    def by_cut(from_below: Floats, from_above: Floats) -> Floats:
        return by_class(from_below)[:-1] + by_class(from_above)[1:]

    inverse = 1 / np.expm1(np.diff(edges))
    push = by_class(1.0) * inverse
    stiffness = push * (1 + inverse)
    score = np.r_[by_cut(1 - high, -low) - np.diff(push), 0]
    diagonal = np.r_[
        by_cut(at_high, at_low) + stiffness[:-1] + stiffness[1:], weights @ ((at_low + at_high) * centred**2)
    ]
    above = np.diag(np.r_[-stiffness[1:-1], 0], 1)
    above[:-1, -1] = -by_cut(at_high * centred, at_low * centred)
    return score, np.diag(diagonal) + above + above.T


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
    is_reducible = True
    bound = ProfileBound()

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

    def likelier_shape(self, y: Floats, eta: Floats, weights: Floats, shape: Floats) -> Floats:
        """Newton's step, with the allowance that η will follow the cut points by a shift and a stretch."""
        score, information = _derivatives(y.astype(int), eta, weights, shape)
        if not np.isfinite(information).all():  # a class has no rows, and so its cut point no place
            return np.full_like(shape, np.nan)
        step = np.linalg.lstsq(information, score)[0][:-1]
        shrinkage = np.max(-np.diff(step) / np.diff(shape))
        return shape + (step - step[0]) / max(1, 2 * shrinkage)  # no class loses over half of its stretch

    def deviance_residuals(
        self, y: Floats, eta: Floats, weights: Floats, shape: Floats, deviances: Floats
    ) -> Floats:
        middles = (_edges(shape)[:-1] + _edges(shape)[1:]) / 2
        return np.copysign(np.sqrt(deviances), middles[y.astype(int)] - eta)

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

    def null_start(self, y: Floats, offset: Floats, weights: Floats) -> tuple[float, Floats]:
        totals = np.bincount(y.astype(int), weights, self.n_classes)
        cuts = logit((np.cumsum(totals)[:-1] / totals.sum()).clip(max=1))
        shift = _FIRST_CUT - cuts[np.isfinite(cuts)][0]  # a resample may lack the first class
        return float(shift - offset.mean()), cuts + shift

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
