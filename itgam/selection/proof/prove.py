"""Prove the best subset by branch and bound or, where that is out of reach, prove as much as is."""

import logging
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from itgam.gam.fitting import Fit, forecast_seconds
from itgam.gam.reduced.draft import is_reduced
from itgam.gam.table import Subset
from itgam.selection.contenders import Bar
from itgam.selection.proof.certificate import Certificate
from itgam.selection.proof.tree import Node, Tree
from itgam.selection.scorer import Candidate, Scorer, minus
from itgam.selection.search.forecast import Forecaster
from itgam.selection.search.guided import Guide
from itgam.selection.search.wide import search_widely

_SECONDS = 14  # of one core, by the forecast of a fit's time: what a proof may take by default
# Fits from the rows are ten times slower, and in that time a proof would seldom end even on a small table.
_SECONDS_FROM_ROWS, _MOST_FITS_FROM_ROWS = 50, 500
_LEAST_BUDGET = 32  # in fits: every subset of five features
_PARTIAL_SHARE = 0.05  # of the budget goes to the features that compete, once the full proof is given up
_WIDE_SHARE = 0.1  # and up to this to a wider search
_FIRST_BATCH, _LARGEST_BATCH = 32, 2048  # fits between looks at the best score. It doubles while that stands
_NODES_PER_FIT = 12  # more nodes than this would take longer than the fits
_LEAST_NODES, _LEAST_WITH_BOUNDS = 4000, 300  # so that a small budget, as on a long table, can close a tree
_OPTIMISM = 2  # a proof is begun if its estimated size is within this many budgets

logger = logging.getLogger(__name__)


def certify(scorer: Scorer, budget: int | None, is_polished: bool, in_part: bool) -> Certificate:
    """Prove the scorer's best subset, or find a better one, with at most about `budget` fits.

    Where that is out of reach and `in_part` is set, it searches further and proves what it can.
    """
    if scorer.rules.measure != "worst":
        return Certificate(reason=f"{scorer.rules.measure!r} concurvity can be neither screened nor bounded")
    budget = budget or _default_budget(scorer)
    logger.info("Proving the best subset, in at most about %d fits", budget)
    certificate = _Proof(scorer, budget).run(is_polished, in_part)
    logger.info("%s It took %d bounds.", certificate, certificate.n_bounds)
    return certificate


def anticipate_proof(scorer: Scorer) -> None:
    """Give the workers that the search leaves idle the fits that any proof begins with."""
    if scorer.rules.measure == "worst" and not scorer.objective.why_unbounded:
        scorer.fitter.anticipate(_lone_smooths(scorer))


def _default_budget(scorer: Scorer) -> int:
    """A count, from the sizes alone, so that the answer does not depend on the machine."""
    table, best = scorer.fitter.table, scorer.best()
    # If the best subset had to be refitted with larger bases, so will most of its rivals.
    subset, seconds = best.subset, forecast_seconds(table, best.subset) * min(best.fit.calls, 2)
    if scorer.objective.why_unbounded:
        return max(1, int(_SECONDS / seconds))
    from_rows = 0 if is_reduced(table, subset) else min(_SECONDS_FROM_ROWS / seconds, _MOST_FITS_FROM_ROWS)
    return int(max(_SECONDS / seconds, from_rows, _LEAST_BUDGET))


def _lone_smooths(scorer: Scorer) -> list[Subset]:
    """Each smooth goes through the basis-size rule alone, where it has the most to explain."""
    fitter = scorer.fitter
    return [(j,) for j, k in enumerate(fitter.first_sizes) if k < fitter.design.largest_k(j)]


