"""A best-first search over edits, which favours the formulas that few shorter ones beat."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from itgam.arrays import Floats
from itgam.symtree import tuning
from itgam.symtree.budget import Budget
from itgam.symtree.expression.numbers import skeleton
from itgam.symtree.expression.terms import Sum
from itgam.symtree.front import Front
from itgam.symtree.growth.edits import Edit, Editor, Library, loosened
from itgam.symtree.judge import Judge, Scored
from itgam.symtree.numerics.guards import has_cancelling_terms


@dataclass(eq=False)
class _Node:
    scored: Scored
    penalty: float
    delay: float
    errors: Floats
    is_simplified: bool = False
    is_expanded: bool = False


def grow(
    front: Front, starts: Iterable[Sum], ranking: Sequence[int], budget: Budget, expansions: int
) -> None:
    """Grow `starts` on a part of the front's rows, and offer it the results, even if a budget ends."""
    is_rough = front.sample.unexplained(front.best.formula) > tuning.VERY_CLOSE
    is_rough &= front.judge.grammar.n_columns > tuning.FEW_COLUMNS
    growth = GrowthSearch(
        front.judge.on(front.sample.at_most(tuning.GROWTH_ROWS)), ranking, is_rough=is_rough
    )
    try:
        growth.run(starts, budget, expansions)
    finally:
        for formula in growth.leaders():
            if not front.is_solved:
                front.offer(formula)
        front.contenders += growth.contenders()


