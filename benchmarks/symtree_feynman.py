"""Samples of the Feynman formulas, and the judge of whether a formula was recovered."""

import numpy as np
import pandas as pd
import sympy

_FUNCTIONS = {"arcsin": sympy.asin, "arccos": sympy.acos, "ln": sympy.log}
#: How far a fitted constant may lie from the true one, as a share of it.
TOLERANCE = 0.02


def true_formula(row) -> sympy.Expr:
    """The formula of one row of `load_feynman`, whose file is checked against its SHA-256."""
    return sympy.parse_expr(row.formula, _FUNCTIONS | {name: sympy.Symbol(name) for name in row.variables})


def sampled(row, noise: float, seed: int, rows: int = 1000) -> tuple[pd.DataFrame, np.ndarray]:
    """Uniform rows in the formula's ranges, with Gaussian noise of `noise` times the target's RMS."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(*np.transpose(row.ranges), (rows, len(row.variables)))
    y = sympy.lambdify([sympy.Symbol(name) for name in row.variables], true_formula(row))(*X.T)
    return pd.DataFrame(X, columns=row.variables), y + rng.normal(0, noise * np.sqrt(np.mean(y**2)), rows)


def is_recovered(found: sympy.Expr, truth: sympy.Expr, X: pd.DataFrame) -> bool:
    """Whether `found` is identically `truth` once its constants are rounded by at most `TOLERANCE`.

    The overall factor may be any number within that tolerance of the true one. Every other constant is
    rounded to a short fraction, or such a multiple of π. Identity is tested to 30 digits at rows of `X`,
    which no approximation passes. A spare term, however small, is a failure.
    """
    points = [
        {sympy.Symbol(k): sympy.Float(v, 60) for k, v in row.items()} for _, row in X.head(6).iterrows()
    ]
    scale = sympy.Add.make_args(found)[0].as_independent(*found.free_symbols, as_Add=False)[0]
    if not found.free_symbols or not scale:
        return False
    unit = sympy.Add(*(term / scale for term in sympy.Add.make_args(found)))
    for pi_powers in ((0,), (0, 1, -1), (0, 2, -2)):
        rounded = unit.xreplace({c: _rounded(c, pi_powers) for c in unit.atoms(sympy.Float)})
        ratios = [(scale * rounded / truth).xreplace(point).evalf(50) for point in points]
        if all(ratio.is_real and abs(ratio - ratios[0]) < 1e-30 for ratio in ratios):
            return bool(abs(ratios[0] - 1) <= TOLERANCE)
    return False


def _rounded(constant: sympy.Float, pi_powers: tuple[int, ...]) -> sympy.Expr:
    for denominator in range(1, 17):
        for power in pi_powers:
            numerator = round(float(constant) * denominator / np.pi**power)
            if abs(numerator / denominator * np.pi**power - constant) <= TOLERANCE * abs(constant):
                return sympy.Rational(numerator, denominator) * sympy.pi**power
    return constant
