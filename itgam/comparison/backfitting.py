"""Backfitting that selects each term and its smoothness as it goes (Belitz and Lang 2008)."""

from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh
from scipy.optimize import brentq

from itgam.arrays import Floats
from itgam.checks import check_number
from itgam.comparison.additive import Additive
from itgam.comparison.method import Method
from itgam.comparison.solvers import (
    Normal,
    corrected_aic,
    normal_equations,
    null_intercept,
    penalised_fit,
    solve_symmetric,
)
from itgam.comparison.splines import p_spline
from itgam.gam.basis import Basis, build_basis
from itgam.gam.design import Design, side_by_side, spans
from itgam.gam.table import Table

_MAX_CYCLES = 50


class Option(NamedTuple):
    """One form of a term: its degrees of freedom, and each column's penalty. An infinite one removes it."""

    df: int
    penalties: Floats


@dataclass(repr=False, eq=False)
class Backfitting(Method):
    """Cycle through the terms, and give each the form with the least corrected AIC on its partial residuals.

    A numeric term is absent, linear, or a cubic P-spline with 2, 3, ... degrees of freedom. A factor is
    absent or present. A binary target is handled by local scoring, with the quadratic approximation of the
    deviance in the criterion. The search starts from the model with no feature, so it also works with more
    features than rows, and the limit of backfitting for the chosen forms is solved for directly.

    Parameters
    ----------
    max_df : int
        The most degrees of freedom of one spline.

    The other parameters are those of `Method`.
    """

    _: KW_ONLY
    max_df: int = 10

    def learn(self, design: Design) -> Additive:
        check_number("max_df", self.max_df, 1)
        table, family, y = design.table, design.table.family, design.table.y
        bases = [p_spline(f, 3, 2) if f.kind == "smooth" else build_basis(f, 0) for f in table.features]
        blocks = [basis(f.distinct)[f.index] for basis, f in zip(bases, table.features, strict=True)]
        columns, positions = side_by_side(blocks, len(y)), spans([basis.width for basis in bases])
        eta, coefficients = np.full(len(y), null_intercept(family, y)), np.zeros(columns.shape[1])
        dfs, seen = [0] * len(bases), set()
        for _ in range(_MAX_CYCLES):
            normal = normal_equations(family, y, columns, eta)
            menus = [
                options(basis, normal.gram[span, span], self.max_df)
                for basis, span in zip(bases, positions, strict=True)
            ]
            chosen = _select(table, normal, menus, positions, coefficients, dfs)
            dfs, penalties = [option.df for option in chosen], np.concatenate([o.penalties for o in chosen])
            kept = np.isfinite(penalties)
            fit = penalised_fit(family, y, columns[:, kept], np.diag(penalties[kept]), eta)
            eta, coefficients[kept], coefficients[~kept] = fit(columns[:, kept]), fit.coefficients, 0
            if tuple(dfs) in seen:
                break
            seen.add(tuple(dfs))
        terms = {j: (bases[j], coefficients[span]) for j, span in enumerate(positions) if dfs[j]}
        tuning = {f"df of {table.features[j].name}": dfs[j] for j in terms}
        return Additive(family, fit.intercept, terms, tuning=tuning)


def options(basis: Basis, gram: Floats, max_df: int) -> list[Option]:
    """The forms that a term can take, the simplest first. A level for missing values adds 1 to each df."""
    roughness = np.zeros(basis.width) if basis.penalty is None else np.diag(basis.penalty)
    free = int((roughness == 0).sum())
    menu = [Option(0, np.full(basis.width, np.inf)), Option(free, np.where(roughness > 0, np.inf, 0))]
    if basis.penalty is None:
        return menu
    # With both matrices diagonal (Demmler and Reinsch), the trace of the smoother is a sum of ratios.
    unit = np.trace(gram) / basis.width
    shares = eigh(gram, gram + unit * (basis.penalty + 1e-12 * np.eye(basis.width)), eigvals_only=True).clip(
        0, 1
    )

    def excess(log_penalty: float, df: int) -> float:
        return np.sum(shares / (shares + np.exp(log_penalty) * (1 - shares))) - df

    for df in range(free + 1, free + max_df):
        if excess(-14, df) > 0 > excess(16, df):
            menu.append(Option(df, unit * np.exp(brentq(excess, -14, 16, (df,))) * roughness))
    return menu


def _select(
    table: Table,
    normal: Normal,
    menus: list[list[Option]],
    positions: list[slice],
    start: Floats,
    dfs: list[int],
) -> list[Option]:
    """Cycle until no term changes its form. The normal equations stand in for the rows."""
    gram, coefficients, dfs = normal.gram, start.copy(), list(dfs)
    chosen = [menu[0] for menu in menus]
    for _ in range(_MAX_CYCLES):
        before = list(dfs)
        for j, (menu, span) in enumerate(zip(menus, positions, strict=True)):
            coefficients[span], dfs[j] = 0, 0
            partial, own = normal.moment - gram @ coefficients, gram[span, span]
            misfit = normal.total - coefficients @ (normal.moment + partial)
            trials = [_smooth(own, partial[span], option) for option in menu]
            falls = np.array([b @ (2 * partial[span] - own @ b) for b in trials])
            # Below the floor, rounding would decide between fits that are all exact.
            misfits = (misfit - falls).clip(min=1e-10 * normal.total)
            criteria = [
                corrected_aic(table.family, value, 1 + sum(dfs) + option.df, table.n_rows)
                for value, option in zip(misfits, menu, strict=True)
            ]
            best = int(np.argmin(criteria))
            chosen[j], coefficients[span], dfs[j] = menu[best], trials[best], menu[best].df
        if dfs == before:
            break
    return chosen


def _smooth(gram: Floats, moment: Floats, option: Option) -> Floats:
    kept, coefficients = np.isfinite(option.penalties), np.zeros(len(moment))
    coefficients[kept] = solve_symmetric(gram[kept][:, kept] + np.diag(option.penalties[kept]), moment[kept])
    return coefficients
