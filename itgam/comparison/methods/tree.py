"""One decision tree, pruned by cross-validation (CART)."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from itgam.arrays import Bools, Floats, Ints
from itgam.checks import check_number
from itgam.comparison.common.tuning import held_out_losses, simplest_good
from itgam.comparison.method import Method
from itgam.gam.design import Design
from itgam.gam.table import Subset, Table


@dataclass(frozen=True, eq=False)
class Inputs:
    """The columns that trees split on: a number's rank among its values, and an indicator for each level.

    scikit-learn's trees work in single precision, where large or tiny numbers would merge and ranks do not.

    Attributes
    ----------
    owners : array of int
        Each column's feature.
    levels : array
        The level that a column indicates, or NaN.
    observed : dict
        Each feature's values in the training rows.
    """

    owners: Ints
    levels: Floats
    observed: Mapping[int, Floats]

    @classmethod
    def of(cls, table: Table, subset: Subset) -> "Inputs":
        features = {j: table.features[j] for j in subset}
        levels = [f.observed if f.kind == "factor" else np.array([np.nan]) for f in features.values()]
        owners = np.repeat(subset, [len(own) for own in levels])
        return cls(owners, np.concatenate(levels), {j: f.observed for j, f in features.items()})

    def __call__(self, values: Mapping[int, Floats], n_rows: int) -> Floats:
        """The columns at these values. Those of a feature that is not given are zero."""
        matrix = np.zeros((n_rows, len(self.owners)), np.float32, order="F")
        for i, (j, level) in enumerate(zip(self.owners.tolist(), self.levels, strict=True)):
            if j in values:
                x, known = values[j], self.observed[j]
                matrix[:, i] = np.interp(x, known, np.arange(len(known))) if np.isnan(level) else x == level
        return matrix  # type: ignore[return-value]

    def at_training_rows(self, table: Table) -> Floats:
        return self({j: table.features[j].values for j in self.observed}, table.n_rows)


@dataclass(frozen=True, eq=False)
class Trees:
    """A fitted tree or forest of the target in units of its standard deviation, `unit`."""

    estimator: Any
    inputs: Inputs
    unit: float
    sizes: Mapping[int, int] = field(default_factory=dict)

    @property
    def subset(self) -> Subset:
        """The features that some split uses."""
        trees = getattr(self.estimator, "estimators_", [self.estimator])
        used = np.concatenate([tree.tree_.feature for tree in trees])
        return tuple(np.unique(self.inputs.owners[used[used >= 0]]).tolist())

    def mean(self, values: Mapping[int, Floats], n_rows: int) -> Floats:
        return self.unit * self.estimator.predict(self.inputs(values, n_rows))


def target_unit(table: Table) -> float:
    """scikit-learn stops splitting below an absolute variance, so a tiny target must be scaled."""
    return float(table.y.std()) if table.family.name == "gaussian" else 1.0


@dataclass(repr=False, eq=False)
class DecisionTree(Method):
    """scikit-learn's tree, pruned to the smallest within one standard error of the best.

    Two classes are fitted as 0 and 1 by least squares, which makes the same splits as the Gini index and
    prunes by the Brier score. The features are those that the pruned tree splits on.

    Parameters
    ----------
    min_leaf : int
        The fewest rows in a leaf.
    n_folds : int

    The other parameters are those of `Method`.
    """

    _: KW_ONLY
    min_leaf: int = 7
    n_folds: int = 5

    def learn(self, design: Design) -> Trees:
        check_number("min_leaf", self.min_leaf, 1)
        table, seed, unit = design.table, self._seed(), target_unit(design.table)
        inputs = Inputs.of(table, tuple(range(len(table.features))))
        X, y = inputs.at_training_rows(table), table.y / unit
        costs = y.var() * np.geomspace(1, 0.1 / len(y), 30)

        def grow(rows: Any, cost: float = 0) -> Any:
            tree = DecisionTreeRegressor(min_samples_leaf=self.min_leaf, ccp_alpha=cost, random_state=seed)
            return tree.fit(X[rows], y[rows])

        def losses(train: Bools) -> Floats:
            return (pruned_predictions(grow(train), costs, X[~train]) - y[~train]) ** 2

        cost = costs[simplest_good(held_out_losses(y, self.n_folds, losses))]
        return Trees(grow(slice(None), cost), inputs, unit)


def pruned_predictions(estimator: Any, costs: Floats, X: Floats) -> Floats:
    """A tree's predictions after pruning at each cost of a leaf. scikit-learn would grow it anew for each."""
    tree = estimator.tree_
    left, right, means = tree.children_left, tree.children_right, tree.value.ravel()
    risks = (tree.impurity * tree.n_node_samples / tree.n_node_samples[0])[:, None] + costs
    inner, is_cut = np.flatnonzero(left >= 0), np.zeros(risks.shape, dtype=bool)
    for node in inner[::-1]:  # children come after their parents
        below = risks[left[node]] + risks[right[node]]
        is_cut[node], risks[node] = risks[node] <= below, np.minimum(risks[node], below)
    predictions = np.repeat(means[:, None], len(costs), axis=1)
    for node in inner:
        for child in (left[node], right[node]):
            predictions[child, is_cut[node]] = predictions[node, is_cut[node]]
            is_cut[child] |= is_cut[node]
    return predictions[estimator.apply(X)].T
