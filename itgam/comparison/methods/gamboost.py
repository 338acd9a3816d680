"""Likelihood-based boosting of penalised B-splines (Tutz and Binder 2006)."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.sparse import block_diag, csr_array

from itgam.arrays import Floats
from itgam.checks import check_number
from itgam.comparison.common.additive import Additive
from itgam.comparison.common.solvers import corrected_aic
from itgam.comparison.common.splines import model_matrix, penalty_of, rival_basis
from itgam.comparison.method import Method
from itgam.gam.algebra import side_by_side, spans
from itgam.gam.basis import Basis, Penalty
from itgam.gam.design import Design
from itgam.gam.families.base import NO_SHAPE
from itgam.gam.fisher_scoring import Target
from itgam.gam.table import Feature, Table

# A best model after fewer steps shows that the updates were too large, so the penalty is raised.
_LEAST_STEPS = 50
# Multiples of the total weight to try as the penalty.
_PENALTY_FACTORS = np.array([1.0, 4.0, 16.0, 64.0])
# AIC does not fall at every step, so boosting goes on for this many steps beyond the best.
_PATIENCE = 100
# The information matrix is the costly part of a step, and is kept until the weights have moved by this share.
_WEIGHT_DRIFT = 0.03


class BoostedModel(NamedTuple):
    """The model after some steps of boosting. The first coefficient is the intercept."""

    n_steps: int
    coefficients: Floats
    df: float
    aic: float


@dataclass(repr=False, eq=False)
class GAMBoost(Method):
    """Each step makes one heavily penalised Fisher-scoring update of the feature that gains most.

    The splines are quadratic with a penalty on first differences, and the step with the least corrected
    AIC is kept. Each spline has 20 interior knots, and so 21 intervals. For a binary target, AIC has the
    same small-sample correction as for a Gaussian one, and two things differ so that a step takes
    milliseconds: updates are ranked by the quadratic approximation of the deviance, and the information
    matrix is renewed only when the weights have moved by 3%.

    Parameters
    ----------
    penalty : float, optional
        λ. By default the sum of the weights, raised until the best model takes at least 50 steps.
    max_steps : int
        Boosting also ends after 100 steps without a better AIC.

    The other parameters are those of `Method`.
    """

    name = "gamboost"

    _: KW_ONLY
    penalty: float | None = None
    max_steps: int = 2000

    def learn(self, design: Design) -> Additive:
        check_number("max_steps", self.max_steps, 1)
        if self.penalty is not None:
            check_number("penalty", self.penalty, 1e-6, whole=False)
        table = design.table
        bases = [learner(feature) for feature in table.features]
        information = table.family.variance(np.full(table.n_rows, table.y.mean()), NO_SHAPE).sum()
        penalties = information * _PENALTY_FACTORS if self.penalty is None else [self.penalty]
        for penalty in penalties:
            best = self._best(boost(table, bases, penalty))
            if best.n_steps >= min(_LEAST_STEPS, self.max_steps):
                break
        parts = [best.coefficients[span] for span in spans([basis.width for basis in bases], start=1)]
        terms = {j: (bases[j], part) for j, part in enumerate(parts) if part.any()}
        tuning = {"penalty": float(penalty), "steps": best.n_steps, "df": best.df}
        return Additive(table.family, best.coefficients[0], terms, tuning=tuning)

    def _best(self, path: Iterator[BoostedModel]) -> BoostedModel:
        """The model with the least AIC, following the path no further than is needed."""
        best = next(path)
        for model in path:
            if model.aic < best.aic:
                best = model
            if model.n_steps >= min(self.max_steps, best.n_steps + _PATIENCE):
                break
        return best


def learner(feature: Feature) -> Basis:
    """A feature's columns, with a penalty that leaves none of them free."""
    basis = rival_basis(feature, degree=2, differences=1)
    if basis.penalties:
        matrix = penalty_of(basis) + np.diag(np.diag(penalty_of(basis)) == 0)
    else:
        # A ridge on the levels' distances from their mean does not depend on which level is the reference.
        matrix = np.eye(basis.width) - (1 / (basis.width + 1) if feature.kind.is_categorical else 0)
    return replace(basis, penalties=(Penalty(matrix, basis.width),))


def boost(table: Table, bases: list[Basis], penalty: float) -> Iterator[BoostedModel]:
    """The model with no feature, and then the model after each step."""
    family, y, n_rows = table.family, table.y, table.n_rows
    columns = side_by_side([np.ones((n_rows, 1)), model_matrix(table, bases)], n_rows)
    positions = spans([1, *(basis.width for basis in bases)])
    penalties = [np.zeros((1, 1)), *(penalty * penalty_of(basis) for basis in bases)]
    coefficients = np.r_[Target(family, y).mean_intercept(), np.zeros(columns.shape[1] - 1)]
    eta = np.full(n_rows, coefficients[0])
    last_weights = np.zeros(n_rows)  # those at which the information matrix was computed
    # The n × n hat matrix is U·X′ for some U. `hat` holds X′U, which has the same trace and is only p × p.
    hat = np.zeros((len(coefficients), len(coefficients)))
    hat[0, 0] = 1  # the intercept's degree of freedom
    for n_steps in count():
        df = float(np.trace(hat))
        aic = corrected_aic(family, Target(family, y).deviances(eta).sum(), df, n_rows)
        yield BoostedModel(n_steps, coefficients.copy(), df, aic)
        residuals, weights = Target(family, y).linearise(eta)
        if np.abs(weights - last_weights).sum() >= _WEIGHT_DRIFT * weights.sum():
            last_weights = weights
            scaled = columns * np.sqrt(weights)[:, None]
            information = scaled.T @ scaled
            # With F a term's information and P its penalty, its update is S·score for S = (F + P)⁻¹,
            # and that lowers the deviance by about score′·(2S − SFS)·score.
            own_information = [information[span, span] for span in positions]
            inverses = [np.linalg.inv(F + P) for F, P in zip(own_information, penalties, strict=True)]
            forms = [csr_array(2 * S - S @ F @ S) for S, F in zip(inverses, own_information, strict=True)]
            gain_matrix = block_diag(forms, "csr")
        score = (weights * residuals) @ columns
        gains = np.add.reduceat(score * (gain_matrix @ score), [span.start for span in positions])
        best_term = 1 + int(gains[1:].argmax())
        for j in (0, best_term):  # term 0 is the intercept, which moves in every step
            span = positions[j]
            update = inverses[j] @ score[span]
            coefficients[span] += update
            eta += columns[:, span] @ update
            score -= information[:, span] @ update
            identity_rows = np.eye(len(update), len(hat), span.start)
            hat += information[:, span] @ (inverses[j] @ (identity_rows - hat[span]))
