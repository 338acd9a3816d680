"""A curve of one group in place of a series, beside a plain term that the series has brought to light."""

from itgam.symtree import tuning
from itgam.symtree.expression.numbers import has_free
from itgam.symtree.expression.terms import Sum
from itgam.symtree.numerics.least_squares import squared_lengths
from itgam.symtree.state import SearchState
from itgam.symtree.steps import groups


def run(state: SearchState) -> None:
    """On precise data with no law yet, keep a large monomial and seek one curve for the rest."""
    if not state.grammar.has_real_exponents or state.unexplained > tuning.PRECISE or state.verdict == "law":
        return
    best, sample = state.front.best.formula, state.sample
    plain = [Sum((term,), (weight,)) for term, weight in best.items() if not (term.factors or has_free(term))]
    plain.sort(key=lambda part: -float(squared_lengths(sample.values.of_sum(part) * sample.root)))
    constants = dict.fromkeys([0.0, best.constant])
    largest = plain[: tuning.PEELED_TERMS]
    groups.offer_on(state, [part._replace(constant=constant) for part in largest for constant in constants])
