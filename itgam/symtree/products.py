"""Laws that are products: a sparse regression of log|y| on log|x| and on the logarithms of factors."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations, combinations_with_replacement, product

import numpy as np

from itgam.data.columns import Floats
from itgam.symtree.budget import Budget
from itgam.symtree.functions import COS, EXP, IDENTITY, LOG1P, SIN, SQRT, TAN
from itgam.symtree.least_squares import Sample, orthonormal, squared_lengths
from itgam.symtree.operators import Grammar
from itgam.symtree.score import Score
from itgam.symtree.terms import ONE, Sum, Term, Values, applied, monomial, variable

_MAX_COLUMNS = 10
_MAX_ARGUMENTS = 500
_SCREEN_ROWS = 256
_MAX_FACTORS = 3
_WIDTH = 8
_Z = variable(0)


def _log_sample(sample: Sample) -> Sample | None:
    """log|y|, weighted so that its errors are those of y to first order."""
    kept = sample.y != 0
    if kept.sum() < max(4, 0.8 * sample.n):
        return None
    size = np.abs(sample.y[kept]) / np.abs(sample.y).max()
    return Sample(sample.X[kept], np.log(size), (sample.weights[kept] * size**2).clip(1e-100))


def _log_sizes(values: Floats) -> Floats:
    return np.log(np.abs(values))


class ProductSearch:
    """Finds terms of the form ∏ xⱼ^kⱼ · ∏ fᵢ(qᵢ)^eᵢ, where each qᵢ is a short monomial.

    Parameters
    ----------
    sample : Sample
    grammar : Grammar
    ranking : sequence of int
        The columns, the most relevant first.
    """

    def __init__(self, sample: Sample, grammar: Grammar, ranking: Sequence[int]) -> None:
        self.grammar, self.logs = grammar, _log_sample(sample)
        self.ranking = [j for j in ranking if j not in grammar.indicators]
        rows = (self.logs or sample).X
        self.columns = [j for j in self.ranking if rows[:, j].all()][: len(rows) // 3]

    def power_laws(self) -> list[Term]:
        """The rounded regression of log|y| on log|x|, with whole exponents and with halves."""
        if self.logs is None or not self.columns:
            return []
        exponents, _ = self.logs.regress(_log_sizes(self.logs.X.T[self.columns]))
        whole = monomial(zip(self.columns, exponents.round(), strict=True))
        return [
            term for term in dict.fromkeys([whole, self._rounded(exponents)]) if self.grammar.spells(term)
        ]

    def products(self, budget: Budget) -> Iterator[Term]:
        """Products with one factor, then with two and three, found by a beam over a library of factors."""
        if self.logs is None:
            return
        self.columns = self.columns[:_MAX_COLUMNS]
        screen = self.logs.at_most(_SCREEN_ROWS)
        arguments, shapes = self._arguments(self.logs), _shapes(self.grammar)
        library, costs = _library(screen, arguments, shapes)
        base, _ = orthonormal(screen.directions(_log_sizes(screen.X.T[self.columns])))
        target = screen.target - (base @ screen.target) @ base
        library -= library @ base.T @ base
        lengths = squared_lengths(library)

        def best_additions(chosen: tuple[int, ...]) -> list[tuple[float, tuple[int, ...]]]:
            budget.spend()
            basis, _ = orthonormal(library[list(chosen)])
            residuals = target - (basis @ target) @ basis
            along = np.vstack([residuals, basis]) @ library.T
            outside = lengths - squared_lengths(along[1:].T)
            squares = residuals @ residuals
            after = squares - along[0] ** 2 / np.where(outside > 1e-11, outside, np.inf)
            scores = screen.n * np.log(np.maximum(after / max(squares, 1e-300), 1e-10)) + costs
            scores = (scores + screen.n * np.log(squares + 1e-20) + costs[list(chosen)].sum()).round(4)
            best = np.argsort(scores, kind="stable")[:_WIDTH]
            return [(scores[i], tuple(sorted([*chosen, int(i)]))) for i in best if outside[i] > 1e-11]

        sets: list[tuple[int, ...]] = [()]
        for size in range(_MAX_FACTORS):
            found = {chosen: score for parent in sets for score, chosen in best_additions(parent)}
            # The first factor may be a compromise between two true ones, so each is swapped in turn.
            leaders = sorted(found, key=found.__getitem__)[:3]
            for rest in dict.fromkeys(rest for chosen in leaders for rest in combinations(chosen, size)):
                if rest not in sets:
                    found |= {chosen: score for score, chosen in best_additions(rest)}
            sets = sorted(found, key=found.__getitem__)[:_WIDTH]
            for chosen in sets:
                factors = [
                    _filled(shapes[i // len(arguments)], arguments[i % len(arguments)]) for i in chosen
                ]
                yield from self._assembled(self.logs, factors)

    def _assembled(self, logs: Sample, factors: list[Term]) -> Iterator[Term]:
        """The product of these factors, with their exponents rounded and then the columns' exponents."""
        sizes = _log_sizes(logs.values.of_terms(factors + [variable(j) for j in self.columns]))
        if not np.isfinite(sizes).all():
            return
        powers, term = logs.regress(sizes)[0][: len(factors)], ONE
        for i, factor in enumerate(factors):
            function, inner, _ = factor.factors[0]
            if function == EXP:
                term = term.times(applied(EXP, inner.terms[0], powers[i]))
                continue
            values = logs.values.of_term(factor)
            if function == IDENTITY and (values < 0).all():
                factor, values = Term((), (factor.factors[0]._replace(inner=inner.divided(-1)),)), -values
            step = 0.5 if SQRT in self.grammar.functions and (values > 0).all() else 1
            rounded = float(max(round(abs(powers[i]) / step), 1) * step * np.sign(powers[i]))
            if function == IDENTITY and not 0.8 < powers[i] / (rounded or 1) < 1.25:
                # (1 + q)^e is close to (1 + q·e/k)^k, whose scale is then fitted.
                inner = factor.factors[0].inner
                rounded = float(np.clip(rounded, -2, 2))
                factor = applied(
                    IDENTITY, inner.terms[0], inner.weights[0] * powers[i] / rounded, inner.constant
                )
            term, powers[i] = term.times(factor, rounded), rounded
        rest = logs.y - _log_sizes(logs.values.of_term(term))
        if np.isfinite(rest).all():
            exponents, _ = Sample(logs.X, rest, logs.weights).regress(sizes[len(factors) :])
            yield term.times(self._rounded(exponents))

    def _rounded(self, exponents: Floats) -> Term:
        steps = np.array([self.grammar.step(j) for j in self.columns])
        return monomial(zip(self.columns, (exponents / steps).round() * steps, strict=True))

    def _arguments(self, logs: Sample) -> list[Term]:
        """The shortest monomials, and those along which log|y| curves most."""
        columns = self.ranking[:_MAX_COLUMNS]
        short = [monomial((columns[i], k) for i, k in powers) for powers in _short_powers(len(columns))]
        terms = dict.fromkeys(short + self._curved(logs))
        return [term for term in terms if self.grammar.spells(term) and self.grammar.is_safe(term)]

    def _curved(self, logs: Sample) -> list[Term]:
        """If y = p·f(q), the Hessian of log y in log x has rank one and points along the exponents of q."""
        sizes, count = _log_sizes(logs.X.T[self.columns]), len(self.columns)
        if count < 2 or logs.n < 2 * count**2:
            return []
        sizes -= sizes.mean(axis=1, keepdims=True)
        first, second = np.array(list(combinations_with_replacement(range(count), 2))).T
        hessian = np.zeros((count, count))
        hessian[first, second] = logs.regress(np.vstack([sizes, sizes[first] * sizes[second]]))[0][count:]
        direction = np.linalg.svd(hessian + hessian.T)[0][:, 0]
        direction /= direction[np.abs(direction).argmax()]
        return [
            monomial(zip(self.columns, (top * direction).round(), strict=True))
            for top in (1, -1, 2, -2, 3, -3)
        ]


