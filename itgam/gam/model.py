"""A fitted GAM as plain arrays. It predicts and describes itself without R."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from itgam.arrays import Bools, Floats
from itgam.data.columns import Column
from itgam.data.products import Source, covered, known_values
from itgam.gam.algebra import spans
from itgam.gam.basis import Basis
from itgam.gam.details import Details
from itgam.gam.encoding import Training
from itgam.gam.response import Response
from itgam.gam.terms import TermKind
from itgam.schema import stored

_ROWS_AT_ONCE = 50_000


@stored(
    "FittedTerm", "source", "kind", "basis", "coefficients", "k", "edf", "p_value", "concurvity", "k_check"
)
@dataclass(frozen=True, eq=False)
class FittedTerm:
    """One feature of a fitted GAM.

    Attributes
    ----------
    k : int
        The basis size.
    concurvity : array (3,)
        Worst, observed and estimated, with all the other terms.
    k_check : array (2,)
        The k-index and its p-value.
    """

    source: Source
    kind: TermKind
    basis: Basis
    coefficients: Floats
    k: int
    edf: float
    p_value: float
    concurvity: Floats
    k_check: Floats

    @property
    def name(self) -> str:
        return self.source.name

    def values(self, frame: pd.DataFrame) -> Floats:
        """The feature in these rows, once it is sure that the term has an effect for each."""
        return known_values(self.source, frame, missing=self.basis.missing is not None)

    def effect(self, values: Floats) -> Floats:
        """The term's part of the linear predictor."""
        return self.basis.effect(self.coefficients, values)


@stored(
    "FittedGAM",
    *("response", "intercept", "terms", "covariance", "pairwise", "deviance", "null_deviance", "edf", "aic"),
    *("scale", "shape", "method", "warnings", "versions", "n_rows", "n_dropped", "left_out", "cautions"),
)
@dataclass(frozen=True, eq=False)
class FittedGAM:
    """An intercept and terms, each with mean zero over the training rows.

    Attributes
    ----------
    covariance : array
        mgcv's Bayesian covariance ``Vp`` of the intercept and each term's coefficients in turn.
    pairwise : array (3, terms, terms)
        For each measure of concurvity, how far the row's term explains the column's.
    method : {"bam", "gam"}
        gam is used where bam fails.
    versions : dict
        Of R and mgcv.
    deviance, edf, aic, scale, shape
        As in `itgam.gam.fitting.Fit`.
    n_dropped, left_out, cautions
        As in `itgam.gam.encoding.Training`.
    """

    response: Response
    intercept: float
    terms: tuple[FittedTerm, ...]
    covariance: Floats
    pairwise: Floats
    deviance: float
    null_deviance: float
    edf: float
    aic: float
    scale: float
    shape: Floats
    method: str
    warnings: tuple[str, ...]
    versions: dict[str, str]
    n_rows: int
    n_dropped: int
    left_out: dict[str, str]
    cautions: tuple[str, ...]

    @classmethod
    def assemble(cls, training: Training, details: Details) -> "FittedGAM":
        """The model that a worker fitted, with its terms in the user's order of columns."""
        fit, features = details.fit, [training.table.features[j] for j in details.fit.subset]
        positions = spans([basis.width for basis in details.bases], start=1)
        order = np.argsort([list(training.sources).index(feature.name) for feature in features]).tolist()
        coefficients, concurvity = np.array(fit.coefficients), np.array(list(fit.concurvity.values()))
        terms = tuple(
            FittedTerm(
                training.sources[features[i].name],
                features[i].kind,
                details.bases[i],
                coefficients[positions[i]],
                fit.ks[i],
                fit.edfs[i],
                fit.p_values[i],
                concurvity[:, i],
                details.k_checks[i],
            )
            for i in order
        )
        columns = np.r_[0, *(positions[i] for i in order)]
        return cls(
            training.response,
            fit.coefficients[0],
            terms,
            details.covariance[columns][:, columns],
            details.pairwise[:, order][:, :, order],
            fit.deviance,
            details.null_deviance,
            fit.edf,
            fit.aic,
            fit.scale,
            np.array(fit.shape),
            fit.method,
            tuple(fit.warnings),
            details.versions,
            training.table.n_rows,
            training.n_dropped,
            training.left_out,
            training.cautions,
        )

    @property
    def columns(self) -> list[Column]:
        """The input columns that a prediction needs."""
        return self.response.needed_with(term.source for term in self.terms)

    @property
    def spans(self) -> list[slice]:
        """Where each term lies in `covariance`."""
        return spans([term.basis.width for term in self.terms], start=1)

    def linear_predictor(self, frame: pd.DataFrame) -> Floats:
        eta = self.intercept + self.response.offsets(frame)
        for term in self.terms:
            eta += term.effect(term.values(frame))
        return eta

    def standard_errors(self, frame: pd.DataFrame) -> Floats:
        """Of the linear predictor."""
        values, errors = [term.values(frame) for term in self.terms], np.empty(len(frame))
        for start in range(0, len(frame), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            blocks = (term.basis(x[rows]) for term, x in zip(self.terms, values, strict=True))
            errors[rows] = standard_errors(
                np.column_stack([np.ones_like(errors[rows]), *blocks]), self.covariance
            )
        return errors

    def covers(self, frame: pd.DataFrame) -> Bools:
        """Which rows have no level, gap or zero divisor that is new to the model."""
        rows = np.ones(len(frame), dtype=bool)
        for term in self.terms:
            rows &= covered(term.source, frame, missing=term.basis.missing is not None)
        return rows


def standard_errors(matrix: Floats, covariance: Floats) -> Floats:
    """Of ``matrix @ coefficients``."""
    return np.sqrt(np.einsum("ij,ij->i", matrix @ covariance, matrix).clip(min=0))
