"""Beam search over sums of terms, with add, swap and drop moves scored in closed form."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain

import numpy as np

from itgam.arrays import Floats
from itgam.symtree import tuning
from itgam.symtree.beam.candidates import Candidates, CandidateSet
from itgam.symtree.beam.moves import Moves
from itgam.symtree.beam.restarts import pruned_back, with_fitted_exponents
from itgam.symtree.budget import Budget
from itgam.symtree.expression.terms import Sum, Term
from itgam.symtree.numerics.least_squares import least, orthonormal, squared_lengths
from itgam.symtree.numerics.score import Score


@dataclass(eq=False)
class _Node:
    terms: tuple[Term, ...]
    basis: Floats
    triangle: Floats
    residuals: Floats
    score: float
    is_exact: bool
    is_expanded: bool = False


class Beam:
    """Keeps the best `width` sets of terms of each size, and expands them from the smallest up.

    Parameters
    ----------
    score : Score
        It holds the rows.
    moves : Moves
    budget : Budget
    width : int
    accepts : callable, optional
        A test of the fitted sum, without which a set of terms gets no place.
    """

    def __init__(
        self,
        score: Score,
        moves: Moves,
        budget: Budget,
        width: int,
        accepts: Callable[[Sum], bool] | None = None,
    ) -> None:
        self.accepts = accepts
        sample = score.sample
        self.sample, self.moves, self.budget, self.width = sample, moves, budget, width
        self.grammar, self.score = moves.grammar, score
        self._levels: dict[int, list[_Node]] = defaultdict(list)
        self._seen: set[frozenset[Term]] = set()
        self._candidates = Candidates(score, moves)
        self._started: list[CandidateSet] = []
        self._admit(())

    def best_sets(self) -> list[tuple[Term, ...]]:
        """The best set of terms found of each size."""
        return [nodes[0].terms for _, nodes in sorted(self._levels.items()) if nodes]

    def search(self, starts: Iterable[Sequence[Term]] = ()) -> None:
        """Search from `starts` and from a pruned overgrown set, then again with all exponents refitted."""
        sample, grammar, moves = self.sample, self.grammar, self.moves
        self._start(starts)
        # Among all terms a near miss can crowd out the true ones, so two plain families go first, alone.
        for pool in (moves.polynomial, moves.additive, moves.library):
            if not self.best.is_exact:
                self._start(pruned_back(sample, grammar, pool()))
        self.run()
        if not self.best.is_exact:
            sets = self.best_sets()
            self._start(moved for terms in sets for moved in with_fitted_exponents(sample, grammar, terms))
            self.run(pruned_back(sample, grammar, list(dict.fromkeys(chain(moves.polynomial(), *sets)))))

    @property
    def best(self) -> _Node:
        """The node with the lowest score."""
        return min(
            (level[0] for _, level in sorted(self._levels.items()) if level), key=lambda node: node.score
        )

    def run(self, starts: Iterable[Sequence[Term]] = ()) -> None:
        """Search on, also from each of `starts`, whose terms are then on offer to every node."""
        self._start(starts)
        expansions: Counter[int] = Counter()
        regrouped = None
        while regrouped is not self.best:
            while node := self._next(expansions):
                expansions[len(node.terms)] += 1
                self._expand(node)
            self._regroup(regrouped := self.best)

    def _regroup(self, node: _Node) -> None:
        """Try one term in place of all that read a column, such as sin x for x, x² and x³."""
        columns = [term.columns for term in node.terms]
        for j in sorted(set().union(*columns)) if not node.is_exact else ():
            rest = tuple(term for term, read in zip(node.terms, columns, strict=True) if j not in read)
            if len(rest) < len(node.terms) - 1 and (smaller := self._fitted(rest)):
                self._expand(smaller)

    def _start(self, starts: Iterable[Sequence[Term]]) -> None:
        starts = list(starts)
        self._started.append(self._candidates.batch(term for start in starts for term in start))
        for start in starts:
            self._admit(tuple(dict.fromkeys(start)))

    def _next(self, expansions: Counter[int]) -> _Node | None:
        nodes = [node for _, level in sorted(self._levels.items()) for node in level]
        best = self.best
        for node in [best] if best.is_exact else nodes:
            size = len(node.terms)
            has_turn = node is best or expansions[size] < 2 * self.width
            if not node.is_expanded and has_turn and size < len(best.terms) + tuning.BEAM_PATIENCE:
                return node
        return None

    def _expand(self, node: _Node) -> None:
        self.budget.spend()
        node.is_expanded = True
        terms = node.terms
        shorter = [terms[:position] + terms[position + 1 :] for position in range(len(terms))]
        for rest in shorter if node in self._levels[len(terms)][:1] else ():
            self._admit(rest)
        batchs = [
            self._candidates.first,
            *self._started,
            *map(self._candidates.near, terms),
            self._candidates.batch(self.moves.between(terms)),
        ]
        firsts = [0, *accumulate(len(batch.costs) for batch in batchs)]

        def options(scores: Floats, kept: list[tuple[Term, ...]]) -> Iterator[tuple[tuple[Term, ...], float]]:
            for flat in least(scores.ravel()):
                row, position = divmod(flat, firsts[-1])
                batch = bisect_right(firsts, position) - 1
                yield (*kept[row], batchs[batch].term(position - firsts[batch])), scores[row, position]

        scores = self._forecast(node, batchs)
        if len(terms) < self.grammar.max_terms and not node.is_exact:
            self._admit_best(options(scores[:1], [terms]))
        self._admit_best(options(scores[1:], shorter))

    def _forecast(self, node: _Node, batchs: list[CandidateSet]) -> Floats:
        """The score after adding each candidate (row 0), and after putting it in place of each term."""
        sample = self.sample
        # A term's dual is the direction in the node's span that is lost when that term is removed.
        duals = np.linalg.inv(node.triangle) if node.terms else node.triangle
        duals = np.vstack([np.zeros(len(duals)), duals / np.sqrt(squared_lengths(duals))[:, None]])
        probes = np.vstack([node.residuals, node.basis])
        products = np.hstack([probes @ batch.directions.T for batch in batchs])
        freed, lost = duals @ products[1:], (duals @ (node.basis @ sample.target))[:, None]
        outside = 1 - squared_lengths(products[1:].T) + freed**2
        squares = node.residuals @ node.residuals
        after = squares + lost**2 - (products[0] + lost * freed) ** 2 / outside
        change = sample.n * np.log(np.maximum(after, sample.floor) / max(squares, sample.floor))
        # The forecast is of the sum of squares, so an added term is charged what leaving rows out will cost.
        saved = np.array([-2, *map(self.score.cost, node.terms)])[:, None]
        scores = node.score + change + np.concatenate([batch.costs for batch in batchs]) - saved
        return np.where(outside > tuning.DEPENDENT, scores, np.inf)

    def _admit_best(self, options: Iterator[tuple[tuple[Term, ...], float]]) -> None:
        """Fit the options, which come best first, while their forecast would earn them a place."""
        admitted = fitted = 0
        for terms, forecast in options:
            level = self._levels[len(terms)]
            if len(level) == self.width and forecast >= level[-1].score:
                return
            if (
                frozenset(terms) not in self._seen
                and self.grammar.allows(terms[-1])
                and self.grammar.is_safe(terms[-1])
            ):
                fitted += 1
                admitted += self._admit(terms)
                if admitted == self.width or fitted == 4 * self.width:
                    return

    def _admit(self, terms: tuple[Term, ...]) -> bool:
        """Fit a set of terms, and keep it if it is among the best of its size."""
        key = frozenset(terms)
        node = None if key in self._seen else self._fitted(terms)
        self._seen.add(key)
        if node is None:
            return False
        level = self._levels[len(terms)]
        if len(level) == self.width and node.score >= level[-1].score:
            return False
        if self.accepts and terms and not self.accepts(self.sample.fit(terms)):
            return False
        level.append(node)
        # Rounding keeps ties in the order found, whatever the units of the target.
        level.sort(key=lambda other: round(other.score - node.score, 6))
        del level[self.width :]
        return node in level

    def _fitted(self, terms: tuple[Term, ...]) -> _Node | None:
        """The node of these terms, unless they are too many, have a pole or depend on one another."""
        sample = self.sample
        size = sum(term.size for term in terms)
        is_too_long = size > self.grammar.max_terms or len(terms) > max(sample.n - 2, 0)
        if is_too_long or not all(map(self.grammar.is_safe, terms)):
            return None
        basis, triangle = orthonormal(sample.directions(sample.values.of_terms(terms)))
        if (triangle.diagonal() ** 2 < tuning.DEPENDENT / 100).any():
            return None
        residuals = sample.target - (basis @ sample.target) @ basis
        score = self.score.misfit(residuals, basis) + sum(map(self.score.cost, terms))
        return _Node(terms, basis, triangle, residuals, score, bool(residuals @ residuals <= sample.floor))
