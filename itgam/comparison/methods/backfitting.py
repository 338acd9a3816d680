"""Backfitting that selects each term and its smoothness as it goes (Belitz and Lang 2008)."""

from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh
from scipy.optimize import brentq

from itgam.arrays import Floats
from itgam.checks import check_number
from itgam.comparison.common.additive import Additive
from itgam.comparison.common.solvers import (
    corrected_aic,
    penalised_fit,
    solve_symmetric,
)
from itgam.comparison.common.splines import model_matrix, penalty_of, rival_basis
from itgam.comparison.method import Method
from itgam.gam.algebra import spans
from itgam.gam.basis import Basis
from itgam.gam.design import Design
from itgam.gam.fisher_scoring import LinearFit, NormalEquations, Target, normal_equations
from itgam.gam.table import Table

_MAX_CYCLES = 50  # the choices settle in a few cycles; this ends a search that does not
# The range of log λ to search, with λ in units of a term's mean diagonal of X′WX.
_LOG_PENALTIES = (-14, 16)


class Option(NamedTuple):
    """One form of a term: its degrees of freedom, and each column's penalty. An infinite one removes it."""

    df: int
    penalties: Floats


class Backfitted(NamedTuple):
    """Where one search ends: its corrected AIC, each term's degrees of freedom, and the coefficients."""

    aic: float
    dfs: list[int]
    fit: LinearFit


@dataclass(repr=False, eq=False)
class Backfitting(Method):
    """Cycle through the terms, and give each the form with the least corrected AIC on its partial residuals.

    A numeric term is absent, linear, or a cubic P-spline with 2, 3, ... degrees of freedom. A factor is
    absent or present. A binary target is handled by local scoring, with the quadratic approximation of the
    deviance in the criterion. The search is run from the model with no feature and, if there are rows
    enough, from the linear model, and the better end is kept. The limit of backfitting for the chosen forms
    is solved for directly.

    Parameters
    ----------
    max_df : int
        The most degrees of freedom of one spline.

    The other parameters are those of `Method`.
    """

    name = "backfitting"

    _: KW_ONLY
    max_df: int = 10

    def learn(self, design: Design) -> Additive:
        check_number("max_df", self.max_df, 1)
        table = design.table
        bases = [rival_basis(feature, 3, 2) for feature in table.features]
        columns = model_matrix(table, bases)
        starts = [[absent(basis) for basis in bases], [linear(basis) for basis in bases]]
        possible = [start for start in starts if sum(option.df for option in start) < table.n_rows / 2]
        ends = [backfit(table, bases, columns, start, self.max_df) for start in possible]
        _, dfs, fit = min(ends, key=lambda end: end.aic)
        positions = spans([basis.width for basis in bases])
        terms = {j: (bases[j], fit.coefficients[span]) for j, span in enumerate(positions) if dfs[j]}
        tuning = {f"df of {table.features[j].name}": dfs[j] for j in terms}
        return Additive(table.family, fit.intercept, terms, tuning=tuning)


def backfit(
    table: Table, bases: list[Basis], columns: Floats, chosen: list[Option], max_df: int
) -> Backfitted:
    """Fit the chosen forms and choose anew, until a choice recurs."""
    family, y = table.family, table.y
    positions = spans([basis.width for basis in bases])
    eta: Floats | None = None
    seen: list[list[int]] = []
    while True:
        dfs = [option.df for option in chosen]
        penalties = np.concatenate([option.penalties for option in chosen])
        kept = np.isfinite(penalties)
        coefficients = np.zeros(len(penalties))
        intercept, coefficients[kept] = penalised_fit(
            Target(family, y), columns[:, kept], np.diag(penalties[kept]), eta
        )
        eta = intercept + columns @ coefficients
        if dfs in seen or len(seen) == _MAX_CYCLES:
            aic = corrected_aic(family, Target(family, y).deviances(eta).sum(), 1 + sum(dfs), len(y))
            return Backfitted(aic, dfs, LinearFit(intercept, coefficients))
        # A Gaussian target has the same normal equations around every fit, so they are formed only once.
        if not seen or not family.is_least_squares:
            normal = normal_equations(Target(family, y), columns, eta)
            menus = [options(b, normal.gram[s, s], max_df) for b, s in zip(bases, positions, strict=True)]
        seen.append(dfs)
        chosen = _select(table, normal, menus, positions, coefficients, dfs)


