"""A fitted GAM as plain arrays. It predicts and describes itself without R."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from itgam.arrays import Bools, Floats
from itgam.data.columns import Column, date_names
from itgam.data.levels import reading_order
from itgam.data.sources import Source, covered, known_values, shown_value
from itgam.gam.adaptive.leaks import leak, settles_outcome
from itgam.gam.algebra import spans
from itgam.gam.basis import Basis, is_missing
from itgam.gam.dates import autocorrelation_note
from itgam.gam.details import Details
from itgam.gam.encoding import Training
from itgam.gam.families.binomial import Binomial
from itgam.gam.novelty import Novelty
from itgam.gam.profile import Profile, profile_of
from itgam.gam.response import Response
from itgam.gam.survival import Hazard
from itgam.gam.terms import TermKind
from itgam.schema import stored

_ROWS_AT_ONCE = 50_000


@stored(
    "FittedTerm",
    *("source", "kind", "basis", "coefficients", "k", "edf", "p_value", "concurvity", "k_check", "profile"),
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
    profile : Profile or None
        Where its training rows lie. A model file of format 1 has none.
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
    profile: Profile | None = None

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def level_codes(self) -> Floats:
        """Those of every level of a factor, with any that stand apart, such as "Unknown"."""
        codes = self.kind.grid(self.basis, 0)
        return codes if self.basis.codes is None else np.append(codes, self.basis.codes.keys)

    def values(self, frame: pd.DataFrame, strict: bool) -> Floats:
        """The feature in these rows. With `strict`, it is an error if the term has no effect for one."""
        if strict and not self.kind.is_grouping:
            return known_values(self.source, frame, missing=self.basis.missing is not None)
        return self.source.encode(frame, strict=False)

    def shown_values(self, points: int) -> Floats:
        """`points` values along a curve, or every level. Then come its codes, and NaN if it has gaps."""
        x = self.in_reading_order(self.kind.grid(self.basis, points))
        x = x if self.basis.codes is None else np.append(x, self.basis.codes.keys)
        return x if self.basis.missing is None else np.concatenate([x, np.full_like(x[:1], np.nan)])

    def in_reading_order(self, x: Floats) -> Floats:
        """Increasing values, with levels such as weekdays put in their natural order. A gap stays last."""
        if not self.kind.is_categorical or getattr(self.source, "kind", "") != "category":
            return x
        codes = x[~np.isnan(x)]
        order = reading_order([shown_value(self.source, code) for code in codes])
        return x if order is None else np.r_[codes[order], x[len(codes) :]]

    def novelties(self, values: Floats) -> list[Novelty]:
        """The rows that are unlike those of training."""
        is_gap, is_code = is_missing(values), self.basis.is_code(values)
        found = [Novelty(self.name, is_gap & (self.basis.missing is None), "no value", "the average effect")]
        if self.kind.is_grouping:  # new groups are what it is for
            return []
        if self.kind.is_categorical or self.kind.n_columns > 1:
            is_new = np.isnan(self.basis.effect(np.ones(self.basis.width), values)) & ~is_gap
            found.append(Novelty(self.name, is_new, "a new level", "the average effect"))
        if not self.kind.is_categorical:
            is_far = self.basis.functions.is_far(values) & ~is_code
            treatment = "the effect at the nearest end" if self.kind.is_bounded else "the trend continued"
            found.append(Novelty(self.name, is_far, "a value far out of range", treatment))
        return [novelty for novelty in found if novelty.rows.any()]

    def columns(self, values: Floats) -> Floats:
        """Its part of the model matrix. At a value that is new to it, zeros give the average effect."""
        return np.nan_to_num(self.basis(values), copy=False)

    def effect(self, values: Floats) -> Floats:
        """The term's part of the linear predictor."""
        return np.nan_to_num(self.basis.effect(self.coefficients, values), copy=False)


