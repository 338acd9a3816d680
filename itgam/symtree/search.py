"""The default search: the beam over IT terms, then each wider form while the fit is not exact."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from itgam.symtree.beam import Beam
from itgam.symtree.budget import Budget
from itgam.symtree.front import Fit, Front
from itgam.symtree.functions import EXP, LOG, SQRT
from itgam.symtree.growth import grown
from itgam.symtree.least_squares import Sample
from itgam.symtree.links import links
from itgam.symtree.moves import Moves, by_relevance
from itgam.symtree.operators import Grammar
from itgam.symtree.products import ProductSearch
from itgam.symtree.scans import arguments_of, scanned_terms, wave_products
from itgam.symtree.terms import Sum, Term, variable

_LINK_ROWS = 500
_SCANNED_COLUMNS = 8


class BeamSearch:
    """Fills a `Front` with the best formula of each size.

    Parameters
    ----------
    sample : Sample
    grammar : Grammar
    budget : Budget
    width : int

    Attributes
    ----------
    front : Front
        Valid at every moment, so a search that is cut short still has an answer.
    """

    def __init__(self, sample: Sample, grammar: Grammar, budget: Budget, width: int = 4) -> None:
        self.sample, self.grammar, self.budget, self.width = sample, grammar, budget, width
        self.front = Front(sample, grammar)
        self.moves = Moves(grammar, by_relevance(sample))
        self._leads: list[Fit] = []

    def run(self, start: Sequence[Term] = ()) -> None:
        """Search until the fit is exact or every form has been tried."""
        if self.front.best.is_exact:
            return
        laws = ProductSearch(self.sample, self.grammar, self.moves.ranking).power_laws()
        starts = [*([law] for law in laws), *([start] if start else [])]
        for terms in starts:
            self.front.offer(self.sample.fit(terms))
        if self.front.best.is_exact:
            return
        beam = Beam(self.sample, self.moves, self.budget, self.width)
        self._run_beam(beam, starts)
        steps = [self._products, self._poles, self._links, self._inner_constants, self._growth]
        for step in steps if self.grammar.wide else [self._poles]:
            if not self.front.best.is_exact:
                step()
        wider = [
            fit.formula.terms for fit in self.front.fits.values() if fit.formula.terms not in beam.best_sets()
        ]
        if self.grammar.wide and not self.front.best.is_exact:
            before = self.front.best
            self._run_beam(beam, wider)
            if self.front.best is not before:
                self._grow(self.front.best)

    def _run_beam(self, beam: Beam, starts: Iterable[Sequence[Term]]) -> None:
        try:
            beam.run(starts)
        finally:
            for terms in beam.best_sets():
                self.front.offer(self.sample.fit(terms))

    def _offer_best(self, formulas: Iterable[Sum], count: int) -> None:
        """Offer the few of `formulas` that score best as they stand, and note the best as a lead to grow."""
        fits = sorted(map(self.front.judge, formulas), key=lambda fit: fit.score)
        offered = []
        for fit in fits[:count]:
            if fit.score < np.inf and not self.front.best.is_exact:
                self.budget.spend()
                offered.append(self.front.offer(fit.formula))
        self._leads += sorted(offered, key=lambda fit: fit.score)[:1]

    def _products(self) -> None:
        terms = ProductSearch(self.sample, self.grammar, self.moves.ranking).products(self.budget)
        self._offer_best((self.sample.fit([term]) for term in dict.fromkeys(terms)), 6)

    def _poles(self) -> None:
        """Look for an exact law among the terms that the pole check turned away."""
        box = self.grammar.box
        if self.grammar.poles == "exact" and ((box.low < 0) & (box.high > 0)).any():
            moves = Moves(replace(self.grammar, poles="always", wide=False), self.moves.ranking[:10])
            sample = self.sample.at_most(_LINK_ROWS)
            beam = Beam(sample, moves, self.budget, 1)
            beam.run()
            self.front.offer(self.sample.fit(beam.best_sets()[-1]))

    def _links(self) -> None:
        sample = self.sample.at_most(_LINK_ROWS)
        for link in links(sample, self.grammar):
            if self.front.best.is_exact:
                return
            functions = tuple(
                f for f in self.grammar.functions if f == SQRT or (f == LOG and link.function == EXP)
            )
            poles = "always" if self.grammar.poles == "exact" else self.grammar.poles
            grammar = replace(self.grammar, functions=functions, wide=False, poles=poles)
            moves = Moves(grammar, self.moves.ranking[:10])
            laws = ProductSearch(link.sample, grammar, moves.ranking).power_laws()
            beam = Beam(link.sample, moves, self.budget, max(self.width // 2, 1))
            beam.run([[law] for law in laws])
            self._offer_best((link.formula(link.sample.fit(terms)) for terms in beam.best_sets()[1:]), 2)

    def _inner_constants(self) -> None:
        columns = [j for j in self.moves.ranking if j not in self.grammar.indicators][:_SCANNED_COLUMNS]
        waves = wave_products(self.sample, self.grammar, columns[:4])
        self._offer_best((self.sample.fit([term]) for term in waves), 1)
        for bases in [(), None, None, None]:
            best = self.front.best
            if best.is_exact:
                return
            terms = best.formula.terms if bases is None else bases
            options = []
            for argument in dict.fromkeys([*map(variable, columns), *arguments_of(best.formula)]):
                self.budget.spend()
                others = tuple(term for term in terms if not term.columns <= argument.columns)
                apart = tuple(term for term in terms if term.columns != argument.columns)
                for beside in dict.fromkeys([others, apart, terms]):
                    for left, term in scanned_terms(self.sample, self.grammar, argument, beside):
                        formula = Sum((*beside, term), (1.0,) * (len(beside) + 1))
                        if formula.size <= self.grammar.max_terms and self.grammar.spells(term):
                            forecast = self.sample.n * np.log(max(left, 1e-12)) + self.front.score.penalty(
                                formula
                            )
                            options.append((round(forecast, 3), formula.terms))
            options.sort(key=lambda option: option[0])
            self._offer_best((self.sample.fit(terms) for _, terms in options[:8]), 3)
            if bases is None and self.front.best is best:
                return

    def _growth(self) -> None:
        for fit in dict.fromkeys([self.front.best, *self._leads]):
            self._grow(fit)

    def _grow(self, fit: Fit) -> None:
        """Add one constant at a time inside a formula while its score improves."""
        for _ in range(2 * self.grammar.max_terms):
            if self.front.best.is_exact or fit.score == np.inf:
                return
            self.budget.spend()
            trials = [self.front.offer(formula) for formula in grown(fit, self.front, self.moves)]
            better = min(trials, key=lambda trial: trial.score, default=fit)
            if better.score > fit.score - 1:
                return
            fit = better
