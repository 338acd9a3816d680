"""Growing a formula from the inside: one more term in a factor's argument, or in a new denominator."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from itgam.arrays import Floats
from itgam.symtree.expression.functions import EXP, IDENTITY, Function
from itgam.symtree.expression.operators import interaction, inverse_interaction
from itgam.symtree.expression.terms import ONE, Sum, Term, collected, variable, wrapped
from itgam.symtree.front import Fit, Front
from itgam.symtree.numerics.least_squares import gains, orthonormal, squared_lengths
from itgam.symtree.numerics.nonlinear import constants_of, free_constants, slopes
from itgam.symtree.steps.moves import Moves

_MAX_COLUMNS = 6

#: A sum inside a formula, and the function that writes the formula with another sum in its place.
Site = tuple[Sum, Callable[[Sum], Sum]]


def grown(fit: Fit, front: Front, moves: Moves, count: int) -> list[Sum]:
    """The `count` formulas with one more constant whose first Gauss-Newton step promises the best score."""
    sample, score, formula = front.sample, front.score, fit.formula
    basis, _ = orthonormal(slopes(formula, sample.values, free_constants(formula)) * sample.root)
    residuals = sample.residuals(formula)
    residuals = residuals - (basis @ residuals) @ basis
    squares, options = residuals @ residuals, []
    for inner, rebuild in _sites(formula, front):
        terms = _additions(inner, moves)
        columns = sample.values.of_terms(terms) * _slope(inner, rebuild, front) * sample.root
        lengths = np.sqrt(squared_lengths(columns))
        columns = np.where((np.isfinite(lengths) & (lengths > 0))[:, None], columns / lengths[:, None], 0)
        choices: list[tuple[tuple[int, ...], Any]] = [
            ((i,), gain) for i, gain in enumerate(gains(columns, basis, residuals))
        ]
        for pair in _quadratics(terms, inner):
            plane, _ = orthonormal(columns[pair,] - columns[pair,] @ basis.T @ basis)
            choices.append((pair, squared_lengths(plane @ residuals)))
        costs = [score.cost(ONE if term in inner.terms else term) for term in terms]
        forecasts = sample.n * np.log(
            np.maximum(1 - np.array([gain for _, gain in choices]) / squares, 1e-12)
        )
        forecasts = (forecasts + [sum(costs[i] for i in added) for added, _ in choices]).round(3)
        for k in np.argsort(forecasts, kind="stable")[:2]:
            if forecasts[k] < -4:
                # A nudge is enough to mark a constant as free. The fit then moves it.
                nudges = [(terms[i], 1e-4 * np.sqrt(squares) / lengths[i]) for i in choices[k][0]]
                options.append((forecasts[k], rebuild(collected([*inner.items(), *nudges], inner.constant))))
    options.sort(key=lambda option: option[0])
    tidied = ((formula, front.tidy(formula)) for _, formula in options)
    grammar = front.grammar
    fitting = (
        f for f, tidy in tidied if tidy.size <= grammar.max_terms + 1 and all(map(grammar.spells, tidy.terms))
    )
    return list(islice(fitting, count))


def _quadratics(terms: list[Term], inner: Sum) -> list[tuple[int, ...]]:
    """The positions of x and x², which must come together to make a peak away from zero."""
    new = {term: i for i, term in enumerate(terms) if term not in inner.terms}
    columns = [term for term in new if len(term.powers) == 1 and term.powers[0][1] == 1 and not term.factors]
    return [(new[term], new[term.times(term)]) for term in columns if term.times(term) in new]


def _slope(inner: Sum, rebuild: Callable[[Sum], Sum], front: Front) -> Floats:
    """The derivative of the formula by the constant of one of its sums."""
    marked = rebuild(inner._replace(constant=_Marked(inner.constant)))
    wanted = np.array([isinstance(value, _Marked) for value in constants_of(marked)])
    return slopes(marked, front.sample.values, wanted)[0]


class _Marked(float):
    """A constant that can be found again among the others."""


def _additions(inner: Sum, moves: Moves) -> list[Term]:
    columns = [variable(j) for j in moves.ranking[:_MAX_COLUMNS]]
    plain = [term for term in inner.terms if not term.factors]
    terms = [*inner.terms, *columns, *interaction(columns), *inverse_interaction(columns)]
    terms += [term.times(column, k) for term in [ONE, *plain] for column in columns for k in (1, -1)]
    grammar = moves.grammar
    return [ONE, *(term for term in dict.fromkeys(terms) if grammar.spells(term) and grammar.is_safe(term))]


def _sites(formula: Sum, front: Front) -> Iterator[Site]:
    yield from _inner_sites(formula)
    if not formula.terms:
        return
    # Multiplying by 1/(1 + 0) or by exp(0) changes nothing, and opens a new sum.
    whole = wrapped(IDENTITY, formula)
    yield Sum(constant=1.0), lambda inner: Sum((whole.times(wrapped(IDENTITY, inner, -1)),), (1.0,))
    for i, term in enumerate(formula.terms if formula.size <= 3 else ()):
        yield Sum(constant=1.0), partial(_with_factor, formula, i, term, IDENTITY, -1)
        if EXP in front.grammar.functions:
            yield Sum(), partial(_with_factor, formula, i, term, EXP, 1)


def _inner_sites(total: Sum) -> Iterator[Site]:
    yield total, lambda inner: inner
    for i, term in enumerate(total.terms):
        for k, (function, argument, power) in enumerate(term.factors):
            rest = term.without(k)
            outer = partial(_with_factor, total, i, rest, function, power)
            for inner, rebuild in _inner_sites(argument):
                yield inner, partial(_composed, outer, rebuild)


def _composed(outer: Callable[[Sum], Sum], inner: Callable[[Sum], Sum], total: Sum) -> Sum:
    return outer(inner(total))


def _with_factor(total: Sum, i: int, rest: Term, function: Function, power: float, inner: Sum) -> Sum:
    """The sum with ``rest · function(inner) ** power`` as its term number `i`."""
    term = Term(rest.powers, rest.factors + wrapped(function, inner, power).factors)
    return total.with_term(i, term)
