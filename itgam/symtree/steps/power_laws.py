"""A single product of powers."""

from itgam.symtree import tuning
from itgam.symtree.numerics.logarithms import PowerLaw
from itgam.symtree.state import SearchState


def run(state: SearchState) -> None:
    """Offer the user's terms, and a power law such as a·b^0.8, with rounded exponents and free ones."""
    law = PowerLaw(state.sample, state.grammar, state.moves.ranking)
    for terms in [*([term] for term in law.rounded_terms()), state.options.start]:
        state.front.offer(state.sample.fit(terms))
    if state.grammar.has_real_exponents and not state.front.is_solved:
        law.columns = law.columns[: tuning.SIDE_COLUMNS]
        state.leads.append(state.front.offer(state.sample.fit([law.free_term()])).formula)
