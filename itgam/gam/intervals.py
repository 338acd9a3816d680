"""Intervals for a new observation.

It is taken to come from the model's family, with the variance of the estimated mean added to its own.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import block_diag
from scipy.special import ndtr, stdtrit

from itgam.arrays import Floats, Ints
from itgam.gam.algebra import spans
from itgam.gam.families import Family
from itgam.gam.families.distributions import Successes
from itgam.gam.families.links import IDENTITY
from itgam.gam.model import FittedGAM, FittedTerm

# Quantiles are slow to compute, so rows share those of the nearest point of a lattice in η and in the log of
# the variance. A bound then moves with the row's own η, and the width is within about 1% of its exact value.
_ETA_STEP, _VARIANCE_STEP = 0.02, 0.01
_TRIALS_STEP = 0.04  # so up to 25 trials have a point each
_SIDE = 2**20  # of the lattice: more steps than a float's whole range takes, and three such fit in an integer
_LARGEST_ETA = 30  # beyond it a share is 0 or 1 to rounding, and no count is so large
# A curve's columns are read from a table, without those that hold next to none of its variance. That changes
# a standard error by under 1%, and it is itself the lesser part of an interval.
_TABLE_POINTS, _LEAST_VARIANCE = 2048, 1e-3
_ROWS_AT_ONCE = 4096  # their columns stay in the processor's cache


def interval_table(model: FittedGAM, frame: pd.DataFrame, level: float, weights: Floats) -> pd.DataFrame:
    """The ``lower`` and ``upper`` bound of each row. `weights` are precisions, in a family with a scale."""
    family = model.response.family
    if not model.response.trials:
        family.distribution(np.full(1, 0.5), np.full(1, 0.1), model.shape)  # or it refuses, before any work
    values = [term.values(frame, model.is_strict) for term in model.terms]
    eta = model.response.offsets(frame, not model.is_strict) + model.intercept
    for term, x in zip(model.terms, values, strict=True):
        eta += term.effect(x)
    errors = _quick_errors(model, values, len(frame))
    if family.n_nuisance:
        # The spread is estimated too. For a normal target this gives Student's interval exactly.
        level = 2 * ndtr(stdtrit(max(model.n_rows - model.edf, 1), (1 + level) / 2)) - 1
    scale = model.scale / weights if family.has_scale else np.ones(len(eta))
    if model.response.trials:
        bounds = _successes(family, model.response.n_trials(frame), eta, errors, scale, level)
    elif family.link is IDENTITY:
        variance = scale * family.variance(eta, model.shape) + errors**2
        standard = _bounds(family.distribution(np.zeros(1), np.ones(1), model.shape), level, False)
        bounds = eta[:, None] + np.sqrt(variance)[:, None] * standard
    else:
        bounds = _from_lattice(model, eta, errors, scale, level)
    return pd.DataFrame(bounds, frame.index, ["lower", "upper"])


def _quick_errors(model: FittedGAM, values: list[Floats], n_rows: int) -> Floats:
    """The standard errors of η, from each term's `values`, at less than the cost of η itself."""
    quick = [
        _quick_columns(t, model.covariance[span, span])
        for t, span in zip(model.terms, model.spans, strict=True)
    ]
    rotation = block_diag(np.eye(1), *(rotation for rotation, _ in quick))
    # With a square root of the covariance nothing large cancels in the sum, so single precision will do.
    variances, directions = np.linalg.eigh(rotation.T @ model.covariance @ rotation)
    root = (directions * np.sqrt(variances.clip(min=0))).T
    size = np.abs(root).max() or 1.0
    root = (root / size).astype(np.float32)
    errors, matrix = np.empty(n_rows), np.ones((_ROWS_AT_ONCE, len(root)), dtype=np.float32)
    places = spans([rotation.shape[1] for rotation, _ in quick], start=1)
    for start in range(0, n_rows, _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        block = matrix[: len(errors[rows])]
        for (_, read), x, place in zip(quick, values, places, strict=True):
            block[:, place] = read(x[rows])
        parts = root @ block.T
        errors[rows] = np.einsum("ij,ij->j", parts, parts)
    return size * np.sqrt(errors)


def _quick_columns(term: FittedTerm, covariance: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
    """The combinations of a term's columns that matter, and a function that gives them at some values."""
    grid = term.kind.grid(term.basis, _TABLE_POINTS) if term.kind.is_curved else None
    if grid is None or grid.ndim > 1:
        return np.eye(term.basis.width), term.columns
    variances, directions = np.linalg.eigh(covariance)
    parts = (term.columns(term.shown_values(100)) @ directions) ** 2 * variances
    rotation = directions[:, parts.max(axis=0) >= _LEAST_VARIANCE * np.median(parts.sum(axis=1))]
    table, (first, second) = (term.columns(grid) @ rotation).astype(np.float32), term.kind.scaled(grid[:2])

    def read(x: Floats) -> Floats:
        position = (term.kind.scaled(x) - first) / (second - first)
        is_elsewhere = ~((position >= 0) & (position <= len(grid) - 1)) | term.basis.is_code(x)
        position[is_elsewhere] = 0
        columns = table.take(np.rint(position).astype(int), axis=0)
        if is_elsewhere.any():
            columns[is_elsewhere] = term.columns(x[is_elsewhere]) @ rotation
        return columns

    return rotation, read


def _from_lattice(model: FittedGAM, eta: Floats, errors: Floats, scale: Floats, level: float) -> Floats:
    family, link = model.response.family, model.response.family.link
    near = np.rint(eta.clip(-_LARGEST_ETA, _LARGEST_ETA) / _ETA_STEP)
    mean = link.inverse(near * _ETA_STEP)
    dispersion = scale + (errors * link.derivative(mean)) ** 2 / family.variance(mean, model.shape)
    steps = np.rint(np.log(dispersion) / _VARIANCE_STEP)
    cell_of_row, (near, steps) = _cells(near, steps)
    cell_eta = near * _ETA_STEP
    mean = link.inverse(cell_eta)
    variance = np.exp(steps * _VARIANCE_STEP) * family.variance(mean, model.shape)
    bounds = _bounds(family.distribution(mean, variance, model.shape), level, family.is_discrete)
    with np.errstate(divide="ignore"):
        distances = link.apply(bounds) - cell_eta[:, None]
    bounds = link.inverse(eta[:, None] + distances.take(cell_of_row, axis=0))
    return bounds.round() if family.is_discrete else bounds


def _successes(
    family: Family, trials: Floats, eta: Floats, errors: Floats, scale: Floats, level: float
) -> Floats:
    """The same for successes, on a lattice that has the log of the trials too. Few trials stay exact."""
    link, near = family.link, np.rint(eta.clip(-_LARGEST_ETA, _LARGEST_ETA) / _ETA_STEP)
    dispersion = scale + trials * errors**2 * link.derivative(link.inverse(eta))
    steps = np.rint(np.log(dispersion) / _VARIANCE_STEP)
    sizes = np.rint(np.log(trials.clip(min=1)) / _TRIALS_STEP)
    cell_of_row, (near, steps, sizes) = _cells(near, steps, sizes)
    cell_eta = near * _ETA_STEP
    sizes = np.rint(np.exp(sizes * _TRIALS_STEP))
    distribution = Successes(sizes, link.inverse(cell_eta), np.exp(steps * _VARIANCE_STEP))
    distances = link.apply(_bounds(distribution, level, True) / sizes[:, None]) - cell_eta[:, None]
    return np.rint(trials[:, None] * link.inverse(eta[:, None] + distances.take(cell_of_row, axis=0)))


def _cells(*coordinates: Floats) -> tuple[Ints, list[Floats]]:
    """Each row's point of the lattice, and the coordinates of the points that have a row."""
    key = np.zeros(len(coordinates[0]), dtype=np.int64)
    for steps in coordinates:
        key = key * _SIDE + steps.clip(1 - _SIDE / 2, _SIDE / 2 - 1).astype(np.int64)
    cell_of_row, cells = pd.factorize(key)
    a_row = np.empty(len(cells), dtype=int)
    a_row[cell_of_row] = np.arange(len(key))
    return cell_of_row, [steps[a_row] for steps in coordinates]


def _bounds(distribution: Any, level: float, is_discrete: bool) -> Floats:
    """Equal tails where there are two. What a heap at zero keeps out of the lower tail goes to the upper."""
    lower = distribution.ppf((1 - level) / 2)
    below = distribution.cdf(lower - 1 if is_discrete else np.nextafter(lower, -np.inf))
    upper = distribution.ppf(np.minimum(below, (1 - level) / 2) + level)
    if is_discrete:
        # No whole number gives the level exactly. Always rounding outwards would cover 99% of small counts.
        excess, shortfall = (np.abs(distribution.cdf(end) - below - level) for end in (upper, upper - 1))
        upper = np.where((shortfall < excess) & (upper > lower), upper - 1, upper)
    return np.column_stack([lower, upper])