@cache
def _short_powers(count: int) -> list[tuple[tuple[int, int], ...]]:
    """The exponents of the shortest monomials in `count` columns."""
    options = [
        tuple(zip(chosen, exponents, strict=True))
        for size in range(1, 5)
        for chosen in combinations(range(count), size)
        for exponents in product((1, -1, 2, -2, 3, -3) if size == 1 else (1, -1, 2, -2), repeat=size)
    ]
    # A square such as v²/c² is as natural as v/c, so it is the mixing of exponents that counts as long.
    options.sort(
        key=lambda p: len(p) + 0.9 * (len({abs(k) for _, k in p}) - 1) + 0.3 * max(abs(k) for _, k in p)
    )
    return options[:_MAX_ARGUMENTS]


def _shapes(grammar: Grammar) -> list[Term]:
    """The factors of the library, as functions of one column."""
    shapes = [applied(IDENTITY, _Z, scale, 1) for scale in (1, -1, 2, 0.5)]
    for function in grammar.functions:
        scales = (1, 0.5, 2, np.pi, 2 * np.pi) if function in (SIN, COS) else (1,)
        shapes += [applied(function, _Z, scale) for scale in scales if function not in (SQRT, TAN, LOG1P)]
    if EXP in grammar.functions:
        shapes += [applied(IDENTITY, applied(EXP, _Z), sign, 1) for sign in (1, -1)]
    return shapes


def _filled(shape: Term, argument: Term) -> Term:
    """A shape with a monomial in place of its column."""
    if shape == _Z:
        return argument
    factor = shape.factors[0]
    inner = Sum((_filled(factor.inner.terms[0], argument),), *factor.inner[1:])
    return Term((), (factor._replace(inner=inner),))


def _library(screen: Sample, arguments: list[Term], shapes: list[Term]) -> tuple[Floats, Floats]:
    """The direction of log|shape(argument)| for every pair, shape by shape, and each pair's cost."""
    score = Score(screen)
    costs = np.add.outer([score.cost(shape) for shape in shapes], [score.cost(term) for term in arguments])
    if not arguments:
        return np.empty((0, screen.n)), costs.ravel()
    stacked = Values(screen.values.of_terms(arguments).reshape(-1, 1))
    return screen.directions(_log_sizes(stacked.of_terms(shapes)).reshape(-1, screen.n)), costs.ravel()
