"""A piece for each kind of term, with weights that give the term's own effect."""

from dataclasses import dataclass, replace

import numpy as np

from itgam.arrays import Bools, Floats
from itgam.data.columns import Column
from itgam.data.sources import Confined, Source, shown_value
from itgam.gam.adaptive.scales import Scale
from itgam.gam.basis import is_missing
from itgam.gam.fisher_scoring import Target
from itgam.gam.model import FittedGAM
from itgam.hybrid.curves import Curve, Effect, Fidelity, band
from itgam.hybrid.pieces import Piece
from itgam.hybrid.shapes import best_shape
from itgam.symtree.expression.terms import Sum, variable
from itgam.symtree.formula import Formula
from itgam.symtree.inputs import Variable

_GRID = {1: 1001, 2: 41}  # by the number of columns: points along each, at which a formula's shape is checked
_SIGNIFICANT = 0.05


@dataclass(frozen=True, eq=False)
class Draft:
    """A piece, and what is needed to refit and to judge it.

    Attributes
    ----------
    piece : Piece
    constant : float
        What the term's effect has beyond the piece.
    x : array
        The feature in the ordinary rows, which are those without a gap or a code.
    is_ordinary : array
    effect : Effect
        In those rows.
    curves : dict
        The curve or surface that the piece follows, under None, or that of each level.
    n_numbers : int
        How many numbers of its formula were fitted.
    is_free : bool
        Whether its weights may be refitted without undoing the GAM's shrinkage.
    """

    piece: Piece
    constant: float
    x: Floats
    is_ordinary: Bools
    effect: Effect
    curves: dict[float | None, Curve]
    n_numbers: int
    is_free: bool

    def fidelity(self, piece: Piece) -> Fidelity:
        """That of the piece with other weights."""
        return self.effect.fidelity(piece.along(self.x), self.n_numbers)

    def keeps_shape(self, piece: Piece) -> bool:
        """Whether the piece with other weights still follows the term, and has the shape of each curve."""
        if self.fidelity(self.piece).follows and not self.fidelity(piece).follows:
            return False
        return all(
            curve.keeps_shape(
                piece.along(_at_level(curve.grid, level)), piece.along(_at_level(curve.X, level))
            )
            for level, curve in self.curves.items()
        )


