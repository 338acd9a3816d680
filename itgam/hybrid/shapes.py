"""The formulas that may stand in for a curve or a surface, and the choice among them."""

from collections.abc import Iterator
from itertools import groupby, product
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from scipy.linalg import orth
from scipy.optimize import nnls

from itgam.arrays import Floats
from itgam.hybrid.curves import Curve
from itgam.symtree.budget import Budget
from itgam.symtree.expression.functions import IDENTITY, LOG, LOG1P, RAMP, SIN, WAVES, WIDE_FUNCTIONS
from itgam.symtree.expression.grammar import Grammar
from itgam.symtree.expression.intervals import Box
from itgam.symtree.expression.numbers import free_numbers, frozen, numbers_of
from itgam.symtree.expression.terms import ONE, Factor, Sum, Term, Values, applied, collected, variable
from itgam.symtree.fitting import search_beam
from itgam.symtree.inputs import standard_rows
from itgam.symtree.numerics.least_squares import Sample
from itgam.symtree.state import SearchOptions

_FUNCTIONS = tuple(function for function in WIDE_FUNCTIONS if function not in WAVES)
_SEARCHED_TERMS = 3  # for each column. A longer formula of SymTree's is harder to read than a broken line
_EXPONENTS = (-3, 3)  # a higher power serves a few rows at one end
_POWERS = (-2, -1, -0.5, 0.5, 1, 2, 3)  # those of fractional polynomials, beside the logarithm
_STRAIGHT = 0.1  # half-widths of the band. A curve so near to a line is one, and needs no search
_FAR_FROM_ZERO = 5  # ranges. Powers of such a column, a year for one, cancel in their leading digits
_KNOTS = {1: 40, 2: 6}  # by the number of columns: how many to choose from, by rank and again by width
_OFF_THE_ROWS = 0.01  # the share of a broken line's weight that is spread over the whole range
_DISTINCT = 1e-14  # of its square that a term must add. Beside an outlier, two bends differ by little more
_EXCHANGES = 2  # rounds in which each knot may move. A third changed next to nothing


class Shape(NamedTuple):
    """A formula with no constant, and how many of its numbers were fitted."""

    total: Sum
    n_numbers: int


def best_shape(curve: Curve, max_terms: int) -> Shape:
    """The shortest formula that will do, or failing that the one that loses least."""
    flat = [Shape(Sum(), 0)] * curve.may_be_flat
    with np.errstate(all="ignore"):
        if curve.period:
            return _chosen(curve, [*flat, *_harmonics(curve, curve.period, max_terms)])
        copy, origins = _Copy(curve), [_origin(x) for x in curve.grid.T]
        lines = [_from_origin(variable(j), origins) for j in range(len(origins))]
        line = Shape(copy.broken_line(lines), len(lines))
        if curve.effect.fidelity(curve.values(line.total), len(lines)).distance <= _STRAIGHT:
            return _chosen(curve, [*flat, line])
        others = [
            *_searched(curve, origins, max_terms),
            *_fractional_polynomials(curve, copy, origins, max_terms),
            *_broken_lines(curve, copy, lines, max_terms),
        ]
        grid = Values(curve.grid)
        others = [one for one in others if curve.keeps_shape(grid.of_sum(one.total), curve.values(one.total))]
        return _chosen(curve, [*flat, line, *others])


def _chosen(curve: Curve, shapes: list[Shape]) -> Shape:
    tried = []
    for _, equally_long in groupby(sorted(shapes, key=_length), _length):
        good = []
        for shape in equally_long:
            fitted = curve.values(shape.total)
            fidelity = curve.effect.fidelity(fitted, shape.n_numbers)
            tried.append(((np.nan_to_num(fidelity.loss, nan=np.inf), fidelity.distance), shape))
            good += tried[-1:] * curve.will_do(fitted, fidelity)
        if good:
            return min(good, key=itemgetter(0))[1]
    return min(tried, key=itemgetter(0))[1]


def _length(shape: Shape) -> float:
    """What there is to read: 1 for each term and inner constant, and a half for a power or a function."""
    length = 0.0
    for number in numbers_of(shape.total):
        if number.role == "exponent":
            length += 0.5 * (number.value != 1)
        elif number.role == "weight":
            length += number.is_linear or abs(number.value) != 1
        else:
            length += number.value != 0
    return length + 0.5 * sum(len(term.factors) for term in shape.total.walk())


# SymTree's formulas


