"""An additive model as plain arrays: what most of the methods learn."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from itgam.arrays import Floats
from itgam.gam.design import Design
from itgam.gam.families import Family
from itgam.gam.fitting import Fit
from itgam.gam.table import Subset

Columns = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Additive:
    """An intercept and one effect for each feature.

    Attributes
    ----------
    terms : dict
        For each feature, the function that gives its columns at some values, and their coefficients.
    sizes : dict
        Each feature's k, if mgcv fitted it.
    tuning : dict
        What the method chose besides the features, such as the number of steps.
    warnings : tuple of str
        Those of mgcv.
    """

    family: Family
    intercept: float
    terms: Mapping[int, tuple[Columns, Floats]]
    sizes: Mapping[int, int] = field(default_factory=dict)
    tuning: Mapping[str, float] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()

    @classmethod
    def of_fit(cls, design: Design, fit: Fit) -> Self:
        """The model that mgcv fitted."""
        coefficients = np.array(fit.coefficients)
        positions = design.spans(fit.sizes)
        terms = {
            j: (design.basis(j, k), coefficients[span])
            for (j, k), span in zip(fit.sizes.items(), positions, strict=True)
        }
        return cls(design.table.family, fit.coefficients[0], terms, fit.sizes, warnings=tuple(fit.warnings))

    @property
    def subset(self) -> Subset:
        return tuple(sorted(self.terms))

    def effect(self, j: int, values: Floats) -> Floats:
        """Feature `j`'s part of the linear predictor."""
        columns, coefficients = self.terms[j]
        distinct, index = np.unique(values, return_inverse=True)
        return (columns(distinct) @ coefficients)[index]

    def mean(self, values: Mapping[int, Floats], n_rows: int) -> Floats:
        """The expected target."""
        eta = sum((self.effect(j, values[j]) for j in self.terms), np.full(n_rows, self.intercept))
        return self.family.link.inverse(eta)
