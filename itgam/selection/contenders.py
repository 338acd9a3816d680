"""Fits of which only the score may be needed. This runs on a worker."""

from typing import NamedTuple

from itgam.gam.design import Design
from itgam.gam.fitting import Attempts, Fit
from itgam.gam.table import Subset
from itgam.selection.objective import Objective

_ROUNDING = 1e-6  # a draft's score and mgcv's agree to about 1e-9


class Bar(NamedTuple):
    """The fit to beat, and what its score is worked out from."""

    best: Fit
    null: Fit
    criterion: str


def fit_contender(design: Design, subset: Subset, bar: Bar) -> Fit | None:
    """A subset's fit, unless its score alone puts it behind the best. Then it needs no tests."""
    attempts, objective = Attempts(design, subset), Objective(bar.criterion, design.table, bar.null)
    (sketch, is_exact), best = attempts.sketch(), objective.score(bar.best)
    is_beaten = is_exact and objective.score(sketch) < best - _ROUNDING * (1 + abs(best))
    return None if is_beaten else attempts.fit()


def fit_for_score(design: Design, subset: Subset, sizes: dict[int, int], criterion: str) -> Fit:
    """As much of a subset's fit at these basis sizes as the criterion needs."""
    attempts = Attempts(design, subset)
    return attempts.fit() if criterion == "r.sq" else attempts.sketch(sizes)[0]
