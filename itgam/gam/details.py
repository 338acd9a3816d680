"""What is computed for the final model only. This runs on a worker."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from itgam.arrays import Floats
from itgam.cluster.jobs import Job
from itgam.gam.basis import Basis
from itgam.gam.basis_size import k_check
from itgam.gam.design import Design
from itgam.gam.fitting import Fit, concurvity, fit_job, solve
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
        The k-index and its p-value. NaN for a term that is not a smooth.
    """

    fit: Fit
    bases: list[Basis]
    covariance: Floats
    pairwise: Floats
    k_checks: Floats
    null_deviance: float
    versions: dict[str, str]


def details_job(
    table: Table, subset: Subset, sizes: dict[int, int] | None = None, null: Fit | None = None
) -> Job:
    """The job of `fit_in_detail`."""
    label = f"model: {' + '.join(table.names(subset)) or 'intercept'}"
    return replace(fit_job(table, subset, sizes, null), label=label)


def fit_in_detail(design: Design, subset: Subset, sizes: dict[int, int] | None, null: Fit | None) -> Details:
    """Fit a subset, as `itgam.gam.fitting.solve` does, and check it. `null` is the intercept's fit."""
    solution = solve(design, subset, sizes)
    fit, table = solution.fit, design.table
    rows = table.shuffled_rows(subset)
    checks = [
        k_check(table.features[j], solution.residuals, rows) if k else (np.nan, np.nan)
        for j, k in fit.sizes.items()
    ]
    return Details(
        fit,
        [design.basis(j, k) for j, k in fit.sizes.items()],
        solution.covariance,
        _pairwise(design, fit),
        np.reshape(checks, (len(subset), 2)),
        (null or solve(design, ()).fit).deviance,
        {name: text for name, (text,) in session.call("versions").items()},
    )


def _pairwise(design: Design, fit: Fit) -> Floats:
    terms, positions = list(fit.sizes.items()), design.spans(fit.sizes)
    coefficients = np.array(fit.coefficients)
    table = np.ones((3, len(terms), len(terms)))
    for a, b in combinations(range(len(terms)), 2):
        pair = coefficients[np.r_[0, positions[a], positions[b]]]
        table[:, b, a], table[:, a, b] = concurvity(design, dict([terms[a], terms[b]]), pair)
    return table
