"""Propose products and ratios of columns that an additive model misses."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
from scipy.special import chdtrc

from itgam.arrays import Floats
from itgam.cluster.jobs import Job, run_all
from itgam.data.columns import Column
from itgam.data.products import Product
from itgam.gam.design import Design
from itgam.gam.encoding import Training
from itgam.gam.fitting import Fit
from itgam.hybrid.product_tests import WAVES, ProductTests
from itgam.selection.fitter import Fitter
from itgam.symtree.expression.intervals import Box
from itgam.symtree.expression.operators import interaction, inverse_interaction
from itgam.symtree.expression.terms import Term, variable

_INTERACTIONS = (16, 4, 4)  # the most that each round proposes
_MERGERS = 12
_MOST_ROWS = 10_000
_CELLS = 1.5e6  # rows × pairs of columns that are tested in full


def propose(
    fitter: Fitter, training: Training, additive: Fit, alpha: float
) -> tuple[dict[Product, Floats], int]:
    """The products and ratios worth adding to the candidates, with their values, and how many were tried."""
    table = training.table
    sources = [training.sources[feature.name] for feature in table.features]
    numeric = {
        j: s
        for j, s in enumerate(sources)
        if isinstance(s, Column)
        and s.kind == "number"
        and not (
            table.features[j].n_codes or table.features[j].kind.direction or table.features[j].kind.cycle
        )
    }
    job = Job("interactions", (additive, list(numeric), alpha), 10)
    ((terms, n_tried),) = run_all(fitter.pool, _promising_terms, [job])
    order = list(training.sources)

    def side(term: Term, exponent: int) -> tuple[Column, ...]:
        return tuple(
            sorted((numeric[j] for j, k in term.powers if k == exponent), key=lambda c: order.index(c.name))
        )

    products = [Product(side(term, 1), side(term, -1)) for term in terms]
    by_name = {feature.name: feature.values for feature in table.features}
    return {product: product.combine(by_name) for product in products}, n_tried


def _promising_terms(
    design: Design, additive: Fit, numeric: list[int], alpha: float
) -> tuple[list[Term], int]:
    """The terms that pass one of two tests, each at `alpha` divided by the number of terms tried.

    An interaction explains what no sum of the columns' own effects can. A merger does the work of two
    columns better than either, which leaves room under the concurvity limit for other features. Where
    there is no interaction, the table is additive for all that is known, and nothing is proposed.
    """
    X = np.array([f.values if f.kind.n_columns == 1 else f.values[:, 0] for f in design.table.features]).T
    box = Box(np.array([np.nanmin(X, axis=0), np.nanmax(X, axis=0)]))
    by_pair = {
        pair: [term for term in _terms_of(*pair) if box.is_finite(term)] for pair in combinations(numeric, 2)
    }
    n_tried = sum(map(len, by_pair.values()))
    test = ProductTests(design, additive, X[:_MOST_ROWS])  # the rows are in a shuffled order
    pairs = test.likeliest_pairs(list(by_pair), int(_CELLS / len(test.residuals)))

    def significant(statistics_of: Callable[..., dict[Term, float]], degrees: int) -> list[Term]:
        chi2 = {term: value for pair in pairs for term, value in statistics_of(pair, by_pair[pair]).items()}
        passing = (term for term in chi2 if chdtrc(degrees, max(chi2[term], 0)) < alpha / n_tried)
        return sorted(passing, key=lambda term: -chi2[term])

    found: list[Term] = []
    for quota in _INTERACTIONS:
        if not (terms := significant(test.interaction_statistics, WAVES)):
            break
        found += [term for term in terms if term not in found][:quota]
        test.absorb(test.waves(terms[0]))  # so that the strongest cannot hide a weaker one
    if found:
        found += [term for term in significant(test.merger_statistics, 1) if term not in found][:_MERGERS]
    return found, n_tried


def _terms_of(a: int, b: int) -> list[Term]:
    columns = [variable(a), variable(b)]
    # A square is no news to a smooth.
    return [term for term in interaction(columns) + inverse_interaction(columns) if len(term.powers) == 2]
