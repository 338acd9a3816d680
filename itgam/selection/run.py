"""One whole selection: the harmony search, and then the proof."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from itgam.errors import InputError
from itgam.gam.fitting import Fit
from itgam.selection.fitter import Fitter
from itgam.selection.proof.certificate import Certificate
from itgam.selection.proof.prove import anticipate_proof, certify
from itgam.selection.scorer import Candidate, Rules, Scorer
from itgam.selection.search.guided import Guide
from itgam.selection.search.harmony import Harmony, harmony_search
from itgam.selection.search.published import evaluate_as_published

SEARCHES = ("guided", "dissertation")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    """How to search. `proof_budget` is a count of fits, and `in_part` allows a partial proof."""

    search: str = "guided"
    harmony: Harmony = Harmony()  # noqa: RUF009
    certify: bool = True
    proof_budget: int | None = None
    seed: int = 0
    in_part: bool = True


class Progress(NamedTuple):
    """The state after one generation: its admissible individuals, and the best score and fits so far."""

    restart: int
    generation: int
    admissible: int
    best_score: float
    fits: int


class Verdict(NamedTuple):
    """The best subset, what was proved of it, and how the search went."""

    best: Candidate
    certificate: Certificate
    history: list[Progress]


def select(
    fitter: Fitter,
    rules: Rules,
    plan: Plan,
    on_found: Callable[[Fit], None] | None = None,
    history: list[Progress] | None = None,
) -> Verdict:
    """Find the best admissible subset.

    `on_found` is told of the search's best, before a proof begins. Given the `history` of a search that has
    been made already, only the proof is left.
    """
    scorer = Scorer(fitter, rules)
    if not scorer.passes_screen(scorer.forced):
        concurvity = fitter.screen.concurvity(scorer.forced).max()
        cause = f"have a concurvity of {concurvity:.2f}" if scorer.fits_in(scorer.forced) else "are too many"
        raise InputError(
            f"The features forced in ({', '.join(rules.forced)}) {cause} by themselves, so no subset is "
            "admissible. Force fewer in, or raise max_concurvity or max_features."
        )
    if plan.certify:
        anticipate_proof(scorer)
    history = history or _search(scorer, plan)
    certificate = Certificate(reason="no proof was asked for")
    if plan.certify:
        if on_found:
            on_found(scorer.best().fit)
        certificate = certify(scorer, plan.proof_budget, plan.search == "guided", plan.in_part)
    return Verdict(scorer.best(), certificate, history)


def _search(scorer: Scorer, plan: Plan) -> list[Progress]:
    fitter, history, is_guided = scorer.fitter, [], plan.search == "guided"
    evaluate = Guide(scorer, plan.seed).evaluate if is_guided else partial(evaluate_as_published, scorer)
    for restart, number, individuals in harmony_search(evaluate, scorer.n_features, plan.harmony, plan.seed):
        admissible, best = sum(one.admissible for one in individuals), scorer.best()
        history.append(Progress(restart, number, admissible, best.score, len(fitter.fits)))
        logger.info("Generation %d: %s scores %.6f", number, fitter.table.names(best.subset), best.score)
    return history
