"""The library of factors f(a·q + b) from which products are built, held as logarithms of their sizes."""

from collections.abc import Sequence

import numpy as np

from itgam.symtree import tuning
from itgam.symtree.expression.free import Free
from itgam.symtree.expression.functions import COS, EXP, IDENTITY, LOG1P, RAMP, SIN, SQRT, TAN, TANH
from itgam.symtree.expression.grammar import Grammar
from itgam.symtree.expression.terms import Sum, Term, Values, applied, variable
from itgam.symtree.numerics.least_squares import Sample
from itgam.symtree.numerics.logarithms import log_sizes
from itgam.symtree.numerics.score import Score

_Z = variable(0)


class FactorLibrary:
    """Every shape on every argument, as it stands and rescaled to at most 1 so that units do not matter.

    Parameters
    ----------
    sample : Sample
    grammar : Grammar
    arguments : sequence of Term
        Monomials, the likeliest first.

    Attributes
    ----------
    directions : ndarray of shape (factors, rows)
    costs : ndarray
    binomials : ndarray
        The positions of the factors 1 + q and 1 − q.
    """

    def __init__(self, sample: Sample, grammar: Grammar, arguments: Sequence[Term]) -> None:
        score, values = Score(sample), sample.values.of_terms(arguments)
        units = np.abs(values[: tuning.RESCALED_ARGUMENTS]).max(axis=1)
        lengths = np.array([score.length(argument) for argument in arguments])
        self._entries: list[tuple[Term, Term, float]] = []
        blocks, costs = [], []
        for shapes, scales in (
            (_shapes(grammar), np.ones(len(values))),
            (_rescaled_shapes(grammar), 1 / units),
        ):
            stacked = Values((values[: len(scales)] * scales[:, None]).reshape(-1, 1))
            blocks.append(log_sizes(stacked.of_terms(shapes)).reshape(-1, sample.n))
            self._entries += [
                (shape, *pair) for shape in shapes for pair in zip(arguments, scales, strict=False)
            ]
            costs += [score.cost(shape) + 2 * lengths[: len(scales)] for shape in shapes]
        self.directions, self.costs = sample.directions(np.vstack(blocks)), np.concatenate(costs)
        # 1 + 1/q is (1 + q)/q, so one of each such pair is enough.
        upright = [i for i, argument in enumerate(arguments) if argument.powers[0][1] > 0]
        self.binomials = np.array(upright + [len(arguments) + i for i in upright], dtype=int)

    def factor(self, position: int) -> Term:
        """The factor at a position."""
        return filled(*self._entries[position])


def _shapes(grammar: Grammar) -> list[Term]:
    shapes = [applied(IDENTITY, _Z, scale, 1) for scale in (1, -1)]
    for function in grammar.functions:
        scales = (1, 0.5, 2, np.pi, 2 * np.pi) if function in (SIN, COS) else (1,)
        shapes += [
            applied(function, _Z, scale) for scale in scales if function not in (SQRT, TAN, LOG1P, RAMP)
        ]
    if EXP in grammar.functions:
        shapes += [applied(IDENTITY, applied(EXP, _Z, rate), sign, 1) for rate in (1, -1) for sign in (1, -1)]
    return shapes


def _rescaled_shapes(grammar: Grammar) -> list[Term]:
    """Shapes with a free scale, for an argument whose greatest size is 1."""
    shapes = [applied(IDENTITY, _Z, Free(scale), 1) for scale in (-0.95, -0.5, 2, 10)]
    if EXP in grammar.functions:
        shapes += [applied(IDENTITY, applied(EXP, _Z, Free(scale)), -1, 1) for scale in (2, 6, -3)]
        # As it stands, the exponential of a column in the thousands overflows.
        shapes.append(applied(EXP, _Z, Free(1)))
    if TANH in grammar.functions:
        shapes.append(applied(TANH, _Z, Free(3)))
    return shapes


def filled(shape: Term, argument: Term, scale: float) -> Term:
    """A shape with ``scale · argument`` in place of its column."""
    factor = shape.factors[0]
    (term,), (weight,), constant = factor.inner
    term, weight = (
        (argument, weight * float(scale)) if term == _Z else (filled(term, argument, scale), weight)
    )
    return Term((), (factor._replace(inner=Sum((term,), (weight,), constant)),))