def _searched(curve: Curve, origins: list[float], max_terms: int) -> Iterator[Shape]:
    """The best formula of each size, with no wave, and with no pole in the range."""
    # SymTree is shown the partial residuals. The bare curve would have it copy the smoother's own flaws,
    # such as a logarithm's flattened end.
    cells = curve.cells
    X, y = cells.X - origins, cells.effect + cells.residuals
    rows, weights = standard_rows(X, [y], cells.weights)
    most = min(max_terms, _SEARCHED_TERMS * len(origins))
    grammar = Grammar(Box(curve.grid - origins), _FUNCTIONS, _EXPONENTS, most, poles="never")
    found = search_beam(Sample(X[rows], y[rows], weights), grammar, Budget(), SearchOptions(reweight=False))
    for total in found.formulas:
        if total.terms and not any(map(_hides_a_threshold, total.walk())):
            n_numbers = len(total.terms) + sum(not number.is_linear for number in free_numbers(total))
            yield Shape(_from_origins(frozen(total), origins)._replace(constant=0.0), n_numbers)


def _hides_a_threshold(term: Term) -> bool:
    """Whether it bends at a value that cannot be read off it, as max(0.045 − 1/age, 0) does."""
    inside = [part for factor in term.factors if factor.function == RAMP for part in factor.inner.terms]
    return any(part.factors or any(k != 1 for _, k in part.powers) for part in inside)


def _origin(x: Floats) -> float:
    """Zero, or for a column far from it a round number below its values."""
    if np.abs(x).min() <= _FAR_FROM_ZERO * np.ptp(x):
        return 0.0
    step = 10 ** np.floor(np.log10(np.ptp(x)))
    return float(f"{(np.ceil(x.min() / step) - 1) * step:.14g}")


def _from_origins(total: Sum, origins: list[float]) -> Sum:
    """A sum in the columns less their origins, as one in the columns."""
    return total._replace(terms=tuple(_from_origin(term, origins) for term in total.terms))


def _from_origin(term: Term, origins: list[float]) -> Term:
    factors = [
        applied(IDENTITY, variable(j), 1, -origins[j], k).factors[0] for j, k in term.powers if origins[j]
    ]
    for function, inner, power in term.factors:
        columns = [j for j in range(len(origins)) if inner.terms == (variable(j),)]
        if columns and abs(inner.weights[0]) == 1:  # (year − 1950) − 24 is year − 1974
            moved = inner._replace(constant=inner.constant - inner.weights[0] * origins[columns[0]])
        else:
            moved = _from_origins(inner, origins)
        factors.append(Factor(function, moved, power))
    return Term(tuple((j, k) for j, k in term.powers if not origins[j]), tuple(factors))


# Formulas that copy the curve itself


def _harmonics(curve: Curve, period: float, max_terms: int) -> Iterator[Shape]:
    """Sums of the largest waves that fit a whole number of times into the period."""
    spectrum = np.fft.rfft(curve.grid_effect[:-1]) / (len(curve.grid) - 1) * 2  # the last point is the first
    waves = []
    for cycles in 1 + np.argsort(-np.abs(spectrum[1:-1]), kind="stable")[:max_terms]:
        rate = 2 * np.pi * cycles / period
        phase = (np.angle(spectrum[cycles]) + np.pi / 2 - rate * curve.grid[0, 0]) % (2 * np.pi)
        waves.append((applied(SIN, variable(0), rate, phase), np.abs(spectrum[cycles])))
        yield Shape(collected(waves), 2 * len(waves))


