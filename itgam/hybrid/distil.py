"""Turn a fitted GAM into a formula."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.linalg import orth

from itgam.arrays import Floats
from itgam.data.remarks import add_remarks
from itgam.errors import InputError
from itgam.gam.algebra import spans
from itgam.gam.encoding import Training
from itgam.gam.fisher_scoring import Target, fisher_scoring
from itgam.gam.model import FittedGAM, FittedTerm
from itgam.gam.table import Table
from itgam.gam.tables import Z_95, effect_table
from itgam.hybrid.gam_formula import GAMFormula
from itgam.hybrid.pieces import Piece, band, centred_on, distance, piece_for
from itgam.symtree.expression.rounding import digits_needed, rounded_number


def distil(model: FittedGAM, training: Training, max_terms: int) -> GAMFormula:
    """Find an expression for each term, and then refit all their weights together under the model's link."""
    if pairs := [term.name for term in model.terms if term.kind.n_columns > 1]:
        raise InputError(
            f"A formula follows one column at a time, so {pairs[0]} has none. Use export() instead."
        )
    table, frame = training.table, training.frame(model.columns)
    values = [term.source.encode(frame) for term in model.terms]
    parts = [term.effect(x) for term, x in zip(model.terms, values, strict=True)]
    gam_eta = table.offset + model.intercept + sum(parts)
    residuals, working = table.family.linearise(table.y, gam_eta, table.weights, model.shape)
    # The formula is that of the average group.
    places = [i for i, term in enumerate(model.terms) if not term.kind.is_grouping]
    pieces = [piece_for(model, i, values[i], residuals, working, max_terms) for i in places]
    blocks = [piece.columns(frame) for piece in pieces]
    known = table.offset + sum(part for i, part in enumerate(parts) if i not in places)
    free = []
    for number, i in enumerate(places):
        if _keeps_its_shape(model.terms[i]):
            pieces[number] = _matched(pieces[number], blocks[number], model.terms[i], parts[i])
            known = known + blocks[number] @ pieces[number].weights
        else:
            free.append(number)
    matrix = np.column_stack([np.ones(table.n_rows), *(blocks[number] for number in free)])
    weights = _refitted(matrix, replace(table, offset=known), gam_eta, model.shape)
    for number, span in zip(free, spans([blocks[number].shape[1] for number in free], start=1), strict=True):
        pieces[number] = pieces[number].with_weights(weights[span])
    digits = _digits(float(weights[0]), pieces, frame)
    pieces = [piece.shown_with(digits) for piece in pieces]
    rows, curves, effects = [], [], effect_table(model, 200)
    for i, piece, block in zip(places, pieces, blocks, strict=True):
        row, curve = _fidelity(model, i, piece, values[i], block @ piece.weights, effects)
        rows.append(row)
        curves.append(curve)
    scores = [
        {"rows": "training", "model": name}
        | table.family.metrics(table.y, table.family.link.inverse(eta), table.weights)
        for name, eta in (("GAM", gam_eta), ("formula", known + matrix @ weights))
    ]
    columns = ["feature", "formula", "n_terms", "distance", "within_band", "follows"]
    return GAMFormula(
        model.response,
        float(weights[0]),
        tuple(pieces),
        pd.DataFrame(rows, columns=columns).set_index("feature"),
        pd.DataFrame(scores),
        pd.concat(curves, ignore_index=True) if curves else effects,
    )


def _keeps_its_shape(term: FittedTerm) -> bool:
    """Whether a free refit would undo the order of a monotone effect, or the shrinkage of levels."""
    return bool(term.kind.direction or (term.kind.is_categorical and term.basis.penalties))


def _matched(piece: Piece, block: Floats, term: FittedTerm, effect: Floats) -> Piece:
    """The piece with weights that give the term's own effect, but for a constant. A curve keeps its own."""
    n_kept = 0 if term.kind.is_categorical else len(piece.formula.total.terms)
    kept = np.array(piece.weights[:n_kept])
    columns = np.column_stack([np.ones(len(effect)), block[:, n_kept:]])
    rest = np.linalg.lstsq(columns, effect - block[:, :n_kept] @ kept)[0][1:]
    return piece.with_weights(np.r_[kept, rest])


def _digits(intercept: float, pieces: list[Piece], frame: pd.DataFrame) -> int:
    """The significant digits with which the printed formula reproduces its linear predictor."""

    def values_at(digits: int) -> Floats:
        printed = [piece.as_printed(digits) for piece in pieces]
        start = np.full(len(frame), rounded_number(intercept, digits))
        with np.errstate(all="ignore"):
            return sum((piece.columns(frame) @ piece.weights for piece in printed), start)

    return digits_needed(values_at, float(values_at(17).std()))


def _refitted(matrix: Floats, table: Table, eta: Floats, shape: Floats) -> Floats:
    """The weights of the generalised linear model on `matrix`, by Fisher scoring from the GAM's `eta`."""
    # A formula's terms can be nearly collinear, so the fit is made on orthonormal columns.
    means, scales = matrix[:, 1:].mean(axis=0), np.linalg.norm(matrix[:, 1:], axis=0) + 1e-300
    standard = (matrix[:, 1:] - means) / scales
    columns = orth(standard) if standard.size else standard
    target = Target(table.family, table.y, table.weights, table.offset, shape)
    fit = fisher_scoring(target, columns, eta=eta - table.offset, tolerance=1e-13)
    weights = np.linalg.lstsq(standard, columns @ fit.coefficients)[0] / scales
    return np.r_[fit.intercept - means @ weights, weights]


def _fidelity(
    model: FittedGAM, position: int, piece: Piece, x: Floats, fitted: Floats, effects: pd.DataFrame
) -> tuple[tuple[object, ...], pd.DataFrame]:
    """How closely a refitted piece follows its term over the training rows, and both on a grid."""
    term, observed = model.terms[position], np.isfinite(x) & ~model.terms[position].basis.is_code(x)
    effect, errors = term.effect(x[observed]), band(model, position, x[observed])
    curve = centred_on(fitted[observed], effect, errors)
    gap, within = distance(curve, effect, errors), np.mean(np.abs(curve - effect) <= Z_95 * errors)
    grid = effects[effects["feature"] == term.name]
    if not term.kind.is_categorical:
        shift = (curve - fitted[observed])[0]
        grid = grid.assign(formula=_along(piece, grid["x"].to_numpy()) + shift)
    return (term.name, repr(piece.formula), piece.formula.n_terms, gap, float(within), gap <= 1), grid


def _along(piece: Piece, x: Floats) -> Floats:
    """A piece where its feature has the values `x`. Of a product's columns, all but the first are then 1."""
    if piece.argument:
        piece = replace(piece, source=piece.argument.as_column, argument=None)
    first, *others = piece.source.columns
    frame = pd.DataFrame({first.name: first.decode(x)} | {column.name: 1.0 for column in others})
    # These stand-in values may lie far outside a column's range, and are no percentages that lost their sign.
    add_remarks(frame, {column.name: column.unit for column in (first, *others) if column.unit}, ())
    return piece.columns(frame) @ piece.weights
