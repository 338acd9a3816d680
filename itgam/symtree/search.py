"""The default search: the beam over IT terms, then each wider form while the fit is not exact."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from itgam.symtree.budget import Budget
from itgam.symtree.expression.operators import Grammar
from itgam.symtree.expression.terms import Sum, Term, variable
from itgam.symtree.front import Fit, Front
from itgam.symtree.numerics.least_squares import Sample
from itgam.symtree.numerics.score import Score
from itgam.symtree.steps.beam import Beam
from itgam.symtree.steps.growth import grown
from itgam.symtree.steps.links import link_formulas, links
from itgam.symtree.steps.moves import Moves, by_relevance
from itgam.symtree.steps.products import ProductSearch
from itgam.symtree.steps.scans import arguments_of, scanned_sets, wave_products

#: The side searches, whose results are judged on all rows anyway, use this many rows and columns.
_SIDE_ROWS, _SIDE_COLUMNS = 500, 10
_SCANNED_COLUMNS = 8
_SCAN_ROUNDS = 3
_GROWTH_STEPS = 6
#: A formula that has not taken the lead after growing this many times is given up.
_GRACE = 3
#: Below this R² a short exact law is unlikely to be near.
_CLOSE = 0.95
#: The costliest attempts at one are made only above this R², or on so few columns that they are cheap.
_VERY_CLOSE, _FEW_COLUMNS = 0.98, 4
#: The lenient score is tried with this many rows, and takes over if it gains more than it could on noise.
_LENIENT_ROWS, _LENIENT_GAIN = 200, 12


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
        self._columns = [j for j in self.moves.ranking if j not in grammar.indicators]
        self._beam = Beam(self.front.score, self.moves, budget, width)
        self._leads: list[Fit] = []

    def run(self, start: Sequence[Term] = ()) -> None:
        """Search until the fit is exact or every form has been tried."""
        if not self.grammar.n_columns or self.front.best.is_exact:
            return
        laws = ProductSearch(self.sample, self.grammar, self.moves.ranking).power_laws()
        starts = [*([law] for law in laws), start]
        for terms in starts:
            self.front.offer(self.sample.fit(terms))
        wider = [
            self._products,
            self._links,
            self._waves,
            self._inner_constants,
            self._growth,
            self._mixtures,
        ]
        steps = [lambda: self._sums(self.front, self._beam, starts), self._poles]
        for step in [*steps, *(wider if self.grammar.wide else []), self._approximation]:
            if not self.front.best.is_exact:
                step()

    def _sums(self, front: Front, beam: Beam, starts: Iterable[Sequence[Term]], restart: bool = True) -> None:
        try:
            (beam.search if restart else beam.run)(starts)
        finally:
            for terms in beam.best_sets():
                front.offer(self.sample.fit(terms))

    def _poles(self) -> None:
        """Look for an exact law among the terms that the pole check turned away."""
        box = self.grammar.box
        if self.grammar.poles == "exact" and ((box.low < 0) & (box.high > 0)).any():
            moves = Moves(
                replace(self.grammar, poles="always", wide=False), self.moves.ranking[:_SIDE_COLUMNS]
            )
            beam = Beam(Score(self.sample.at_most(_SIDE_ROWS)), moves, self.budget, 1)
            beam.search()
            fit = self.front.judge(self.sample.fit(beam.best.terms))
            if fit.is_exact:
                self.front.offer(fit.formula)

    def _products(self) -> None:
        terms = ProductSearch(self.sample, self.grammar, self.moves.ranking).products(
            self.budget, self._is_thorough()
        )
        self._note_lead((self.sample.fit([term]) for term in dict.fromkeys(terms)), 6)

    def _links(self) -> None:
        for link in links(self.sample.at_most(_SIDE_ROWS), self.grammar):
            if not self.front.best.is_exact and (link.power % 1 == 0 or self._is_thorough()):
                width = max(self.width // 2, 1) if self._is_thorough() else 1
                ranking = self.moves.ranking[:_SIDE_COLUMNS]
                self._note_lead(link_formulas(link, self.grammar, ranking, self.budget, width), 2)

    def _waves(self) -> None:
        terms = wave_products(self.sample, self.grammar, self._columns[:4])
        self._note_lead((self.sample.fit([term]) for term in terms), 1)

    def _inner_constants(self) -> None:
        """Scan for a term t(a·p + b) to stand alone, and then for terms to join the best formula."""
        is_narrow = self.grammar.n_columns <= 2
        self._note_lead(self._scanned(self.front, ()), 6 if is_narrow else 3)
        if is_narrow and self._leads and not self.front.best.is_exact:
            self._note_lead(self._scanned(self.front, self._leads[-1].formula.terms), 6)
        self._scan_rounds(self.front)

    def _scan_rounds(self, front: Front) -> None:
        for _ in range(_SCAN_ROUNDS):
            best = front.best
            if best.is_exact or not best.formula.terms:
                return
            self._offer_best(front, self._scanned(front, best.formula.terms), 2)
            if front.best is best:
                return

    def _scanned(self, front: Front, terms: tuple[Term, ...]) -> list[Sum]:
        # Powers of one column are mostly traces of an approximation, and would crowd the column out.
        products = [term for term in arguments_of(front.best.formula) if terms or len(term.powers) > 1]
        arguments = [*map(variable, self._columns[:_SCANNED_COLUMNS]), *products]
        sets = scanned_sets(front.score, self.grammar, dict.fromkeys(arguments), terms, self.budget)
        return [self.sample.fit(terms) for terms in sets[:8]]

    def _growth(self) -> None:
        for lead in self._leads:
            # While nothing fits closely, a lead far behind would only grow into one more approximation.
            if self._is_close() or lead.score < self.front.best.score + self.sample.n / 10:
                self._grow(lead)
        self._grow(self.front.best)

    def _grow(self, fit: Fit) -> None:
        """Add one constant at a time inside a formula while its score improves."""
        count = 4 if self.grammar.n_columns <= 2 else 2
        for step in range(_GROWTH_STEPS):
            is_behind = step >= _GRACE and fit.score > self.front.best.score
            if self.front.best.is_exact or fit.score == np.inf or is_behind:
                return
            self.budget.spend()
            trials = [self.front.offer(formula) for formula in grown(fit, self.front, self.moves, count)]
            better = min(trials, key=lambda trial: trial.score, default=fit)
            if better.score > fit.score - 1:
                return
            fit = better

    def _mixtures(self) -> None:
        """Let the beam build on the wider terms found so far."""
        before = self.front.best
        self._sums(self.front, self._beam, [fit.formula.terms for fit in self.front.fits.values()], False)
        if self.front.best is not before:
            self._grow(self.front.best)

    def _approximation(self) -> None:
        """Where many small effects remain, no short formula is true: go on under the lenient score."""
        strict, best = self.front, self.front.best
        if self.sample.n < _LENIENT_ROWS or not best.formula.terms or self._is_close():
            return
        lenient = Front(self.sample, self.grammar, lenient=True)
        for fit in strict.fits.values():
            lenient.keep(lenient.judge(fit.formula))
        bar = lenient.judge(best.formula).score - _LENIENT_GAIN
        beam = Beam(lenient.score, self.moves, self.budget, max(self.width // 2, 1))
        self._sums(lenient, beam, [fit.formula.terms for fit in strict.fits.values()])
        if self.grammar.wide:
            self._scan_rounds(lenient)
        if lenient.best.score < bar:
            self.front = lenient

    def _is_thorough(self) -> bool:
        return self.grammar.n_columns <= _FEW_COLUMNS or self._is_close(_VERY_CLOSE)

    def _is_close(self, r2: float = _CLOSE) -> bool:
        residuals, target = self.sample.residuals(self.front.best.formula), self.sample.target
        return bool(residuals @ residuals < (1 - r2) * (target @ target))

    def _offer_best(self, front: Front, formulas: Iterable[Sum], count: int) -> list[Fit]:
        """Offer the few of `formulas` that score best as they stand."""
        offered = []
        for fit in sorted(map(front.judge, formulas), key=lambda fit: fit.score)[:count]:
            if fit.score < np.inf and not front.best.is_exact:
                self.budget.spend()
                offered.append(front.offer(fit.formula))
        return offered

    def _note_lead(self, formulas: Iterable[Sum], count: int) -> None:
        """Offer the best of `formulas`, and remember the best of those, to grow it later."""
        self._leads += sorted(self._offer_best(self.front, formulas, count), key=lambda fit: fit.score)[:1]
