"""A curve or a surface of a GAM, and how well a formula stands in for it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri
from scipy.stats import rankdata

from itgam.arrays import Floats, Ints
from itgam.gam.fisher_scoring import Target
from itgam.gam.model import FittedGAM, standard_errors
from itgam.gam.tables import Z_95
from itgam.symtree.expression.terms import Sum, Values

#: Of the null deviance. A model has about four curves, and should lose under 0.01 of R² with them all.
MOST_LOSS = 0.002
# On a long table a band is thinner than a drawn line. A formula outside it will still do if it loses no more
# than this share of the model's own deviance, and misses no more than this share of the curve's variance.
_SLIGHT_LOSS, _SLIGHT_MISS = 0.002, 0.02
_LEVEL = 0.01  # how often the true curve itself would be found too far from the smooth
_MONOTONE = 0.01  # of its range: a curve that turns back by less looks monotone in its plot
# Between and beside the rows, a formula may stray by this many standard errors and this share of the curve's
# range. The share leaves room for a logarithm, whose steep end a smooth flattens.
_STRAY_ERRORS, _STRAY_SHARE = 3, 0.25
# Of its range, however wide the band: more lets a curve gain a hump. A surface's corners hold no rows at all.
_MOST_FOR_ERRORS = {1: 0.25, 2: 1}
_CELLS = {1: (300, 100), 2: (16, 10)}  # by the number of columns: how many of equal rows, and of equal width


class Fidelity(NamedTuple):
    """How closely a formula follows a term.

    Attributes
    ----------
    distance : float
        The root mean square distance at the rows, in half-widths of the 95% band.
    within_band : float
        The share of the rows at which it is inside that band.
    loss : float
        The share of the null deviance that it is expected to lose in new rows.
    """

    distance: float
    within_band: float
    loss: float

    @property
    def follows(self) -> bool:
        return self.distance <= 1 and self.loss <= MOST_LOSS


class Cells(NamedTuple):
    """Neighbouring rows taken together: a middle row, the effect there, and the mean residual."""

    X: Floats
    effect: Floats
    residuals: Floats
    weights: Floats
    counts: Ints


@dataclass(frozen=True, eq=False)
class Effect:
    """A term's effect in some training rows.

    Attributes
    ----------
    values, errors : array
        The effect, and its standard error.
    target : Target
        Its offset is the GAM's whole linear predictor.
    edf : float
    """

    model: FittedGAM
    values: Floats
    errors: Floats
    target: Target
    edf: float

    @cached_property
    def working(self) -> tuple[Floats, Floats]:
        """The GAM's working residuals and weights."""
        return self.target.linearise(np.zeros(len(self.values)))

    @cached_property
    def _deviance(self) -> float:
        return float(self.target.deviances(np.zeros(len(self.values))).sum())

    def constant_for(self, fitted: Floats) -> float:
        """What to add to a formula with these values, to bring it nearest to the effect."""
        return float(np.average(self.values - fitted, weights=self.working[1] + np.finfo(float).tiny))

    def fidelity(self, fitted: Floats, n_numbers: int) -> Fidelity:
        """That of a formula with these values, and with this many fitted numbers."""
        gaps = fitted - self.values
        widths = (gaps - np.average(gaps, weights=self.errors**-2.0)) / (Z_95 * self.errors)
        rise = self.target.deviances(gaps + self.constant_for(fitted)).sum() - self._deviance
        # As in Mallows' Cp, each further degree of freedom of the GAM flatters it in its own rows.
        optimism = 2 * self.model.scale * max(self.edf - n_numbers, 0)
        loss = np.maximum(rise - optimism, 0) / (self.model.null_deviance or 1)
        return Fidelity(float(np.sqrt(np.mean(widths**2))), float(np.mean(np.abs(widths) <= 1)), float(loss))


