"""What the steps of the default search read and change."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from itgam.symtree import tuning
from itgam.symtree.beam.moves import Moves, by_relevance
from itgam.symtree.beam.search import Beam
from itgam.symtree.budget import Budget
from itgam.symtree.expression.grammar import Grammar
from itgam.symtree.expression.numbers import has_free
from itgam.symtree.expression.terms import Sum, Term
from itgam.symtree.front import Front
from itgam.symtree.judge import Judge
from itgam.symtree.numerics.least_squares import Sample
from itgam.symtree.numerics.noise import Noise
from itgam.symtree.numerics.score import Score
from itgam.symtree.verdict import Verdict, verdict_on


@dataclass(frozen=True)
class SearchOptions:
    """The user's settings of the default search, beyond the grammar and the budget.

    Attributes
    ----------
    start : sequence of Term
        Terms that the user expects.
    width : int
        How many sums of each size the beam keeps.
    reweight : bool
        Whether the rows may be weighted for errors that grow with the target.
    effort, n_jobs : int
        How many searches by growth are run, and in how many processes.
    informative_rows : float, optional
        As for `ApproximationScore`.
    has_signal : bool
        Whether some formula is known to beat the constant, though none may on these rows.
    """

    start: Sequence[Term] = ()
    width: int = 4
    reweight: bool = True
    effort: int = 1
    n_jobs: int = -1
    informative_rows: float | None = None
    has_signal: bool = False


class SearchState:
    """The whole state of the default search. A step is a function of it, and offers formulas to its front.

    Parameters
    ----------
    rows : Sample
        With the user's weights.
    grammar : Grammar
    budget : Budget, optional
    options : SearchOptions, optional

    Attributes
    ----------
    front : Front
        Valid at every moment, so a search that is cut short still has an answer.
    noise : Noise or None
        How the errors are taken to grow with the target.
    moves : Moves
    beam : Beam
    leads : list of Sum
        Formulas that growth starts from, beside those of the front.
    """

    def __init__(
        self,
        rows: Sample,
        grammar: Grammar,
        budget: Budget | None = None,
        options: SearchOptions | None = None,
    ) -> None:
        self.rows, self.grammar = rows, grammar
        self.budget, self.options = budget or Budget(), options or SearchOptions()
        self.noise: Noise | None = None
        self.leads: list[Sum] = []
        self.front = Front(Judge(Score(rows, grammar.units), grammar))
        self.moves = Moves(grammar, by_relevance(rows))
        self.beam = Beam(self.front.judge.score, self.moves, self.budget, self.options.width)

    @property
    def sample(self) -> Sample:
        """The rows, with the weights under which formulas are judged."""
        return self.front.sample

    @property
    def unexplained(self) -> float:
        """The share of the target's variance that the best formula leaves."""
        return self.sample.unexplained(self.front.best.formula)

    @property
    def is_thorough(self) -> bool:
        """Whether the costliest attempts at a law are cheap here, or likely to pay."""
        return self.grammar.n_columns <= tuning.FEW_COLUMNS or self.unexplained < tuning.VERY_CLOSE

    @property
    def verdict(self) -> Verdict:
        """Whether the best formula looks like a law."""
        return verdict_on(self.front.best.formula, self.front.judge)

    @property
    def has_plain_law(self) -> bool:
        """Whether the best formula is a law of one or two monomials, which hardly any curve will beat."""
        best = self.front.best.formula
        is_plain = best.size <= 2 and not any(term.factors or has_free(term) for term in best.terms)
        return is_plain and self.verdict == "law"

    def judge_anew(self, noise: Noise | None, kind: Callable[..., Score] = Score) -> None:
        """Go on with other weights or another kind of score, from the formulas found so far."""
        front = Front(
            Judge(kind(noise.applied_to(self.rows) if noise else self.rows, self.grammar.units), self.grammar)
        )
        for formula in self.front.formulas[1:]:
            front.offer(formula)
        front.contenders[:0] = self.front.contenders
        self.front, self.noise = front, noise
        self.beam = Beam(front.judge.score, self.moves, self.budget, self.options.width)

    def offer_best(self, formulas: Iterable[Sum], count: int) -> None:
        """Offer the few of `formulas` that score best as they stand, and note them as leads."""
        for scored in sorted(map(self.front.judge.scored, formulas), key=lambda one: one.score)[:count]:
            if scored.score < np.inf and not self.front.is_solved:
                self.budget.spend()
                self.leads.append(self.front.offer(scored.formula).formula)
