"""Laws that are products: a sparse regression of log|y| on log|x| and on the logarithms of factors."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from itgam.arrays import Floats
from itgam.symtree import tuning
from itgam.symtree.budget import Budget
from itgam.symtree.expression.free import Free
from itgam.symtree.expression.functions import EXP, IDENTITY, LOG, SQRT
from itgam.symtree.expression.monomials import short_monomials
from itgam.symtree.expression.numbers import has_free
from itgam.symtree.expression.operators import interaction_of
from itgam.symtree.expression.terms import ONE, Factor, Term, applied, monomial, variable, wrapped
from itgam.symtree.numerics.factors import FactorLibrary
from itgam.symtree.numerics.least_squares import Sample, best_pairs, least, orthonormal, squared_lengths
from itgam.symtree.numerics.logarithms import PowerLaw, log_sizes
from itgam.symtree.numerics.nonlinear import refitted
from itgam.symtree.state import SearchState


def run(state: SearchState) -> None:
    """Offer products of powers and of up to three factors, such as m/√(1 − v²/c²)."""
    if state.grammar.wide:
        search = _ProductSearch(state.sample, state.grammar, state.moves.ranking)
        terms = dict.fromkeys(search.products(state.budget, state.is_thorough))
        state.offer_best((state.sample.fit([term]) for term in terms), tuning.PRODUCTS_OFFERED)


class _ProductSearch(PowerLaw):
    """Finds terms of the form ∏ xⱼ^kⱼ · ∏ fᵢ(qᵢ)^eᵢ, where each qᵢ is a short monomial."""

    def products(self, budget: Budget, thorough: bool = True) -> Iterator[Term]:
        """Products with one factor, then with two and three, found by a beam over a library of factors."""
        if self.logs is None:
            return
        self.columns = self.columns[: tuning.SIDE_COLUMNS]
        screen = self.logs.at_most(tuning.SCREEN_ROWS)
        arguments = self._arguments()[: None if thorough else tuning.FEW_ARGUMENTS]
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
        if any(map(has_free, factors)):
            in_logs = refitted(in_logs, logs)
        term = ONE
        for log_square, weight in list(in_logs.items())[: len(factors)]:
            term = term.times(self._raised(interaction_of(log_square).factors[0], 2 * float(weight), logs))
        rest = logs.y - log_sizes(logs.values.of_term(term))
        if np.isfinite(rest).all():
            exponents, _ = Sample(logs.X, rest, logs.weights).regress(log_sizes(logs.X.T[self.columns]))
            yield term.times(self.rounded(exponents))

    def _raised(self, factor: Factor, power: float, logs: Sample) -> Term:
        """A factor to the allowed power nearest to `power`."""
        function, inner, _ = factor
        if function == EXP:
            return applied(EXP, inner.terms[0], Free(power * inner.weights[0]))
        values = logs.values.of_term(wrapped(function, inner))
        if function == IDENTITY and (values < 0).all():
            inner, values = inner.divided(-1), -values
        step = 0.5 if SQRT in self.grammar.functions and (values > 0).all() else 1
        return wrapped(
            function, inner, float(np.clip(round(abs(power) / step) * step, step, 4) * np.sign(power))
        )

    def _arguments(self) -> list[Term]:
        """The shortest monomials, and those along which log|y| curves most."""
        curved = [
            monomial(zip(self.columns, (top * direction).round(), strict=True))
            for direction in self.curved_directions()
            for top in (1, -1, 2, -2, 3, -3)
        ]
        terms = dict.fromkeys(curved + short_monomials(self.ranking))
        return [term for term in terms if self.grammar.allows(term) and self.grammar.is_safe(term)]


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
        return {tuple(sorted([*chosen, i])): round(scores[i], 4) for i in least(scores, tuning.PRODUCT_WIDTH)}

    # The two binomials of a ratio nearly cancel, so neither shows alone.
    binomials = library.binomials
    pairs = best_pairs(directions[binomials], target, costs[binomials], 2)
    sets: list[tuple[int, ...]] = [()]
    for size in range(tuning.MAX_FACTORS_BY_DEPTH[0]):
        found = {chosen: score for parent in sets for chosen, score in best_additions(parent).items()}
        # The first factor may be a compromise between two true ones, so each is swapped in turn.
        leaders = sorted(found, key=found.__getitem__)[:2]
        leaders += [tuple(binomials[list(pair)].tolist()) for pair in pairs if size == 1]
        for rest in dict.fromkeys(rest for chosen in leaders for rest in combinations(chosen, size)):
            found |= best_additions(rest) if rest not in sets else {}
        sets = sorted(found, key=found.__getitem__)[: tuning.PRODUCT_WIDTH // (size + 1)]
        yield from sets
