"""Sets of terms that no chain of single steps would reach, for the beam to start from.

The best single term for a sum such as m·u² + m·v² is a compromise like m·u·v, and every small step from there
is a compromise too. Each function here moves many terms at once.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from itgam.arrays import Floats
from itgam.symtree import tuning
from itgam.symtree.expression.grammar import Grammar
from itgam.symtree.expression.terms import Term, monomial
from itgam.symtree.numerics.least_squares import Sample, best_pairs, orthonormal, projection, squared_lengths
from itgam.symtree.numerics.marquardt import levenberg_marquardt
from itgam.symtree.numerics.score import Score


def pruned_back(sample: Sample, grammar: Grammar, pool: Sequence[Term]) -> Iterator[tuple[Term, ...]]:
    """Add far too many terms of `pool`, so that the true ones are among them, then drop the least useful.

    Yields the best of all pairs of short terms, and then the set of each size up to ``grammar.max_terms``.
    """
    sample = sample.at_most(tuning.SIDE_ROWS)
    score = Score(sample)
    directions = sample.directions(sample.values.of_terms(pool))
    costs = np.array([score.cost(term) for term in pool])
    shortest = np.argsort(costs, kind="stable")[: tuning.PAIRED_TERMS]
    for pair in best_pairs(directions[shortest], sample.target, costs[shortest], 3):
        yield tuple(pool[shortest[i]] for i in pair)
    chosen = _forward(sample, directions, costs, lambda i: grammar.is_safe(pool[i]))
    # Eliminating on the triangle of the QR factors makes each step independent of the number of rows.
    basis, triangle = orthonormal(directions[chosen])
    target = basis @ sample.target
    squares = max(float(np.sum((sample.target - target @ basis) ** 2)), sample.floor)
    while chosen:
        if len(chosen) <= grammar.max_terms:
            yield tuple(pool[i] for i in chosen)
        duals = np.linalg.inv(triangle)
        losses = (duals @ target) ** 2 / squared_lengths(duals)
        weakest = int((sample.n * np.log1p(losses / squares) - costs[chosen]).round(4).argmin())
        del chosen[weakest]
        rotation, triangle = orthonormal(np.delete(triangle, weakest, axis=1).T)
        target, squares = rotation @ target, squares + losses[weakest]


def _forward(sample: Sample, directions: Floats, costs: Floats, is_safe: Callable[[int], bool]) -> list[int]:
    chosen: list[int] = []
    basis, residuals = np.empty((0, sample.n)), sample.target
    along, outside = directions @ residuals, squared_lengths(directions)
    while (
        len(chosen) < min(tuning.OVERGROWTH, sample.n // 4)
        and (squares := residuals @ residuals) > sample.floor
    ):
        share = along**2 / np.where(outside > tuning.DEPENDENT, outside, np.inf) / squares
        changes = sample.n * np.log(np.maximum(1 - share, 1e-12))
        best = int((changes + costs / 2).round(4).argmin())
        if changes[best] > -tuning.LEAST_GAIN:
            break
        if is_safe(best):
            new = directions[best] - (basis @ directions[best]) @ basis
            new -= (basis @ new) @ basis
            new /= np.linalg.norm(new)
            overlap, step = directions @ new, residuals @ new
            along, outside, residuals = along - step * overlap, outside - overlap**2, residuals - step * new
            chosen, basis = [*chosen, best], np.vstack([basis, new])
        outside[best] = 0
    return chosen


def with_fitted_exponents(
    sample: Sample, grammar: Grammar, terms: Sequence[Term]
) -> Iterator[tuple[Term, ...]]:
    """Let the exponents of the positive columns vary freely, fit them, and round them."""
    columns = sorted({j for term in terms for j in term.columns if grammar.box.low[j] > 0})
    sample = sample.at_most(tuning.SIDE_ROWS)
    if not 0 < len(terms) * len(columns) <= min(tuning.FITTED_EXPONENTS, sample.n / 4):
        return
    shifts = _exponent_shifts(sample, sample.values.of_terms(terms), np.log(sample.X.T[columns]))
    for steps in (np.ones(len(columns)), np.array([grammar.step(j) for j in columns])):
        moved = []
        for term, shift in zip(terms, shifts, strict=True):
            old = np.array([dict(term.powers).get(j, 0) for j in columns])
            exponents = dict(term.powers) | dict(
                zip(columns, ((old + shift) / steps).round() * steps, strict=True)
            )
            moved.append(Term(monomial(exponents.items()).powers, term.factors))
        yield tuple(term for term in dict.fromkeys(moved) if grammar.allows(term))


def _exponent_shifts(sample: Sample, values: Floats, logs: Floats) -> Floats:
    """Variable projection: the weights are solved for at each trial of the exponents."""
    logs = logs - logs.mean(axis=1, keepdims=True)
    shape = len(values), len(logs)

    def residuals_at(shifts: Floats) -> tuple[Floats, Callable[[], Floats]]:
        columns = np.vstack([np.ones(sample.n), values * np.exp(shifts.reshape(shape) @ logs)]) * sample.root
        weights, basis, residuals = projection(columns, sample.y * sample.root)

        def projected_jacobian() -> Floats:
            rows = ((columns * weights[:, None])[1:, None] * logs).reshape(-1, sample.n)
            return rows - rows @ basis.T @ basis

        return residuals, projected_jacobian

    start = np.zeros(len(values) * len(logs))
    return levenberg_marquardt(residuals_at, start, sample.floor, hasty=True, longest_step=1).reshape(shape)
