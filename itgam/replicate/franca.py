"""The SymTree paper's figures (de França 2018), and its rules for a success."""

import warnings

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import mean_absolute_error

from itgam.arrays import Floats
from itgam.estimators.symtree import SymTreeRegressor
from itgam.symtree.problems import EXPRESSIBLE, table3_cells, table3_problem

#: A test MAE below this is an exact fit.
EXACT = 1e-8

#: Test MAE on each function. LR is linear regression, PF adds polynomial features, and GB is boosting.
TABLE_2 = pd.DataFrame(
    [
        (17.48, 0.00, 0.49, 108.91, np.nan, 1.10, 6.43, 0.00),
        (131.99, 0.00, 1.83, 284.70, np.nan, np.nan, 6.62, 0.00),
        (483.36, 0.00, 8.52, 1025.46, np.nan, np.nan, 32.50, 0.00),
        (2823.94, 247.72, 58.39, 813.25, np.nan, np.nan, 47.55, 0.00),
        (0.32, 0.30, 0.03, 0.65, np.nan, np.nan, 0.25, 0.23),
        (0.79, 0.60, 0.07, 1.95, np.nan, np.nan, 0.57, 0.58),
        (0.02, 0.00, 0.00, 0.58, np.nan, np.nan, 0.01, 0.00),
        (2.22, 0.56, 0.03, 0.95, np.nan, 0.99, 0.14, 0.00),
        (0.78, 0.58, 0.18, 4.45, np.nan, np.nan, 0.24, 0.00),
        (2.26, 2.05, 0.95, 8.74, 2.31, np.nan, 1.88, 0.72),
        (0.81, 0.83, 0.86, 2.91, np.nan, np.nan, 0.85, 0.82),
        (0.06, 0.06, 0.01, 2.00, 0.07, np.nan, 0.04, 0.06),
        (0.06, 0.04, 0.03, 1.41, 0.14, np.nan, 0.05, 0.03),
        (61.26, 0.00, 71.87, 3.62, 76.08, np.nan, 90.50, 0.00),
        (22.41, 8.63, 7.00, 188.11, np.nan, 13.45, 12.57, 8.88),
        (5.21, 5.82, 5.50, 6.26, np.nan, 8.89, 6.71, 6.31),
        (3.88, 1.34, 0.11, 3.78, np.nan, 5.90, 0.26, 0.00),
    ],
    range(1, 18),
    ["LR", "PF", "GB", "neat-GP", "SSGP", "sGP", "EFS", "SymTree"],
)

#: The least and the greatest number of nodes in the paper's boosted models.
BOOSTING_NODES = 1200, 30_000

POLYNOMIALS_IN_A_CELL = 30
#: The polynomials found in each cell, by dimension, order and number of terms.
TABLE_3 = pd.DataFrame(
    {
        "SymTree": [
            *(30, 30, 30, 30, 29, 30, 30, 29, 29, 29),
            *(30, 30, 30, 30, 30, 30, 30, 30, 30, 30),
            *(30, 30, 30, 30, 30, 30, 30, 30, 28, 30),
        ],
        "FFX/GP": [
            *(30, 30, 29, 30, 27, 19, 30, 28, 16, 17),
            *(30, 30, 29, 30, 22, 15, 30, 20, 11, 3),
            *(30, 30, 26, 30, 28, 14, 30, 17, 12, 6),
        ],
    },
    pd.MultiIndex.from_tuples(table3_cells(), names=["dimension", "order", "terms"]),
)


def table2_limit(number: int, method: str = "SymTree") -> float:
    """The test MAE that reaches Table 2: a tenth above it, or exact where SymTree can be."""
    return EXACT if method == "SymTree" and number in EXPRESSIBLE else 1.1 * (TABLE_2[method][number] + 0.005)


def fitted(search: str, X: Floats, y: Floats) -> SymTreeRegressor:
    """A search at its defaults. Its node budget is part of the method, and no cause for a warning."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return SymTreeRegressor(search, verbose=False).fit(X, y)


def polynomials_found(search: str, cell: tuple[int, int, int], seeds: range) -> int:
    """How many polynomials of a cell of Table 3 a search finds: the true terms, with an exact fit."""
    found = 0
    for seed in seeds:
        data, truth = table3_problem(*cell, random_state=seed)
        model = fitted(search, data.X_train, data.y_train)
        is_exact = mean_absolute_error(data.y_test, model.predict(data.X_test)) < EXACT
        found += is_exact and set(model.formula_.total.terms) == set(truth.terms)
    return int(found)
