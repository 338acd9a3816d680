"""Likelihood-based boosting of penalised B-splines (Tutz and Binder 2006)."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import block_diag, csr_array

from itgam.arrays import Floats
from itgam.checks import check_number
from itgam.comparison.common.additive import Additive
from itgam.comparison.common.solvers import corrected_aic, deviances, null_intercept
from itgam.comparison.common.splines import model_matrix, p_spline
from itgam.comparison.method import Method
from itgam.gam.basis import Basis, build_basis
from itgam.gam.design import Design, side_by_side, spans
from itgam.gam.table import Feature, Table

_LEAST_STEPS = 50
_PATIENCE = 100
_STALE = 0.03


class Step(NamedTuple):
    """The model after some steps of boosting. The first coefficient is the intercept."""

    number: int
    coefficients: Floats
    df: float
    aic: float


@dataclass(repr=False, eq=False)
class GAMBoost(Method):
    """Each step makes one heavily penalised Fisher-scoring update of the feature that gains most.

    The splines are quadratic with a penalty on first differences, and the step with the least corrected
    AIC is kept. For a Gaussian target this is the paper's algorithm. For a binary one, two things differ,
    so that a step takes milliseconds: updates are ranked by the quadratic approximation of the deviance,
    and the information matrix is renewed only when the weights have moved by 3%.

    Parameters
    ----------
    penalty : float, optional
        λ. By default the sum of the weights, raised until the best model takes at least 50 steps.
    max_steps : int
        Boosting also ends after 100 steps without a better AIC.

    The other parameters are those of `Method`.
    """

    _: KW_ONLY
    penalty: float | None = None
    max_steps: int = 2000

    def learn(self, design: Design) -> Additive:
        check_number("max_steps", self.max_steps, 1)
        check_number("penalty", 1 if self.penalty is None else self.penalty, 1e-6, whole=False)
        table = design.table
        bases = [learner(feature) for feature in table.features]
        information = table.family.variance(np.full(table.n_rows, table.y.mean()), np.nan).sum()
        for penalty in [self.penalty] if self.penalty else information * 4.0 ** np.arange(4):
            best = self._best(boost(table, bases, penalty))
            if best.number >= min(_LEAST_STEPS, self.max_steps):
                break
        parts = [best.coefficients[span] for span in spans([basis.width for basis in bases], start=1)]
        terms = {j: (bases[j], part) for j, part in enumerate(parts) if part.any()}
        tuning = {"penalty": float(penalty), "steps": best.number, "df": best.df}
        return Additive(table.family, best.coefficients[0], terms, tuning=tuning)

    def _best(self, steps: Iterator[Step]) -> Step:
        best = next(steps)
        for step in steps:
            best = step if step.aic < best.aic else best
            if step.number >= min(self.max_steps, best.number + _PATIENCE):
                break
        return best


def learner(feature: Feature) -> Basis:
    """A feature's columns, with a penalty that leaves none of them free."""
    basis = (
        p_spline(feature, degree=2, differences=1) if feature.kind == "smooth" else build_basis(feature, 0)
    )
    if basis.penalty is not None:
        return replace(basis, penalty=basis.penalty + np.diag(np.diag(basis.penalty) == 0))
    # A ridge on the levels' distances from their mean does not depend on which level is the reference.
    centring = 1 / (basis.width + 1) if feature.kind == "factor" else 0
    return replace(basis, penalty=np.eye(basis.width) - centring)


def boost(table: Table, bases: list[Basis], penalty: float) -> Iterator[Step]:
    """The model with no feature, and then the model after each step."""
    family, y, n_rows = table.family, table.y, table.n_rows
    columns = side_by_side([np.ones((n_rows, 1)), model_matrix(table, bases)], n_rows)
    positions = spans([1, *(basis.width for basis in bases)])
    penalties = [np.zeros((1, 1)), *(penalty * np.asarray(basis.penalty) for basis in bases)]
    coefficients = np.r_[null_intercept(family, y), np.zeros(columns.shape[1] - 1)]
    eta, held = np.full(n_rows, coefficients[0]), np.zeros(n_rows)
    # The hat matrix is U·X′ for some U. Its trace is that of X′U, which is only as large as the coefficients.
    hat, number = np.diag(np.eye(1, len(coefficients))[0]), 0
    while True:
        df = float(np.trace(hat))
        yield Step(
            number,
            coefficients.copy(),
            df,
            corrected_aic(family, deviances(family, y, eta).sum(), df, n_rows),
        )
        residuals, weights = family.linearise(y, eta, np.nan)
        if np.abs(weights - held).sum() >= _STALE * weights.sum():
            held, scaled = weights, columns * np.sqrt(weights)[:, None]
            information = scaled.T @ scaled
            own = [information[span, span] for span in positions]
            smoothers = [np.linalg.inv(f + p) for f, p in zip(own, penalties, strict=True)]
            gains = block_diag(
                [csr_array(2 * s - s @ f @ s) for s, f in zip(smoothers, own, strict=True)], "csr"
            )
        score = (weights * residuals) @ columns
        falls = np.add.reduceat(score * (gains @ score), [span.start for span in positions])
        for j in (0, 1 + int(falls[1:].argmax())):  # the intercept moves in every step
            span = positions[j]
            update = smoothers[j] @ score[span]
            coefficients[span] += update
            eta += columns[:, span] @ update
            score -= information[:, span] @ update
            unexplained = np.eye(len(update), len(hat), span.start) - hat[span]
            hat += information[:, span] @ (smoothers[j] @ unexplained)
        number += 1
