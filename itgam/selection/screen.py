"""The screen: which subsets cannot be admissible, known without a fit.

Worst concurvity depends on the features alone, and not on the target.
"""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from itgam.arrays import Floats
from itgam.gam.adaptive.probes import Probes
from itgam.gam.algebra import invert_gram, largest_correlations, spans, unexplained_worst
from itgam.gam.table import Subset
from itgam.selection.quadratic import Quadratic


class Screen(ABC):
    """Worst concurvity of any subset. The `exempt` features take no part in it.

    Attributes
    ----------
    pairwise : array
        For each two features, a concurvity that every subset with both has at least.
    """

    def __init__(self, widths: list[int], exempt: Subset) -> None:
        self._widths, self._exempt = widths, set(exempt)

    def width(self, subset: Subset) -> int:
        """The number of coefficients at the first basis sizes, with the intercept."""
        return 1 + sum(self._widths[j] for j in subset)

    @cached_property
    def pairwise(self) -> Floats:
        table = self._pairwise()
        table[list(self._exempt)] = table[:, list(self._exempt)] = 0
        return table

    @abstractmethod
    def _pairwise(self) -> Floats: ...

    @abstractmethod
    def concurvity(self, subset: Subset) -> Floats:
        """Each feature's worst concurvity with the others. No fit of the subset has less."""

    def floor(self, subset: Subset, within: Subset) -> Floats:
        """Each feature's least concurvity in any subset that has these features, and others from `within`."""
        return self.concurvity(subset)

    def exceeds(self, subset: Subset, limit: float) -> bool:
        """Whether any feature's `concurvity` is above the limit."""
        return bool(self.concurvity(subset).max(initial=0) > limit)


class BasisScreen(Screen):
    """mgcv's measure, from the unweighted Gram matrix of the first bases.

    It never falls when a feature is added or a k grows. So a subset that fails at the first basis sizes
    fails for good, and so does every superset of it.
    """

    def __init__(self, problem: Quadratic, own_widths: list[int], exempt: Subset) -> None:
        super().__init__(list(problem.widths), exempt)
        self._problem, self._own_widths = problem, own_widths
        self._known: dict[Subset, Floats] = {}

    def concurvity(self, subset: Subset) -> Floats:
        if subset not in self._known:
            judged = tuple(j for j in subset if j not in self._exempt)
            inverse, worst = invert_gram(self._problem.of(judged)[0]), {}
            for j, span in zip(judged, spans([self._widths[j] for j in judged]), strict=True):
                own = slice(span.start, span.start + self._own_widths[j])
                worst[j] = unexplained_worst(inverse[own, own])
            self._known[subset] = np.array([worst.get(j, 0.0) for j in subset])
        return self._known[subset]

    def _pairwise(self) -> Floats:
        columns = zip(self._problem.columns, self._own_widths, strict=True)
        return largest_correlations(self._problem.gram, [own[:width] for own, width in columns])


class ProbeScreen(Screen):
    """The measure with an allowance for chance.

    The correlation behind it never falls when a feature is added, but the allowance grows. So a subset takes
    its supersets with it only if it fails even with the allowance of the largest of them.
    """

    def __init__(self, probes: Probes, widths: list[int], exempt: Subset) -> None:
        super().__init__(widths, exempt)
        self._probes = probes
        self._correlations: dict[Subset, dict[int, float]] = {}
        self._exact: dict[tuple[int, Subset], float] = {}

    def concurvity(self, subset: Subset) -> Floats:
        return np.array([0.0 if j in self._exempt else self._concurvity(j, subset) for j in subset])

    def floor(self, subset: Subset, within: Subset) -> Floats:
        probes, correlations = self._probes, self._correlations_in(subset)
        total = sum(probes.widths[j] for j in {*subset, *within} - self._exempt)
        floors = {j: probes.beyond_chance(j, r2, total - probes.widths[j]) for j, r2 in correlations.items()}
        return np.array([floors.get(j, 0.0) for j in subset])

    def exceeds(self, subset: Subset, limit: float) -> bool:
        # The figure lies between its floor and the plain correlation, which usually settles it.
        doubtful = [j for j, correlation in self._correlations_in(subset).items() if correlation > limit]
        if doubtful and self.floor(subset, ()).max() > limit:
            return True
        return any(self._concurvity(j, subset) > limit for j in doubtful)

    def _concurvity(self, j: int, subset: Subset) -> float:
        if (j, subset) not in self._exact:
            others = tuple(i for i in subset if i != j and i not in self._exempt)
            self._exact[j, subset] = self._probes.concurvity(j, others)
        return self._exact[j, subset]

    def _correlations_in(self, subset: Subset) -> dict[int, float]:
        if subset not in self._correlations:
            judged = tuple(j for j in subset if j not in self._exempt)
            self._correlations[subset] = dict(zip(judged, self._probes.correlations(judged), strict=True))
        return self._correlations[subset]

    def _pairwise(self) -> Floats:
        return np.maximum(self._probes.pairwise, self._probes.pairwise.T)
