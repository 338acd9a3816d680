"""Further searches by growth, which differ by chance and run side by side."""

from contextlib import suppress

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from itgam.symtree import tuning
from itgam.symtree.budget import Budget, OutOfBudgetError
from itgam.symtree.expression.grammar import Grammar
from itgam.symtree.expression.terms import Sum
from itgam.symtree.growth.search import GrowthSearch
from itgam.symtree.judge import Judge
from itgam.symtree.numerics.least_squares import Sample
from itgam.symtree.numerics.score import Score
from itgam.symtree.state import SearchState


def run(state: SearchState) -> None:
    """Run a search for each unit of effort beyond the first. Each round starts from what the last one found.

    The rounds have fixed sizes, so the result does not depend on the number of cores.
    """
    seeds = list(range(1, state.options.effort)) if state.grammar.wide else []
    size = max(tuning.SEARCHES_IN_A_ROUND, -(-len(seeds) // tuning.MAX_ROUNDS))
    for first in range(0, len(seeds), size):
        batch, starts = seeds[first : first + size], state.front.formulas + state.leads
        state.budget.spend()
        searches = (
            delayed(_grown)(
                state.sample.at_most(tuning.GROWTH_ROWS, seed),
                state.grammar,
                state.moves.ranking,
                starts,
                state.budget.share(len(batch)),
                seed,
            )
            for seed in batch
        )
        for formulas, nodes in Parallel(state.options.n_jobs if len(batch) > 1 else 1)(searches):
            state.budget.count(nodes)
            state.leads += [
                state.front.offer(formula).formula for formula in formulas if not state.front.is_solved
            ]
        if state.front.is_solved:
            return
        state.budget.check()


def _grown(
    sample: Sample, grammar: Grammar, ranking: list[int], starts: list[Sum], budget: Budget, seed: int
) -> tuple[list[Sum], int]:
    """One search's new formulas, and the nodes that it expanded."""
    with np.errstate(all="ignore"), threadpool_limits(1, "blas"):
        growth = GrowthSearch(Judge(Score(sample, grammar.units), grammar), ranking, seed)
        # The budget of the whole search is checked when this one returns.
        with suppress(OutOfBudgetError):
            growth.run(starts, budget, 2 * tuning.EXPANSIONS)
        return growth.leaders(), budget.nodes
