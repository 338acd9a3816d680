"""Run either search on arrays, and finish its formulas on all rows."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from itgam.arrays import Floats
from itgam.symtree.budget import Budget, OutOfBudgetError
from itgam.symtree.expression.functions import WIDE_FUNCTIONS
from itgam.symtree.expression.intervals import Box
from itgam.symtree.expression.operators import Grammar
from itgam.symtree.expression.terms import Sum, Term
from itgam.symtree.front import Front
from itgam.symtree.inputs import standard_sample
from itgam.symtree.noise import under_growing_noise
from itgam.symtree.numerics.least_squares import Sample
from itgam.symtree.numerics.nonlinear import refined
from itgam.symtree.numerics.snapping import snapped_weights
from itgam.symtree.paper.search import IMPROVEMENT, Node, PaperSearch, PaperSettings
from itgam.symtree.search import BeamSearch

#: The default search looks at no more rows than this. Its formulas are then fitted and scored on all.
SEARCH_ROWS = 4000


class Outcome(NamedTuple):
    """What a search found.

    Attributes
    ----------
    formulas : list of Sum
        The best of each size, the smallest first.
    scores : list of float
    chosen : int
        The position of the best of them.
    stopped : str or None
        What ended the search early, if anything did.
    sample : Sample
        The rows, with the weights under which the formulas were fitted.
    """

    formulas: list[Sum]
    scores: list[float]
    chosen: int
    stopped: str | None
    sample: Sample


def search_beam(
    sample: Sample,
    grammar: Grammar,
    budget: Budget,
    start: Sequence[Term] = (),
    width: int = 4,
    reweight: bool = True,
) -> Outcome:
    """The default search. Lower scores are better."""
    search = BeamSearch(sample.at_most(SEARCH_ROWS), grammar, budget, width)
    stopped = _until_stopped(lambda: search.run(start))
    front, noise = under_growing_noise(search.front) if reweight and not stopped else (search.front, None)
    sample = noise.applied_to(sample) if noise else sample
    if sample.n > SEARCH_ROWS:
        found, front = front, Front(sample, grammar, front.lenient)
        for fit in found.fits.values():
            front.keep(front.judge(refined(fit.formula, sample, steps=5)))
    best = front.best
    fits = [fit for size, fit in sorted(front.fits.items()) if size <= best.formula.size or not best.is_exact]
    formulas = []
    for fit in fits:
        snapped = snapped_weights(fit.formula, sample)
        is_as_safe = all(map(grammar.is_safe, snapped.terms)) or fit.is_exact
        formulas.append(snapped if is_as_safe else fit.formula)
    return Outcome(formulas, [fit.score for fit in fits], fits.index(best), stopped, sample)


def curves_through(x: Floats, y: Floats, weights: Floats, max_terms: int) -> list[Sum]:
    """The best formula of each size in one column, with no pole in its range. The smallest comes first."""
    sample = standard_sample(x[:, None], y, weights)
    grammar = Grammar(Box(sample.X), WIDE_FUNCTIONS, max_terms=max_terms, poles="never")
    with np.errstate(all="ignore"):
        return search_beam(sample, grammar, Budget()).formulas


def search_paper(
    sample: Sample, grammar: Grammar, budget: Budget, start: Sequence[Term], settings: PaperSettings
) -> Outcome:
    """The paper's search. The score is 1/(1 + MAE), so higher is better."""
    best: dict[int, tuple[float, Node]] = {}

    def record() -> None:
        for node, error in PaperSearch(sample, grammar, settings, budget).nodes(start):
            if len(node) not in best or error < best[len(node)][0] * IMPROVEMENT:
                best[len(node)] = error, node

    stopped = _until_stopped(record)
    if not best:
        raise KeyboardInterrupt
    errors, nodes = zip(*(best[size] for size in sorted(best)), strict=True)
    chosen = next(i for i, error in enumerate(errors) if error * IMPROVEMENT <= min(errors))
    return Outcome(
        list(map(sample.fit, nodes)), [1 / (1 + error) for error in errors], chosen, stopped, sample
    )


def _until_stopped(run: Callable[[], None]) -> str | None:
    try:
        run()
    except OutOfBudgetError as limit:
        return str(limit)
    except KeyboardInterrupt:
        return "Ctrl-C"
    return None
