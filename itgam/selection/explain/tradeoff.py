"""The price of interpretability: the best subset at each concurvity limit, and at each size."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from itgam.gam.fitting import Fit
from itgam.selection.fitter import Fitter
from itgam.selection.run import Plan, select
from itgam.selection.scorer import Rules, Scorer


class Case(NamedTuple):
    """The best subset when one constraint has another limit."""

    constraint: str
    limit: float
    fit: Fit
    score: float
    concurvity: float
    certified: bool


def tradeoff(fitter: Fitter, rules: Rules, plan: Plan, limits: Sequence[float], largest: int) -> list[Case]:
    """A selection at each concurvity limit, and at each size up to the `largest`. They share their fits."""
    changes = [("max_concurvity", limit) for limit in sorted(limits)]
    changes += [("max_features", size) for size in range(max(1, len(rules.forced)), largest + 1)]
    cases, plan = [], replace(plan, search="guided", in_part=False)
    for constraint, limit in changes:
        changed = replace(rules, **{constraint: limit})  # type: ignore[arg-type]
        scorer = Scorer(fitter, changed)
        if not scorer.passes_screen(scorer.forced):
            continue
        best, certificate, _ = select(fitter, changed, plan)
        if not best.fit.failure:  # else even the forced features have no fit, and these rules no model
            concurvity = scorer.largest_concurvity(best.fit)
            cases.append(Case(constraint, limit, best.fit, best.score, concurvity, certificate.certified))
    return cases
