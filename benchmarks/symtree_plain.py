"""The paper's algorithm, written plainly: scikit-learn is refitted for every candidate.

It shares no code with `itgam.symtree`. It is the baseline for speed, and the oracle of the tests.
"""

from itertools import combinations_with_replacement, permutations

import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold

FUNCTIONS = {
    "id": lambda z: z,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "sqrt": lambda z: np.sqrt(np.abs(z)),
    "log": np.log,
    "log1p": np.log1p,
}


class PlainSymTree:
    """A term is (exponents, function name), and a node is a tuple of terms. The defaults are itgam's."""

    def __init__(self, tau=(1e-2, 1e-4), min_inverse=8, min_transform=13, levels=16, folds=2, max_nodes=500):
        self.taus, self.min_inverse, self.min_transform = np.ravel(tau), min_inverse, min_transform
        self.levels, self.folds, self.max_nodes = levels, folds, max_nodes

    def fit(self, X, y):
        """Search, and keep every node with its error in ``nodes_`` and the best in ``best_``."""
        self.X, self.y = np.asarray(X, dtype=float), np.asarray(y, dtype=float)
        rows = np.arange(len(self.y))
        self.splits = list(KFold(self.folds).split(rows)) if self.folds > 1 else [(rows, rows)]
        self.nodes_ = [((), self._error(()))]
        for node in (node for tau in self.taus for node in self._tree(tau)):
            self.nodes_.append((node, self._error(node)))
            if self.nodes_[-1][1] <= 1e-11 * np.abs(self.y).mean() or len(self.nodes_) > self.max_nodes:
                break
        self.best_ = min(self.nodes_, key=lambda pair: pair[1])[0]
        return self

    def predict(self, X):
        """The best node's predictions, with weights fitted on all training rows."""
        weights, intercept = _regress(_columns(self.best_, self.X), self.y)
        return _columns(self.best_, np.asarray(X, dtype=float)) @ weights + intercept

    def _tree(self, tau):
        root = tuple((tuple(row), "id") for row in np.eye(self.X.shape[1], dtype=int).tolist())
        yield self._simplify(root, tau)
        leaves, seen, exhausted = [root], {frozenset(root)}, None
        for level in range(self.levels):
            operators = (level >= self.min_inverse, level >= self.min_transform)
            new = []
            for leaf in leaves if operators != exhausted else []:
                for child in self._expand(leaf, tau, *operators):
                    if frozenset(child) not in seen:
                        seen.add(frozenset(child))
                        new.append(child)
                        yield child
            leaves = new or leaves
            exhausted = None if new else operators

    def _expand(self, node, tau, inverse, transform):
        plain = [np.array(exponents) for exponents, name in node if name == "id"]
        vectors = [p + q for p, q in combinations_with_replacement(plain, 2)]
        if inverse:
            vectors += [p - q for p, q in permutations(plain, 2)]
        terms = [(tuple(vector.tolist()), "id") for vector in vectors if vector.any()]
        if transform:
            terms += [(exponents, name) for exponents, _ in node for name in FUNCTIONS if name != "id"]
        error = self._error(node)
        terms = [term for term in dict.fromkeys(terms) if term not in node]
        terms = [term for term in terms if _is_better(self._error((*node, term)), error)]
        while terms:
            child, least = node, error
            for term in terms:
                if _is_better(trial := self._error((*child, term)), least):
                    child, least = (*child, term), trial
            terms = [term for term in terms if term not in child]
            yield self._simplify(child, tau)

    def _simplify(self, node, tau):
        weights, _ = _regress(_columns(node, self.X), self.y)
        return tuple(term for term, weight in zip(node, weights, strict=True) if abs(weight) >= tau)

    def _error(self, node):
        columns, errors = _columns(node, self.X), []
        if not np.isfinite(columns).all() or np.abs(columns).max(initial=0) > 1e150:
            return np.inf
        for train, test in self.splits:
            weights, intercept = _regress(columns[train], self.y[train])
            errors.append(np.abs(columns[test] @ weights + intercept - self.y[test]).mean())
        return max(errors)


def _is_better(error, other):
    return error < other * (1 - 1e-9)


def _columns(node, X):
    with np.errstate(all="ignore"):
        columns = [FUNCTIONS[name](np.prod(X ** np.array(exponents), axis=1)) for exponents, name in node]
    return np.reshape(columns, (len(node), len(X))).T


def _regress(columns, y):
    if not columns.shape[1]:
        return np.empty(0), y.mean()
    # LinearRegression cuts the rank at `tol`, which on unscaled powers would discard real terms.
    scales = np.where(columns.std(axis=0) > 0, columns.std(axis=0), 1)
    model = LinearRegression()
    model.tol = 1e-12  # not an argument, because scikit-learn 1.6 has none and cuts at rounding error
    model.fit(columns / scales, y)
    return model.coef_ / scales, model.intercept_
