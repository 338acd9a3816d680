"""Sums of terms that model 1/y, y², 1/y² or log y, and the formulas for y that they give."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from itgam.symtree.budget import Budget
from itgam.symtree.expression.functions import EXP, IDENTITY, LOG, SQRT, Function
from itgam.symtree.expression.operators import Grammar
from itgam.symtree.expression.terms import Sum, wrapped
from itgam.symtree.numerics.least_squares import Sample
from itgam.symtree.numerics.nonlinear import refined
from itgam.symtree.numerics.score import Score
from itgam.symtree.steps.beam import Beam
from itgam.symtree.steps.moves import Moves
from itgam.symtree.steps.products import ProductSearch


class Link(NamedTuple):
    """``y = unit · function(z) ** power``, with a sample whose target is z."""

    function: Function
    power: float
    unit: float
    sample: Sample

    def formula(self, inner: Sum) -> Sum:
        """The formula for y, given one for z."""
        return Sum((wrapped(self.function, inner, self.power),), (self.unit,))


def links(sample: Sample, grammar: Grammar) -> Iterator[Link]:
    """The links that the target's sign and the grammar allow.

    Each row is weighted by (dy/dz)², so that the errors of z are those of y to first order.
    """
    unit = float(np.sqrt(sample.mean(sample.y**2)) * (1 if np.median(sample.y) >= 0 else -1))
    for function, power in ((IDENTITY, -1), (IDENTITY, 0.5), (EXP, 1), (IDENTITY, -0.5)):
        needs = EXP if function == EXP else SQRT if power % 1 else None
        # Noise may push a few small values of a positive law below zero.
        kept = sample.y / unit > 1e-30 if needs else np.abs(sample.y / unit) > 1e-30
        if (needs and needs not in grammar.functions) or kept.sum() < max(8, 0.8 * sample.n):
            continue
        y = sample.y[kept] / unit
        z = np.log(y) if function == EXP else y ** (1 / power)
        slope = y if function == EXP else y / z
        # Where y is near zero its noise is no longer small beside it, and 1/y would dwarf the other rows.
        weights = sample.weights[kept] * (np.minimum(slope**2, 100) if power == 0.5 else slope**2)
        yield Link(function, power, unit, Sample(sample.X[kept], z, weights))


def link_formulas(
    link: Link, grammar: Grammar, ranking: Sequence[int], budget: Budget, width: int
) -> list[Sum]:
    """Formulas for y, from the best sum of monomials of each size for z. For log y, logarithms join them."""
    functions = tuple(f for f in grammar.functions if f == SQRT or (f == LOG and link.function == EXP))
    # A pole of 1/y is a zero of y, so the pole check waits for the whole formula.
    inside = replace(grammar, functions=functions, wide=False, poles="always")
    beam = Beam(Score(link.sample), Moves(inside, ranking, with_logs=link.function == EXP), budget, width)
    beam.search([law] for law in ProductSearch(link.sample, inside, ranking).power_laws())
    sums = [link.sample.fit(terms) for terms in beam.best_sets()[1:]]
    # Only here can the inner intercept be tested: in the formula for y it sets the scale.
    sums += [refined(total._replace(constant=0.0), link.sample) for total in sums if total.constant]
    return [link.formula(total) for total in sums]
