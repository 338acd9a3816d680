"""Branch and bound over the subsets that pass the screen: a proof that the best one has been fitted.

An unpenalised fit on some features' bases has a deviance no higher than any penalised fit of any subset
of them. With the least edf that those subsets can have, that bounds their scores from above. A Gaussian
proof also drops each feature that cannot be significant in a subset that beats the best.
"""

import logging
from dataclasses import dataclass, replace

import numpy as np

from itgam.cluster.jobs import Job, Lost
from itgam.gam.fitting import Fit
from itgam.gam.table import Subset
from itgam.selection.proof.bounds import least_deviance
from itgam.selection.proof.certificate import Certificate
from itgam.selection.proof.significance import PValueBound
from itgam.selection.scorer import Candidate, Scorer, minus, plus
from itgam.selection.search.forecast import Forecaster
from itgam.selection.search.guided import Guide

_BUDGETS = (32, 500)  # the fewest and the most fits that a proof gets by default
_CELLS = 2e8  # of all its model matrices together, which mgcv fits in about a minute
_COUPLED_CELLS = 2e6  # a Cox or multinomial fit is some 15 times slower, and these take about ten seconds
_BATCH = 32  # fits between looks at the best score; enough to keep a cluster busy
_LAST_TRY = 12  # fits that look for a better subset, once the proof is plainly past its budget
_NODES_PER_FIT = 40  # about as many as take the time of one fit
_MOST_DOUBT = 9  # of χ²: about the statistic that a term needs to be significant

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Node:
    """Every subset that has all of `chosen` and any of `optional`, and a proved bound on their deviance."""

    chosen: Subset
    optional: Subset
    proved: float = 0.0
    is_checked: bool = False

    @property
    def union(self) -> Subset:
        return plus(self.chosen, *self.optional)


def certify(scorer: Scorer, budget: int | None, is_polished: bool) -> Certificate:
    """Prove the scorer's best subset, or find a better one, in at most about `budget` fits.

    By default the budget is 500, and down to 32 where the rows and terms make each fit slow.
    """
    if reason := _why_unprovable(scorer):
        return Certificate(reason=reason)
    cells = scorer.fitter.table.n_rows * scorer.fitter.screen.width(scorer.best().subset)
    allowed = _COUPLED_CELLS if scorer.fitter.table.family.is_coupled else _CELLS
    budget = budget or int(np.clip(allowed / cells, *_BUDGETS))
    logger.info("Proving the best subset, in at most about %d fits", budget)
    certificate = _Proof(scorer, budget).run(is_polished)
    logger.info("%s It took %d bounds.", certificate, certificate.n_bounds)
    return certificate


def anticipate_proof(scorer: Scorer) -> None:
    """Give the workers that the search leaves idle the fits that any proof begins with."""
    if not _why_unprovable(scorer):
        scorer.fitter.anticipate(_lone_smooths(scorer))


def _why_unprovable(scorer: Scorer) -> str:
    if scorer.rules.measure != "worst":
        return f"{scorer.rules.measure!r} concurvity can be neither screened nor bounded"
    return scorer.objective.why_unbounded


def _lone_smooths(scorer: Scorer) -> list[Subset]:
    """Each smooth goes through the basis-size rule alone, where it has the most to explain."""
    fitter = scorer.fitter
    return [(j,) for j, k in enumerate(fitter.first_sizes) if k < fitter.design.largest_k(j)]