class GrowthSearch:
    """Keeps the best fit of every form that it has tried, and edits the most promising.

    Parameters
    ----------
    judge : Judge
    ranking : sequence of int
        The columns, the most relevant first.
    seed : int, optional
        With one, formulas are taken somewhat out of turn and more edits are tried, so that searches differ.
    is_rough : bool
        As for `Library`.
    """

    def __init__(
        self, judge: Judge, ranking: Sequence[int], seed: int | None = None, is_rough: bool = False
    ) -> None:
        self._rng = None if seed is None else np.random.default_rng(seed)
        self.judge, self.grammar = judge, judge.grammar
        self._library = Library(judge.score, judge.grammar, ranking, is_rough)
        self._front = Front(judge)
        self._nodes: dict[Sum, _Node] = {}
        self._starts: set[Sum] = set()
        self._tried: set[Sum] = set()
        self._edited_errors = np.empty((0, judge.sample.n))

    def run(self, starts: Iterable[Sum], budget: Budget, expansions: int) -> None:
        """Expand at most `expansions` formulas."""
        for formula in dict.fromkeys(starts):
            self._admit(self.judge.fitted(formula, hasty=True), is_simplified=True)
            self._starts.add(skeleton(formula))
        # The best short start is often one edit from the law, and would wait for all that are shorter.
        short = [node for node in self._nodes.values() if node.scored.formula.size <= tuning.EASY_TERMS]
        if short:
            min(short, key=lambda node: node.scored.score).delay = -np.inf
        while expansions and not self._front.is_solved and (node := self._next()):
            if node.is_simplified:
                budget.spend()
                expansions -= 1
                self._expand(node)
            else:
                self._simplify(node)

    def leaders(self) -> list[Sum]:
        """The new formulas that beat all smaller ones, the best first."""
        leaders, to_beat = [], np.inf
        for _, scored in sorted(self._front.by_size.items()):
            if scored.score < to_beat + tuning.LEAST_GAIN and skeleton(scored.formula) not in self._starts:
                leaders.append(scored)
            to_beat = min(to_beat, scored.score)
        return [scored.formula for scored in sorted(leaders, key=lambda scored: scored.score)]

    def contenders(self) -> list[Sum]:
        """The formulas that score nearly as well as the best."""
        limit = self._front.best.score + tuning.CONTENDING
        return [node.scored.formula for node in self._nodes.values() if node.scored.score < limit]

    def _next(self) -> _Node | None:
        """The formula to work on: short, and beaten by few that are as short."""
        nodes = list(self._nodes.values())
        if not nodes:
            return None
        scores, penalties = np.array([(node.scored.score, node.penalty) for node in nodes]).round(4).T
        rivals = ((scores < scores[:, None]) & (penalties <= penalties[:, None] + 1)).sum(axis=1)
        turns = rivals + penalties / tuning.PENALTY_PER_RIVAL
        best_penalty = self.judge.score.penalty(self._front.best.formula)
        last_turn = best_penalty / tuning.PENALTY_PER_RIVAL + tuning.GROWTH_PATIENCE
        last_turn += tuning.SHUFFLE if self._rng else 0
        waiting = [i for i, node in enumerate(nodes) if not node.is_expanded and turns[i] <= last_turn]
        likeness = np.array([node.errors for node in nodes]) @ self._edited_errors.T
        turns += tuning.ECHO_DELAY * (likeness > tuning.ECHO).any(axis=1) + [node.delay for node in nodes]
        return nodes[min(waiting, key=turns.__getitem__)] if waiting else None

    def _simplify(self, node: _Node) -> None:
        """Put in a node's place the formula that a full fit and the fixing of its numbers make of it."""
        del self._nodes[skeleton(node.scored.formula)]
        scored = self.judge.fitted(node.scored.formula)
        self._admit([scored, *self.judge.simpler(scored)][-1], is_simplified=True)

    def _expand(self, node: _Node) -> None:
        node.is_expanded = True
        self._edited_errors = np.vstack([self._edited_errors, node.errors])
        for formula in self._children(node.scored.formula):
            scored = self.judge.fitted(formula, hasty=True)
            child = self._admit(scored)
            if child and not child.is_simplified and scored.score <= self._front.best.score:
                self._simplify(child)
            if self._front.is_solved:
                return

    def _children(self, formula: Sum) -> Iterator[Sum]:
        """The formula with all its exponents free, and its best few edits of each kind."""
        is_short = 0 < formula.size <= tuning.EASY_TERMS
        if is_short and self._is_new(loose := loosened(formula, self.grammar)):
            yield loose
        counts = tuning.EDITS_TRIED if formula.terms else tuning.FIRST_EDITS_TRIED
        multiple = tuning.MORE_EDITS if self._rng else 1
        of_kind: Counter[str] = Counter()
        of_family: Counter[tuple[str, str]] = Counter()
        edits = Editor(formula, self._library, self._front.best.formula).edits()
        # Rounding keeps ties in the order found, whatever the units of the target.
        for edit in sorted(edits, key=lambda edit: round(edit.forecast, 3)):
            has_room = of_kind[edit.kind] < multiple * counts.get(edit.kind, 0)
            is_varied = of_family[edit.kind, edit.family] < tuning.EDITS_OF_A_FAMILY.get(edit.kind, 1)
            if has_room and is_varied and self._has_promise(edit) and self._is_new(child := edit.formula()):
                of_kind[edit.kind] += 1
                of_family[edit.kind, edit.family] += 1
                yield child

    def _has_promise(self, edit: Edit) -> bool:
        if edit.kind in ("free", "insert", "add", "threshold"):
            return edit.forecast < (-tuning.LEAST_GAIN if edit.kind == "free" else tuning.LEAST_GAIN)
        # An edit that takes a term away starts from a point of a grid, and may end far better than it starts.
        return edit.forecast < tuning.WORST_FORECAST * self.judge.sample.n

    def _is_new(self, formula: Sum) -> bool:
        """Note a form as tried, and say whether it is allowed and had not been."""
        tidy = self.judge.tidy(formula)
        # One term too many may yet be simplified away.
        if tidy.size > self.grammar.max_terms + 1 or not all(map(self.grammar.allows, tidy.terms)):
            return False
        is_new = (key := skeleton(tidy)) not in self._tried
        self._tried.add(key)
        return is_new

    def _admit(self, scored: Scored, is_simplified: bool = False) -> _Node | None:
        """Keep a fit if it is the best of its form."""
        if scored.score == np.inf or not all(map(self.grammar.allows, scored.formula.terms)):
            return None
        self._front.keep(scored)
        if has_cancelling_terms(scored.formula, self.judge.sample):
            return None
        key = skeleton(scored.formula)
        if key in self._nodes and self._nodes[key].scored.score < scored.score + tuning.LEAST_GAIN:
            self._nodes[key].is_simplified |= is_simplified
            return None
        delay = self._rng.uniform(0, tuning.SHUFFLE) if self._rng else 0
        errors = self.judge.sample.residuals(scored.formula)
        errors /= np.linalg.norm(errors) or 1
        penalty = self.judge.score.penalty(scored.formula)
        self._nodes[key] = _Node(scored, penalty, delay, errors, is_simplified)
        return self._nodes[key]