class _Copy:
    """Least squares to the curve itself, mostly where the rows are."""

    def __init__(self, curve: Curve) -> None:
        cells, n_points = curve.cells, len(curve.grid)
        # Where an outcome is all but certain the working weights vanish, and would let a formula undo that.
        shares = 0.9 * cells.weights / cells.weights.sum() + 0.1 * cells.counts / cells.counts.sum()
        weights = np.r_[shares, np.full(n_points, _OFF_THE_ROWS / n_points)]
        self._sample = Sample(
            np.vstack([cells.X, curve.grid]), np.r_[cells.effect, curve.grid_effect], weights
        )
        self._direction = curve.direction

    def fitted(self, terms: list[Term]) -> Sum:
        """The terms with their weights."""
        weights = self._sample.regress(self._sample.values.of_terms(terms))[0]
        return collected(zip(terms, weights, strict=True))

    def broken_line(self, terms: list[Term]) -> Sum:
        """The same for a line and its bends from left to right. It is monotone if the curve is."""
        if not self._direction:
            return self.fitted(terms)
        sample = self._sample
        columns = sample.values.of_terms(terms)
        # Each weight is the change from one slope to the next, and no slope may have the wrong sign.
        changes = self._direction * (np.eye(len(terms)) - np.eye(len(terms), k=-1))
        centred = (columns - sample.mean(columns)[:, None]) * sample.root
        slopes = nnls(centred.T @ changes, sample.target)[0]
        return collected(zip(terms, changes @ slopes, strict=True))

    def subsets(self, terms: list[Term], most: int) -> Iterator[list[Term]]:
        """A good subset of each size, by forward selection with exchanges. It keeps the terms' order."""
        columns, target = self._sample.directions(self._sample.values.of_terms(terms)), self._sample.target

        def best_beside(kept: list[int]) -> list[int]:
            basis = orth(columns[kept].T) if kept else columns[:0].T
            rest = columns - columns @ basis @ basis.T
            lengths = np.einsum("ij,ij->i", rest, rest)
            gains = np.where(lengths > _DISTINCT, (rest @ target) ** 2 / lengths, 0)
            return [int(gains.argmax())] if gains.any() else []

        kept: list[int] = []
        for _ in range(most):
            kept += best_beside(kept)
            for _ in range(_EXCHANGES * len(kept)):
                kept = kept[1:] + best_beside(kept[1:])
            if kept:
                yield [terms[i] for i in sorted(kept)]


def _fractional_polynomials(
    curve: Curve, copy: _Copy, origins: list[float], max_terms: int
) -> Iterator[Shape]:
    """Each single power and the parabola, or for a surface sums of products of powers.

    SymTree gives only its best formula of each size, which is seldom the plainest that will do.
    """
    sides = []
    for j, low in enumerate(curve.grid.min(axis=0) - origins):
        powers = [variable(j, k) for k in _POWERS if low > 0 or (k > 0 and (low == 0 or k % 1 == 0))]
        logarithm = [applied(LOG if low > 0 else LOG1P, variable(j))] * bool(low >= 0)
        sides.append([_from_origin(term, origins) for term in (*powers, *logarithm)])
    if len(sides) == 1:
        parabola = [_from_origin(variable(0, k), origins) for k in (1, 2)]
        subsets = [*([term] for term in sides[0]), parabola[:max_terms]]
    else:
        products = [first.times(second) for first, second in product(*([ONE, *side] for side in sides))]
        subsets = list(copy.subsets(products[1:], min(max_terms, 2 * _SEARCHED_TERMS)))
    return (Shape(copy.fitted(subset), len(subset)) for subset in subsets)


def _broken_lines(curve: Curve, copy: _Copy, lines: list[Term], max_terms: int) -> Iterator[Shape]:
    """Lines that bend at round knots, or for a surface their products. Enough of them follow anything."""
    n_columns, sides = len(lines), []
    for j in range(n_columns):
        knots = _knots(curve.X[:, j], curve.grid[:, j], _KNOTS[n_columns])
        hinges = [applied(RAMP, variable(j), 1, -knot) for knot in knots]
        # A product of hinges raises one corner of a surface, so it needs them in both directions.
        hinges += [applied(RAMP, variable(j), -1, knot) for knot in knots if n_columns > 1]
        sides.append([ONE, lines[j], *hinges])
    terms = sides[0] if n_columns == 1 else [first.times(second) for first, second in product(*sides)]
    for subset in copy.subsets(terms[1:], max_terms):
        total = copy.broken_line(subset)
        if total.terms:
            yield Shape(total, len(total.terms) + sum(len(term.factors) for term in total.terms))


def _knots(x: Floats, grid: Floats, count: int) -> list[float]:
    """Round numbers inside the range: as many where the rows are, as evenly along the curve's scale."""
    shares, knots = np.linspace(0, 1, count + 2), set()
    for marks in (np.unique(np.quantile(x, shares, method="nearest")), np.quantile(grid, shares)):
        if len(marks) > 2:
            steps = 10 ** np.floor(np.log10(np.gradient(marks)))
            steps = steps.clip(min=1) if (x == x.round()).all() else steps
            knots |= {float(f"{knot:.14g}") for knot in (marks / steps).round() * steps}
    return sorted(knot for knot in knots if x.min() < knot < x.max())
