"""How often each term of a formula would keep its place in other samples of the same size."""

import numpy as np

from itgam.arrays import Floats
from itgam.symtree import tuning
from itgam.symtree.beam.moves import Moves, by_relevance
from itgam.symtree.expression.terms import Sum, Term, variable
from itgam.symtree.judge import Judge
from itgam.symtree.numerics.least_squares import gains, least, orthonormal


def stability(formula: Sum, judge: Judge) -> Floats:
    """For each term, the share of bootstrap samples in which it beats being dropped and its nearest rivals.

    The other terms stay. Each rival is fitted once and its rows' errors are resampled, which is far quicker
    than searching again and somewhat more hopeful.
    """
    if not formula.terms or judge.scored(formula).is_exact:
        return np.ones(len(formula.terms))
    sample, score = judge.sample.at_most(tuning.RESAMPLED_ROWS), judge.score
    moves, rng = Moves(judge.grammar, by_relevance(sample)), np.random.default_rng(0)
    counts = rng.multinomial(sample.n, np.full(sample.n, 1 / sample.n), tuning.RESAMPLES)
    own, shares = sample.directions(sample.values.of_terms(formula.terms)), []
    for i, term in enumerate(formula.terms):
        basis, _ = orthonormal(np.delete(own, i, axis=0))
        without = sample.target - (basis @ sample.target) @ basis
        terms = [term, *_rivals(term, moves)]
        directions = sample.directions(sample.values.of_terms(terms))
        # Leaving rows out charges 2 for a weight.
        costs = np.array([score.cost(one) + 2 for one in terms])
        scores = (
            sample.n * np.log(np.maximum(without @ without - gains(directions, basis, without), sample.floor))
            + costs
        )
        nearest = [0, *(k for k in least(scores, tuning.RIVALS) if k and judge.grammar.is_safe(terms[k]))]
        outside = directions[nearest] - directions[nearest] @ basis.T @ basis
        weights = np.nan_to_num(outside @ without / (outside**2).sum(axis=1))
        errors = np.vstack([without - weights[:, None] * outside, without])
        resampled = sample.n * np.log(counts @ (errors**2).T + sample.floor) + np.r_[costs[nearest], 0]
        shares.append(np.mean(resampled[:, 0] <= resampled.min(axis=1) + 1e-6))
    return np.array(shares)


def _rivals(term: Term, moves: Moves) -> list[Term]:
    """The terms one step away, and those with another column in place of one of the term's."""
    leading = moves.ranking[: tuning.PAIRED_COLUMNS]
    terms = [*moves.near(term), *map(variable, leading)]
    terms += [term.times(variable(j), k) for j in leading[: tuning.SIDE_COLUMNS] for k in (1, -1)]
    terms += [term.without_column(j).times(variable(other), k) for j, k in term.powers for other in leading]
    return [rival for rival in dict.fromkeys(terms) if rival != term and moves.grammar.allows(rival)]
