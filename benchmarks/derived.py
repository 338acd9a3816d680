"""How often a derived feature is taken where none is true, and the true one where there is one."""

import warnings

import numpy as np
import pandas as pd
from scipy.special import expit

from itgam import HGHSClassifier, HGHSRegressor

TABLES = 100
LAWS = {
    "additive": (lambda X: np.sin(2 * X.a) + np.log(X.b) + X.d / 2, set()),
    "ratio": (lambda X: X.a / X.b, {"a/b", "b/a"}),
    "product": (lambda X: X.a * X.b, {"a*b"}),
    "difference": (lambda X: np.tanh(1.5 * (X.a - X.b)), {"a-b", "b-a"}),
}


def derived_features(law: str, n_rows: int, correlation: float, is_binary: bool, seed: int) -> set[str]:
    """Those selected on six amounts, of which a and b have this correlation. R² is 0.9 for a number."""
    rng = np.random.default_rng(seed)
    normal = rng.normal(size=(n_rows, 6))
    normal[:, 1] = correlation * normal[:, 0] + np.sqrt(1 - correlation**2) * normal[:, 1]
    X = pd.DataFrame(3 * np.exp(0.35 * normal), columns=list("abcdef"))
    effect = LAWS[law][0](X)
    eta = (effect - effect.mean()) / effect.std() + 0.5 * normal[:, 2]
    y = rng.random(n_rows) < expit(2 * eta) if is_binary else rng.normal(eta, eta.std() / 3)
    model = (HGHSClassifier if is_binary else HGHSRegressor)(interactions=True, certify=False, verbose=False)
    return set(model.fit(X, y).selected_features_) - set(X.columns)


def main() -> None:
    cases = [("additive", n, 0, is_binary) for n in (100, 2000) for is_binary in (False, True)]
    for law in ("ratio", "product", "difference"):
        cases += [(law, 500, 0, False), (law, 500, 0.9, False), (law, 2000, 0.9, True)]
    print(f"| Law | Rows | Correlation | Target | Any derived, of {TABLES} | The true one |\n{'|---' * 6}|")
    for case in cases:
        found = [derived_features(*case, seed) for seed in range(TABLES)]
        law, n_rows, correlation, is_binary = case
        counts = sum(map(bool, found)), sum(bool(names & LAWS[law][1]) for names in found)
        cells = law, n_rows, correlation, "binary" if is_binary else "Gaussian", *counts
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    main()
