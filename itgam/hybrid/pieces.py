"""One term of a GAM as a short expression."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.special import chdtri

from itgam.arrays import Floats
from itgam.data.columns import Column
from itgam.data.date_parts import DatePart
from itgam.data.products import Product
from itgam.data.sources import Confined, Source
from itgam.gam.model import FittedGAM, FittedTerm, standard_errors
from itgam.gam.tables import Z_95
from itgam.schema import stored
from itgam.symtree.expression.functions import IDENTITY
from itgam.symtree.expression.rounding import rounded, rounded_number
from itgam.symtree.expression.terms import ONE, Sum, Term, Values, monomial, variable, wrapped
from itgam.symtree.fitting import curves_through
from itgam.symtree.formula import Formula
from itgam.symtree.inputs import Variable, feature_matrix

_POINTS = 400
_LEVEL = 0.01


@stored("Piece", "source", "formula", "missing", "codes", "argument")
@dataclass(frozen=True, eq=False)
class Piece:
    """A feature's part of the linear predictor.

    Attributes
    ----------
    formula : Formula
        In the input columns, and without a constant.
    missing : float or None
        Its value where the feature is missing, if it may be.
    codes : dict
        Its value at each of the feature's isolated values.
    argument : DatePart, Confined or None
        What the formula is in, if not the input columns.
    """

    source: Source
    formula: Formula
    missing: float | None
    codes: dict[float, float] = field(default_factory=dict)
    argument: DatePart | Confined | None = None

    @property
    def weights(self) -> list[float]:
        return [
            *self.formula.total.weights,
            *self.codes.values(),
            *([] if self.missing is None else [self.missing]),
        ]

    def with_weights(self, weights: Floats) -> "Piece":
        total = self.formula.total
        total = total._replace(weights=tuple(weights[: len(total.terms)].tolist()))
        missing = None if self.missing is None else float(weights[-1])
        codes = dict(zip(self.codes, weights[len(total.terms) :].tolist(), strict=False))
        return replace(self, formula=replace(self.formula, total=total), missing=missing, codes=codes)

    def shown_with(self, digits: int) -> "Piece":
        """The same piece, to be printed with this many significant digits."""
        return replace(self, formula=replace(self.formula, digits=digits))

    def as_printed(self, digits: int) -> "Piece":
        """The piece with its constants rounded as they are printed."""
        inside = replace(self, formula=replace(self.formula, total=rounded(self.formula.total, digits)))
        return inside.with_weights(np.array([rounded_number(weight, digits) for weight in self.weights]))

    def columns(self, frame: pd.DataFrame) -> Floats:
        """What each weight multiplies in these rows. It is not finite where the piece is undefined."""
        values, terms = self.source.encode(frame), self.formula.total.terms
        is_missing, is_each_code = np.isnan(values), values[:, None] == list(self.codes)
        is_apart = is_missing | is_each_code.any(axis=1)
        columns = np.hstack([np.zeros((len(frame), len(terms))), is_each_code, np.zeros((len(frame), 1))])
        if not is_apart.all():
            observed = frame[~is_apart] if is_apart.any() else frame
            if self.argument:
                column = self.argument.as_column
                observed = column.decode(self.argument.encode(observed)).to_frame(column.name)
            with np.errstate(all="ignore"):
                ordinary = Values(feature_matrix(self.formula.features, observed)).of_terms(terms)
            columns[~is_apart, : len(terms)] = ordinary.T
        if self.missing is None:
            columns[is_missing] = np.nan
            return columns[:, :-1]
        columns[:, -1] = is_missing
        return columns


def piece_for(
    model: FittedGAM, position: int, values: Floats, residuals: Floats, weights: Floats, max_terms: int
) -> Piece:
    """The expression for a term, whose feature has these `values` and working `residuals` and `weights`."""
    term = model.terms[position]
    argument = _argument(term)
    columns = (argument.as_column,) if argument else term.source.columns
    features = tuple(map(Variable, columns))
    if term.kind.is_categorical:
        features = tuple(Variable(columns[0], int(code)) for code in term.kind.grid(term.basis, 0)[1:])
        total = Sum(tuple(map(variable, range(len(features)))), (1.0,) * len(features))
    elif not term.kind.is_curved:
        total = Sum((variable(0),), (1.0,))
    else:
        total = _shortest_follower(model, position, values, residuals, weights, max_terms)._replace(
            constant=0.0
        )
    if isinstance(term.source, Product) and not argument:
        exponents = [1] * len(term.source.above) + [-1] * len(term.source.below)
        total = _substituted(total, monomial(enumerate(exponents)))
    codes = {} if term.basis.codes is None else dict.fromkeys(term.basis.codes.keys.tolist(), 0.0)
    return Piece(
        term.source, Formula(total, features), None if term.basis.missing is None else 0.0, codes, argument
    )


def _argument(term: FittedTerm) -> DatePart | Confined | None:
    """A formula is monotone or periodic only over a range, so it is given a feature that stays in it."""
    if isinstance(term.source, DatePart):
        return term.source
    if not (term.kind.direction or term.kind.cycle):
        return None
    assert isinstance(term.source, Column | Product)
    low, high = term.kind.grid(term.basis, 2).tolist()
    return Confined(term.source, low, high, wraps=term.kind.cycle is not None)


def band(model: FittedGAM, position: int, x: Floats) -> Floats:
    """A term's standard error with the intercept's, without which a straight line's band has a waist of 0."""
    columns = np.r_[0, model.spans[position]]
    matrix = np.column_stack([np.ones(len(x)), model.terms[position].basis(x)])
    return standard_errors(matrix, model.covariance[columns][:, columns])


