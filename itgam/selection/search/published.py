"""Score the populations of the search as the dissertation does: every individual as it is drawn."""

import numpy as np

from itgam.gam.table import Subset
from itgam.selection.scorer import Scorer, plus
from itgam.selection.search.harmony import Individual


def evaluate_as_published(scorer: Scorer, populations: list[list[Subset]]) -> list[list[Individual]]:
    """The scores that equation 2 reads.

    It reads those of subsets that fail the screen only when nothing in the population is admissible, so
    only then are they fitted. The search takes the same course as if every individual were.
    """
    populations = [[plus(subset, *scorer.forced) for subset in population] for population in populations]

    def individual(subset: Subset) -> Individual:
        known = scorer.known(subset)
        # The model with no feature breaks no rule, but it is no solution to breed from.
        return (
            Individual(subset, known.score, known.admissible)
            if known and subset
            else Individual(subset, np.nan, False)
        )

    scorer.score(s for population in populations for s in population if scorer.passes_screen(s))
    waived = [
        population for population in populations if not any(individual(s).admissible for s in population)
    ]
    scorer.score(subset for population in waived for subset in population)
    return [[individual(subset) for subset in population] for population in populations]
