"""Why a subset was rejected, and why each feature is in or out of the selected one."""

from typing import Any

import numpy as np
import pandas as pd

from itgam.gam.table import Subset
from itgam.selection.scorer import Candidate, Scorer, minus, plus
from itgam.selection.search.forecast import Forecaster

EXPLANATION = (
    "status",
    "reason",
    "concurvity",
    "explained_by",
    "p_value",
    "score_change",
    "stands_in_for",
    "swap_cost",
)
_SWAPS_TRIED = 2


def rejection(scorer: Scorer, candidate: Candidate) -> str:
    """The rules that a fitted subset breaks, or nothing if it is admissible."""
    fit, names = candidate.fit, scorer.fitter.table.names
    if fit.failure:
        return f"not fitted: {fit.failure}"
    faults = {
        f"concurvity above the limit: {', '.join(names(candidate.concurve))}": candidate.concurve,
        f"not significant: {', '.join(names(candidate.insignificant))}": candidate.insignificant,
        "lacks a forced feature, or has too many": not candidate.is_allowed,
        "has no score": not np.isfinite(candidate.score),
    }
    return "; ".join(text for text, applies in faults.items() if applies)


def explain_features(scorer: Scorer, selected: Subset) -> pd.DataFrame:
    """A row for each feature, from fits of the subsets that are one add, drop or swap from `selected`."""
    (best,) = scorer.score([selected])
    forecast = Forecaster(scorer, best.fit)
    others = minus(tuple(range(scorer.n_features)), *selected)
    swaps = {j: _likely_swaps(forecast, selected, j) for j in others}
    adds = [plus(selected, j) for j in others if scorer.passes_screen(plus(selected, j))]
    scorer.score(
        [
            *adds,
            *(minus(selected, j) for j in selected if j != scorer.fitter.table.group),
            *(s for j in others for s in swaps[j]),
        ]
    )
    rows = {j: _why_in(scorer, best, j) for j in selected}
    rows |= {j: _why_out(scorer, best, j) | _best_swap(scorer, best, swaps[j]) for j in others}
    index = pd.Index(scorer.fitter.table.names(rows), name="feature")
    return pd.DataFrame(list(rows.values()), index, list(EXPLANATION))


def _figures(scorer: Scorer, candidate: Candidate, j: int) -> dict[str, Any]:
    position, fit = candidate.subset.index(j), candidate.fit
    return {"concurvity": fit.concurvity[scorer.rules.measure][position], "p_value": fit.p_values[position]}


def _why_in(scorer: Scorer, best: Candidate, j: int) -> dict[str, Any]:
    if j == scorer.fitter.table.group:
        return {"status": "group", "reason": "Its groups have random intercepts in every model."}
    change = scorer.score([minus(best.subset, j)])[0].score - best.score
    reason = f"Without it the score {'falls' if change < 0 else 'rises'} by {abs(change):.2g}."
    status = "forced in" if j in scorer.forced else "selected"
    return {"status": status, "reason": reason, "score_change": change} | _figures(scorer, best, j)


def _why_out(scorer: Scorer, best: Candidate, j: int) -> dict[str, Any]:
    added, names = plus(best.subset, j), scorer.fitter.table.names
    if not scorer.fits_in(added):
        cause = "max_features allows" if len(added) > scorer.max_features else "the rows can support"
        return {"status": "no room", "reason": f"The model already has as many features as {cause}."}
    if not scorer.passes_screen(added):
        return _why_concurve(scorer, added, j, scorer.fitter.screen.concurvity(added).tolist())
    (candidate,) = scorer.score([added])
    if candidate.fit.failure:
        return {
            "status": "not fitted",
            "reason": f"mgcv could not fit the model with it: {candidate.fit.failure}.",
        }
    change = candidate.score - best.score
    row = _figures(scorer, candidate, j) | {"score_change": change}
    if j in candidate.insignificant:
        reason = f"Beside the selected features its p-value is {row['p_value']:.2g}. "
        reason += f"To join them, it needs to be below {scorer.level(j, len(added)):.2g}."
        return row | {"status": "not significant", "reason": reason}
    if candidate.concurve:
        return row | _why_concurve(scorer, added, j, candidate.fit.concurvity[scorer.rules.measure])
    if candidate.insignificant:
        other = candidate.insignificant[0]
        p_value = _figures(scorer, candidate, other)["p_value"]
        reason = f"Beside it, {names([other])[0]} is no longer significant (p = {p_value:.2g})."
        return row | {"status": "displaces another", "reason": reason}
    if change > 0:
        reason = f"Adding it is admissible and raises the score by {change:.2g}. A proof would have taken it."
        return row | {"status": "missed", "reason": reason}
    return row | {"status": "adds nothing", "reason": f"Adding it lowers the score by {-change:.2g}."}


def _why_concurve(scorer: Scorer, added: Subset, j: int, values: list[float]) -> dict[str, Any]:
    names, limit = scorer.fitter.table.names, scorer.rules.max_concurvity
    values = [value * (i not in scorer.exempt) for i, value in zip(added, values, strict=True)]
    own = values[added.index(j)]
    explained_by = ", ".join(names(_explainers(scorer, minus(added, j), j)))
    largest = own if own > limit else max(values)
    share = f"{largest:.{0 if largest > limit + 0.01 else 2}%}"  # or 50.2% would read as within 50%
    if own > limit:
        reason = f"Up to {share} of it is explained by the selected features, chiefly {explained_by}."
    else:
        victim = names([added[np.argmax(values)]])[0]
        reason = f"With it, up to {share} of {victim} would be explained by the others."
    reason += f" The limit is {limit:.0%}."
    return {
        "status": "concurvity",
        "reason": reason,
        "concurvity": largest,
        "explained_by": explained_by,
    }


def _explainers(scorer: Scorer, selected: Subset, j: int) -> list[int]:
    """The fewest selected features, taken greedily, that give nine tenths of a feature's concurvity."""

    def concurvity(others: list[int]) -> float:
        subset = plus(others, j)
        return scorer.fitter.screen.concurvity(subset)[subset.index(j)]

    chosen: list[int] = []
    while concurvity(chosen) < 0.9 * concurvity(list(selected)):
        chosen.append(max(minus(selected, *chosen), key=lambda other: concurvity([*chosen, other])))
    return chosen


def _likely_swaps(forecast: Forecaster, selected: Subset, j: int) -> list[Subset]:
    """Swaps in which `j` is expected to be significant, and does the work of the feature that it replaces."""
    scorer, swaps = forecast.scorer, []
    for other in minus(selected, *scorer.forced):
        swapped = plus(minus(selected, other), j)
        is_related = scorer.fitter.screen.pairwise[j, other] > 0.1 or not scorer.passes_screen(
            plus(selected, j)
        )
        if is_related and scorer.passes_screen(swapped) and j in forecast.pruned(swapped):
            swaps.append(swapped)
    return sorted(swaps, key=lambda swapped: forecast(swapped).cost)[:_SWAPS_TRIED]


def _best_swap(scorer: Scorer, best: Candidate, swaps: list[Subset]) -> dict[str, Any]:
    admissible = [candidate for candidate in scorer.score(swaps) if candidate.admissible]
    if not admissible:
        return {}
    swap = max(admissible, key=lambda candidate: candidate.score)
    (without,) = scorer.score([tuple(j for j in best.subset if j in swap.subset)])
    if swap.score < (best.score + without.score) / 2:  # it does less than half of the other's work
        return {}
    (replaced,) = scorer.fitter.table.names(minus(best.subset, *swap.subset))
    return {"stands_in_for": replaced, "swap_cost": best.score - swap.score}