class _Proof:
    def __init__(self, scorer: Scorer, budget: int) -> None:
        self.scorer, self.fitter, self.budget = scorer, scorer.fitter, budget
        self.beaten: set[Subset] = set()
        self.n_bounds = 0
        self._judged: tuple[Candidate, bool] | None = None  # whether the proof of this subset is in reach
        self.tree = self._new_tree({})

    def run(self, is_polished: bool, in_part: bool) -> Certificate:
        scorer, start = self.scorer, None
        # The proof may be out of reach only because the best subset is far off.
        if not (is_polished or self._is_in_reach()):
            Guide(scorer, seed=0).evaluate([[self.tree.best.subset]])
            self._keep_up()
        if in_part and not self._is_in_reach():
            search_widely(scorer, int(_WIDE_SHARE * self.budget))
            self._keep_up()
        while scorer.best() is not start:  # a better subset from the partial proof may bring a full one
            if self._is_in_reach() and self._full_proof():
                return self._full_certificate()
            if not in_part:
                return Certificate(reason=self._beyond_budget, n_bounds=self.n_bounds + self.tree.n_bounds)
            start = scorer.best()
            self.tree.anticipate_bound(self.tree.root())
            among, is_local_best = self._partial_proof()
            if len(among) == scorer.n_features:
                return self._full_certificate()
        certificate = self._certificate([self.tree.root()], self._beyond_budget)
        return replace(
            certificate, among=tuple(self.fitter.table.feature_names(among)), is_local_best=is_local_best
        )

    @property
    def _beyond_budget(self) -> str:
        reason = f"a full proof needs more than the budget of {self.budget:,} fits"
        return f"{why}, and {reason}" if (why := self.scorer.objective.why_unbounded) else reason

    def _is_in_reach(self) -> bool:
        if self._judged is None or self._judged[0] is not self.tree.best:
            enough = _OPTIMISM * self.budget
            self._judged = self.tree.best, self.tree.size(self.tree.root(), enough) <= enough
        return self._judged[1]

    def _full_proof(self) -> bool:
        if not self.scorer.objective.why_unbounded:
            self.scorer.score(_lone_smooths(self.scorer))
            self._keep_up()
        return self._exhaust(lambda: [self.tree.root()], self.budget, max(self.budget, _LEAST_WITH_BOUNDS))

    def _exhaust(self, roots: Callable[[], list[Node]], budget: int, with_bounds: float = np.inf) -> bool:
        """Close or fit all the subsets of some nodes, and say whether the budget allowed that.

        `with_bounds` limits the fits and the workers' bounds together, with a bound as half a fit.
        """
        nodes, batch, work_left = roots(), _FIRST_BATCH, float(max(_NODES_PER_FIT * budget, _LEAST_NODES))
        while nodes:
            tree, before = self.tree, self.tree.work
            frontier = tree.branch(nodes, budget, before + work_left)
            if frontier.unvisited or len(frontier.leaves) > budget:
                return False
            if len(frontier.leaves) + len(frontier.claims) / 2 > with_bounds:
                return False
            work_left -= tree.work - before
            if nodes := tree.still_open(frontier.claims):
                nodes += frontier.leaves
                continue
            leaves = sorted(frontier.leaves, key=lambda leaf: (-tree.promise(leaf), leaf.chosen))
            while leaves and self.scorer.best() is tree.best and self._sizes() == tree.sizes:
                self._fit([leaf.chosen for leaf in leaves[:batch]])
                budget -= len(leaves[:batch])
                # A subset that could not be fitted and tested stays open.
                nodes += [leaf for leaf in leaves[:batch] if self.scorer.known(leaf.chosen)]
                leaves, batch = leaves[batch:], min(2 * batch, _LARGEST_BATCH)
            nodes += leaves
            tree.best = self.scorer.best()
            if self._sizes() != tree.sizes:  # the bounds rest on the premise, but the fits are kept
                self._renew()
                nodes = roots()
        return True

    def _fit(self, subsets: list[Subset]) -> None:
        best, fitter = self.tree.best, self.fitter
        if not best.admissible:
            fitter.fit(subsets)
            return
        fitter.fit_contenders(subsets, Bar(best.fit, fitter.null, self.scorer.rules.criterion))
        self.beaten.update(subset for subset in subsets if subset not in fitter.fits)

    def _partial_proof(self) -> tuple[Subset, bool]:
        """Features of which no subset is better, and whether no single add, drop or swap is."""
        every, share = tuple(range(self.scorer.n_features)), int(_PARTIAL_SHARE * self.budget)
        while self.tree.best.admissible:
            best = self.tree.best
            self.tree.failed.clear()
            is_local_best = self._exhaust(lambda: list(self.tree.neighbours(every)), self.budget)
            is_local_best &= not self.tree.still_open(list(self.tree.failed))
            if self.scorer.best() is not best:
                self._renew()
                continue
            among = self._competitors(share)
            is_proved = bool(among) and self._is_best_among(among, _OPTIMISM * share)
            if self.scorer.best() is best:
                return among if is_proved else (), is_local_best
            self._renew()
        return (), False

    def _is_best_among(self, features: Subset, budget: int) -> bool:
        is_exhausted = self._exhaust(lambda: [self.tree.root(features)], budget)
        return is_exhausted and not self.tree.still_open(list(self.tree.failed))

    def _competitors(self, budget: int) -> Subset:
        """The best subset's features and as many of its nearest rivals as the budget can cover."""
        best = self.tree.best.subset
        chosen: Subset = ()
        near = [c for c in self.scorer.candidates() if np.isfinite(c.score) and len(c.subset) > 1]
        near.sort(key=lambda candidate: (not candidate.admissible, -candidate.score))
        rivals = list(dict.fromkeys(j for candidate in near for j in candidate.subset if j not in best))
        for count in sorted({min(count, len(rivals)) for count in (0, 1, 2, 4, 8)}):
            features = tuple(sorted([*best, *rivals[:count]]))
            if self.tree.size(self.tree.root(features), budget) > budget:
                break
            chosen = features
        return chosen

    def _keep_up(self) -> None:
        """Renew the tree if fits made outside it have changed the best subset or the premise."""
        if self.scorer.best() is not self.tree.best or self._sizes() != self.tree.sizes:
            self._renew()

    def _renew(self) -> None:
        self.n_bounds += self.tree.n_bounds
        self.tree = self._new_tree(self.tree.sizes)

    def _new_tree(self, sizes: dict[int, int]) -> Tree:
        best = self.scorer.best()
        self._reference: Fit = self.fitter.null if best.fit.failure else best.fit
        self._least_sizes, forecast = sizes, Forecaster(self.scorer, self._reference)
        gains = dict(zip(best.subset, forecast(best.subset).gains, strict=True))
        others = minus(tuple(range(self.scorer.n_features)), *best.subset)
        # Leaving out a strong feature closes a branch at once, so the strong ones are decided first.
        order = sorted(gains, key=lambda j: -gains[j]) + sorted(
            others, key=lambda j: -forecast.addition((), j)[0]
        )
        return Tree(self.scorer, self._reference, self._sizes(), self.beaten, order)

    def _sizes(self) -> dict[int, int]:
        """The premise: the largest k that any fit gave a feature, or that the residuals call for."""
        sizes = dict(enumerate(self.fitter.first_sizes))
        sizes |= self.fitter.outgrowing(self._reference)
        for known in (self._least_sizes, *(fit.sizes for fit in self.fitter.fits.values())):
            sizes |= {j: k for j, k in known.items() if k > sizes[j]}
        return sizes

    def _full_certificate(self) -> Certificate:
        failed = self.tree.still_open(sorted(self.tree.failed, key=lambda node: node.chosen), in_full=True)
        names = " + ".join(self.fitter.table.names(failed[0].chosen)) if failed else ""
        return self._certificate(failed, f"{names} could not be fitted and tested, and no bound rules it out")

    def _certificate(self, nodes: list[Node], reason: str) -> Certificate:
        """That of a proof which leaves these nodes open, for this reason."""
        tree, features = self.tree, self.fitter.table.features
        nodes = tree.still_open(nodes, in_full=True)
        premise = {features[j].name: k for j, k in tree.sizes.items() if features[j].kind.is_curved}
        if self.scorer.objective.why_unbounded:  # every subset was fitted, at whatever size it needed
            premise = {}
        n_bounds = self.n_bounds + tree.n_bounds
        if not tree.best.admissible:
            return Certificate(False, np.nan, premise, "no admissible subset was found", n_bounds)
        if not nodes:
            return Certificate(True, 0.0, premise, "", n_bounds)
        return Certificate(False, tree.ceiling(nodes) - tree.best.score, premise, reason, n_bounds)
