"""Fit one subset of the features with mgcv. This runs on a worker."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from itgam.arrays import Floats
from itgam.cluster.jobs import Job
from itgam.errors import FitError
from itgam.gam.adaptive.guard import guarded_fit, with_likelihood_ratios
from itgam.gam.basis_size import BasisSizeRule
from itgam.gam.concurvity import MEASURES, concurvity
from itgam.gam.design import Design
from itgam.gam.mgcv import Call, Estimates, linear_predictor
from itgam.gam.random_effects import integration_cost
from itgam.gam.table import Subset, Table


@dataclass(frozen=True)
class Fit:
    """What is kept of one subset's fit. It holds only built-in types.

    Attributes
    ----------
    subset : tuple of int
    ks, edfs, p_values : list
        For each term.
    concurvity : dict
        For each measure, each term's value.
    coefficients : list
        The intercept, and then each term's in turn.
    edf : float
        The model's, with the intercept.
    aic : float
        The family's misfit + 2 (edf + the scale and shape parameters).
    r_squared : float
        mgcv's ``summary()$r.sq``.
    shape : list
        The family's shape parameters, such as θ.
    separating : list
        Whether each term separates the target, so that its effect had to be kept finite.
    random_edf : float
        The part of `edf` that is a random intercept's. AIC integrates that out, and counts its variance.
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
    coefficients: list[Any] = field(default_factory=list)
    edf: float = np.nan
    deviance: float = np.nan
    aic: float = np.nan
    r_squared: float = np.nan
    scale: float = np.nan
    shape: list[float] = field(default_factory=list)
    method: str = ""
    warnings: list[str] = field(default_factory=list)
    separating: list[bool] = field(default_factory=list)
    random_edf: float = 0.0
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


def fit_job(table: Table, subset: Subset, *args: Any, task: str = "fit") -> Job:
    """The job of fitting `subset`, named for the dashboard."""
    width = sum(table.features[j].width for j in subset)
    seconds = 0.01 + 8e-4 * width + table.n_rows * (5e-7 + 1.2e-7 * width + 2.5e-9 * width**2)
    return Job(f"{task}: {' + '.join(table.names(subset)) or 'intercept'}", (subset, *args), seconds)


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
    # A term that is penalised in full can shrink to nothing, and so needs no rows of its own.
    needy = {
        j: k for j, k in ks.items() if design.basis(j, k).n_unpenalised() or not design.table.is_adaptive
    }
    if (count := design.width(needy)) > design.table.n_rows:
        raise FitError(f"more coefficients ({count}) than rows ({design.table.n_rows})")

    def estimate() -> tuple[Estimates, list[int]]:
        return guarded_fit(design, ks) if design.table.is_adaptive else (Call(design, ks).fit(select), [])

    (result, separating), rule, calls = estimate(), BasisSizeRule(design), 1
    while not sizes and (changed := rule.changes(ks, result)):
        ks |= changed
        (result, separating), calls = estimate(), calls + 1
    result = with_likelihood_ratios(design, ks, result, separating)
    table, family = design.table, design.table.family
    misfit = family.misfit(table.y, result.linear_predictor, table.weights, result.shape)
    edf, (integration, random_edf) = float(result.edf.sum()), integration_cost(design, ks, result)
    n_parameters = edf - random_edf + (table.group in ks) * family.n_predictors + family.n_nuisance
    fit = Fit(
        subset,
        list(ks.values()),
        [float(result.edf[span].sum()) for span in design.spans(ks)],
        result.p_values.tolist(),
        dict(zip(MEASURES, concurvity(design, ks, result.coefficients).T.tolist(), strict=True)),
        result.coefficients.tolist(),
        edf,
        result.deviance,
        misfit + integration + 2 * n_parameters,
        result.r_squared,
        result.scale,
        result.shape.tolist(),
        method=result.method,
        warnings=result.warnings,
        separating=[j in separating for j in ks],
        random_edf=random_edf,
        calls=calls,
        seconds=time.perf_counter() - started,
    )
    return Solution(fit, result.covariance, result.linear_predictor, result.residuals)


def fitted_eta(design: Design, fit: Fit) -> Floats:
    """A fit's linear predictor at the training rows."""
    return linear_predictor(design, fit.sizes, np.array(fit.coefficients))


def working_problem(design: Design, fit: Fit) -> tuple[Floats, Floats, Floats]:
    """η, and the working residuals and weights around it."""
    table, eta = design.table, fitted_eta(design, fit)
    return eta, *table.family.linearise(table.y, eta, table.weights, np.array(fit.shape))