def centred_on(curve: Floats, effect: Floats, errors: Floats) -> Floats:
    """The curve shifted as near to the effect as it goes. The intercept makes up for any shift."""
    return curve - np.average(curve - effect, weights=errors**-2.0)


def distance(curve: Floats, effect: Floats, errors: Floats) -> float:
    """The root mean square distance between a curve and an effect, in half-widths of its 95% band."""
    return float(np.sqrt(np.mean(((centred_on(curve, effect, errors) - effect) / (Z_95 * errors)) ** 2)))


def _shortest_follower(
    model: FittedGAM, position: int, values: Floats, residuals: Floats, weights: Floats, max_terms: int
) -> Sum:
    """SymTree's shortest formula that the smooth's band cannot tell from it, or failing that its nearest."""
    term, rows = (
        model.terms[position],
        np.flatnonzero(np.isfinite(values) & ~model.terms[position].basis.is_code(values)),
    )
    if cycle := term.kind.cycle:
        values = cycle[0] + (values - cycle[0]) % (cycle[1] - cycle[0])
    rows = rows[np.argsort(values[rows], kind="stable")]
    # SymTree is shown the partial residuals, in groups. The bare curve would have it copy the smoother's
    # own flaws, such as a logarithm's flattened end.
    starts = np.linspace(0, len(rows), min(len(rows), _POINTS), endpoint=False).astype(int)
    x = values[rows[starts]]
    x[-1] = values[rows[-1]]
    totals = np.add.reduceat(weights[rows], starts)
    effect, errors = term.effect(x), band(model, position, x)
    partial = effect + np.add.reduceat((weights * residuals)[rows], starts) / totals
    formulas = curves_through(x, partial, totals, max_terms)
    if direction := term.kind.direction:
        grid = Values(term.kind.grid(term.basis, 10 * _POINTS)[:, None])
        with np.errstate(all="ignore"):
            formulas = [total for total in formulas if (direction * np.diff(grid.of_sum(total)) >= 0).all()]
        formulas.append(Sum((variable(0),), (float(np.polyfit(x, effect, 1)[0]),)))  # always monotone
    distances = np.array([distance(Values(x[:, None]).of_sum(total), effect, errors) for total in formulas])
    # The true curve is about one standard error away on average, by a χ² on the smooth's edf.
    near = distances <= np.sqrt(chdtri(term.edf + 1, _LEVEL) / (term.edf + 1)) / Z_95
    return formulas[near.argmax() if near.any() else distances.argmin()]


def _substituted(total: Sum, product: Term) -> Sum:
    """A sum in one variable, with a product of columns put in its place."""

    def in_term(term: Term) -> Term:
        outer = ONE
        for _, k in term.powers:  # a root of a product is not always the product of the roots
            outer = ONE.times(product, k) if k % 1 == 0 else wrapped(IDENTITY, Sum((product,), (1.0,)), k)
        factors = tuple(factor._replace(inner=_substituted(factor.inner, product)) for factor in term.factors)
        return Term(outer.powers, outer.factors + factors)

    return total._replace(terms=tuple(map(in_term, total.terms)))
