"""Time contributions and intervals against predictions, on a million rows: the least CPU time of three.

python benchmarks/scoring.py [ROWS]
"""

import sys
import time
from functools import partial
from timeit import repeat

import numpy as np
import pandas as pd

from itgam import GAMRegressor
from itgam.gam.families import get_family

SHAPES = {"gaussian": [], "poisson": [], "gamma": [], "tweedie": [1.5], "binomial": []}


def table(n_rows: int, random: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    """Six curves and a factor, and their linear predictor."""
    X = pd.DataFrame(random.uniform(size=(n_rows, 6))).add_prefix("x")
    eta = np.sin(X.to_numpy() * np.arange(1, 7)).sum(axis=1) / 2 - 1
    X["zone"], X["trials"] = random.choice(list("abcde"), n_rows), random.integers(1, 200, n_rows)
    return X, eta + 0.3 * (X["zone"] == "a").to_numpy()


def main(n_rows: int) -> None:
    random = np.random.default_rng(0)
    (X, eta), (new, _) = table(3000, random), table(n_rows, random)
    for name, shape in SHAPES.items():
        family = get_family(name)
        if family.has_classes:
            y = random.binomial(X["trials"], family.link.inverse(eta))
            model = GAMRegressor(name, trials="trials", n_jobs=1).fit(X, y)
        else:
            y = family.draw(eta, np.array(shape), 0.5, random)
            model = GAMRegressor(name, n_jobs=1).fit(X.drop(columns="trials"), y)
        seconds = []
        for method in (model.predict, model.contributions, model.predict_interval):
            method(X)
            seconds.append(min(repeat(partial(method, new), timer=time.process_time, number=1, repeat=3)))
        contributions, intervals = np.divide(seconds[1:], seconds[0])
        print(f"{name}: {seconds[0]:.2f} s, contributions {contributions:.1f}×, intervals {intervals:.1f}×")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
