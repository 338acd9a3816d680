"""Score subsets, and judge them by the rules of significance and concurvity."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from itgam.gam.fitting import Fit
from itgam.gam.table import Subset
from itgam.schema import stored
from itgam.selection.fitter import Fitter
from itgam.selection.objective import Objective

# The screen and a fit round differently, and only the fit may reject a subset that is at the limit.
_ROUNDING = 1e-9


@stored(
    "Rules",
    *("level", "max_concurvity", "measure", "criterion", "forced", "max_features", "proposed"),
    *("proposed_level", "most_level"),
)
@dataclass(frozen=True)
class Rules:
    """What makes a subset admissible, and how the admissible ones are ranked.

    Attributes
    ----------
    level : float
        Each term's p-value must be below it. It includes any correction for the number of features.
    forced : tuple of str
        Features that are in every subset. They need not be significant.
    proposed : tuple of str
        Features that were picked from many that were tried, and so must reach `proposed_level` instead.
    most_level : float, optional
        If given, the level rises with the size of the subset, up to this. See `level_at`.
    """

    level: float
    max_concurvity: float = 0.5
    measure: str = "worst"
    criterion: str = "adjusted"
    forced: tuple[str, ...] = ()
    max_features: int | None = None
    proposed: tuple[str, ...] = ()
    proposed_level: float = 0.0
    most_level: float | None = None

    def level_at(self, size: int) -> float:
        """The level in a subset of this many features. It never falls as they grow in number.

        It is Benjamini and Hochberg's, less half a step: far out in the tail, mgcv's p-values for curves are
        about half of what they should be, and on pure noise the first step alone decides.
        """
        if self.most_level is None:
            return self.level
        return min(self.level * (max(size - len(self.forced), 1) - 0.5), self.most_level)


@dataclass(frozen=True)
class Candidate:
    """A fitted subset.

    Attributes
    ----------
    insignificant, concurve : tuple of int
        The features that break each rule, the worst first.
    """

    fit: Fit
    score: float
    insignificant: Subset = ()
    concurve: Subset = ()
    is_allowed: bool = True

    @property
    def subset(self) -> Subset:
        return self.fit.subset

    @property
    def is_undecided(self) -> bool:
        """Whether it might have been admissible, had mgcv given a fit, a score and every p-value."""
        if self.fit.failure:
            return True
        p_values = dict(zip(self.subset, self.fit.p_values, strict=True))
        only_untested = all(np.isnan(p_values[j]) for j in self.insignificant)
        return self.is_allowed and only_untested and not (self.concurve or self.admissible)

    @cached_property
    def admissible(self) -> bool:
        return self.is_allowed and bool(np.isfinite(self.score)) and not (self.insignificant or self.concurve)


def plus(subset: Iterable[int], *features: int) -> Subset:
    return tuple(sorted({*subset, *features}))


def minus(subset: Subset, *features: int) -> Subset:
    return tuple(j for j in subset if j not in features)


class Scorer:
    """The fits of a `Fitter` under one set of rules. No admissible subset has a `barred` feature."""

    def __init__(self, fitter: Fitter, rules: Rules, barred: frozenset[int] = frozenset()) -> None:
        table, self.barred = fitter.table, barred
        self.fitter, self.rules, self.n_features = fitter, rules, len(table.features)
        self.objective = Objective(rules.criterion, table, fitter.null)
        self.forced = tuple(
            j for j, feature in enumerate(table.features) if feature.name in rules.forced or j == table.group
        )
        self.exempt = tuple(j for j, feature in enumerate(table.features) if feature.is_exempt)
        self._n_groupings = int(table.group is not None)  # a random intercept is no feature to the user
        self.max_features = (rules.max_features or self.n_features) + self._n_groupings
        self._proposed = {j for j, feature in enumerate(table.features) if feature.name in rules.proposed}
        self._judged: dict[Subset, Candidate] = {}

    def level_at(self, size: int) -> float:
        return self.rules.level_at(size - self._n_groupings)

    def level(self, j: int, size: int) -> float:
        """What a feature's p-value must be below, in a subset of this size."""
        return self.rules.proposed_level if j in self._proposed else self.level_at(size)

    def score(self, subsets: Iterable[Subset]) -> list[Candidate]:
        """Fit and judge subsets."""
        return [self.judge(fit) for fit in self.fitter.fit(subsets)]

    def known(self, subset: Subset) -> Candidate | None:
        """A subset's verdict, if it has been fitted."""
        return self.judge(self.fitter.fits[subset]) if subset in self.fitter.fits else None

    def candidates(self) -> list[Candidate]:
        return [self.judge(fit) for fit in self.fitter.fits.values()]

    def best(self) -> Candidate:
        """The best admissible subset so far. Failing one, the forced features alone."""
        admissible = [candidate for candidate in self.candidates() if candidate.admissible]
        if not admissible:
            return self.score([self.forced])[0]
        return min(admissible, key=lambda c: (-round(c.score, 12), len(c.subset), c.subset))

    def largest_concurvity(self, fit: Fit) -> float:
        """The largest among a fit's features that the limit applies to."""
        values = zip(fit.subset, fit.concurvity.get(self.rules.measure, []), strict=False)
        return max(
            (value for j, value in values if j not in self.exempt), default=np.nan if fit.failure else 0.0
        )

    def fits_in(self, subset: Subset) -> bool:
        """Whether the rules allow the subset, and it is small enough for the rows."""
        return self._is_allowed(subset) and self.fitter.screen.width(subset) <= self.fitter.table.n_rows

    def _is_allowed(self, subset: Subset) -> bool:
        return len(subset) <= self.max_features and self.barred.isdisjoint(subset)

    def passes_screen(self, subset: Subset) -> bool:
        """Whether the subset could be admissible."""
        return self.fits_in(subset) and (self.rules.measure != "worst" or self.is_free_of_concurvity(subset))

    def is_free_of_concurvity(self, subset: Subset) -> bool:
        """Whether worst concurvity, which the other measures never exceed, is within the limit."""
        if self.rules.max_concurvity >= 1:
            return True
        if self._has_conflict(subset):
            return False
        return not self.fitter.screen.exceeds(subset, self.rules.max_concurvity + _ROUNDING)

    def may_be_part(self, subset: Subset, within: Subset) -> bool:
        """Whether an admissible subset could have these features, and others from `within`."""
        if not self.fits_in(subset) or self.rules.measure != "worst" or self.rules.max_concurvity >= 1:
            return self.fits_in(subset)
        if self._has_conflict(subset):
            return False
        return bool(
            self.fitter.screen.floor(subset, within).max(initial=0) <= self.rules.max_concurvity + _ROUNDING
        )

    def _has_conflict(self, subset: Subset) -> bool:
        members = set(subset)
        return any(not members.isdisjoint(self.conflicts[j]) for j in subset)

    @cached_property
    def conflicts(self) -> list[set[int]]:
        """For each feature, those that alone put its worst concurvity over the limit."""
        is_over = self.fitter.screen.pairwise > self.rules.max_concurvity + _ROUNDING
        return [set(np.flatnonzero(row).tolist()) for row in is_over]

    def judge(self, fit: Fit) -> Candidate:
        """A fit's verdict under these rules."""
        if fit.subset not in self._judged:
            shares = [
                p / self.level(j, len(fit.subset)) for j, p in zip(fit.subset, fit.p_values, strict=False)
            ]
            insignificant = _over(fit.subset, shares, np.nextafter(1, 0))
            concurve = _over(
                fit.subset, fit.concurvity.get(self.rules.measure, []), self.rules.max_concurvity
            )
            self._judged[fit.subset] = Candidate(
                fit,
                self.objective.score(fit),
                minus(insignificant, *self.forced),
                minus(concurve, *self.exempt),
                self._is_allowed(fit.subset) and set(self.forced) <= set(fit.subset),
            )
        return self._judged[fit.subset]


def _over(subset: Subset, values: list[float], limit: float) -> Subset:
    """The features whose value is above the limit or NaN, the highest first."""
    filled = np.nan_to_num(values, nan=np.inf)
    return tuple(subset[i] for i in np.argsort(-filled, kind="stable") if filled[i] > limit)
