"""Starting values for an inner scale and shift t(a·p + b), from scans with the weights projected out."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from itgam.arrays import Floats
from itgam.symtree.budget import Budget
from itgam.symtree.expression.functions import (
    ASIN,
    ATAN,
    COS,
    EXP,
    IDENTITY,
    LOG,
    LOG1P,
    SIN,
    SQRT,
    TAN,
    TANH,
    Function,
)
from itgam.symtree.expression.operators import Grammar
from itgam.symtree.expression.terms import Sum, Term, applied, collected, variable, wrapped
from itgam.symtree.numerics.least_squares import Sample, gains, orthonormal
from itgam.symtree.numerics.score import Score

_SCAN_ROWS = 400
#: In radians over half of an argument's range: up to 20 cycles in all.
_FREQUENCIES = np.r_[np.arange(0.8, 4, 0.4), np.arange(4, 64, 0.8)]
_RATES = np.array([0.5, 1, 2, 4, 8, 16])
_GAPS = np.array([0.01, 0.03, 0.1, 0.3, 1, 3])


def scanned_sets(
    score: Score, grammar: Grammar, arguments: Iterable[Term], terms: tuple[Term, ...], budget: Budget
) -> list[tuple[Term, ...]]:
    """`terms` with one t(a·p + b) added, or put in place of those in p's columns. Likeliest first."""
    sample, forecasts = score.sample.at_most(_SCAN_ROWS), {}
    for argument in arguments:
        budget.spend()
        others = tuple(term for term in terms if not term.columns <= argument.columns)
        apart = tuple(term for term in terms if term.columns != argument.columns)
        for left, found in _scan(sample, grammar, argument, list(dict.fromkeys([others, apart, terms]))):
            if sum(term.size for term in found) <= grammar.max_terms and grammar.spells(found[-1]):
                forecast = score.sample.n * np.log(max(left, 1e-12)) + sum(map(score.cost, found))
                forecasts[found] = round(forecast, 3)
    return sorted(forecasts, key=forecasts.__getitem__)


def _scan(
    sample: Sample, grammar: Grammar, argument: Term, bases: list[tuple[Term, ...]]
) -> Iterator[tuple[float, tuple[Term, ...]]]:
    """Each of `bases` with the best peak or t(a·p + b) of each kind, and the share of error then left."""
    p = sample.values.of_term(argument)
    middle, half = (p.max() + p.min()) / 2, np.ptp(p) / 2
    if not 0 < half < np.inf:
        return
    u, fits = (p - middle) / half, [_fitted(sample, base) for base in bases]
    total = max(float(sample.target @ sample.target), sample.floor)

    def best_of(directions: Floats) -> Iterator[tuple[tuple[Term, ...], int, float]]:
        for base, (basis, residuals) in zip(bases, fits, strict=True):
            left = (residuals @ residuals - gains(directions, basis, residuals)) / total
            best = int(left.round(12).argmin())
            yield base, best, float(left[best])

    if EXP in grammar.functions:
        rates, centres = _pairs(_RATES[1:] ** 2, np.linspace(-0.9, 0.9, 13))
        peaks = sample.directions(np.exp(-rates[:, None] * (u - centres[:, None]) ** 2))
        for base, best, left in best_of(peaks):
            a, c = rates[best] / half**2, middle + half * centres[best]
            exponent = collected([(argument.times(argument), -a), (argument, 2 * a * c)], -a * c**2)
            yield left, (*base, wrapped(EXP, exponent))
    for function, power, scales, shifts in _grids(grammar, sample, u, fits[0][1]):
        columns = function.evaluate((np.outer(scales, u) + shifts[:, None]).ravel()) ** power
        for base, best, left in best_of(sample.directions(columns.reshape(-1, sample.n))):
            a, b = scales[best] / half, shifts[best] - scales[best] * middle / half
            # These functions turn a common factor of a and b into a weight or an intercept.
            gauge = abs(a) if function in (IDENTITY, LOG) else 1
            term = applied(
                function, argument, a / gauge, 0 if function == EXP and abs(b) < 200 else b / gauge, power
            )
            yield left, (*base, term)


