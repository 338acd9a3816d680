"""One whole selection: the harmony search, and then the proof."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from itgam.errors import InputError
from itgam.selection.fitter import Fitter
from itgam.selection.proof.branching import anticipate_proof, certify
from itgam.selection.proof.certificate import Certificate
from itgam.selection.scorer import Candidate, Rules, Scorer
from itgam.selection.search.guided import Guide
from itgam.selection.search.harmony import Harmony, harmony_search
from itgam.selection.search.published import evaluate_as_published

SEARCHES = ("guided", "dissertation")


@dataclass(frozen=True)
class Plan:
    """How to search. `proof_budget` is a count of fits."""

    search: str = "guided"
    harmony: Harmony = Harmony()  # noqa: RUF009
    certify: bool = True
    proof_budget: int | None = None
    seed: int = 0


class Step(NamedTuple):
    """The state after one generation: its admissible individuals, and the best score and fits so far."""

    restart: int
    generation: int
    admissible: int
    best_score: float
    fits: int


class Outcome(NamedTuple):
    best: Candidate
    certificate: Certificate
    history: list[Step]


def select(fitter: Fitter, rules: Rules, plan: Plan) -> Outcome:
    """Find the best admissible subset."""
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
    is_guided = plan.search == "guided"
    evaluate = Guide(scorer, plan.seed).evaluate if is_guided else partial(evaluate_as_published, scorer)
    history = [
        Step(
            restart, number, sum(one.admissible for one in individuals), scorer.best().score, len(fitter.fits)
        )
        for restart, number, individuals in harmony_search(
            evaluate, scorer.n_features, plan.harmony, plan.seed
        )
    ]
    certificate = Certificate(reason="no proof was asked for")
    if plan.certify:
        fitter.anticipate_details(scorer.best().fit)
        certificate = certify(scorer, plan.proof_budget, is_polished=is_guided)
    return Outcome(scorer.best(), certificate, history)
