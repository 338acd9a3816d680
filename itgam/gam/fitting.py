"""Fit one subset of the features with mgcv. This runs on a worker."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from itgam.arrays import Floats
from itgam.errors import FitError
from itgam.gam import basis_size
from itgam.gam.concurvity import MEASURES, all_measures, invert_gram
from itgam.gam.design import Design, side_by_side, spans
from itgam.gam.table import Subset, Table
from itgam.rbridge import session
from itgam.rbridge.jobs import Job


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
    seconds = 0.01 + (1 + len(subset)) ** 1.5 * (0.002 + 1e-6 * table.n_rows)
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
    if (count := _coefficient_count(design, ks)) > design.table.n_rows:
        raise FitError(f"more coefficients ({count}) than rows ({design.table.n_rows})")
    result = _call_mgcv(design, ks, select)
    trials: dict[int, int] = {}
    closed = set(sizes or ())
    while changed := _next_sizes(design, ks, result, trials, closed):
        ks |= changed
        result = _call_mgcv(design, ks, select)
    fit = Fit(
        subset,
        list(ks.values()),
        [float(result["edf"][span].sum()) for span in term_spans(design, ks)],
        result["p_values"].tolist(),
        dict(zip(MEASURES, concurvity(design, ks, result["coefficients"]).T.tolist(), strict=True)),
        result["coefficients"].tolist(),
        float(result["edf"].sum()),
        *(result[name].item() if result[name].size else np.nan for name in _NUMBERS),
        method=result["method"],
        warnings=result["warnings"],
        seconds=time.perf_counter() - started,
    )
    return Solution(fit, result["covariance"], result["linear_predictor"], result["residuals"])


_NUMBERS = ("deviance", "aic", "r_squared", "scale", "shape")


def term_spans(design: Design, ks: Mapping[int, int]) -> list[slice]:
    """Where each term's coefficients lie, after the intercept."""
    return spans([design.basis(j, k).width for j, k in ks.items()], start=1)


def linear_predictor(design: Design, fit: Fit) -> Floats:
    """η at the training rows."""
    coefficients = np.array(fit.coefficients)
    eta = design.table.offset + coefficients[0]
    for (j, k), span in zip(fit.sizes.items(), term_spans(design, fit.sizes), strict=True):
        eta += _effect(design, j, k, coefficients[span])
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
    for (j, k), span in zip(ks.items(), term_spans(design, ks), strict=True):
        width = design.basis(j, k).own_width
        own = slice(span.start - 1, span.start - 1 + width)
        loadings = design.block(j, k).loadings[:width, :width]
        rows.append(all_measures(inverse[own, own], loadings, coefficients[span][:width]))
    return np.reshape(rows, (len(ks), 3))


def _effect(design: Design, j: int, k: int, coefficients: Floats) -> Floats:
    block = design.block(j, k)
    return block.orthonormal @ (block.loadings @ coefficients)


def _coefficient_count(design: Design, ks: Mapping[int, int]) -> int:
    return 1 + sum(design.basis(j, k).width for j, k in ks.items())


def _next_sizes(
    design: Design, ks: dict[int, int], result: dict[str, Any], trials: dict[int, int], closed: set[int]
) -> dict[int, int]:
    """One round of the basis-size rule: the smooths whose k changes, with the new k.

    `trials` remembers the k that a smooth had when it was raised for an oscillation, and `closed` the
    smooths that are settled. Both are updated.
    """
    table = design.table
    shape = result["shape"].item() if result["shape"].size else np.nan
    residuals, weights = table.family.linearise(table.y, result["linear_predictor"], shape)
    raised, edfs, rows = {}, {}, None
    for (j, k), span in zip(ks.items(), term_spans(design, ks), strict=True):
        feature, edfs[j] = table.features[j], result["edf"][span][: k - 1].sum()
        if k == design.largest_k(j) or j in closed:
            continue
        is_small = False
        if basis_size.is_nearly_full(k, edfs[j]):
            rows = table.shuffled_rows(ks) if rows is None else rows
            is_small = basis_size.fails_k_check(feature, result["residuals"], rows)
        effect = _effect(design, j, k, result["coefficients"][span])
        if not is_small and basis_size.misses_oscillation(
            feature, effect, residuals, weights * table.weights
        ):
            is_small = True
            trials.setdefault(j, k)
        if is_small:
            raised[j] = min(k + basis_size.K_STEP, design.largest_k(j))
    if raised and _coefficient_count(design, ks | raised) < table.n_rows:
        return raised
    # A trial that the smooth did not take up is undone, because a larger basis only adds concurvity.
    undone = {j: k for j, k in trials.items() if ks[j] > k and edfs[j] <= k - 1}
    closed.update(undone)
    return undone


def _call_mgcv(design: Design, ks: dict[int, int], select: bool) -> dict[str, Any]:
    """One call of bam, or of gam where that fails. Results are in the order of `ks`."""
    table = design.table
    terms = []
    for j, k in ks.items():
        term: dict[str, Any] = {"X": design.columns(j, k)}
        if (penalty := design.basis(j, k).penalty) is not None:
            term |= {"S": penalty, "rank": k - 2 + design.shrink}
        terms.append(term)
    order = np.argsort(["S" in term for term in terms], kind="stable")  # mgcv puts the smooths last
    unit = _target_unit(table)
    arguments = {
        "terms": [terms[i] for i in order],
        "y": table.y / unit,
        "weights": table.weights,
        "offset": table.offset / unit,
        "family": table.family.name,
        "select": select,
    }
    try:
        result = _checked(session.call("fit_gam", use_bam=True, **arguments)) | {"method": "bam"}
    except FitError:
        result = _checked(session.call("fit_gam", use_bam=False, **arguments)) | {"method": "gam"}
    positions = term_spans(design, ks)
    back = np.argsort(np.r_[0, *(positions[i] for i in order)])
    return result | {
        "coefficients": result["coefficients"][back] * unit,
        "covariance": result["covariance"][back][:, back] * unit**2,
        "edf": result["edf"][back],
        "p_values": result["p_values"][np.argsort(order)],
        "linear_predictor": result["linear_predictor"] * unit,
        "deviance": result["deviance"] * unit**2,
        "scale": result["scale"] * unit**2,
        "aic": result["aic"] + 2 * table.n_rows * np.log(unit),
    }


def _checked(result: dict[str, Any]) -> dict[str, Any]:
    if not all(np.isfinite(result[name]).all() for name in ("coefficients", "deviance", "edf")):
        raise FitError("mgcv's estimates are not finite")
    return result


def _target_unit(table: Table) -> float:
    """The power of ten that a Gaussian target is measured in while it is fitted.

    bam's tolerance grows with the residual variance, so on a target such as house prices it stops long
    before the smoothing parameters converge. Targets of ordinary size go to it untouched.
    """
    if table.family.name != "gaussian":
        return 1.0
    spread = np.std(table.y) * np.sqrt(table.weights.mean())
    return 1.0 if 0.01 <= spread <= 300 or spread == 0 else float(10 ** np.floor(np.log10(spread)))