def _grids(
    grammar: Grammar, sample: Sample, u: Floats, residuals: Floats
) -> Iterator[tuple[Function, float, Floats, Floats]]:
    """Each function and power, with the scales and shifts to try on an argument that spans [−1, 1]."""
    sides, beyond = np.repeat([1.0, -1.0], len(_GAPS)), np.tile(1 + _GAPS, 2)
    yield IDENTITY, -1, sides, beyond
    wave = _wave(grammar)
    for function in grammar.functions:
        if function == wave:
            strength = np.abs(_spectrum(u, _FREQUENCIES) @ (residuals * sample.root).astype(np.float32))
            # Slow waves are far from orthogonal to the other terms, so the spectrum cannot rank them.
            frequencies = np.r_[_FREQUENCIES[:8], _FREQUENCIES[np.argsort(-strength)[:3]]]
            yield function, 1, *_pairs(frequencies, np.arange(6) * np.pi / 6)
        elif function == EXP:
            yield function, 1, np.r_[_RATES, -_RATES], np.zeros(2 * len(_RATES))
        elif function == LOG:
            yield function, 1, sides, beyond
        elif function not in (SIN, COS, TAN, ASIN, LOG1P, SQRT):
            scales, centres = _pairs(
                _RATES if function in (TANH, ATAN) else np.r_[_RATES, -_RATES], np.linspace(-1, 1, 9)
            )
            yield function, 1, scales, -scales * centres


def wave_products(sample: Sample, grammar: Grammar, columns: Sequence[int]) -> Iterator[Term]:
    """For each pair of columns, the strongest sin(a·xᵢ + b)·sin(c·xⱼ + d): neither wave shows by itself."""
    wave, sample = _wave(grammar), sample.at_most(_SCAN_ROWS)
    if wave is None or sample.n < 100:
        return
    rates = {j: _FREQUENCIES * 2 / np.ptp(sample.X[:, j]) for j in columns if np.ptp(sample.X[:, j])}
    spectra = {j: _spectrum(sample.X[:, j] - sample.X[:, j].mean(), rates[j]) for j in rates}
    target = sample.target * sample.root / np.linalg.norm(sample.target)
    for i, j in combinations(rates, 2):
        # A product of waves is the sum of one wave in a·xᵢ + c·xⱼ and one in a·xᵢ − c·xⱼ.
        plus, minus = ((spectra[i] * target) @ other.T for other in (spectra[j], spectra[j].conj()))
        strength = np.abs(plus) + np.abs(minus)
        a, c = np.unravel_index(strength.argmax(), strength.shape)
        if strength[a, c] > 0.5 * np.sqrt(sample.n):
            together, apart = np.angle(plus[a, c]), np.angle(minus[a, c])
            first, second = (
                applied(
                    wave, variable(k), rate, (wave == SIN) * np.pi / 2 - phase - rate * sample.X[:, k].mean()
                )
                for k, rate, phase in (
                    (i, rates[i][a], (together + apart) / 2),
                    (j, rates[j][c], (together - apart) / 2),
                )
            )
            yield first.times(second)


def arguments_of(formula: Sum) -> list[Term]:
    """The monomials in a formula, at any depth."""
    return list(dict.fromkeys(Term(term.powers) for term in formula.walk() if term.powers))


def _wave(grammar: Grammar) -> Function | None:
    return next((function for function in (SIN, COS) if function in grammar.functions), None)


def _spectrum(values: Floats, frequencies: Floats) -> NDArray[np.complexfloating]:
    angles = np.outer(frequencies, values).astype(np.float32)
    return np.cos(angles) + 1j * np.sin(angles)


def _pairs(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    return np.repeat(first, len(second)), np.tile(second, len(first))


def _fitted(sample: Sample, terms: Sequence[Term]) -> tuple[Floats, Floats]:
    basis, _ = orthonormal(sample.directions(sample.values.of_terms(terms)))
    return basis, sample.target - (basis @ sample.target) @ basis
