"""What one fit by mgcv gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from itgam.arrays import Floats
from itgam.errors import FitError
from itgam.gam.design import Design
from itgam.gam.table import Table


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

    @classmethod
    def at(
        cls,
        design: Design,
        ks: Mapping[int, int],
        coefficients: Floats,
        covariance: Floats,
        edf: Floats,
        scale: float,
        shape: Floats,
    ) -> "Estimates":
        """A fit with what follows from its coefficients, as yet without tests."""
        table, family, eta = design.table, design.table.family, linear_predictor(design, ks, coefficients)
        deviances = family.deviances(table.y, eta, table.weights, shape)
        if not np.isfinite(coefficients.sum() + covariance.sum() + deviances.sum()):
            raise FitError("the estimates are not finite")
        return cls(
            coefficients=coefficients,
            covariance=covariance,
            wider_covariance=covariance,
            edf=edf,
            p_values=np.full(len(ks), np.nan),
            linear_predictor=eta,
            residuals=family.deviance_residuals(table.y, eta, table.weights, shape, deviances),
            deviance=max(float(deviances.sum()), 0.0),
            r_squared=np.nan,
            scale=scale,
            shape=shape,
            method=family.fitters[0],
            warnings=[],
            smoothing=np.empty(0),
            has_converged=True,
        )

    def with_r_squared(self, table: Table) -> "Estimates":
        """With the ``r.sq`` of mgcv's summary, if the family has one."""
        if not table.family.has_mean:
            return self
        y, root, n = table.y, np.sqrt(table.weights), table.n_rows
        errors, deviations = (
            y - table.family.link.inverse(self.linear_predictor),
            y - np.average(y, weights=table.weights),
        )
        share = np.var(root * errors) / np.var(root * deviations)
        return replace(self, r_squared=float(1 - share * (n - 1) / (n - self.edf.sum())))

    def finished(self) -> "Estimates":
        return self.finish() if self.finish else self


def linear_predictor(design: Design, ks: Mapping[int, int], coefficients: Floats) -> Floats:
    """η at the training rows."""
    eta = np.add.outer(design.table.offset, coefficients[0])
    for (j, k), span in zip(ks.items(), design.spans(ks), strict=True):
        eta += design.effect(j, k, coefficients[span])
    return eta
