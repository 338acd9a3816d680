"""Turn a fitted GAM into a formula."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.linalg import orth

from itgam.arrays import Floats
from itgam.data.sources import shown_value
from itgam.gam.algebra import spans
from itgam.gam.basis import is_missing
from itgam.gam.encoding import Training
from itgam.gam.fisher_scoring import Target, fisher_scoring
from itgam.gam.model import FittedGAM, FittedTerm
from itgam.gam.tables import effect_table
from itgam.hybrid.drafts import Draft, Drafter
from itgam.hybrid.gam_formula import GAMFormula, mean_deviance
from itgam.hybrid.pieces import Piece
from itgam.symtree.expression.rounding import digits_needed, rounded_number

_POINTS = 200
_COLUMNS = ["feature", "formula", "n_terms", "distance", "within_band", "loss", "follows", "held_within"]


def distil(model: FittedGAM, training: Training, max_terms: int) -> GAMFormula:
    """Find an expression for each term, and then refit their weights together under the model's link."""
    table, features = training.table, {feature.name: feature for feature in training.table.features}
    values = [features[term.name].values for term in model.terms]
    parts = [term.effect(x) for term, x in zip(model.terms, values, strict=True)]
    gam_eta = table.offset + model.intercept + sum(parts)
    around_gam = Target(table.family, table.y, table.weights, gam_eta, model.shape)
    # The formula is that of the average group.
    places = [i for i, term in enumerate(model.terms) if not term.kind.is_grouping]
    known = table.offset + sum(part for i, part in enumerate(parts) if i not in places)
    drafts = [Drafter(model, i, values[i], around_gam, max_terms).draft() for i in places]
    if not model.is_strict:
        drafts = [replace(draft, piece=replace(draft.piece, average=-draft.constant)) for draft in drafts]
    values = [values[i] for i in places]
    start = float(model.intercept) + sum(draft.constant for draft in drafts)
    intercept, pieces = _refitted(start, drafts, values, around_gam._replace(offset=known))
    digits = _digits(intercept, pieces, values)
    pieces = [piece.shown_with(digits) for piece in pieces]
    formula_eta = known + intercept + sum(map(Piece.at, pieces, values))
    scores = [
        {
            "rows": "training",
            "model": name,
            **table.family.metrics(table.y, table.family.link.inverse(eta), table.weights),
            **mean_deviance(model, table.y, eta, table.weights),
        }
        for name, eta in (("GAM", gam_eta), ("formula", formula_eta))
    ]
    effects, each = effect_table(model, _POINTS), list(zip(places, drafts, pieces, strict=True))
    curves = [_with_formula(effects, model.terms[i], draft, piece) for i, draft, piece in each]
    return GAMFormula(
        model.response,
        intercept,
        tuple(pieces),
        pd.DataFrame([_row(draft, piece) for _, draft, piece in each], columns=_COLUMNS).set_index("feature"),
        pd.DataFrame(scores),
        pd.concat(curves, ignore_index=True) if curves else effects,
    )


def _refitted(
    intercept: float, drafts: list[Draft], values: list[Floats], target: Target
) -> tuple[float, list[Piece]]:
    """The likeliest intercept and pieces. A piece that would lose its shape keeps its weights."""
    known = target.offset + intercept + sum(map(Piece.at, (draft.piece for draft in drafts), values))
    # A formula's terms move about their means, so that codes, gaps and new levels keep the GAM's effects.
    blocks, means = {}, {}
    for i, draft in enumerate(drafts):
        if draft.is_free:
            columns = draft.piece.terms_at(values[i])
            means[i] = columns[draft.is_ordinary].mean(axis=0)
            blocks[i] = np.where(draft.is_ordinary[:, None], columns - means[i], 0)
    while True:
        matrix = np.hstack([np.zeros((len(target.y), 0)), *blocks.values()])
        shift, changes = _glm(matrix, target._replace(offset=known))
        pieces = [draft.piece for draft in drafts]
        for i, span in zip(blocks, spans([block.shape[1] for block in blocks.values()]), strict=True):
            pieces[i] = _changed(pieces[i], changes[span], float(means[i] @ changes[span]))
            shift -= float(means[i] @ changes[span])
        kept = {i: block for i, block in blocks.items() if drafts[i].keeps_shape(pieces[i])}
        if len(kept) == len(blocks):
            return intercept + shift, pieces
        blocks = kept


def _changed(piece: Piece, changes: Floats, of_mean: float) -> Piece:
    """The piece with its terms' weights changed. Its other values move with its mean."""
    n_apart = len(piece.weights) - len(changes)
    piece = piece.with_weights(piece.weights + np.r_[changes, np.full(n_apart, of_mean)])
    return piece if piece.average is None else replace(piece, average=piece.average + of_mean)


def _glm(matrix: Floats, target: Target) -> tuple[float, Floats]:
    """The intercept and weights of the generalised linear model on centred columns, from a start at 0."""
    # A formula's terms can be nearly collinear, so the fit is made on orthonormal columns.
    scales = np.linalg.norm(matrix, axis=0) + 1e-300
    standard = matrix / scales
    columns = orth(standard, 1e-10) if standard.size else standard
    fit = fisher_scoring(target, columns, eta=np.zeros(len(matrix)), tolerance=1e-13)
    return fit.intercept, np.linalg.lstsq(standard, columns @ fit.coefficients, 1e-10)[0] / scales


def _digits(intercept: float, pieces: list[Piece], values: list[Floats]) -> int:
    """The significant digits with which the printed formula reproduces its linear predictor."""

    def values_at(digits: int) -> Floats:
        printed = (piece.as_printed(digits) for piece in pieces)
        return sum(map(Piece.at, printed, values), np.array([rounded_number(intercept, digits)]))

    full = values_at(17)
    # A constant has no spread to measure its rounding against.
    return digits_needed(values_at, float(full.std() if np.ptp(full) else abs(intercept)))


def _row(draft: Draft, piece: Piece) -> tuple[object, ...]:
    fidelity, text = draft.fidelity(piece), piece.text(piece.formula.digits, clip=False)
    ranges = ", ".join(
        f"{shown_value(one.inner, one.low)} to {shown_value(one.inner, one.high)}" for one in piece.held
    )
    return piece.source.name, text, piece.formula.n_terms, *fidelity, fidelity.follows, ranges


def _with_formula(effects: pd.DataFrame, term: FittedTerm, draft: Draft, piece: Piece) -> pd.DataFrame:
    """A term's rows of the effect table, with the formula beside each point of a curve or a surface."""
    rows, x = effects[effects["feature"] == term.name], term.shown_values(_POINTS)
    if term.kind.is_categorical:
        return rows
    is_ordinary, values = ~is_missing(x) & ~term.basis.is_code(x), np.full(len(x), np.nan)
    values[is_ordinary] = piece.along(x[is_ordinary]) + draft.effect.constant_for(piece.along(draft.x))
    return rows.assign(formula=values)
