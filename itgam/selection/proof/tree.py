"""The tree of subsets that pass the screen, cut back to those that might beat the best one.

An unpenalised fit on some features' bases has a deviance no higher than any penalised fit of any subset
of them. With the least edf that those subsets can have, that bounds their scores from above. A Gaussian
tree also charges the curves for their bends, and drops each feature that cannot be significant in a subset
that beats the best.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto

import numpy as np

from itgam.cluster.jobs import Job, Lost
from itgam.gam.fitting import Fit
from itgam.gam.table import Subset
from itgam.selection.proof.bounds import least_deviance
from itgam.selection.proof.curvature import CurvatureBound
from itgam.selection.proof.significance import PValueBound
from itgam.selection.scorer import Scorer, minus, plus

_MOST_DOUBT = 9  # of χ²: about the statistic that a term needs to be significant
_MOST_NARROWED = 30  # with more features undecided, a check of each costs more than it prunes
# The bound on p-values is given up where it rules out a feature less often than this, since it then costs
# more time than it saves.
_TESTS_PER_FIND, _LEAST_FINDS = 12, 40
_PROBES = 16  # paths down the tree. Their mean is seldom off by more than a factor of three


@dataclass(frozen=True)
class Node:
    """Every subset that has all of `chosen` and any of `optional`, and a proved bound on their deviance."""

    chosen: Subset
    optional: Subset = ()
    proved: float = 0.0
    is_checked: bool = False

    @property
    def union(self) -> Subset:
        return plus(self.chosen, *self.optional)


class _State(Enum):
    CLOSED = auto()
    CLAIM = auto()  # least squares says that a bound will close it
    OPEN = auto()


@dataclass
class Frontier:
    """Subsets to fit, nodes that a bound should close, and nodes that the work allowed did not reach."""

    leaves: list[Node] = field(default_factory=list)
    claims: list[Node] = field(default_factory=list)
    unvisited: list[Node] = field(default_factory=list)

    @property
    def nodes(self) -> list[Node]:
        return self.leaves + self.claims + self.unvisited


class Tree:
    """Branching is steered by least squares around a fit. A node is closed only by a bound that is proved.

    Parameters
    ----------
    sizes : dict
        The premise: the basis size at which each feature is bounded.
    beaten : set of tuple
        Subsets that are known to score less than the best.
    order : list of int
        The features, in the order in which they are decided.

    Attributes
    ----------
    best : Candidate
        The subset to beat. It may be replaced by a better one.
    work : float
        The nodes visited, with those of many columns counted as several.
    failed : set of Node
        Open subsets that mgcv could not fit and test.
    """

    def __init__(
        self, scorer: Scorer, reference: Fit, sizes: dict[int, int], beaten: set[Subset], order: list[int]
    ) -> None:
        fitter = scorer.fitter
        self.scorer, self.reference, self.sizes, self.best = scorer, reference, sizes, scorer.best()
        self.work, self.n_bounds, self._order = 0.0, 0, order
        self._curvature: dict[Subset, CurvatureBound] = {}  # by the subset that it was made to beat
        self._tests = self._finds = 0  # of the bound on p-values
        self.failed: set[Node] = set()
        self._table, self._beaten, self._problem = fitter.table, beaten, fitter.problem(reference, sizes)
        self._p_values = PValueBound(self._problem, fitter.table.n_rows)
        self._is_bounded = not scorer.objective.why_unbounded
        # With groups or constraints, the edf or its cost is not what the bound on bends takes it to be.
        table = fitter.table
        self._is_plain = table.is_adaptive and table.group is None and not table.is_constrained(order)
        # Where any concurvity is allowed, a term may duplicate another and so have no edf of its own.
        may_duplicate, design = scorer.rules.max_concurvity >= 0.999, fitter.design
        self._least_edfs = [
            0 if may_duplicate or j in scorer.exempt else feature.kind.least_edf(feature, design.basis(j, k))
            for j, (feature, k) in enumerate(zip(fitter.table.features, fitter.first_sizes, strict=True))
        ]

    def root(self, features: Subset | None = None) -> Node:
        """All the subsets of some features, or of all."""
        optional = tuple(j for j in self._order if features is None or j in features)
        return self._narrowed(Node(self.scorer.forced, minus(optional, *self.scorer.forced)))

    def branch(self, nodes: list[Node], most_leaves: int, most_work: float) -> Frontier:
        """Split nodes until each is closed, claimed or a single subset, or until a limit is passed."""
        frontier = Frontier(unvisited=list(nodes))
        while frontier.unvisited and self.work < most_work and len(frontier.leaves) <= most_leaves:
            node = frontier.unvisited.pop()
            if (state := self._state(node)) is _State.CLAIM:
                frontier.claims.append(node)
            elif state is _State.OPEN:
                if (children := self._children(node)) is not None:
                    frontier.unvisited += children
                elif self.scorer.known(node.chosen):
                    self.failed.add(node)
                else:
                    frontier.leaves.append(node)
        return frontier

    def size(self, root: Node, enough: float) -> float:
        """About how many subsets a node leaves to fit, up to `enough`, by Knuth's (1975) random paths."""
        random, total = np.random.default_rng(0), 0.0
        for _ in range(_PROBES):
            nodes, weight = [root], 1.0
            while nodes := [node for node in nodes if self._state(node) is _State.OPEN]:
                weight *= len(nodes)
                is_deep = weight > enough * _PROBES  # the rest of the path would only take time to show it
                if is_deep or (children := self._children(nodes[random.integers(len(nodes))])) is None:
                    total += weight / _PROBES
                    break
                nodes = children
            if total > enough:
                break
        return total

    def promise(self, node: Node) -> float:
        """About the highest score that the node's subsets can have."""
        return (
            self.scorer.objective.at(self._expected_deviance(node), self._edf(node))
            if self._is_bounded
            else 0
        )

    def ceiling(self, nodes: list[Node]) -> float:
        """A score that none of the nodes' subsets can pass. NaN if there is no bound."""
        objective = self.scorer.objective
        return (
            max(objective.at(node.proved, self._edf(node)) for node in nodes) if self._is_bounded else np.nan
        )

    def still_open(self, nodes: list[Node], in_full: bool = False) -> list[Node]:
        """Prove the nodes' bounds, on the cluster unless they are Gaussian, and keep those left open."""
        if not self._is_bounded:
            return nodes
        if self._table.family.is_least_squares:
            bounds = {i: self._expected_deviance(node) for i, node in enumerate(nodes)}
        else:
            bounds = dict(self.scorer.fitter.pool.run(least_deviance, [self._job(n, in_full) for n in nodes]))
            self.work += len(nodes)
        self.n_bounds += len(nodes)
        proved = (0 if isinstance(bounds[i], Lost) else bounds[i] for i in range(len(nodes)))
        checked = (
            replace(node, proved=max(node.proved, bound), is_checked=True)
            for node, bound in zip(nodes, proved, strict=True)
        )
        return [node for node in checked if self._beats_best(node, node.proved)]

    def anticipate_bound(self, node: Node) -> None:
        """Let an idle worker begin a node's bound in full."""
        if self._is_bounded and not self._table.family.is_least_squares:
            self.scorer.fitter.pool.anticipate(least_deviance, [self._job(node, in_full=True)])

    def neighbours(self, features: Subset) -> Iterator[Node]:
        """The subsets that add one of `features` to the best, drop one of its own, or swap the two."""
        subset = self.best.subset
        smaller = [minus(subset, j) for j in minus(subset, *self.scorer.forced)]
        yield from map(Node, smaller)
        yield from (Node(plus(base, j)) for j in minus(features, *subset) for base in (subset, *smaller))

    def _state(self, node: Node) -> _State:
        if not node.optional:
            known = self.scorer.known(node.chosen)
            if (known and not known.is_undecided) or node.chosen in self._beaten:
                return _State.CLOSED
        if not self._beats_best(node, node.proved):
            return _State.CLOSED
        # A wide node's bound costs as much as many small nodes.
        self.work += 1 + (sum(self._problem.widths[j] for j in node.union) / 200) ** 3
        is_claim = self._is_bounded and not self._beats_best(node, self._expected_deviance(node))
        # For a Gaussian target, least squares is the proof.
        if self._table.family.is_least_squares and (is_claim or self._bends_cost_too_much(node)):
            self.n_bounds += 1
            return _State.CLOSED
        if not (
            self.scorer.may_be_part(node.chosen, node.optional)
            if node.optional
            else self.scorer.passes_screen(node.chosen)
        ):
            return _State.CLOSED
        return _State.CLAIM if is_claim else _State.OPEN

    def _children(self, node: Node) -> list[Node] | None:
        """What an open node splits into, or None if it is a subset to fit."""
        if weak := self._insignificant(node):
            narrower = Node(node.chosen, minus(node.optional, *weak), node.proved)
            return [narrower] if set(weak).isdisjoint(node.chosen) else []
        if not node.optional:
            return None
        first, rest = node.optional[0], node.optional[1:]
        return [
            Node(node.chosen, rest, node.proved),
            self._narrowed(Node(plus(node.chosen, first), rest, node.proved)),
        ]

    def _narrowed(self, node: Node) -> Node:
        """The node without the features that cannot join those chosen."""
        scorer, chosen = self.scorer, node.chosen
        if len(chosen) >= scorer.max_features:
            return replace(node, optional=())
        optional = tuple(j for j in node.optional if scorer.conflicts[j].isdisjoint(chosen))
        if len(optional) > _MOST_NARROWED or scorer.may_be_part(plus(chosen, *optional), ()):
            return replace(node, optional=optional)
        self.work += len(optional) / 2
        return replace(
            node, optional=tuple(j for j in optional if scorer.may_be_part(plus(chosen, j), optional))
        )

    def _edf(self, node: Node) -> int:
        family = self._table.family
        return family.n_predictors * (family.has_intercept + sum(self._least_edfs[j] for j in node.chosen))

    def _deviance_to_beat(self, node: Node) -> float:
        return self.scorer.objective.deviance_for(self.best.score, self._edf(node))

    def _beats_best(self, node: Node, deviance: float) -> bool:
        return not (self.best.admissible and self._is_bounded) or deviance < self._deviance_to_beat(node)

    def _expected_deviance(self, node: Node) -> float:
        return node.proved if node.is_checked else max(node.proved, self._problem.least_deviance(node.union))

    def _bends_cost_too_much(self, node: Node) -> bool:
        best = self.best
        if not (self._is_plain and self._is_bounded and best.admissible):
            return False
        if best.subset not in self._curvature:
            self._curvature = {best.subset: CurvatureBound(self.scorer, best, self._problem, self._order)}
        return self._curvature[best.subset].rules_out(node.union, self._edf(node))

    def _insignificant(self, node: Node) -> Subset:
        """The features that cannot be significant in any of a node's subsets that beats the best."""
        if not (self._table.family.is_least_squares and self._is_bounded and self.best.admissible):
            return ()
        if self._tests > _TESTS_PER_FIND * (_LEAST_FINDS + self._finds):
            return ()
        scorer, union = self.scorer, node.union
        deviance = self._deviance_to_beat(node)
        excess = deviance - self._problem.least_deviance(union)
        # This is about what the bound adds to each statistic, so past it there is nothing to gain.
        if excess * sum(self._problem.widths[j] for j in union) > _MOST_DOUBT * deviance:
            return ()
        doubtful = minus(union, *scorer.forced, *self.best.subset)
        doubtful = tuple(j for j in doubtful if self.sizes[j] == scorer.fitter.first_sizes[j])
        if not doubtful:
            return ()
        self.work += len(doubtful)
        size = min(len(union), scorer.max_features)  # at which the level is highest
        bounds = self._p_values.least(union, doubtful, deviance)
        weak = tuple(j for j, bound in zip(doubtful, bounds, strict=True) if bound >= scorer.level(j, size))
        self._tests, self._finds = self._tests + 1, self._finds + len(weak)
        return weak

    def _job(self, node: Node, in_full: bool) -> Job:
        table, sizes = self._table, {j: self.sizes[j] for j in node.union}
        goal = None if in_full or not self.best.admissible else self._deviance_to_beat(node)
        seconds = 0.001 + 2e-10 * table.n_rows * (20 + sum(sizes.values())) ** 2
        return Job(f"bound: {' + '.join(table.names(sizes))}", (self.reference, sizes, goal), seconds)