@stored(
    "FittedGAM",
    *("response", "intercept", "terms", "covariance", "pairwise", "deviance", "null_deviance", "edf", "aic"),
    *("scale", "shape", "method", "warnings", "versions", "n_rows", "n_dropped", "left_out", "cautions"),
    *("assumptions", "is_adaptive", "is_strict", "hazard"),
)
@dataclass(frozen=True, eq=False)
class FittedGAM:
    """An intercept and terms, each with mean zero over the training rows.

    Attributes
    ----------
    covariance : array
        mgcv's Bayesian covariance of the intercept and each term's coefficients in turn: ``Vp``, or in an
        adaptive model ``Vc``. With several linear predictors it has one after another, and the intercept and
        the coefficients have a column for each.
    pairwise : array (3, terms, terms)
        For each measure of concurvity, how far the row's term explains the column's.
    method : {"bam", "gam"}
        gam is used where bam fails.
    versions : dict
        Of R and mgcv.
    deviance, edf, aic, scale, shape
        As in `itgam.gam.fitting.Fit`.
    n_dropped, left_out, cautions, assumptions
        As in `itgam.gam.encoding.Training`. The cautions also name the terms that may be leaks.
    is_adaptive : bool
    is_strict : bool
        Whether a new level or a new gap is an error, and not given the average effect.
    hazard : Hazard or None
        For the time to an event.
    """

    response: Response
    intercept: float | Floats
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
    assumptions: tuple[str, ...] = ()
    is_adaptive: bool = False
    is_strict: bool = True
    hazard: Hazard | None = None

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
                profile_of(
                    features[i],
                    training.sources[features[i].name],
                    details.bases[i].effect(coefficients[positions[i]], features[i].distinct),
                    training.table,
                    training.response,
                ),
            )
            for i in order
        )
        columns, table = np.r_[0, *(positions[i] for i in order)], training.table
        suspects = (
            i
            for i in order
            if not features[i].kind.is_grouping
            and (fit.separating[i] or (table.is_adaptive and settles_outcome(features[i], table)))
        )
        family, hazard = table.family, details.hazard
        leaks = tuple(leak(features[i].name, family.has_mean) for i in suspects)
        columns = np.add.outer(len(columns) * np.arange(family.n_predictors), columns).ravel()
        return cls(
            replace(training.response, family=family.at_shape(np.array(fit.shape))),
            coefficients[0] if family.n_predictors > 1 else fit.coefficients[0],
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
            training.cautions + leaks,
            training.assumptions + _autocorrelation(training, details.residuals),
            table.is_adaptive,
            not table.is_adaptive,
            hazard and replace(hazard, trends=hazard.trends[order]),
        )

    @property
    def columns(self) -> list[Column]:
        """The input columns that a prediction needs."""
        return self.response.needed_with(term.source for term in self.terms)

    @property
    def spans(self) -> list[slice]:
        """Where each term lies in `covariance`, in the first linear predictor."""
        return spans([term.basis.width for term in self.terms], start=1)

    def covariance_of(self, first: int, second: int) -> Floats:
        """The part of `covariance` between two linear predictors."""
        count = self.response.family.n_predictors
        width = len(self.covariance) // count
        return self.covariance.reshape(count, width, count, width)[first, :, second]

    def by_class(self) -> dict[object, "FittedGAM"]:
        """A model with a predictor for each class, as the logistic model of each against the reference."""
        reference, *others = self.response.classes
        return {
            name: replace(
                self,
                response=replace(self.response, family=Binomial(), classes=(reference, name)),
                intercept=float(np.asarray(self.intercept)[i]),
                terms=tuple(replace(term, coefficients=term.coefficients[:, i]) for term in self.terms),
                covariance=self.covariance_of(i, i),
            )
            for i, name in enumerate(others)
        }

    def linear_predictor(self, frame: pd.DataFrame) -> Floats:
        return self.predict(frame)[0]

    def predict(self, frame: pd.DataFrame) -> tuple[Floats, list[Novelty]]:
        """The linear predictor, and the rows for which it is more guess than estimate."""
        eta, novelties = np.add.outer(self.response.offsets(frame, not self.is_strict), self.intercept), []
        for term in self.terms:
            values = term.values(frame, self.is_strict)
            eta += term.effect(values)
            novelties += term.novelties(values) if self.is_adaptive or not self.is_strict else []
        return eta, novelties

    def standard_errors(self, frame: pd.DataFrame) -> Floats:
        """Of the linear predictor."""
        errors = np.sqrt(np.diagonal(self.covariances(frame), axis1=1, axis2=2).clip(min=0))
        return errors.reshape(len(frame), *np.shape(self.intercept))

    def covariances(self, frame: pd.DataFrame) -> Floats:
        """Each row's covariance matrix of its linear predictors."""
        values, count = [term.values(frame, self.is_strict) for term in self.terms], np.size(self.intercept)
        covariances = np.empty((len(frame), count, count))
        for start in range(0, len(frame), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            blocks = (term.columns(x[rows]) for term, x in zip(self.terms, values, strict=True))
            matrix = np.column_stack([np.ones(len(covariances[rows])), *blocks])
            for a, b in np.ndindex(count, count):
                covariances[rows, a, b] = np.einsum("ij,ij->i", matrix @ self.covariance_of(a, b), matrix)
        return covariances

    def covers(self, frame: pd.DataFrame) -> Bools:
        """Which rows it predicts: if it is strict, those with no new level, gap or zero divisor."""
        rows = np.ones(len(frame), dtype=bool)
        for term in self.terms if self.is_strict else ():
            rows &= term.kind.is_grouping or covered(
                term.source, frame, missing=term.basis.missing is not None
            )
        return rows


def _autocorrelation(training: Training, residuals: Floats) -> tuple[str, ...]:
    """A note on the residuals along the date that has the most values, if they need one."""
    names = date_names(source for source in training.sources.values() if isinstance(source, Column))
    dates = [feature for feature in training.table.features if feature.name in names and feature.n_values > 2]
    return autocorrelation_note(max(dates, key=lambda date: date.n_values), residuals) if dates else ()


def standard_errors(matrix: Floats, covariance: Floats) -> Floats:
    """Of ``matrix @ coefficients``."""
    return np.sqrt(np.einsum("ij,ij->i", matrix @ covariance, matrix).clip(min=0))
