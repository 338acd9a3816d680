"""What is computed for the final model only. This runs on a worker."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from itgam.arrays import Floats
from itgam.cluster.jobs import Job
from itgam.gam.algebra import by_predictor, widened
from itgam.gam.basis import Basis
from itgam.gam.concurvity import among
from itgam.gam.design import Design
from itgam.gam.fitting import Fit, Solution, fit_job, solve
from itgam.gam.survival import Hazard
from itgam.gam.table import Subset, Table
from itgam.rbridge import session

_LEAST_INFORMATION = 0.1  # of an average row's: rows that separate have next to none
# Of a variance, by the error in the smoothing parameters. Where features share their gaps, REML is flat along
# some mixture of those parameters, and bam's first-order correction is then a million times too large.
_MOST_WIDENING = 9.0


@dataclass(frozen=True, eq=False)
class Details:
    """A fit with its bases, covariance and checks, term by term in the order of its subset.

    Attributes
    ----------
    pairwise : array (3, terms, terms)
        For each measure, how far the row's term explains the column's.
    k_checks : array (terms, 2)
        The k-index and its p-value. NaN where a term has none.
    hazard : Hazard or None
        For the time to an event.
    """

    fit: Fit
    bases: list[Basis]
    covariance: Floats
    pairwise: Floats
    k_checks: Floats
    null_deviance: float
    versions: dict[str, str]
    residuals: Floats
    hazard: Hazard | None = None


def details_job(
    table: Table, subset: Subset, sizes: dict[int, int] | None = None, null: Fit | None = None
) -> Job:
    """The job of `fit_in_detail`."""
    return fit_job(table, subset, sizes, null, task="model")


def fit_in_detail(design: Design, subset: Subset, sizes: dict[int, int] | None, null: Fit | None) -> Details:
    """Fit a subset, as `itgam.gam.fitting.solve` does, and check it. `null` is the intercept's fit."""
    solution = solve(design, subset, sizes)
    fit, table = solution.fit, design.table
    rows = table.shuffled_rows(subset)
    features = [table.features[j] for j in subset]
    checks = [feature.kind.k_check(feature, solution.residuals, rows) for feature in features]
    return Details(
        fit,
        [design.basis(j, k) for j, k in fit.sizes.items()],
        _covariance(design, solution) if table.is_adaptive else solution.covariance,
        _pairwise(design, fit),
        np.reshape(checks, (len(subset), 2)),
        _null_deviance(design, fit, null),
        {name: text for name, (text,) in session.call("versions").items()},
        solution.residuals,
        table.family.hazard(table.y, solution.linear_predictor, table.weights, _effects(design, fit)),
    )


def _covariance(design: Design, solution: Solution) -> Floats:
    """The fit's covariance, with the error in its smoothing parameters, as with ``unconditional=TRUE``.

    A level for gaps or for a code is no surer than its own rows make it. REML often shrinks such a level to
    the curve's average, and then mgcv gives it no error at all.
    """
    fit, table, covariance = solution.fit, design.table, solution.covariance.copy()
    if np.isfinite(solution.wider_covariance).all():
        covariance = widened(covariance, solution.wider_covariance, _MOST_WIDENING)
    _, weights = table.family.linearise(
        table.y, solution.linear_predictor, table.weights, np.array(fit.shape)
    )
    scale = fit.scale if table.family.has_scale else 1.0
    for (j, k), span in zip(fit.sizes.items(), design.spans(fit.sizes), strict=True):
        basis = design.basis(j, k)
        for column in range(basis.own_width, basis.width):
            rows = design.columns(j, k)[:, column] > 0
            for predictor, (own,) in enumerate(by_predictor(weights)):
                i = span.start + column + predictor * design.width(fit.sizes)
                information = max(own[rows].sum(), _LEAST_INFORMATION * own.mean())
                covariance[i, i] = max(covariance[i, i], scale / information)
    return covariance


def _effects(design: Design, fit: Fit) -> Iterator[Floats]:
    for (j, k), span in zip(fit.sizes.items(), design.spans(fit.sizes), strict=True):
        yield design.effect(j, k, np.array(fit.coefficients[span]))


def _null_deviance(design: Design, fit: Fit, null: Fit | None) -> float:
    table = design.table
    if fit.shape:  # the intercept's own fit has another
        return table.family.null_deviance(table.y, table.offset, table.weights, np.array(fit.shape))
    return (null or solve(design, ()).fit).deviance


def _pairwise(design: Design, fit: Fit) -> Floats:
    terms, positions = list(fit.sizes.items()), design.spans(fit.sizes)
    coefficients = {
        j: np.array(fit.coefficients[span]) for j, span in zip(fit.subset, positions, strict=True)
    }
    table = np.ones((3, len(terms), len(terms)))
    for a, b in combinations(range(len(terms)), 2):
        if design.table.group in (fit.subset[a], fit.subset[b]):
            table[:, b, a] = table[:, a, b] = np.nan
            continue
        table[:, b, a], table[:, a, b] = among(design, dict([terms[a], terms[b]]), coefficients).values()
    return table
