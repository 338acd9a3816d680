"""Laws of the form c + p·f(q), where p and q are products of any powers of the columns.

Dimensional analysis gives this form to every law with one dimensionless group q. Growth changes one part at a
time, and can follow a mimic instead. Here all the exponents, inside the curve and outside it, move at once.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from itgam.arrays import Floats
from itgam.symtree import tuning
from itgam.symtree.expression.free import Free
from itgam.symtree.expression.functions import EXP, IDENTITY, LOG1P, TANH, Function
from itgam.symtree.expression.terms import Sum, Term, Values, applied, monomial, variable
from itgam.symtree.numerics.factors import filled
from itgam.symtree.numerics.least_squares import Sample, gains, orthonormal, squared_lengths
from itgam.symtree.numerics.logarithms import PowerLaw, log_sizes
from itgam.symtree.numerics.nonlinear import refitted
from itgam.symtree.state import SearchState


class _Curve(NamedTuple):
    """A curve f of the first column, the function that it needs, and whether it may have any power."""

    term: Term
    needs: Function
    has_power: bool


_Z = variable(0)
_CURVES = (
    _Curve(applied(IDENTITY, _Z, Free(1), 1), IDENTITY, True),
    _Curve(applied(IDENTITY, _Z, Free(-1), 1), IDENTITY, True),
    _Curve(applied(IDENTITY, applied(EXP, _Z, Free(-1)), -1, 1), EXP, True),
    _Curve(applied(IDENTITY, applied(EXP, _Z, Free(-1)), -1, 1), EXP, False),
    _Curve(applied(IDENTITY, applied(EXP, _Z, Free(1)), 1, -1, power=-1), EXP, False),
    _Curve(applied(EXP, _Z, Free(-1)), EXP, True),
    _Curve(applied(TANH, _Z, Free(1)), TANH, False),
    _Curve(applied(LOG1P, _Z, Free(1)), LOG1P, False),
)
#: The grids of a start: the power to which a direction is raised, and the median of q.
_STEEPNESS = (1, 2, 0.5)
_MEDIANS = np.geomspace(0.03, 10, 18)
#: A start is passed over if it leaves this many times the squares that the best one does.
_FAR_WORSE = 1000


def run(state: SearchState) -> None:
    """Offer the likes of a·x/(b + x^0.6)^1.7 and √(m/k)·tanh(t·√(k/m)), if a law seems near."""
    if not state.grammar.has_real_exponents or state.unexplained > tuning.VERY_CLOSE or state.has_plain_law:
        return
    y = state.sample.y
    # The constant c is zero, or a limit that the target approaches from above or from below.
    constants = (0.0, Free(y.min() - np.ptp(y) / 20), Free(y.max() + np.ptp(y) / 20))
    offer_on(state, [Sum(constant=constant) for constant in constants])


def offer_on(state: SearchState, baselines: list[Sum]) -> None:
    """Offer the best few sums of a baseline and a term p·f(q)."""
    sample = state.sample.at_most(tuning.SCREEN_ROWS)
    starts: list[tuple[float, Sum]] = []
    for baseline in baselines:
        shifted = Sample(sample.X, sample.y - sample.values.of_sum(baseline), sample.weights)
        terms = list(_GroupSearch(shifted, state.grammar, state.moves.ranking).starts())
        for term in terms:
            misfit = float(squared_lengths(shifted.residuals(shifted.fit([term]))))
            starts += [(misfit, baseline.plus(term, Free(1.0)))] if np.isfinite(misfit) else []
    starts.sort(key=lambda start: start[0])
    formulas = []
    for misfit, start in starts[: tuning.GROUPS_FITTED]:
        if misfit <= _FAR_WORSE * starts[0][0]:
            state.budget.spend()
            formulas.append(refitted(state.front.judge.tidy(start), sample, hasty=True))
    state.offer_best(formulas, tuning.GROUPS_OFFERED)


class _GroupSearch(PowerLaw):
    """Finds starting values by the regression of log|y| on log|x| and log|f(q)|, for q on a grid."""

    def starts(self) -> Iterator[Term]:
        """The best term p·f(q) on the grid, for each curve f."""
        self.columns = self.columns[: tuning.SHAPED_COLUMNS]
        if self.logs is None or not (directions := self._directions()):
            return
        sizes = log_sizes(self.logs.X.T[self.columns])
        exponents = np.array([k * direction for direction, k in product(directions, _STEEPNESS)])
        # On a grid a curve of 1/q often beats the right one of q, so both are fitted.
        yield from self._starts(self.logs, sizes, exponents)
        yield from self._starts(self.logs, sizes, -exponents)

    def _starts(self, logs: Sample, sizes: Floats, exponents: Floats) -> Iterator[Term]:
        scales = _MEDIANS / np.exp(np.median(exponents @ sizes, axis=1))[:, None]
        groups = Values((scales[:, :, None] * np.exp(exponents @ sizes)[:, None]).reshape(-1, 1))
        for curve in _CURVES:
            if curve.needs not in (IDENTITY, *self.grammar.functions):
                continue
            rows = log_sizes(groups.of_term(curve.term)).reshape(scales.size, -1)
            best = _best_row(logs, sizes, rows, curve.has_power)
            if np.isfinite(rows[best]).all():
                pairs = zip(self.columns, exponents[best // len(_MEDIANS)], strict=True)
                term = filled(curve.term, monomial((j, Free(k)) for j, k in pairs if k), scales.flat[best])
                yield self._completed(logs, sizes, term, rows[best], curve.has_power)

    def _completed(self, logs: Sample, sizes: Floats, curve: Term, row: Floats, has_power: bool) -> Term:
        """A curve, whose logarithms are `row`, to its best power and times the best powers of the columns."""
        power = Free(logs.regress(np.vstack([row, sizes]))[0][0]) if has_power else 1.0
        outside, _ = Sample(logs.X, logs.y - float(power) * row, logs.weights).regress(sizes)
        return self.with_exponents(outside).times(curve, power)

    def _directions(self) -> list[Floats]:
        """The exponents that q may have, but for a common factor: one column, or as log|y| curves most."""
        can_raise = np.array([self.grammar.can_raise(j) for j in self.columns], dtype=float)
        # An exponent under a sixth of the largest is an error of the Hessian.
        curved = [np.where(np.abs(d) > 1 / 6, d, 0) * can_raise for d in self.curved_directions()]
        return [direction for direction in [*curved, *np.diag(can_raise)] if direction.any()]


def _best_row(logs: Sample, sizes: Floats, rows: Floats, has_power: bool) -> int:
    """Which of `rows` best explains the target beside `sizes`, with a fitted weight or with a weight of 1."""
    base, _ = orthonormal(logs.directions(sizes.copy()))
    if has_power:
        residuals = logs.target - (base @ logs.target) @ base
        return int(gains(logs.directions(rows.copy()), base, residuals).argmax())
    left = logs.target - (rows - logs.mean(rows)[:, None]) * logs.root
    left = (left - left @ base.T @ base).reshape(-1, len(_MEDIANS), logs.n)
    # With no weight to absorb it, the gap between two scales would count against the steeper curves.
    slopes = np.asarray(np.gradient(left, axis=1))
    shifts = np.clip(-(left * slopes).sum(axis=2) / squared_lengths(slopes), -0.5, 0.5)
    return int(np.nan_to_num(squared_lengths(left + shifts[..., None] * slopes), nan=np.inf).argmin())
