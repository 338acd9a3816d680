"""What is computed for the final model only. This runs on a worker."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from itgam.arrays import Floats
from itgam.cluster.jobs import Job
from itgam.gam.basis import Basis
from itgam.gam.concurvity import among
from itgam.gam.design import Design
from itgam.gam.fitting import Fit, fit_job, solve
from itgam.gam.survival import Hazard
from itgam.gam.table import Subset, Table
from itgam.rbridge import session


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
        solution.covariance,
        _pairwise(design, fit),
        np.reshape(checks, (len(subset), 2)),
        _null_deviance(design, fit, null),
        {name: text for name, (text,) in session.call("versions").items()},
        solution.residuals,
        table.family.hazard(table.y, solution.linear_predictor, table.weights, _effects(design, fit)),
    )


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
