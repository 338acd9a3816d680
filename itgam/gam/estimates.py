"""What one fit by mgcv gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from itgam.arrays import Floats
from itgam.gam.design import Design

_LEAST_EDF = 1e-3  # a smoothing parameter on its way to infinity stops well below this


@dataclass(frozen=True, eq=False)
class Estimates:
    """What mgcv found, in the user's units and with the terms in the order that they were asked for.

    Attributes
    ----------
    coefficients, edf : array
        A row for the intercept, which is 0 if the family has none, and then each term's in turn. With several
        linear predictors, a column for each.
    covariance : array
        Of the coefficients, one predictor after another.
    wider_covariance : array
        The same with the error in the smoothing parameters, to first order.
    p_values : array
        Each term's.
    smoothing : array
        The smoothing parameters that a second call may hold, in mgcv's order.
    finish : callable or None
        For a draft, which has no p-values and has not been through mgcv: it gives mgcv's fit from there.
    is_exact : bool
        False for a draft that may differ from mgcv's fit by more than rounding.
    """

    coefficients: Floats
    covariance: Floats
    wider_covariance: Floats
    edf: Floats
    p_values: Floats
    linear_predictor: Floats
    residuals: Floats
    deviance: float
    r_squared: float
    scale: float
    shape: Floats
    method: str
    warnings: list[str]
    smoothing: Floats
    has_converged: bool
    finish: Callable[[], "Estimates"] | None = None
    is_exact: bool = True

    def finished(self) -> "Estimates":
        return self.finish() if self.finish else self


def linear_predictor(design: Design, ks: Mapping[int, int], coefficients: Floats) -> Floats:
    """η at the training rows."""
    eta = np.add.outer(design.table.offset, coefficients[0])
    for (j, k), span in zip(ks.items(), design.spans(ks), strict=True):
        eta += design.effect(j, k, coefficients[span])
    return eta


def with_flat_terms(p_values: Floats, edf: Floats, spans: list[slice]) -> Floats:
    """A term that is shrunk to nothing, or would go against its direction, makes mgcv's test 0 / 0."""
    is_flat = np.array([edf[span].sum() < _LEAST_EDF for span in spans], dtype=bool)
    return np.where(is_flat & np.isnan(p_values), 1.0, p_values)
