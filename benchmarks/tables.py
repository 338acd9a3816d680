"""Simulated tables for the benchmarks."""

import numpy as np
import pandas as pd

N_TRUE = 6


def simulate(n_rows: int, n_features: int, seed: int = 0) -> tuple[pd.DataFrame, pd.Series]:
    """Six features that matter, then three tenths that are noisy nonlinear copies of those, then noise."""
    rng = np.random.default_rng(seed)
    true = rng.uniform(-1, 1, (n_rows, N_TRUE))
    a, b, c, d, e, f = true.T
    y = np.sin(3 * a) + 2 * b**2 + np.exp(c) + 2 * np.abs(d) + e + np.tanh(4 * f) + rng.normal(size=n_rows)
    columns = {f"true{j}": true[:, j] for j in range(N_TRUE)}
    bends = [np.exp, np.sinh, lambda x: x**3, lambda x: np.tanh(2 * x), lambda x: np.log(x + 1.5)]
    for j in range(min(n_features * 3 // 10, n_features - N_TRUE)):
        copy = bends[j % len(bends)](true[:, j % N_TRUE])
        columns[f"copy{j}"] = copy + rng.normal(0, 0.3 * copy.std(), n_rows)
    columns |= {f"noise{j}": rng.normal(size=n_rows) for j in range(n_features - len(columns))}
    return pd.DataFrame(columns), pd.Series(y, name="y")
