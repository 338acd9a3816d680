"""Fit one subset of the features with mgcv. This runs on a worker."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from itgam.arrays import Floats
from itgam.cluster.jobs import Job
from itgam.errors import FitError
from itgam.gam.basis_size import BasisSizeRule
from itgam.gam.concurvity import MEASURES, all_measures, invert_gram
from itgam.gam.design import Design, side_by_side
from itgam.gam.mgcv import call_mgcv
from itgam.gam.table import Subset, Table


@dataclass(frozen=True)
class Fit:
    """What is kept of one subset's fit. It holds only built-in types.

    Attributes
    ----------
    subset : tuple of int
    ks, edfs, p_values : list
        For each term. `ks` is 0 for a term that is not a smooth.
    concurvity : dict
        For each measure, each term's value.
    coefficients : list
        The intercept, and then each term's in turn.
    edf : float
        The model's, with the intercept.
    aic : float
        −2 log-likelihood + 2 (edf + the scale and shape parameters).
    r_squared : float
        mgcv's ``summary()$r.sq``.
    shape : float
        θ, the Tweedie power or φ, for a family that has one.
    calls : int
        The calls of mgcv that the basis-size rule took.
    failure : str
        Why there is no fit, if there is none.
    """

    subset: Subset
    ks: list[int] = field(default_factory=list)
    edfs: list[float] = field(default_factory=list)
    p_values: list[float] = field(default_factory=list)
    concurvity: dict[str, list[float]] = field(default_factory=dict)
    coefficients: list[float] = field(default_factory=list)
    edf: float = np.nan
    deviance: float = np.nan
    aic: float = np.nan
    r_squared: float = np.nan
    scale: float = np.nan
    shape: float = np.nan
    method: str = ""
    warnings: list[str] = field(default_factory=list)
    calls: int = 1
    seconds: float = 0.0
    failure: str = ""

    @property
    def sizes(self) -> dict[int, int]:
        """Each feature's k."""
        return dict(zip(self.subset, self.ks, strict=False))


@dataclass(frozen=True, eq=False)
class Solution:
    """A fit together with the arrays that are too large to keep for every subset."""

    fit: Fit
    covariance: Floats
    linear_predictor: Floats
    residuals: Floats


def fit_job(table: Table, subset: Subset, *args: Any) -> Job:
    """The job of fitting `subset`, named for the dashboard."""
    width = sum(table.features[j].width for j in subset)
    seconds = 0.01 + 8e-4 * width + table.n_rows * (5e-7 + 1.2e-7 * width + 2.5e-9 * width**2)
    return Job(f"fit: {' + '.join(table.names(subset)) or 'intercept'}", (subset, *args), seconds)


def fit_subset(design: Design, subset: Subset) -> Fit:
    """Fit a subset with automatic basis sizes. A failure is a result, so that a search can go on."""
    try:
        return solve(design, subset).fit
    except FitError as error:
        return Fit(subset, failure=str(error))


def solve(
    design: Design, subset: Subset, sizes: Mapping[int, int] | None = None, select: bool = False
) -> Solution:
    """Fit a subset, at the given basis sizes or else raising each k until the basis-size rule is met.

    `select` is mgcv's double penalty.
    """
    started = time.perf_counter()
    ks = {j: sizes[j] if sizes else design.first_k(j) for j in subset}
    if (count := design.width(ks)) > design.table.n_rows:
        raise FitError(f"more coefficients ({count}) than rows ({design.table.n_rows})")
    result, rule, calls = call_mgcv(design, ks, select), BasisSizeRule(design), 1
    while not sizes and (changed := rule.changes(ks, result)):
        ks |= changed
        result, calls = call_mgcv(design, ks, select), calls + 1
    fit = Fit(
        subset,
        list(ks.values()),
        [float(result.edf[span].sum()) for span in design.spans(ks)],
        result.p_values.tolist(),
        dict(zip(MEASURES, concurvity(design, ks, result.coefficients).T.tolist(), strict=True)),
        result.coefficients.tolist(),
        float(result.edf.sum()),
        result.deviance,
        result.aic,
        result.r_squared,
        result.scale,
        result.shape,
        method=result.method,
        warnings=result.warnings,
        calls=calls,
        seconds=time.perf_counter() - started,
    )
    return Solution(fit, result.covariance, result.linear_predictor, result.residuals)


def linear_predictor(design: Design, fit: Fit) -> Floats:
    """η at the training rows."""
    coefficients = np.array(fit.coefficients)
    eta = design.table.offset + coefficients[0]
    for (j, k), span in zip(fit.sizes.items(), design.spans(fit.sizes), strict=True):
        eta += design.effect(j, k, coefficients[span])
    return eta


def working_problem(design: Design, fit: Fit) -> tuple[Floats, Floats, Floats]:
    """η, and the working residuals and weights around it."""
    table, eta = design.table, linear_predictor(design, fit)
    residuals, weights = table.family.linearise(table.y, eta, fit.shape)
    return eta, residuals, weights * table.weights


def concurvity(design: Design, ks: Mapping[int, int], coefficients: Floats) -> Floats:
    """Each term's three measures of concurvity with the other terms, as an array (terms, 3)."""
    columns = side_by_side([design.block(j, k).orthonormal for j, k in ks.items()], design.table.n_rows)
    inverse = invert_gram(columns.T @ columns)
    rows = []
    for (j, k), span in zip(ks.items(), design.spans(ks), strict=True):
        width = design.basis(j, k).own_width
        own = slice(span.start - 1, span.start - 1 + width)
        loadings = design.block(j, k).loadings[:width, :width]
        rows.append(all_measures(inverse[own, own], loadings, coefficients[span][:width]))
    return np.reshape(rows, (len(ks), 3))
