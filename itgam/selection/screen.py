"""The screen: which subsets cannot be admissible, known without a fit.

Worst concurvity depends on the bases alone, and never falls when a feature is added or a k grows. So a
subset that fails at the first basis sizes fails for good, and so does every superset of it.
"""

from functools import cached_property

import numpy as np

from itgam.arrays import Floats
from itgam.gam.algebra import invert_gram, spans
from itgam.gam.concurvity import worst
from itgam.gam.table import Subset
from itgam.selection.quadratic import Quadratic


class Screen:
    """Worst concurvity of any subset, from the unweighted Gram matrix of the first bases."""

    def __init__(self, problem: Quadratic, own_widths: list[int]) -> None:
        self._problem, self._own_widths = problem, own_widths
        self._known: dict[Subset, Floats] = {}

    def concurvity(self, subset: Subset) -> Floats:
        """Each feature's worst concurvity with the others in the subset."""
        if subset not in self._known:
            inverse = invert_gram(self._problem.of(subset)[0])
            starts = [span.start for span in spans([self._problem.widths[j] for j in subset])]
            own = [slice(start, start + self._own_widths[j]) for j, start in zip(subset, starts, strict=True)]
            self._known[subset] = np.array([worst(inverse[span, span]) for span in own])
        return self._known[subset]

    def width(self, subset: Subset) -> int:
        """The number of coefficients, with the intercept."""
        return 1 + sum(self._problem.widths[j] for j in subset)

    @cached_property
    def pairwise(self) -> Floats:
        """The largest squared canonical correlation of each two features' own columns."""
        own = [
            columns[:width] for columns, width in zip(self._problem.columns, self._own_widths, strict=True)
        ]
        table = np.zeros((len(own), len(own)))
        # Features of one width are stacked, so that LAPACK is entered once for each feature and width.
        for width in set(self._own_widths):
            group = [j for j, columns in enumerate(own) if len(columns) == width]
            stacked = np.array([own[j] for j in group])
            for j, columns in enumerate(own):
                if len(columns) >= width:
                    blocks = self._problem.gram[columns][:, stacked].transpose(1, 0, 2)
                    largest = np.linalg.eigvalsh(blocks.transpose(0, 2, 1) @ blocks)[:, -1]
                    table[j, group] = table[group, j] = largest.clip(0, 1)
        np.fill_diagonal(table, 0)
        return table
