"""The methods of the SymTree paper's Table 2 that are rerun, each with the size of its expression tree."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import sympy
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_absolute_error
from sklearn.model_selection import GridSearchCV, KFold, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from itgam.arrays import Floats
from itgam.datasets import load_symtree
from itgam.replicate.franca import fitted

_SCORING = "neg_mean_absolute_error"


def error_and_size(number: int, method: str, seed: int, quick: bool = False) -> dict[str, Any]:
    """One of `METHODS` on the author's sample of a function: its test ``mae`` and its ``nodes``."""
    X, y, X_test, y_test = map(np.asarray, load_symtree(number))
    fit = partial(_boosting, seed=seed, quick=quick) if method == "GB" else METHODS[method]
    model, nodes = fit(X, y)
    mae = mean_absolute_error(y_test, model.predict(X_test))
    return {"function": number, "method": method, "mae": mae, "nodes": nodes}


def count_nodes(expression: Any) -> int:
    """The operators, variables and constants of a SymPy expression, with sums and products taken in pairs."""
    return sum(max(1, len(node.args) - 1) for node in sympy.preorder_traversal(expression))


def _polynomial(X: Floats, y: Floats, degrees: range) -> tuple[Any, int]:
    # Unscaled powers differ so much in size that the solver would drop some as redundant.
    steps = make_pipeline(PolynomialFeatures(include_bias=False), StandardScaler(), LinearRegression())
    model = GridSearchCV(steps, {"polynomialfeatures__degree": degrees}, scoring=_SCORING, cv=KFold(5)).fit(
        X, y
    )
    powers = model.best_estimator_[0].powers_
    n_terms, n_factors, n_exponents = len(powers), (powers > 0).sum(), (powers > 1).sum()
    # One node for the intercept. A term adds "+" and its weight, a factor adds "*" and its variable,
    # and an exponent adds "^" and its number.
    return model, int(1 + 2 * n_terms + 2 * n_factors + 2 * n_exponents)


def _boosting(X: Floats, y: Floats, seed: int = 0, quick: bool = False) -> tuple[Any, int]:
    grid = {"n_estimators": [100] if quick else [100, 500], "max_depth": [4] if quick else range(2, 7)}
    held_out = ShuffleSplit(1, test_size=0.2, random_state=seed)
    model = GridSearchCV(GradientBoostingRegressor(random_state=seed), grid, scoring=_SCORING, cv=held_out)
    trees = model.fit(X, y).best_estimator_.estimators_.flat
    return model, sum(tree.tree_.node_count for tree in trees)


def _symtree(X: Floats, y: Floats, search: str) -> tuple[Any, int]:
    model = fitted(search, X, y)
    return model, count_nodes(model.sympy())


#: Under the names of Table 2. ``default`` is SymTree's default search.
METHODS: dict[str, Callable[[Floats, Floats], tuple[Any, int]]] = {
    "LR": partial(_polynomial, degrees=range(1, 2)),
    "PF": partial(_polynomial, degrees=range(2, 7)),
    "GB": _boosting,
    "SymTree": partial(_symtree, search="paper"),
    "default": partial(_symtree, search="beam"),
}