class Drafter:
    """Drafts one term, whose feature has the values `x`. The offset of `target` is the GAM's η."""

    def __init__(self, model: FittedGAM, position: int, x: Floats, target: Target, max_terms: int) -> None:
        self._model, self._position, self._max_terms = model, position, max_terms
        self._term, self._target = model.terms[position], target
        # A label such as "Unknown" is set apart in a GAM, and is a level like any other in a formula.
        self._is_ordinary = ~is_missing(x) & (self._term.kind.is_categorical | ~self._term.basis.is_code(x))
        self._x = x[self._is_ordinary]

    def draft(self) -> Draft:
        term = self._term
        if term.kind.is_categorical:
            return self._factor()
        if not term.kind.is_curved:
            return self._line()
        grid = term.kind.grid(term.basis, _GRID[1])
        if grid.ndim == 1:
            return self._smooth([term.source], [grid])
        first, second = (np.unique(side) for side in grid.T)
        if levels := getattr(term.kind, "levels", ()):
            return self._curve_by_level(first, levels)
        return self._smooth(list(term.source.columns), [first, second])

    def _factor(self) -> Draft:
        term, codes = self._term, self._term.level_codes
        indicators, effects = _indicators(term.source, codes.tolist())[1:], term.effect(codes)
        total = Sum(tuple(map(variable, range(len(indicators)))), tuple((effects[1:] - effects[0]).tolist()))
        piece = Piece(
            term.source, Formula(total, indicators), None, {}, term.source, levels=tuple(codes.tolist())
        )
        return self._finished(piece, {}, len(indicators), is_free=not term.basis.penalties)

    def _line(self) -> Draft:
        term, ends = self._term, self._term.kind.grid(self._term.basis, 2)
        total = Sum((variable(0),), (float(np.diff(term.effect(ends))[0] / np.ptp(ends)),))
        low, high = ends.tolist()
        argument = Confined(term.source, low, high, wraps=False) if term.kind.is_bounded else term.source
        piece = Piece(term.source, Formula(total, (_number(term.source),)), None, {}, argument)
        return self._finished(piece, {}, 1, is_free=not term.basis.penalties and not term.kind.direction)

    def _smooth(self, sources: list[Source], grids: list[Floats]) -> Draft:
        """A curve, or with two sources a surface."""
        term, X, count = self._term, self._x.reshape(len(self._x), -1), _GRID[len(sources)]
        if cycle := term.kind.cycle:  # its waves repeat by themselves
            arguments, grid = sources, np.linspace(*cycle, count)[:, None]
        else:
            held = [_held(*side) for side in zip(sources, X.T, grids, strict=True)]
            sides = [_between(one, grid, count) for one, grid in zip(held, grids, strict=True)]
            arguments, grid = list(held), np.column_stack([side.ravel() for side in np.meshgrid(*sides)])
        curve = self._curve(grid, None, term.edf, may_be_flat=term.p_value >= _SIGNIFICANT)
        total, n_numbers = best_shape(curve, self._max_terms * len(sources))
        formula, second = (
            Formula(total, tuple(map(_number, sources))),
            arguments[1] if arguments[1:] else None,
        )
        piece = Piece(term.source, formula, None, {}, arguments[0], second)
        return self._finished(piece, {None: curve}, n_numbers, _has_room(total, term.edf))

    def _curve_by_level(self, grid: Floats, levels: tuple[float, ...]) -> Draft:
        """Each level's own formula times its indicator, and its constant less that of the first level."""
        term, (number, factor) = self._term, self._term.source.columns
        held, edf = _held(number, self._x[:, 0], grid), max((term.edf + 1) / len(levels) - 1, 0)
        curves: dict[float | None, Curve] = {}
        items, constants, n_numbers = [], [], len(levels) - 1
        for j, level in enumerate(levels, 1):
            curves[level] = curve = self._curve(_between(held, grid, _GRID[1])[:, None], level, edf, True)
            shape = best_shape(curve, self._max_terms)
            constants.append(curve.effect.constant_for(curve.values(shape.total)))
            items += [(variable(j), constants[-1] - constants[0])] * (j > 1)
            items += [(one.times(variable(j)), weight) for one, weight in shape.total.items()]
            n_numbers += shape.n_numbers
        total = Sum(tuple(one for one, _ in items), tuple(weight for _, weight in items))
        formula = Formula(total, (_number(number), *_indicators(factor, list(levels))))
        piece = Piece(term.source, formula, None, {}, held, factor, levels)
        return self._finished(piece, curves, n_numbers, _has_room(total, term.edf))

    def _curve(self, grid: Floats, level: float | None, edf: float, may_be_flat: bool) -> Curve:
        term, X = self._term, self._x.reshape(len(self._x), -1)
        rows = np.ones(len(X), dtype=bool) if level is None else X[:, 1] == level
        points = _at_level(grid, level).reshape(len(grid), *self._x.shape[1:])
        # A code may lie on the grid, and its effect is no part of the curve.
        points = np.where(term.basis.is_code(points), np.nextafter(points.T, np.inf), points.T).T
        cycle = term.kind.cycle
        return Curve(
            self._effect(rows, edf),
            X[rows, : grid.shape[1]],
            grid,
            term.effect(points),
            band(self._model, self._position, points),
            term.kind.direction,
            cycle and cycle[1] - cycle[0],
            may_be_flat,
        )

    def _effect(self, among_ordinary: Bools, edf: float) -> Effect:
        rows, x, target = (
            np.flatnonzero(self._is_ordinary)[among_ordinary],
            self._x[among_ordinary],
            self._target,
        )
        part = target._replace(
            y=target.y[rows], weights=target.prior_weights[rows], offset=np.asarray(target.offset)[rows]
        )
        return Effect(self._model, self._term.effect(x), band(self._model, self._position, x), part, edf)

    def _finished(
        self, piece: Piece, curves: dict[float | None, Curve], n_numbers: int, is_free: bool
    ) -> Draft:
        """The draft, with the values of the piece at codes and gaps."""
        term, effect = self._term, self._effect(np.ones(len(self._x), dtype=bool), self._term.edf)
        constant = effect.constant_for(piece.along(self._x))
        if (codes := term.basis.codes) is not None and not term.kind.is_categorical:
            values = (term.effect(codes.keys) - constant).tolist()
            piece = replace(piece, codes=dict(zip(codes.keys.tolist(), values, strict=True)))
        if term.basis.missing is not None:
            piece = replace(piece, missing=float(term.basis.missing @ term.coefficients - constant))
        return Draft(piece, constant, self._x, self._is_ordinary, effect, curves, n_numbers, is_free)


def _has_room(total: Sum, edf: float) -> bool:
    """With more weights than the smooth has degrees of freedom, a refit would undo the smoothing."""
    return len(total.terms) <= np.ceil(edf)


def _number(source: Source) -> Variable:
    return Variable(Column(source.name, "number"))


def _indicators(source: Source, codes: list[float]) -> tuple[Variable, ...]:
    column = Column(source.name, "category", tuple(shown_value(source, code) for code in codes))
    return tuple(Variable(column, level) for level in range(len(codes)))


def _at_level(X: Floats, level: float | None) -> Floats:
    return X if level is None else np.column_stack([X, np.full(len(X), level)])


def _held(source: Source, x: Floats, grid: Floats) -> Confined:
    """A feature held within round numbers that enclose its values `x`, as its curve is along `grid`."""
    low, high = float(grid[0]), float(grid[-1])
    if low == x.min() or high == x.max():  # a curve that ends at two rows would give them away
        low, high = np.clip(Scale().ends(np.array([low, high])), *_two_digits_beyond(low, high)).tolist()
    if x.min() > 0:  # a range that was rounded down to zero would rule out a logarithm
        low = max(low, _two_digits_beyond(x.min(), x.max())[0])
    return Confined(source, low, high, wraps=False)


def _two_digits_beyond(low: float, high: float) -> tuple[float, float]:
    def floor(value: float) -> float:
        step = 10 ** (np.floor(np.log10(abs(value) or 1)) - 1)
        return min(float(f"{np.floor(value / step + 1e-9) * step:.14g}"), float(value))

    return floor(low), 0.0 - floor(-high)


def _between(held: Confined, grid: Floats, count: int) -> Floats:
    """Points from one end of a range to the other, spaced as those of `grid` are."""
    inside = np.r_[held.low, grid[(grid > held.low) & (grid < held.high)], held.high]
    return np.quantile(inside, np.linspace(0, 1, count))
