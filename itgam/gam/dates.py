"""What a date offers beside its trend: its weekday, its season and its hour."""

from dataclasses import replace

import numpy as np

from itgam.arrays import Floats
from itgam.data.columns import Column
from itgam.data.date_parts import YEAR, DatePart
from itgam.gam.adaptive.evidence import Evidence
from itgam.gam.table import Feature
from itgam.gam.terms import TermKind
from itgam.gam.terms.adaptive_smooth import AdaptiveSmooth
from itgam.gam.terms.cyclic import Cyclic
from itgam.gam.terms.factor import Factor

_LEAST_CYCLES = 1.5  # within fewer, a cycle cannot be told from the trend
_LONGEST_STEP = 0.4  # of the cycle: dates further apart, such as the first of each month, pass no weekdays
_LEAST_AUTOCORRELATION = 0.2  # standard errors are then a fifth too small


def date_parts(column: Column, days: Floats) -> dict[DatePart, TermKind]:
    """The cycles that a date's increasing values run through, each with its kind of term."""
    kinds = {"weekday": Factor(), "season": Cyclic(0, YEAR), "hour": Cyclic(0, 24)}
    parts = {DatePart(column, name): kind for name, kind in kinds.items()}
    return {part: kind for part, kind in parts.items() if _runs_through(part, days)}


def _runs_through(part: DatePart, days: Floats) -> bool:
    if len(days) < 3 or np.ptp(days) < _LEAST_CYCLES * part.days:
        return False
    is_dense = np.diff(days).min() <= _LONGEST_STEP * part.days
    return bool(is_dense and len(np.unique(part.of(days).round(6))) >= 3)


def beside_season(trend: Feature, evidence: Evidence) -> Feature:
    """A date's trend, kept too stiff to mimic the seasons if those explain more than a free trend would."""
    days, years = trend.observed, np.ptp(trend.observed) / YEAR
    stiff_k = max(3, int(years) + 1)  # half a turn a year
    if not isinstance(trend.kind, AdaptiveSmooth) or stiff_k >= trend.kind.largest_k:
        return trend
    angles = 2 * np.pi * np.outer(days / YEAR, [1, 2])
    waves = np.cos(
        np.pi * np.outer((days - days[0]) / np.ptp(days), np.arange(stiff_k + 2 * angles.shape[1]))
    )
    seasonal = np.hstack([waves[:, :stiff_k], np.sin(angles), np.cos(angles)])
    if evidence.unexplained(trend, seasonal) > evidence.unexplained(trend, waves):
        return trend
    kind = replace(trend.kind, first_k=min(trend.kind.first_k, stiff_k), largest_k=stiff_k)
    return replace(trend, kind=kind)


def autocorrelation_note(date: Feature, residuals: Floats) -> tuple[str, ...]:
    """A sentence, if each date's mean residual is clearly like that of the date before."""
    means = date.sums(residuals) / date.observed_counts
    means -= means.mean()
    correlation = means[1:] @ means[:-1] / (means @ means + 1e-300)
    if abs(correlation) < max(_LEAST_AUTOCORRELATION, 3 / np.sqrt(len(means))):
        return ()
    return (
        f"The residuals are autocorrelated: {correlation:.2f} from one value of {date.name} to the next. The "
        "p-values and bands assume that they are not, so judge the model on later rows.",
    )