class _Proof:
    """Branching is steered by least-squares forecasts. A node is closed only by a bound that is proved."""

    best: Candidate
    forecast: Forecaster
    root: _Node

    def __init__(self, scorer: Scorer, budget: int) -> None:
        self.scorer, self.fitter, self.budget = scorer, scorer.fitter, budget
        self.is_least_squares = self.fitter.table.family.is_least_squares
        self.nodes_left, self.n_bounds = _NODES_PER_FIT * budget, 0
        self.sizes: dict[int, int] = {}
        # Where any concurvity is allowed, a term may duplicate another and so have no edf of its own.
        may_duplicate = scorer.rules.max_concurvity >= 0.999
        features, design = self.fitter.table.features, self.fitter.design
        self.least_edfs = [
            0
            if may_duplicate or j in scorer.exempt
            else features[j].kind.least_edf(features[j], design.basis(j, k))
            for j, k in enumerate(self.fitter.first_sizes)
        ]

    def run(self, is_polished: bool) -> Certificate:
        scorer, fitter = self.scorer, self.fitter
        self._restart()
        if not is_polished and self._is_hopeless():  # perhaps only because the best subset is far off
            Guide(scorer, seed=0).evaluate([[self.best.subset]])
            self._restart()
        if self._is_hopeless():
            return self._certificate([self.root], "so many features add next to nothing that the bounds")
        scorer.score(_lone_smooths(scorer))
        n_before = len(fitter.fits)
        self._restart()
        nodes = [self.root]
        while nodes:
            leaves, claims, unvisited = self._branch(nodes)
            logger.debug("Open: %d subsets to fit, %d branches to bound", len(leaves), len(claims))
            # A subset whose k is raised takes several calls of mgcv, and each of them counts.
            calls = [fit.calls for fit in fitter.fits.values()][n_before:]
            fits_left = max(0, int((self.budget - sum(calls)) / np.mean(calls or 1)))
            is_too_large = bool(unvisited) or len(leaves) > fits_left
            leaves.sort(key=lambda leaf: (self.forecast(leaf.chosen).cost, leaf.chosen))
            if claims and not is_too_large:  # first, so that all the fits are known and can run side by side
                fitter.anticipate(leaf.chosen for leaf in leaves[:_BATCH])
                nodes = leaves + self._still_open(claims)
                continue
            scorer.score(
                leaf.chosen for leaf in leaves[: min(_LAST_TRY if is_too_large else _BATCH, fits_left)]
            )
            before, self.best = self.best, scorer.best()
            nodes = leaves + claims + unvisited
            if self._sizes() != self.sizes:
                self._restart()
                nodes = [self.root]
            # Only a better subset could still bring the proof within its budget, and that batch found none.
            if is_too_large and self.best is before:
                return self._certificate(nodes, "the bounds")
        return self._certificate([], "")

    def _sizes(self) -> dict[int, int]:
        """The premise: the largest k that any fit gave a feature, or that the residuals call for."""
        sizes = dict(enumerate(self.fitter.first_sizes))
        sizes |= {j: self.fitter.design.largest_k(j) for j in self.fitter.outgrowing(self._reference())}
        for known in (self.sizes, *(fit.sizes for fit in self.fitter.fits.values())):
            sizes |= {j: k for j, k in known.items() if k > sizes[j]}
        return sizes

    def _reference(self) -> Fit:
        return self.fitter.null if self.best.fit.failure else self.best.fit

    def _restart(self) -> None:
        """Begin again, as is needed whenever the premise changes. The fits are kept."""
        scorer = self.scorer
        self.best = scorer.best()
        self.sizes = self._sizes()
        self.forecast = Forecaster(scorer, self._reference())
        self.problem = self.fitter.problem(self._reference(), self.sizes)
        self.p_values = PValueBound(self.problem, self.fitter.table.n_rows)
        self.charged: set[Subset] = set()
        self.failed: set[_Node] = set()
        # Leaving out a strong feature closes a branch at once, so the strong ones are decided first.
        free = minus(tuple(range(scorer.n_features)), *scorer.forced)
        order = sorted(free, key=lambda j: (j not in self.best.subset, self.forecast((j,)).cost))
        self.root = self._narrowed(_Node(scorer.forced, tuple(order)))

    def _narrowed(self, node: _Node) -> _Node:
        passing = (j for j in node.optional if self.scorer.may_be_part(plus(node.chosen, j), node.optional))
        return replace(node, optional=tuple(passing))

    def _edf(self, node: _Node) -> int:
        family = self.fitter.table.family
        return family.n_predictors * (family.has_intercept + sum(self.least_edfs[j] for j in node.chosen))

    def _deviance_to_beat(self, node: _Node) -> float:
        return self.scorer.objective.deviance_for(self.best.score, self._edf(node))

    def _beats_best(self, node: _Node, deviance: float) -> bool:
        return not self.best.admissible or deviance < self._deviance_to_beat(node)

    def _expected_deviance(self, node: _Node) -> float:
        if node.is_checked:
            return node.proved
        if (union := node.union) not in self.charged:
            self.charged.add(union)
            # On a wide table this one step costs as much as hundreds of small nodes.
            self.nodes_left -= int((sum(self.problem.widths[j] for j in union) / 200) ** 3)
        return max(node.proved, self.problem.least_deviance(union))

    def _insignificant(self, node: _Node) -> Subset:
        """The features that cannot be significant in any of a node's subsets that beats the best."""
        if not (self.is_least_squares and self.best.admissible):
            return ()
        scorer, union = self.scorer, node.union
        deviance = self._deviance_to_beat(node)
        excess = deviance - self.problem.least_deviance(union)
        # This is about what the bound adds to each statistic, so past it there is nothing to gain.
        if excess * sum(self.problem.widths[j] for j in union) > _MOST_DOUBT * deviance:
            return ()
        doubtful = minus(union, *scorer.forced, *self.best.subset)
        doubtful = tuple(j for j in doubtful if self.sizes[j] == self.fitter.first_sizes[j])
        if not doubtful:
            return ()
        self.nodes_left -= len(doubtful) // 2
        size = min(len(union), scorer.max_features)  # at which the level is highest
        bounds = self.p_values.least(union, doubtful, deviance)
        return tuple(j for j, bound in zip(doubtful, bounds, strict=True) if bound >= scorer.level(j, size))

    def _is_hopeless(self) -> bool:
        """Whether the best subset's supersets alone, which no bound can close, exceed the budget."""
        best = subset = self.best.subset
        rest, count = self._narrowed(_Node(best, minus(self.root.optional, *best))).optional, 0
        while weak := self._insignificant(_Node(best, rest)):
            rest = minus(rest, *weak)
        for j in rest:
            leaf = _Node(plus(best, j), ())
            is_open = self._beats_best(leaf, self._expected_deviance(leaf))
            if is_open and self.scorer.passes_screen(plus(subset, j)):
                subset, count = plus(subset, j), count + 1
                if 2**count > self.budget:
                    return True
        return False

    def _branch(self, nodes: list[_Node]) -> tuple[list[_Node], list[_Node], list[_Node]]:
        """Split nodes into subsets to fit, nodes that a bound should close, and any that the budget left."""
        leaves: list[_Node] = []
        claims, stack = [], list(nodes)
        while stack and self.nodes_left > 0 and len(leaves) <= 2 * self.budget:
            node = stack.pop()
            known = None if node.optional else self.scorer.known(node.chosen)
            if (known and not known.is_undecided) or not self._beats_best(node, node.proved):
                continue
            if not (node.optional or self.scorer.passes_screen(node.chosen)):
                continue
            if not self._beats_best(node, self._expected_deviance(node)):
                claims.append(node)
            elif weak := self._insignificant(node):
                if set(weak).isdisjoint(node.chosen):
                    stack.append(_Node(node.chosen, minus(node.optional, *weak), node.proved))
            elif node.optional:
                self.nodes_left -= 1 + len(node.optional) // 20
                first, *rest = node.optional
                stack.append(_Node(node.chosen, tuple(rest), node.proved))
                stack.append(self._narrowed(_Node(plus(node.chosen, first), tuple(rest), node.proved)))
            elif known:
                self.failed.add(node)
            else:
                leaves.append(node)
        return leaves, claims, stack

    def _still_open(self, nodes: list[_Node], in_full: bool = False) -> list[_Node]:
        """Prove the nodes' bounds, on the cluster unless they are Gaussian, and keep those left open."""
        if self.is_least_squares:
            bounds = {i: self._expected_deviance(node) for i, node in enumerate(nodes)}
        else:
            bounds = dict(self.fitter.pool.run(least_deviance, [self._job(node, in_full) for node in nodes]))
            self.nodes_left -= len(nodes)
        self.n_bounds += len(nodes)
        checked = [
            replace(
                node,
                proved=max(node.proved, 0 if isinstance(bounds[i], Lost) else bounds[i]),
                is_checked=True,
            )
            for i, node in enumerate(nodes)
        ]
        return [node for node in checked if self._beats_best(node, node.proved)]

    def _job(self, node: _Node, in_full: bool) -> Job:
        table, sizes = self.fitter.table, {j: self.sizes[j] for j in node.union}
        goal = None if in_full or not self.best.admissible else self._deviance_to_beat(node)
        seconds = 0.001 + 2e-10 * table.n_rows * (20 + sum(sizes.values())) ** 2
        return Job(f"bound: {' + '.join(table.names(sizes))}", (self._reference(), sizes, goal), seconds)

    def _certificate(self, nodes: list[_Node], cause: str) -> Certificate:
        table, failed = self.fitter.table, sorted(self.failed, key=lambda node: node.chosen)
        if len(nodes) > self.budget:  # one loose bound then stands for them all
            nodes = [self.root]
        still_open = self._still_open(nodes + failed, in_full=True)
        premise = {
            table.features[j].name: k for j, k in self.sizes.items() if table.features[j].kind.is_curved
        }
        if not self.best.admissible:
            return Certificate(False, np.nan, premise, "no admissible subset was found", self.n_bounds)
        if not still_open:
            return Certificate(True, 0.0, premise, "", self.n_bounds)
        ceiling = max(self.scorer.objective.at(node.proved, self._edf(node)) for node in still_open)
        reason = f"{cause} leave more subsets open than the budget of {self.budget} fits covers"
        if not cause:
            names = " + ".join(table.names(still_open[0].chosen))
            reason = f"{names} could not be fitted and tested, and its bound does not rule it out"
        return Certificate(False, ceiling - self.best.score, premise, reason, self.n_bounds)
