"""What is computed for the final model only. This runs on a worker."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from itgam.arrays import Floats
from itgam.gam.basis import Basis
from itgam.gam.basis_size import k_check
from itgam.gam.design import Design
from itgam.gam.fitting import Fit, concurvity, fit_job, solve
from itgam.gam.table import Subset, Table
from itgam.rbridge import session
from itgam.rbridge.jobs import Pool, run_all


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


def fit_in_detail(
    design: Design,
    subset: Subset,
    sizes: dict[int, int] | None = None,
    select: bool = False,
    null: Fit | None = None,
) -> Details:
    """Fit a subset, as `itgam.gam.fitting.solve` does, and check it. `null` is the intercept's fit."""
    solution = solve(design, subset, sizes, select)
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


def fetch_details(pool: Pool, table: Table, subset: Subset, *options: Any) -> Details:
    """Run `fit_in_detail` on a pool that has the design."""
    return run_all(pool, fit_in_detail, [fit_job(table, subset, *options)])[0]


def _pairwise(design: Design, fit: Fit) -> Floats:
    terms, positions = list(fit.sizes.items()), design.spans(fit.sizes)
    coefficients = np.array(fit.coefficients)
    table = np.ones((3, len(terms), len(terms)))
    for a, b in combinations(range(len(terms)), 2):
        pair = coefficients[np.r_[0, positions[a], positions[b]]]
        table[:, b, a], table[:, a, b] = concurvity(design, dict([terms[a], terms[b]]), pair)
    return table
