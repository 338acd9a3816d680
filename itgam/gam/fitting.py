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
from itgam.gam.estimates import Estimates, linear_predictor
from itgam.gam.mgcv import Call
from itgam.gam.random_effects import integration_cost
from itgam.gam.reduced.draft import is_reduced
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
    wider_covariance: Floats
    linear_predictor: Floats
    residuals: Floats


def fit_job(table: Table, subset: Subset, *args: Any, task: str = "fit") -> Job:
    """The job of fitting `subset`, named for the dashboard."""
    label = f"{task}: {' + '.join(table.names(subset)) or 'intercept'}"
    return Job(label, (subset, *args), forecast_seconds(table, subset))


def forecast_seconds(table: Table, subset: Subset) -> float:
    """About how long a subset's fit takes on one core. The constants were fitted to timings."""
    family, n, width = table.family, table.n_rows, sum(table.features[j].width for j in subset)
    if is_reduced(table, subset):
        n_steps = 1 if family.is_least_squares else 7
        width, likelihood = width * family.n_predictors, 2e-8
        if family.shape_names or family.is_coupled:  # with a scale too, R must sum a series for each row
            likelihood = 4e-6 if family.has_scale else 2e-7
        reduction = likelihood + 1.5e-9 * width + 2e-11 * width**2 * (not family.is_least_squares)
        by_scasm = 0.02 + 8e-4 * width if table.is_constrained(subset) else 0
        return 1e-3 + 1.5e-4 * len(subset) + 1e-9 * width**3 + n_steps * (2e-4 + n * reduction) + by_scasm
    by_bam = 0.01 + 8e-4 * width + n * (5e-7 + 1.2e-7 * width + 2.5e-9 * width**2)
    return by_bam * (15 if family.is_coupled else 3 if family.shape_names else 1)


def fit_subset(design: Design, subset: Subset) -> Fit:
    """Fit a subset with automatic basis sizes. A failure is a result, so that a search can go on."""
    return Attempts(design, subset).fit()


def solve(
    design: Design, subset: Subset, sizes: Mapping[int, int] | None = None, select: bool = False
) -> Solution:
    """Fit a subset, at the given basis sizes or else raising each k until the basis-size rule is met.

    `select` is mgcv's double penalty.
    """
    return Attempts(design, subset, select).solve(sizes)


class Attempts:
    """One subset at each of the basis sizes that it is tried at. None is fitted twice."""

    def __init__(self, design: Design, subset: Subset, select: bool = False) -> None:
        self._design, self._subset, self._select = design, subset, select
        self._made: dict[tuple[int, ...], tuple[Estimates, list[int]]] = {}
        self._started = time.perf_counter()

    def fit(self) -> Fit:
        """See `fit_subset`."""
        try:
            return self.solve().fit
        except FitError as error:
            return Fit(self._subset, failure=str(error))

    def sketch(self, sizes: Mapping[int, int] | None = None) -> tuple[Fit, bool]:
        """A fit's deviance, edf and AIC, and whether they are sure to be mgcv's own but for rounding.

        Without the tests, and from a draft where there can be one, they take a fraction of a fit's time.
        """
        try:
            ks, result, _ = self._sized(sizes)
        except FitError as error:
            return Fit(self._subset, failure=str(error)), False
        edf, aic, random_edf = _criteria(self._design, ks, result)
        fit = Fit(self._subset, edf=edf, deviance=result.deviance, aic=aic, random_edf=random_edf)
        return fit, result.is_exact

    def estimates(self) -> tuple[dict[int, int], Estimates]:
        """The basis sizes and mgcv's fit, without the concurvity, which is slow for many features."""
        ks, result, _ = self._sized(None)
        return ks, result.finished()

    def solve(self, sizes: Mapping[int, int] | None = None) -> Solution:
        """See `solve`."""
        design, subset = self._design, self._subset
        ks, result, separating = self._sized(sizes)
        result = with_likelihood_ratios(design, ks, result.finished(), separating)
        edf, aic, random_edf = _criteria(design, ks, result)
        fit = Fit(
            subset,
            list(ks.values()),
            [float(result.edf[span].sum()) for span in design.spans(ks)],
            result.p_values.tolist(),
            dict(zip(MEASURES, concurvity(design, ks, result.coefficients).T.tolist(), strict=True)),
            result.coefficients.tolist(),
            edf,
            result.deviance,
            aic,
            result.r_squared,
            result.scale,
            result.shape.tolist(),
            method=result.method,
            warnings=result.warnings,
            separating=[j in separating for j in ks],
            random_edf=random_edf,
            calls=len(self._made),
            seconds=time.perf_counter() - self._started,
        )
        return Solution(
            fit, result.covariance, result.wider_covariance, result.linear_predictor, result.residuals
        )

    def _sized(self, sizes: Mapping[int, int] | None) -> tuple[dict[int, int], Estimates, list[int]]:
        """The basis sizes, given or settled by the rule, the fit there, and its terms that separate."""
        design = self._design
        ks = {j: sizes[j] if sizes else design.first_k(j) for j in self._subset}
        # A term that is penalised in full can shrink to nothing, and so needs no rows of its own.
        needy = {
            j: k for j, k in ks.items() if not design.table.is_adaptive or design.basis(j, k).n_unpenalised()
        }
        if (count := design.width(needy)) > design.table.n_rows:
            raise FitError(f"more coefficients ({count}) than rows ({design.table.n_rows})")
        rule = BasisSizeRule(design)
        while not sizes and (changed := rule.changes(ks, self._at(ks)[0])):
            ks |= changed
        return ks, *self._at(ks)

    def _at(self, ks: dict[int, int]) -> tuple[Estimates, list[int]]:
        design, key = self._design, tuple(ks.values())
        if key not in self._made and design.table.is_adaptive:
            last = next(reversed(self._made.values()), None)
            self._made[key] = guarded_fit(design, ks, last[0] if last else None)
        elif key not in self._made:
            self._made[key] = Call(design, ks).fit(self._select), []
        return self._made[key]


def _criteria(design: Design, ks: dict[int, int], fit: Estimates) -> tuple[float, float, float]:
    """A fit's `edf`, `aic` and `random_edf`."""
    table, family = design.table, design.table.family
    misfit = family.misfit(table.y, fit.linear_predictor, table.weights, fit.shape)
    edf, (integration, random_edf) = float(fit.edf.sum()), integration_cost(design, ks, fit)
    n_parameters = edf - random_edf + (table.group in ks) * family.n_predictors + family.n_nuisance
    return edf, misfit + integration + 2 * n_parameters, random_edf


def fitted_eta(design: Design, fit: Fit) -> Floats:
    """A fit's linear predictor at the training rows."""
    return linear_predictor(design, fit.sizes, np.array(fit.coefficients))


def working_problem(design: Design, fit: Fit) -> tuple[Floats, Floats, Floats]:
    """η, and the working residuals and weights around it."""
    table, eta = design.table, fitted_eta(design, fit)
    return eta, *table.family.linearise(table.y, eta, table.weights, np.array(fit.shape))
