"""The price of the concurvity limit: how much better a model scores without it."""

from dataclasses import dataclass, replace

from itgam.gam.table import Subset
from itgam.schema import stored
from itgam.selection.fitter import Fitter
from itgam.selection.scorer import Candidate, Rules, Scorer, plus
from itgam.selection.search.forecast import Forecaster

_LARGE = 0.03  # of R² or its like: about where a test set of some hundred rows would show the difference


@stored("Price", "score", "kept_out", "is_large")
@dataclass(frozen=True)
class Price:
    """A model without the limit. It is found by forward selection, so a better one may exist.

    Attributes
    ----------
    kept_out : tuple of str
        Its features that the limit keeps out of the selected model, the most useful first.
    is_large : bool
        Whether it explains enough more to matter.
    """

    score: float
    kept_out: tuple[str, ...] = ()
    is_large: bool = False


def price_of_limit(fitter: Fitter, rules: Rules, best: Candidate) -> Price:
    """Add to the selected subset, with no limit, while some feature is expected to be significant."""
    limited, free = Scorer(fitter, rules), Scorer(fitter, replace(rules, max_concurvity=1))
    forecast, subset = Forecaster(free, best.fit), best.subset
    added: list[int] = []
    while (j := _best_addition(forecast, subset)) is not None:
        subset, added = plus(subset, j), [*added, j]
    subset = forecast.pruned(subset)
    if limited.passes_screen(subset) and rules.measure == "worst":
        return Price(best.score)
    # A model with a weak term still shows what the limit costs, so this one needs no tests.
    fit = fitter.score_only({j: forecast.sizes[j] for j in subset}, rules.criterion)
    if not (score := free.objective.score(fit)) > best.score:
        return Price(best.score)
    added = [j for j in added if j in subset]
    # Others may have become significant only beside those that the limit keeps out.
    kept_out = fitter.table.names(
        [j for j in added if not limited.passes_screen(plus(best.subset, j))] or added
    )
    return Price(score, tuple(kept_out), free.objective.gain(best.fit, fit) > _LARGE)


def _best_addition(forecast: Forecaster, subset: Subset) -> int | None:
    scorer = forecast.scorer
    others = [j for j in range(scorer.n_features) if j not in subset and scorer.fits_in(plus(subset, j))]
    additions = {j: forecast.addition(subset, j) for j in others}
    useful = [j for j, (fall, p) in additions.items() if fall > 0 and p < scorer.level(j, len(subset) + 1)]
    return max(useful, key=lambda j: additions[j][0], default=None)
