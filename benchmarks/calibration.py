"""How often the default takes a feature from pure noise, and how well its bands cover a true curve.

python -m benchmarks.calibration [noise] [coverage] [--tables N]
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from scipy.special import expit

from itgam import GAMClassifier, GAMRegressor, HGHSClassifier, HGHSRegressor
from itgam.summary import as_markdown

CURVES = {
    "line": lambda u: 2 * u,
    "bend": lambda u: np.log(0.1 + u),
    "hump": lambda u: 2 * np.exp(-20 * (u - 0.4) ** 2),
    "wave": lambda u: np.sin(7 * u),
}


def unrelated_columns(n_rows: int, random: np.random.Generator) -> pd.DataFrame:
    """Eight columns of the kinds that real tables have."""
    return pd.DataFrame(
        {
            "normal": random.normal(size=n_rows),
            "uniform": random.uniform(size=n_rows),
            "skewed": random.lognormal(0, 1.5, n_rows),
            "tails": random.standard_t(3, n_rows),
            "count": random.poisson(3, n_rows),
            "gaps": np.where(random.random(n_rows) < 0.1, np.nan, random.normal(size=n_rows)),
            "flag": random.random(n_rows) < 0.3,
            "factor": random.choice(list("abcde"), n_rows),
        }
    )


def noise(n_tables: int) -> pd.DataFrame:
    """The number of tables in which any feature is selected."""
    rows = []
    for n_rows in (50, 5000):
        for is_binary in (False, True):
            taken = 0
            for seed in range(n_tables):
                random = np.random.default_rng([seed, n_rows, is_binary])
                X, y = unrelated_columns(n_rows, random), random.normal(size=n_rows)
                model = (HGHSClassifier if is_binary else HGHSRegressor)(verbose=False)
                taken += bool(model.fit(X, y > 0 if is_binary else y).selected_features_)
            rows.append((n_rows, "binary" if is_binary else "Gaussian", n_tables, taken))
            print(rows[-1], flush=True)
    return pd.DataFrame(rows, columns=["rows", "target", "tables", "with a feature"])


def coverage(n_tables: int) -> pd.DataFrame:
    """The share of the rows at which the 95% band of the linear predictor holds the truth."""
    rows = []
    for n_rows, is_binary in ((50, False), (200, False), (2000, False), (300, True), (2000, True)):
        shares = {}
        for name, curve in CURVES.items():
            covered = []
            for seed in range(n_tables):
                random = np.random.default_rng([seed, n_rows])
                u = random.uniform(size=n_rows)
                X = pd.DataFrame({"x": np.exp(5 * u) if seed % 2 else u})  # half have a long tail
                eta = curve(u) - curve(u).mean()
                y = random.random(n_rows) < expit(eta) if is_binary else random.normal(eta, 0.5)
                model = (GAMClassifier if is_binary else GAMRegressor)(verbose=False).fit(X, y)
                fitted, error = model.predict_link(X, return_std=True)
                covered.append(np.mean(np.abs(fitted - eta) <= 1.96 * error))
            shares[name] = np.mean(covered)
        rows.append({"rows": n_rows, "target": "binary" if is_binary else "Gaussian"} | shares)
    return pd.DataFrame(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["noise", "coverage"])
    parser.add_argument("--tables", type=int, default=100)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    for part in args.parts:
        print(as_markdown({"noise": noise, "coverage": coverage}[part](args.tables)))
