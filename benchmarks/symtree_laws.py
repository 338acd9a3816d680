"""Sixty textbook laws over their real ranges, and the judge of whether one was recovered.

The search was developed on the odd rows of ``symtree_laws.csv``. The even rows are held out.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import sympy

from itgam import InputError

LAWS = pd.read_csv(Path(__file__).with_suffix(".csv"))
#: A formula must hold on this multiple of each input's range.
WIDER = 1.5


def expression_of(law) -> sympy.Expr:
    """The formula of one row of `LAWS`."""
    names = [spec.split()[0] for spec in law.inputs.split(";")]
    return sympy.parse_expr(law.formula, {name: sympy.Symbol(name) for name in names})


def law_rows(law, rng, rows: int, span: float = 1) -> tuple[pd.DataFrame, np.ndarray]:
    """Rows of a law without noise. Each input starts at its low end, and covers `span` times its range."""
    X = pd.DataFrame()
    for name, low, high, *is_log in map(str.split, law.inputs.split(";")):
        low, high, share = float(low), float(high), rng.uniform(0, span, rows)
        X[name] = low * (high / low) ** share if is_log else low + (high - low) * share
    return X, sympy.lambdify(sympy.symbols(list(X)), expression_of(law))(*X.to_numpy().T)


def nodes(expression: sympy.Expr) -> int:
    """The size of an expression, as SRBench counts it."""
    return sum(1 for _ in sympy.preorder_traversal(expression))


def recovers(model, law, noise: float, seed: int = 0) -> bool:
    """Fit a law with relative noise, and say whether a formula of about its size holds on a wider range.

    Nine in ten new rows must be within twice the noise, or 1e-6, as a share of the true value.
    """
    rng = np.random.default_rng(seed)
    X, y = law_rows(law, rng, law.rows)
    model.fit(X, y * (1 + noise * rng.normal(size=len(y))))
    beyond, truth = law_rows(law, rng, 1000, WIDER)
    try:
        error = np.quantile(np.abs(model.predict(beyond) / truth - 1), 0.9)
    except InputError:
        return False
    return bool(error < max(1e-6, 2 * noise) and nodes(model.sympy()) <= 1.5 * nodes(expression_of(law)) + 4)
