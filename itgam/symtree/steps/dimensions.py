"""Dimensional analysis: the products of the columns that have the target's dimension."""

from itertools import product

import numpy as np

from itgam.symtree import tuning
from itgam.symtree.expression.terms import monomial
from itgam.symtree.state import SearchState
from itgam.symtree.steps.sums import offering_best_sums

#: With these exponents, this many columns make about a quarter of a million products.
_EXPONENTS, _COLUMNS = (0, 1, -1, 2, -2, 3, -3, 4), 6


def run(state: SearchState) -> None:
    """Give the beam the shortest such products, such as m·v² for an energy. Their weights have no unit."""
    units = state.grammar.units
    if units is None:
        return
    columns = [j for j in state.moves.ranking if units.dimensions[j].any()][:_COLUMNS]
    whole = np.array(list(product(_EXPONENTS, repeat=len(columns))), dtype=float)
    exponents = np.vstack([whole, whole / 2])
    matching = exponents[
        np.isclose(exponents @ units.dimensions[columns], units.target_dimension).all(axis=1)
    ]
    shortest = matching[
        np.argsort(np.abs(matching).sum(axis=1) + np.count_nonzero(matching, axis=1), kind="stable")
    ]
    terms = [monomial(zip(columns, row, strict=True)) for row in shortest[: tuning.FEW_ARGUMENTS]]
    with offering_best_sums(state):
        state.beam.run([term] for term in terms if state.grammar.allows(term))
