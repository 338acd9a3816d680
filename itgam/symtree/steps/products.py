"""Laws that are products: a sparse regression of log|y| on log|x| and on the logarithms of factors."""

from collections.abc import Iterator, Sequence
from itertools import combinations, combinations_with_replacement

import numpy as np

from itgam.arrays import Floats
from itgam.symtree.budget import Budget
from itgam.symtree.expression.functions import EXP, IDENTITY, LOG, SQRT
from itgam.symtree.expression.monomials import short_monomials
from itgam.symtree.expression.operators import Grammar, interaction_of
from itgam.symtree.expression.terms import ONE, Factor, Term, applied, monomial, variable, wrapped
from itgam.symtree.numerics.least_squares import Sample, best_pairs, least, orthonormal, squared_lengths
from itgam.symtree.numerics.nonlinear import free_constants, refined
from itgam.symtree.steps.factors import FactorLibrary, log_sizes

_MAX_COLUMNS = 10
_SCREEN_ROWS = 256
_MAX_FACTORS = 3
_FEW_ARGUMENTS = 150
_WIDTH = 10


def _log_sample(sample: Sample) -> Sample | None:
    """log|y|, weighted so that its errors are those of y to first order."""
    kept = sample.y != 0
    if kept.sum() < max(4, 0.8 * sample.n):
        return None
    size = np.abs(sample.y[kept]) / np.abs(sample.y).max()
    return Sample(sample.X[kept], np.log(size), (sample.weights[kept] * size**2).clip(1e-100))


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
        exponents, _ = self.logs.regress(log_sizes(self.logs.X.T[self.columns]))
        whole = monomial(zip(self.columns, exponents.round(), strict=True))
        return [
            term for term in dict.fromkeys([whole, self._rounded(exponents)]) if self.grammar.spells(term)
        ]

    def products(self, budget: Budget, thorough: bool = True) -> Iterator[Term]:
        """Products with one factor, then with two and three, found by a beam over a library of factors."""
        if self.logs is None:
            return
        self.columns = self.columns[:_MAX_COLUMNS]
        screen = self.logs.at_most(_SCREEN_ROWS)
        arguments = self._arguments(self.logs)[: None if thorough else _FEW_ARGUMENTS]
        if not arguments:
            return
        library = FactorLibrary(screen, self.grammar, arguments)
        base, _ = orthonormal(screen.directions(log_sizes(screen.X.T[self.columns])))
        for chosen in _sparse_sets(screen, library, base, budget):
            yield from self._assembled(self.logs, [library.factor(i) for i in chosen])

    def _assembled(self, logs: Sample, factors: list[Term]) -> Iterator[Term]:
        """The product of these factors, with their exponents rounded and then the columns' exponents."""
        columns = [variable(j) for j in self.columns]
        # The logarithm of a square is defined whatever the factor's sign.
        in_logs = logs.fit([applied(LOG, term.times(term)) for term in factors + columns])
        if not np.isfinite(in_logs.constant):
            return
        if free_constants(in_logs).sum() > len(in_logs.terms) + 1:
            in_logs = refined(in_logs, logs, steps=5)
        term = ONE
        for log_square, weight in list(in_logs.items())[: len(factors)]:
            term = term.times(self._raised(interaction_of(log_square).factors[0], 2 * weight, logs))
        rest = logs.y - log_sizes(logs.values.of_term(term))
        if np.isfinite(rest).all():
            exponents, _ = Sample(logs.X, rest, logs.weights).regress(log_sizes(logs.X.T[self.columns]))
            yield term.times(self._rounded(exponents))

    def _raised(self, factor: Factor, power: float, logs: Sample) -> Term:
        """A factor to the allowed power nearest to `power`."""
        function, inner, _ = factor
        if function == EXP:
            return applied(EXP, inner.terms[0], power)
        values = logs.values.of_term(wrapped(function, inner))
        if function == IDENTITY and (values < 0).all():
            inner, values = inner.divided(-1), -values
        step = 0.5 if SQRT in self.grammar.functions and (values > 0).all() else 1
        return wrapped(
            function, inner, float(np.clip(round(abs(power) / step) * step, step, 4) * np.sign(power))
        )

    def _rounded(self, exponents: Floats) -> Term:
        steps = np.array([self.grammar.step(j) for j in self.columns])
        return monomial(zip(self.columns, (exponents / steps).round() * steps, strict=True))

    def _arguments(self, logs: Sample) -> list[Term]:
        """The shortest monomials, and those along which log|y| curves most."""
        terms = dict.fromkeys(self._curved(logs) + short_monomials(self.ranking))
        return [term for term in terms if self.grammar.spells(term) and self.grammar.is_safe(term)]

    def _curved(self, logs: Sample) -> list[Term]:
        """If y = p·f(q), the Hessian of log y in log x has rank one and points along the exponents of q."""
        sizes, count = log_sizes(logs.X.T[self.columns]), len(self.columns)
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


def _sparse_sets(
    screen: Sample, library: FactorLibrary, base: Floats, budget: Budget
) -> Iterator[tuple[int, ...]]:
    """The best sets of one, two and three factors for what the columns' own logarithms leave unexplained."""
    directions, costs = library.directions, library.costs
    directions -= directions @ base.T @ base
    target, lengths = screen.target - (base @ screen.target) @ base, squared_lengths(directions)

    def best_additions(chosen: tuple[int, ...]) -> dict[tuple[int, ...], float]:
        budget.spend()
        basis, _ = orthonormal(directions[list(chosen)])
        residuals = target - (basis @ target) @ basis
        along = np.vstack([residuals, basis]) @ directions.T
        outside, squares = lengths - squared_lengths(along[1:].T), residuals @ residuals + screen.floor
        after = np.maximum(squares - along[0] ** 2 / outside, 1e-10 * squares)
        scores = np.where(
            outside > 1e-11, screen.n * np.log(after) + costs + costs[list(chosen)].sum(), np.inf
        )
        return {tuple(sorted([*chosen, i])): round(scores[i], 4) for i in least(scores, _WIDTH)}

    # The two binomials of a ratio nearly cancel, so neither shows alone.
    binomials = library.binomials
    pairs = best_pairs(directions[binomials], target, costs[binomials], 2)
    sets: list[tuple[int, ...]] = [()]
    for size in range(_MAX_FACTORS):
        found = {chosen: score for parent in sets for chosen, score in best_additions(parent).items()}
        # The first factor may be a compromise between two true ones, so each is swapped in turn.
        leaders = sorted(found, key=found.__getitem__)[:2]
        leaders += [tuple(binomials[list(pair)].tolist()) for pair in pairs if size == 1]
        for rest in dict.fromkeys(rest for chosen in leaders for rest in combinations(chosen, size)):
            found |= best_additions(rest) if rest not in sets else {}
        sets = sorted(found, key=found.__getitem__)[: _WIDTH // (size + 1)]
        yield from sets
