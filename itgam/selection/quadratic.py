"""Least squares on a Gram matrix: what a subset would score, without calling mgcv.

For a Gaussian target the unpenalised fits are exact. For other families they are one step of Fisher
scoring from a reference fit. They only decide what is worth fitting or proving.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from itgam.arrays import Floats, Ints
from itgam.gam.algebra import cross_products, explained, invert_gram, spans, whitened
from itgam.gam.design import Block, Design
from itgam.gam.fisher_scoring import Target
from itgam.gam.fitting import Fit, working_problem
from itgam.gam.random_effects import rough_smoothing
from itgam.gam.table import Subset

_ALIASED = 1e-8  # of a column's sum of squares: if the others leave less of it, it adds nothing


@dataclass(frozen=True, eq=False)
class Quadratic:
    """A weighted least-squares problem in all the features' orthonormal bases, the intercept removed.

    Attributes
    ----------
    sizes : tuple of int
        Each feature's k.
    widths : tuple of int
        Each feature's number of coefficients: with several predictors, each column's in turn.
    penalties : tuple of array or None
        Each feature's penalty on those columns. None where its p-value cannot be bounded.
    gram, moments, total
        X'WX, X'Wz and z'Wz, with the weights scaled to a mean of 1.
    unit : float
        The mean weight.
    baseline : float
        The deviance is about this plus the residual sum of squares.
    shrinkage : dict
        The penalty of a random intercept. Forecasts need it to see the groups' traits; bounds leave it out.
    """

    sizes: tuple[int, ...]
    widths: tuple[int, ...]
    penalties: tuple[Floats | None, ...]
    gram: Floats
    moments: Floats
    total: float
    unit: float
    baseline: float
    shrinkage: dict[int, Floats] = field(default_factory=dict)
    # Searches under other rules ask for many of the same subsets.
    _deviances: dict[Subset, float] = field(default_factory=dict)
    _gains: dict[Subset, tuple[float, list[Floats]]] = field(default_factory=dict)
    _additions: dict[Subset, list[Floats]] = field(default_factory=dict)

    @cached_property
    def columns(self) -> list[Ints]:
        return [np.arange(span.start, span.stop) for span in spans(list(self.widths))]

    def columns_of(self, subset: Subset) -> Ints:
        return np.concatenate([np.arange(0), *(self.columns[j] for j in subset)])

    def of(self, subset: Subset) -> tuple[Floats, Floats]:
        """The Gram matrix and the moments of a subset."""
        columns = self.columns_of(subset)
        return self.gram.take(columns, axis=0).take(columns, axis=1), self.moments[columns]

    def least_deviance(self, subset: Subset) -> float:
        """The deviance of the unpenalised fit, less a margin for rounding."""
        if subset not in self._deviances:
            rss = self.total * (1 - 1e-8) - explained(*self.of(subset))
            self._deviances[subset] = max(0.0, self.baseline + self.unit * rss)
        return self._deviances[subset]

    def gains(self, subset: Subset) -> tuple[float, list[Floats]]:
        """The residual sum of squares, and for each feature what its first 1, 2, ... columns take off it."""
        if subset not in self._gains:
            self._gains[subset] = self._solve(subset)
        return self._gains[subset]

    def additions(self, subset: Subset) -> list[Floats]:
        """For every feature, what its first 1, 2, ... columns would take off a subset's sum of squares."""
        if subset not in self._additions:
            self._additions[subset] = self._add_each(subset)
        return self._additions[subset]

    def _add_each(self, subset: Subset) -> list[Floats]:
        rows = self.columns_of(subset)
        gram, moments = self._shrunk(subset)
        known = whitened(gram, np.column_stack([self.gram[rows], moments]))
        left = self.moments - known[:, -1] @ known[:, :-1]
        gains: list[Floats] = [np.zeros(width) for width in self.widths]
        # Features of one width are stacked, so that LAPACK is entered once for each width.
        for width in set(self.widths) - {0}:
            if group := [j for j, own in enumerate(self.widths) if own == width and j not in subset]:
                columns = np.array([self.columns[j] for j in group])
                parts = known.T[columns]
                blocks = self.gram[columns[:, :, None], columns[:, None, :]] - parts @ parts.mT
                try:
                    roots = np.linalg.cholesky(blocks + _ALIASED * np.eye(width))
                except np.linalg.LinAlgError:  # the subset's own columns are all but dependent
                    roots = np.linalg.cholesky(blocks + _ALIASED**0.25 * np.eye(width))
                scores = np.linalg.solve(roots, left[columns][:, :, None])[:, :, 0]
                for j, own in zip(group, self.unit * np.cumsum(scores**2, axis=1), strict=True):
                    gains[j] = own
        return gains

    def _shrunk(self, subset: Subset) -> tuple[Floats, Floats]:
        gram, moments = self.of(subset)
        if self.shrinkage:
            for j, span in zip(subset, spans([self.widths[j] for j in subset]), strict=True):
                gram[span, span] += self.shrinkage.get(j, 0)
        return gram, moments

    def _solve(self, subset: Subset) -> tuple[float, list[Floats]]:
        gram, moments = self._shrunk(subset)
        inverse = invert_gram(gram)
        coefficients = inverse @ moments
        gains = []
        for span in spans([self.widths[j] for j in subset]):
            if span.stop == span.start + 1:
                gains.append(self.unit * coefficients[span] ** 2 / inverse[span.start, span.start])
                continue
            # Factorising from the wiggliest column back tests each column given the smoother ones.
            factor, failed = lapack.dpotrf(inverse[span, span][::-1, ::-1], lower=True)
            scores = lapack.dtrtrs(factor, coefficients[span][::-1], lower=True)[0] * (not failed)
            gains.append(self.unit * np.cumsum(scores[::-1] ** 2))
        return self.unit * max(self.total - float(moments @ coefficients), 1e-10 * self.total), gains