@dataclass(frozen=True, eq=False)
class Curve:
    """An effect along one column, or over two.

    Attributes
    ----------
    effect : Effect
    X : array (rows, columns)
    grid, grid_effect, grid_errors : array
        Points from one end of the range to the other, with the effect and its standard error.
    imposed : int
        1 if the term was made to rise, and −1 if to fall.
    period : float or None
        That of a cyclic term.
    may_be_flat : bool
        Whether a formula with no terms is allowed.
    """

    effect: Effect
    X: Floats
    grid: Floats
    grid_effect: Floats
    grid_errors: Floats
    imposed: int
    period: float | None
    may_be_flat: bool

    @cached_property
    def direction(self) -> int:
        """1 if a formula must never fall, because the curve does not, and −1 if it must never rise."""
        if self.imposed or self.period or self.X.shape[1] > 1:
            return self.imposed
        x = self.grid[:, 0]
        first, last = np.searchsorted(x, self.X.min(), "right") - 1, np.searchsorted(x, self.X.max())
        path = self.grid_effect[max(int(first), 0) : int(last) + 1]
        sign = 1 if path[-1] > path[0] else -1
        turned_back = (np.maximum.accumulate(sign * path) - sign * path).max()
        return sign if turned_back <= _MONOTONE * np.ptp(path) else 0

    @cached_property
    def cells(self) -> Cells:
        """A few hundred points that stand for the rows. A sparse tail keeps points of its own."""
        (by_rank, by_width), n_rows = _CELLS[self.X.shape[1]], len(self.X)
        keys = []
        for x in self.X.T:
            keys.append((rankdata(x, "ordinal") - 1) * by_rank // n_rows)
            keys.append((x - x.min()) / (np.ptp(x) or 1) * by_width // 1)
        cell, counts = np.unique(np.column_stack(keys), axis=0, return_inverse=True, return_counts=True)[1:]
        middle = np.lexsort((self.X[:, 0], cell))[np.cumsum(counts) - (counts + 1) // 2]
        residuals, weights = self.effect.working
        totals = np.bincount(cell, weights) + np.finfo(float).tiny
        means = np.bincount(cell, weights * residuals) / totals
        return Cells(self.X[middle], self.effect.values[middle], means, totals, counts)

    def values(self, total: Sum) -> Floats:
        """A formula's values at the rows."""
        return Values(self.X).of_sum(total)

    def keeps_shape(self, on_grid: Floats, fitted: Floats) -> bool:
        """Whether a formula is monotone if the curve is, and stays near it where there are no rows."""
        span = np.ptp(self.grid_effect)
        if not (np.isfinite(on_grid).all() and np.isfinite(fitted).all()):
            return False
        if (self.direction * np.diff(on_grid) < -1e-12 * span).any():
            return False
        stray = np.abs(on_grid + self.effect.constant_for(fitted) - self.grid_effect)
        for_errors = np.minimum(_STRAY_ERRORS * self.grid_errors, _MOST_FOR_ERRORS[self.X.shape[1]] * span)
        return bool((stray <= for_errors + _STRAY_SHARE * span).all())

    def will_do(self, fitted: Floats, fidelity: Fidelity) -> bool:
        """Whether a formula is so near that no longer one is wanted."""
        effect, model = self.effect, self.effect.model
        # The true curve is about one standard error away on average, by a χ² on the smooth's edf.
        near = np.sqrt(chdtri(effect.edf + 1, _LEVEL) / (effect.edf + 1)) / Z_95
        is_slight = fidelity.loss * model.null_deviance <= _SLIGHT_LOSS * model.deviance and np.var(
            fitted - effect.values
        ) <= _SLIGHT_MISS * np.var(effect.values)
        return bool(fidelity.loss <= MOST_LOSS and (fidelity.distance <= min(near, 1) or is_slight))


def band(model: FittedGAM, position: int, x: Floats) -> Floats:
    """A term's standard error with the intercept's, without which a straight line's band has a waist of 0."""
    columns, (distinct, index) = np.r_[0, model.spans[position]], np.unique(x, axis=0, return_inverse=True)
    matrix = np.column_stack([np.ones(len(distinct)), model.terms[position].basis(distinct)])
    return standard_errors(matrix, model.covariance[columns][:, columns])[index].clip(min=1e-150)
