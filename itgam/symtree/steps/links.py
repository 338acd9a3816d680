"""Sums of terms that model 1/y, y², 1/y² or log y, and the formulas for y that they give."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from itgam.symtree import tuning
from itgam.symtree.beam.moves import Moves
from itgam.symtree.beam.search import Beam
from itgam.symtree.budget import Budget
from itgam.symtree.expression.free import Free
from itgam.symtree.expression.functions import EXP, IDENTITY, LOG, SQRT, Function
from itgam.symtree.expression.grammar import Grammar
from itgam.symtree.expression.terms import Sum, wrapped
from itgam.symtree.numerics.least_squares import Sample
from itgam.symtree.numerics.logarithms import PowerLaw
from itgam.symtree.numerics.nonlinear import refitted
from itgam.symtree.numerics.score import Score
from itgam.symtree.state import SearchState


def run(state: SearchState) -> None:
    """Offer a reciprocal, a root or an exponential of a sum, such as m·√(u² + v²)."""
    if not state.grammar.wide:
        return
    ranking = state.moves.ranking[: tuning.SIDE_COLUMNS]
    for inverse in _inverses(state.sample.at_most(tuning.SIDE_ROWS), state.grammar):
        if not state.front.is_solved and (inverse.power % 1 == 0 or state.is_thorough):
            width = max(state.options.width // 2, 1) if state.is_thorough else 1
            formulas = _formulas(inverse, state.grammar, ranking, state.budget, width)
            state.offer_best(formulas, tuning.LINKS_OFFERED)
            state.leads += formulas[: tuning.SHORT_LEADS]


class _Inverse(NamedTuple):
    """``y = unit · function(z) ** power``, with a sample whose target is z."""

    function: Function
    power: float
    unit: float
    sample: Sample

    def formula(self, inner: Sum) -> Sum:
        """The formula for y, given one for z."""
        return Sum((wrapped(self.function, inner, self.power),), (Free(self.unit),))


def _inverses(sample: Sample, grammar: Grammar) -> Iterator[_Inverse]:
    """The links that the target's sign and the grammar allow.

    Each row is weighted by (dy/dz)², so that the errors of z are those of y to first order.
    """
    unit = float(np.sqrt(sample.mean(sample.y**2)) * (1 if np.median(sample.y) >= 0 else -1))
    is_even = sample.weights.max() < 10 * np.median(sample.weights)
    for function, power in ((IDENTITY, -1), (IDENTITY, 0.5), (EXP, 1), (IDENTITY, -0.5)):
        needs = EXP if function == EXP else SQRT if power % 1 else None
        # Noise may push a few small values of a positive law below zero.
        kept = sample.y / unit > 1e-30 if needs else np.abs(sample.y / unit) > 1e-30
        if (needs and needs not in grammar.functions) or kept.sum() < max(
            8, tuning.LEAST_SHARE_OF_ONE_SIGN * sample.n
        ):
            continue
        y = sample.y[kept] / unit
        z = np.log(y) if function == EXP else y ** (1 / power)
        slope = y if function == EXP else y / z
        # With equal errors, a y near zero is mostly noise, and would outweigh the other rows of y².
        weights = sample.weights[kept] * (np.minimum(slope**2, 100) if power == 0.5 and is_even else slope**2)
        yield _Inverse(function, power, unit, Sample(sample.X[kept], z, weights))


def _formulas(
    inverse: _Inverse, grammar: Grammar, ranking: Sequence[int], budget: Budget, width: int
) -> list[Sum]:
    """Formulas for y, from the best sum of monomials of each size for z. For log y, logarithms join them."""
    functions = tuple(f for f in grammar.functions if f == SQRT or (f == LOG and inverse.function == EXP))
    # A pole of 1/y is a zero of y, so the pole check waits for the whole formula.
    inside = replace(grammar, functions=functions, wide=False, poles="always")
    beam = Beam(
        Score(inverse.sample), Moves(inside, ranking, with_logs=inverse.function == EXP), budget, width
    )
    beam.search([law] for law in PowerLaw(inverse.sample, inside, ranking).rounded_terms())
    sums = [inverse.sample.fit(terms) for terms in beam.best_sets()[1:]]
    # Only here can the inner intercept be tested: in the formula for y it sets the scale.
    sums += [refitted(total._replace(constant=0.0), inverse.sample) for total in sums if total.constant]
    return [inverse.formula(total) for total in sums]
