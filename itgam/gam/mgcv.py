"""One call of mgcv, at given basis sizes. This runs on a worker."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from itgam.arrays import Floats
from itgam.errors import FitError
from itgam.gam.design import Design, side_by_side
from itgam.gam.table import Table
from itgam.rbridge import session

_WIDE = 80
_LARGEST_CONDITION = 1e9


@dataclass(frozen=True, eq=False)
class Estimates:
    """What mgcv returns, with the terms in the order that they were asked for. `edf` is by coefficient."""

    coefficients: Floats
    covariance: Floats
    edf: Floats
    p_values: Floats
    linear_predictor: Floats
    residuals: Floats
    deviance: float
    aic: float
    r_squared: float
    scale: float
    shape: float
    method: str
    warnings: list[str]


def call_mgcv(design: Design, ks: Mapping[int, int], select: bool) -> Estimates:
    """Fit the features with these basis sizes by bam, or by gam where that fails."""
    table, terms = design.table, []
    for j, k in ks.items():
        term: dict[str, Any] = {"X": design.columns(j, k)}
        if (penalty := design.basis(j, k).penalty) is not None:
            term |= {"S": penalty, "rank": k - 2 + design.shrink}
        terms.append(term)
    order = np.argsort(["S" in term for term in terms], kind="stable")  # mgcv puts the smooths last
    unit = _target_unit(table)
    method, result = _bam_or_gam(
        terms=[terms[i] for i in order],
        y=table.y / unit,
        weights=table.weights,
        offset=table.offset / unit,
        family=table.family.name,
        select=select,
        **_solver_options(table, [term["X"] for term in terms]),
    )
    positions = design.spans(ks)
    back = np.argsort(np.r_[0, *(positions[i] for i in order)])
    return Estimates(
        result["coefficients"][back] * unit,
        result["covariance"][back][:, back] * unit**2,
        result["edf"][back],
        result["p_values"][np.argsort(order)],
        result["linear_predictor"] * unit,
        result["residuals"] * unit,
        result["deviance"].item() * unit**2,
        result["aic"].item() + 2 * table.n_rows * float(np.log(unit)),
        result["r_squared"].item(),
        result["scale"].item() * unit**2,
        result["shape"].item(),
        method,
        result["warnings"],
    )


def _solver_options(table: Table, blocks: list[Floats]) -> dict[str, Any]:
    """How bam is to reduce the rows to a triangle. They change its time, and its result only by rounding.

    On a wide model Cholesky takes half the time of QR. It squares the condition number, so that is checked.
    """
    width = 1 + sum(block.shape[1] for block in blocks)
    if width < _WIDE or table.n_rows < 10 * width:
        return {"chunk_rows": 20_000, "use_chol": False}
    columns = side_by_side([np.ones((table.n_rows, 1)), *blocks], table.n_rows)
    columns *= np.sqrt(table.weights)[:, None]
    least, *_, greatest = np.linalg.eigvalsh(columns.T @ columns)
    return {"chunk_rows": max(5000, 4 * width), "use_chol": bool(greatest < _LARGEST_CONDITION * least)}


def _bam_or_gam(**arguments: Any) -> tuple[str, dict[str, Any]]:
    if arguments["terms"]:  # bam cannot fit an intercept alone
        with suppress(FitError):
            return "bam", _checked(session.call("fit_gam", use_bam=True, **arguments))
    return "gam", _checked(session.call("fit_gam", use_bam=False, **arguments))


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