def absent(basis: Basis) -> Option:
    """The form that removes a term."""
    return Option(0, np.full(basis.width, np.inf))


def linear(basis: Basis) -> Option:
    """The form with only the columns that have no penalty: a straight line, or a whole factor."""
    is_free = np.diag(penalty_of(basis)) == 0
    return Option(int(is_free.sum()), np.where(is_free, 0, np.inf))


def options(basis: Basis, gram: Floats, max_df: int) -> list[Option]:
    """The forms that a term can take, the simplest first. A level for missing values adds 1 to each df."""
    menu = [absent(basis), linear(basis)]
    if not basis.penalties:
        return menu
    # With both matrices diagonal (Demmler and Reinsch), the trace of the smoother is a sum of ratios.
    unit = np.trace(gram) / basis.width
    penalty = unit * (penalty_of(basis) + 1e-12 * np.eye(basis.width))
    shares = eigh(gram, gram + penalty, eigvals_only=True).clip(0, 1)

    def excess_df(log_penalty: float, df: int) -> float:
        return np.sum(shares / (shares + np.exp(log_penalty) * (1 - shares))) - df

    low, high = _LOG_PENALTIES
    linear_df = linear(basis).df
    for df in range(linear_df + 1, linear_df + max_df):
        if excess_df(low, df) > 0 > excess_df(high, df):
            log_penalty = brentq(excess_df, low, high, args=(df,))
            menu.append(Option(df, unit * np.exp(log_penalty) * np.diag(penalty_of(basis))))
    return menu


def _select(
    table: Table,
    normal: NormalEquations,
    menus: list[list[Option]],
    positions: list[slice],
    start: Floats,
    dfs: list[int],
) -> list[Option]:
    """Cycle until no term changes its form. The normal equations stand in for the rows."""
    gram = normal.gram
    coefficients = start.copy()
    dfs = list(dfs)
    chosen = [menu[0] for menu in menus]
    residual_moment = normal.moment - gram @ coefficients  # X′W times the residuals
    for _ in range(_MAX_CYCLES):
        before = list(dfs)
        for j, (menu, span) in enumerate(zip(menus, positions, strict=True)):
            # Take the term out, which leaves its partial residuals.
            residual_moment += coefficients[span] @ gram[span]
            coefficients[span] = 0
            dfs[j] = 0
            rss_without = normal.total - coefficients @ (normal.moment + residual_moment)
            # Smooth them with each form, and put the best one back.
            own_gram, own_moment = gram[span, span], residual_moment[span]
            trials = [_smooth(own_gram, own_moment, option) for option in menu]
            gains = np.array([beta @ (2 * own_moment - own_gram @ beta) for beta in trials])
            # Without a floor, rounding would decide between fits that are all exact.
            misfits = (rss_without - gains).clip(min=1e-10 * normal.total)
            criteria = [
                corrected_aic(table.family, value, 1 + sum(dfs) + option.df, table.n_rows)
                for value, option in zip(misfits, menu, strict=True)
            ]
            best = int(np.argmin(criteria))
            chosen[j] = menu[best]
            coefficients[span] = trials[best]
            dfs[j] = menu[best].df
            residual_moment -= coefficients[span] @ gram[span]
        if dfs == before:
            break
    return chosen


def _smooth(gram: Floats, moment: Floats, option: Option) -> Floats:
    """One term's penalised least-squares coefficients in the given form."""
    kept = np.isfinite(option.penalties)
    coefficients = np.zeros(len(moment))
    coefficients[kept] = solve_symmetric(gram[kept][:, kept] + np.diag(option.penalties[kept]), moment[kept])
    return coefficients
