"""Links again, on data without noise, with logarithms among the terms.

Over a narrow range a logarithm is close to a few powers, and a stepwise search takes those. A regression on
a whole library at once is exact if the library holds the law, and then gives every other term no weight.
"""

from itertools import product

import numpy as np

from itgam.symtree import tuning
from itgam.symtree.expression.functions import LOG
from itgam.symtree.expression.terms import ONE, Term, applied, monomial, variable
from itgam.symtree.numerics.least_squares import Sample, solved, squared_lengths
from itgam.symtree.numerics.links import links_for
from itgam.symtree.state import SearchState

#: A term with less than this share of the largest weight has only the rounding errors of the regression.
_NO_WEIGHT = 1e-6


def run(state: SearchState) -> None:
    """Offer the likes of x/(log x − c) and 1/(a + b·log x + c·log³x), if one is exact."""
    if not state.grammar.wide or LOG not in state.grammar.functions or state.unexplained > tuning.VERY_CLOSE:
        return
    library = _library(state)
    for link in links_for(state.sample.at_most(tuning.SIDE_ROWS), state.grammar):
        terms = [] if state.front.is_solved else _exact_terms(link.sample, library)
        if 0 < len(terms) <= state.grammar.max_terms:
            state.budget.spend()
            state.front.offer(link.formula(link.sample.fit(terms)))


def _exact_terms(sample: Sample, library: list[Term]) -> list[Term]:
    """The terms that have weight in an exact regression on the library's first terms, if any is exact."""
    # With many rows to spare, no fit is exact by chance.
    library = library[: 2 * sample.n // 3]
    directions, kept = sample.directions(sample.values.of_terms(library)), []
    # The fewer the terms, the less rounding blurs their weights.
    while len(directions):
        weights = solved(directions, sample.target)
        if squared_lengths(sample.target - weights @ directions) > sample.floor:
            break
        kept = np.flatnonzero(np.abs(weights) > _NO_WEIGHT * np.abs(weights).max()).tolist()
        directions = directions[: 3 * len(directions) // 4]
    return [library[i] for i in kept]


def _library(state: SearchState) -> list[Term]:
    """Products and ratios of the leading columns, alone and times a logarithm, the shortest first."""
    columns = state.moves.ranking[: tuning.FEW_COLUMNS + 1]
    logs = [applied(LOG, variable(j)) for j in columns if state.grammar.box.low[j] > 0]
    exponents = (0, 1, -1, 2, -2) if len(columns) <= 2 else (0, 1, -1)
    monomials = [monomial(zip(columns, ks, strict=True)) for ks in product(exponents, repeat=len(columns))]
    terms = [term.times(factor) for factor in [ONE, *logs] for term in monomials]
    terms += [ONE.times(log, power) for log in logs for power in (2, 3)]
    return sorted(filter(state.grammar.allows, terms), key=state.front.judge.score.length)