def linearise(design: Design, reference: Fit | None, sizes: tuple[int, ...]) -> Quadratic:
    """The problem at a reference fit. With none, the rows have equal weights. This runs on a worker."""
    table, j = design.table, design.table.group
    is_coupled = reference is not None and table.family.is_coupled
    problem = (
        _coupled(design, reference, sizes)
        if reference and is_coupled
        else _weighted(design, reference, sizes)
    )
    if j is None:
        return problem
    penalty = (
        design.block(j, sizes[j]).penalties[0] * rough_smoothing(table, table.features[j]) / problem.unit
    )
    return replace(
        problem, shrinkage={j: np.kron(penalty, np.eye(problem.widths[j] // len(penalty))).astype(float)}
    )


def _weighted(design: Design, reference: Fit | None, sizes: tuple[int, ...]) -> Quadratic:
    table = design.table
    weights, response, baseline = np.ones(table.n_rows), np.zeros(table.n_rows), 0.0
    if reference is not None:
        eta, residuals, weights = working_problem(design, reference)
        response = eta - table.offset + residuals
        response -= np.average(response, weights=weights)
        if not table.family.is_least_squares:
            baseline = reference.deviance - float(weights @ residuals**2)
        if reference.shape and table.family.bound:  # which is on the likelihood
            misfit = table.family.misfit(table.y, eta, table.weights, np.array(reference.shape))
            baseline += misfit - reference.deviance
    unit = weights.mean()
    weights = weights / unit
    blocks = [design.block(j, k).orthonormal for j, k in enumerate(sizes)]
    widths = tuple(block.shape[1] for block in blocks)
    products = cross_products(blocks, response, weights)
    products -= np.outer(products[0], products[0] / products[0, 0])
    gram, moments, total = products[1:-1, 1:-1].copy(), products[-1, 1:-1].copy(), products[-1, -1]
    # Under constraints, no term's estimate has the form that the bound on p-values rests on.
    is_free = not table.is_constrained(range(len(sizes)))
    penalties = tuple(_testable_penalty(design.block(j, k)) if is_free else None for j, k in enumerate(sizes))
    return Quadratic(sizes, widths, penalties, gram, moments, total, unit, baseline)


def _coupled(design: Design, reference: Fit, sizes: tuple[int, ...]) -> Quadratic:
    """The second-order expansion of a deviance whose information is no set of weights, in the same form."""
    table, family, count = design.table, design.table.family, design.table.family.n_predictors
    eta, _, weights = working_problem(design, reference)
    blocks = [design.block(j, k).orthonormal for j, k in enumerate(sizes)]
    target = Target(family, table.y, table.weights, table.offset)
    information, moments, total = target.expansion(blocks, (eta.T - table.offset).T)
    places = np.arange(len(moments)).reshape(count, -1).T
    intercepts, terms = places[0], places[1:].ravel()
    gram, moments, level = information[np.ix_(terms, terms)], moments[terms], moments[intercepts]
    if family.has_intercept:
        inverse = np.linalg.pinv(information[np.ix_(intercepts, intercepts)])
        mixed = information[np.ix_(terms, intercepts)]
        gram, moments = gram - mixed @ inverse @ mixed.T, moments - mixed @ inverse @ level
        total -= level @ inverse @ level
    # The expansion can dip below zero, and a sum of squares cannot.
    unit, margin = float(weights.mean()), count * float(table.weights.sum())
    widths = tuple(count * block.shape[1] for block in blocks)
    return Quadratic(
        sizes,
        widths,
        (None,) * len(sizes),
        gram / unit,
        moments / unit,
        (total + margin) / unit,
        unit,
        -margin,
    )


def _testable_penalty(block: Block) -> Floats | None:
    """The penalty of a term that mgcv tests as the bound on p-values assumes. Other terms have None."""
    # Past these condition numbers mgcv's tests drop directions, that of a parametric term much the sooner.
    if not block.penalties:
        return np.zeros_like(block.loadings) if block.condition <= 200 else None
    is_plain_smooth = len(block.penalties) == 1 and 0 < block.basis.n_unpenalised() < block.basis.own_width
    return block.penalties[0] if is_plain_smooth and block.condition <= 1e5 else None
