"""The curves that growth may put into a formula, on grids of their constants.

A grid only has to come near enough for Levenberg-Marquardt to finish. Grids follow the range of the
argument, so units do not matter.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from itgam.arrays import Floats
from itgam.symtree.expression import functions as fn
from itgam.symtree.expression.free import Free
from itgam.symtree.expression.functions import EXP, IDENTITY, LOG, RAMP, Function
from itgam.symtree.expression.grammar import Grammar
from itgam.symtree.expression.terms import ONE, Sum, Term, applied, collected, wrapped
from itgam.symtree.numerics.score import Score

#: In radians over half of an argument's range: up to 20 cycles in all.
FREQUENCIES = np.r_[np.arange(0.8, 4, 0.4), np.arange(4, 64, 0.8)]
_SLOW_FREQUENCIES = 10
_PHASES = np.arange(4) * np.pi / 4
#: Rates over half of the range, and distances of a pole from its end, in the same unit.
_RATES = np.array([0.5, 1, 2, 4, 8, 16])
_GAPS = np.array([0.01, 0.04, 0.15, 0.5, 1.5, 5])
_QUANTILES = np.linspace(0.1, 0.9, 9)
_KNOTS = np.linspace(0.05, 0.95, 19)


class CurveFamily(NamedTuple):
    """One form of curve: its values at each point of a grid, and a function that writes the term there."""

    name: str
    values: Floats
    term: Callable[[int], Term]


class Shapes:
    """Families of curves, stacked so that one product of matrices tries them all.

    Attributes
    ----------
    values, squares : ndarray of shape (curves, rows)
        Each curve divided by its entry of `scales`, and the square of that, in the given precision.
    costs : ndarray
    starts : ndarray
        The position of each family's first curve.
    """

    def __init__(self, families: Sequence[CurveFamily], score: Score, precision: type = np.float64) -> None:
        self.families = families
        counts = [len(family.values) for family in families]
        self.starts = np.cumsum([0, *counts[:-1]])
        values = np.vstack([family.values for family in families])
        self.scales = np.maximum(values.max(axis=1), -values.min(axis=1))
        is_usable = np.isfinite(self.scales) & (self.scales > 0)
        values /= self.scales[:, None]
        values[~is_usable] = 0
        self.values = for_products(values, precision)
        self.squares = self.values**2
        self.costs = np.repeat([score.cost(family.term(0)) for family in families], counts)

    def positions_of(self, name: str) -> Iterator[slice]:
        """Where each family of this name lies among the curves."""
        for family, start in zip(self.families, self.starts, strict=True):
            if family.name == name:
                yield slice(start, start + len(family.values))

    def at(self, position: int) -> Term:
        """The term of one curve."""
        number = int(np.searchsorted(self.starts, position, side="right")) - 1
        return self.families[number].term(position - self.starts[number])


def for_products(values: Floats, precision: type) -> Floats:
    """Values of at most 1, without those whose products would near underflow, which is very slow."""
    copy: Floats = values.astype(precision)
    copy[np.abs(copy) < np.finfo(copy.dtype).tiny ** 0.22] = 0
    return copy


def listed(name: str, terms: Sequence[Term], score: Score) -> list[CurveFamily]:
    """Terms that have no constant to scan, as a family each."""
    values = score.sample.values
    return [CurveFamily(name, values.of_terms([term]), [term].__getitem__) for term in dict.fromkeys(terms)]


def curves_of(argument: Term, score: Score, grammar: Grammar) -> list[CurveFamily]:
    """Every family of curves of one monomial."""
    p = score.sample.values.of_term(argument)
    if not 0 < np.ptp(p) < np.inf:
        return []
    grid, functions = _Grid(argument, p), grammar.functions
    families = [*grid.brackets(grammar)]
    if EXP in functions:
        families += grid.exponentials()
    for function in functions:
        families += grid.of_function(function, is_first_wave=function == _first_wave(grammar))
    plain = [applied(f, argument) for f in functions if f not in (fn.SQRT, fn.TAN, RAMP)]
    plain += [applied(f, argument, power=2) for f in (fn.SIN, fn.COS) if f in functions]
    return families + listed("function", [term for term in plain if grammar.is_safe(term)], score)


def damped_waves(column: Term, score: Score, grammar: Grammar) -> list[CurveFamily]:
    """Waves of up to five cycles that die away. A steady wave is too poor a start for one."""
    p, wave = score.sample.values.of_term(column), _first_wave(grammar)
    if wave is None or EXP not in grammar.functions or not np.ptp(p):
        return []
    half, low = np.ptp(p) / 2, p.min()
    frequencies, phases = _pairs(FREQUENCIES[4:24] / half, _PHASES)
    decays, frequencies = _pairs(-_RATES[1:3] / half, frequencies)
    phases = np.resize(phases, len(decays))
    values = np.exp(np.outer(decays, p - low)) * wave.evaluate(
        np.outer(frequencies, p - low) + phases[:, None]
    )

    def term(i: int) -> Term:
        envelope = applied(EXP, column, Free(decays[i]), Free(-decays[i] * low))
        return envelope.times(
            applied(wave, column, Free(frequencies[i]), Free(phases[i] - frequencies[i] * low))
        )

    return [CurveFamily("damped", values, term)]


def curves_of_pair(first: Term, second: Term, score: Score, grammar: Grammar) -> list[CurveFamily]:
    """Curves of the difference of two columns: where one passes a multiple of the other, and waves."""
    u, v = score.sample.values.of_terms([first, second])
    families, difference = [], Sum((first, second), (1.0, -1.0))
    if RAMP in grammar.functions and np.isfinite(ratios := np.quantile(u / v, _QUANTILES)).all():
        signs, ratios = _pairs(np.array([1.0, -1.0]), np.r_[1, ratios])
        families.append(
            CurveFamily(
                "ramp",
                np.maximum(signs[:, None] * (u - ratios[:, None] * v), 0),
                lambda i: wrapped(RAMP, Sum((first, second), (float(signs[i]), Free(-signs[i] * ratios[i])))),
            )
        )
    waves = [wrapped(function, difference) for function in (fn.SIN, fn.COS) if function in grammar.functions]
    return families + listed("difference", [wrapped(IDENTITY, difference, k) for k in (2, -1)] + waves, score)


class _Grid:
    """The grids for one argument, whose values are `p`."""

    def __init__(self, argument: Term, p: Floats) -> None:
        self.argument, self.p = argument, p
        self.low, self.high = p.min(), p.max()
        self.middle, self.half = (self.low + self.high) / 2, (self.high - self.low) / 2
        self.centres = np.unique(np.quantile(p, _QUANTILES))
        # Where the argument spans decades, a curve may turn in any of them.
        sizes = np.abs(p[p != 0])
        self.sizes = np.geomspace(np.quantile(sizes, 0.05) / 2, 3 * sizes.max(), 10)

    def brackets(self, grammar: Grammar) -> Iterator[CurveFamily]:
        """Powers and the logarithm of the distance from a point, and Lorentz's peak."""
        below = self.low - self.half * _GAPS
        if self.low >= 0:
            below = np.r_[below, -self.sizes, self.low * np.array([0.2, 0.5, 0.8])]
        above = self.high + self.half * _GAPS
        signs = np.r_[np.ones(len(below)), -np.ones(len(above))]
        shifts = -signs * np.r_[below, above]
        yield self._family("reciprocal", IDENTITY, signs, shifts, -1, free_scale=False)
        if self.low >= 0:
            hyperbola = self._family("hyperbola", IDENTITY, np.ones(len(self.sizes)), self.sizes, -1, False)
            yield CurveFamily(
                "hyperbola", hyperbola.values * self.p, lambda i: hyperbola.term(i).times(self.argument)
            )
        if grammar.has_real_exponents:
            yield self._family("root", IDENTITY, signs, shifts, 0.5, free_scale=False)
        if LOG in grammar.functions:
            yield self._family("log", LOG, signs, shifts, free_scale=False)
        roots = np.r_[below, self.centres, above]
        yield self._family("line", IDENTITY, np.ones(len(roots)), -roots, free_scale=False)
        square = _Grid(self.argument.times(self.argument), self.p**2)
        yield square._family("parabola", IDENTITY, np.ones(len(roots)), -(roots**2), free_scale=False)
        yield self._peaks("lorentz", IDENTITY, -1, height=1, sign=1)

    def exponentials(self) -> Iterator[CurveFamily]:
        """Growth and decay, approach to a limit, the logistic and Gompertz curves, and Gauss's peak."""
        rates = np.r_[_RATES / self.half, 1 / self.sizes]
        rates = np.r_[rates, -rates]
        # A shift keeps the exponential of a column such as a year finite. The term's weight absorbs it.
        yield self._family("exp", EXP, rates, -np.maximum(rates * self.low, rates * self.high))
        rates = np.r_[1 / self.sizes, -1 / self.sizes]
        for power in (1, -1):
            yield self._of_exponential("limit", IDENTITY, 1, -np.ones(len(rates)), rates, power, False)
        rates, centres = _pairs(np.r_[_RATES[1:5], -_RATES[1:5]] / self.half, self.centres[::2])
        yield self._of_exponential("logistic", IDENTITY, 1, np.exp(-rates * centres), rates, -1, True)
        yield self._of_exponential("gompertz", EXP, 0, -np.exp(-rates * centres), rates, 1, True)
        yield self._peaks("gauss", EXP, 1, height=0, sign=-1)

    def of_function(self, function: Function, is_first_wave: bool) -> Iterator[CurveFamily]:
        """A function with an inner scale and shift, if it has not had its turn above."""
        if is_first_wave:
            # Fast waves are of a time or a position, and not of a product.
            is_column = [k for _, k in self.argument.powers] == [1]
            slow = _pairs(FREQUENCIES[:_SLOW_FREQUENCIES], _PHASES)
            fast = _pairs(FREQUENCIES[_SLOW_FREQUENCIES:], _PHASES[::2])
            frequencies, phases = np.hstack([slow, fast]) if is_column else slow
            rates = frequencies / self.half
            yield self._family("wave", function, rates, phases - rates * self.middle)
        elif function == RAMP:
            signs, centres = _pairs(np.array([1.0, -1.0]), np.unique(np.quantile(self.p, _KNOTS)))
            yield self._family("ramp", RAMP, signs, -signs * centres, free_scale=False)
        elif function in (fn.TANH, fn.ATAN):
            yield self._family("tanh", function, 1 / self.sizes, None)
            rates, centres = _pairs(_RATES[1:] / self.half, self.centres)
            yield self._family("sigmoid", function, rates, -rates * centres)
        elif function.name not in fn.KNOWN:
            rates, centres = _pairs(
                np.r_[_RATES, -_RATES] / self.half, np.r_[self.low, self.centres, self.high]
            )
            yield self._family(function.name, function, rates, -rates * centres)

    def _family(
        self,
        name: str,
        function: Function,
        scales: Floats,
        shifts: Floats | None,
        power: float = 1,
        free_scale: bool = True,
    ) -> CurveFamily:
        """function(scale·p + shift)^power."""
        z = np.outer(scales, self.p) + (0 if shifts is None else shifts[:, None])

        def term(i: int) -> Term:
            scale = Free(scales[i]) if free_scale else scales[i]
            return applied(function, self.argument, scale, 0 if shifts is None else Free(shifts[i]), power)

        return CurveFamily(name, function.evaluate(z.ravel()).reshape(z.shape) ** power, term)

    def _of_exponential(
        self,
        name: str,
        function: Function,
        constant: float,
        weights: Floats,
        rates: Floats,
        power: float,
        free_weight: bool,
    ) -> CurveFamily:
        """function(constant + weight·exp(rate·p))^power."""
        z = constant + weights[:, None] * np.exp(np.outer(rates, self.p))

        def term(i: int) -> Term:
            weight = Free(weights[i]) if free_weight else weights[i]
            return applied(function, applied(EXP, self.argument, Free(rates[i])), weight, constant, power)

        return CurveFamily(name, function.evaluate(z) ** power, term)

    def _peaks(self, name: str, function: Function, power: float, height: float, sign: float) -> CurveFamily:
        """function(height + sign·(rate·(p − centre))²)^power."""
        rates, centres = _pairs(_RATES[1:] / self.half, self.middle + self.half * np.linspace(-0.9, 0.9, 13))
        z = height + sign * (rates[:, None] * (self.p - centres[:, None])) ** 2

        def term(i: int) -> Term:
            square = applied(IDENTITY, self.argument, 1, Free(-centres[i]), 2)
            return wrapped(function, collected([(square, Free(sign * rates[i] ** 2)), (ONE, height)]), power)

        return CurveFamily(name, function.evaluate(z) ** power, term)


def _first_wave(grammar: Grammar) -> Function | None:
    return next((function for function in (fn.SIN, fn.COS) if function in grammar.functions), None)


def _pairs(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    return np.repeat(first, len(second)), np.tile(second, len(first))
