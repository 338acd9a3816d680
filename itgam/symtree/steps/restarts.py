"""Sets of terms that no chain of single steps would reach, for the beam to start from.

The best single term for a sum such as m·u² + m·v² is a compromise like m·u·v, and every small step from there
is a compromise too. Each function here moves many terms at once.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from itgam.arrays import Floats
from itgam.symtree.expression.operators import Grammar
from itgam.symtree.expression.terms import Term, monomial
from itgam.symtree.numerics.least_squares import DEPENDENT, Sample, best_pairs, orthonormal, squared_lengths
from itgam.symtree.numerics.score import Score

_ROWS = 500
_MAX_PAIRED = 400
_OVERGROWTH = 50
_MAX_EXPONENTS = 40


def pruned_back(sample: Sample, grammar: Grammar, pool: Sequence[Term]) -> Iterator[tuple[Term, ...]]:
    """Add far too many terms of `pool`, so that the true ones are among them, then drop the least useful.

    Yields the best of all pairs of short terms, and then the set of each size up to ``grammar.max_terms``.
    """
    sample = sample.at_most(_ROWS)
    score = Score(sample)
    directions = sample.directions(sample.values.of_terms(pool))
    costs = np.array([score.cost(term) for term in pool])
    shortest = np.argsort(costs, kind="stable")[:_MAX_PAIRED]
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
    while len(chosen) < min(_OVERGROWTH, sample.n // 4) and (squares := residuals @ residuals) > sample.floor:
        share = along**2 / np.where(outside > DEPENDENT, outside, np.inf) / squares
        changes = sample.n * np.log(np.maximum(1 - share, 1e-12))
        best = int((changes + costs / 2).round(4).argmin())
        if changes[best] > -4:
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
    """Let the exponents of the positive columns vary freely, fit them by Gauss-Newton, and round them."""
    columns = sorted({j for term in terms for j in term.columns if grammar.box.low[j] > 0})
    sample = sample.at_most(_ROWS)
    if not 0 < len(terms) * len(columns) <= min(_MAX_EXPONENTS, sample.n / 4):
        return
    shifts = _exponent_shifts(sample, sample.values.of_terms(terms), np.log(sample.X.T[columns]))
    for steps in (np.ones(len(columns)), np.array([grammar.step(j) for j in columns])):
        moved = []
        for term, shift in zip(terms, shifts, strict=True):
            old = np.array([dict(term.powers).get(j, 0) for j in columns])
            moved.append(
                term.times(monomial(zip(columns, ((old + shift) / steps).round() * steps - old, strict=True)))
            )
        yield tuple(term for term in dict.fromkeys(moved) if grammar.spells(term))


def _exponent_shifts(sample: Sample, values: Floats, logs: Floats) -> Floats:
    """Variable projection: the weights are solved for at each trial of the exponents."""
    logs = logs - logs.mean(axis=1, keepdims=True)

    def fitted(shifts: Floats) -> tuple[Floats, Floats, Floats]:
        columns = values * np.exp(shifts @ logs)
        basis, _ = orthonormal(sample.directions(columns.copy()))
        return columns, basis, sample.target - (basis @ sample.target) @ basis

    shifts, damping = np.zeros((len(values), len(logs))), 1e-3
    columns, basis, residuals = fitted(shifts)
    for _ in range(20):
        jacobian = ((columns * sample.regress(columns)[0][:, None])[:, None] * logs).reshape(-1, sample.n)
        jacobian = (jacobian - sample.mean(jacobian)[:, None]) * sample.root
        jacobian -= jacobian @ basis.T @ basis
        gram, squares = jacobian @ jacobian.T, residuals @ residuals
        if not 0 < gram.trace() < np.inf:
            break
        for _ in range(6):
            ridge = (damping * squares + 1e-14 * gram.trace()) * np.eye(len(gram))
            step = np.linalg.solve(gram + ridge, jacobian @ residuals).reshape(shifts.shape)
            step /= max(1, np.abs(step).max())
            trial = fitted(shifts + step)
            if trial[2] @ trial[2] < squares:
                break
            damping *= 8
        else:
            break
        shifts, (columns, basis, residuals), damping = shifts + step, trial, damping / 4
        if np.abs(step).max() < 0.02 or residuals @ residuals > (1 - 1 / sample.n) * squares:
            break
    return shifts
