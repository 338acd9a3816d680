"""The price of the concurvity limit: how much better a model scores without it."""

from dataclasses import dataclass, replace

from itgam.schema import stored
from itgam.selection.fitter import Fitter
from itgam.selection.scorer import Candidate, Rules, Scorer, minus
from itgam.selection.search.forecast import Forecaster

_MOST_FITS = 2  # the forecast's choice, and that again without the terms that mgcv finds weak
_LARGE = 0.03  # of R² or its like: about where a test set of some hundred rows would show the difference


@stored("Price", "score", "kept_out", "is_large")
@dataclass(frozen=True)
class Price:
    """A model without the limit. It is found by a quick climb, so a better one may exist.

    Attributes
    ----------
    kept_out : tuple of str
        Its features that the selected model lacks, the most useful first.
    is_large : bool
        Whether it explains enough more to matter.
    """

    score: float
    kept_out: tuple[str, ...] = ()
    is_large: bool = False


def price_of_limit(fitter: Fitter, rules: Rules, best: Candidate) -> Price:
    """Climb from the selected subset with no limit. The fits stay out of the selection's own."""
    limited, free = Scorer(fitter, rules), Scorer(fitter.branch(), replace(rules, max_concurvity=1))
    forecast = Forecaster(free, best.fit)
    subset = forecast.climbed(best.subset)
    for _ in range(_MOST_FITS):
        if limited.fits_in(subset) and limited.is_free_of_concurvity(subset):
            break
        (candidate,) = free.score([subset])
        if candidate.admissible or not candidate.insignificant:
            break
        subset = minus(subset, candidate.insignificant[0])
    # A model with one weak term still shows what the limit costs.
    scored = [c for c in free.candidates() if c.is_allowed and c.concurve == () and c.score > best.score]
    barred = [c for c in scored if not limited.passes_screen(c.subset) or limited.judge(c.fit).concurve]
    if not barred:
        return Price(best.score)
    top = max(barred, key=lambda candidate: (candidate.admissible, candidate.score))
    gains = dict(zip(top.subset, forecast(top.subset).gains, strict=True))
    kept_out = sorted(minus(top.subset, *best.subset), key=lambda j: -gains[j])
    return Price(
        top.score, tuple(fitter.table.names(kept_out)), free.objective.gain(best.fit, top.fit) > _LARGE
    )
