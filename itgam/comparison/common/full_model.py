"""The GAM with every feature, from which several rivals start."""

from dataclasses import replace

from itgam.comparison.common.additive import Additive
from itgam.gam.design import Design
from itgam.gam.fitting import Fit, Solution, solve

#: Below a tenth of a degree of freedom, a smooth has shrunk to a tenth of even its straight line.
MIN_EDF = 0.1


def solve_full(design: Design, select: bool = False) -> Solution:
    """Fit every feature, with automatic basis sizes."""
    return solve(design, tuple(range(len(design.table.features))), select=select)


def without_vanished(design: Design, fit: Fit, min_edf: float) -> Additive:
    """A fit's model, without the terms whose edf is below `min_edf`."""
    model = Additive.of_fit(design, fit)
    kept = [j for j, edf in zip(fit.subset, fit.edfs, strict=True) if edf >= min_edf]
    return replace(model, terms={j: model.terms[j] for j in kept})
