"""One decision tree, pruned by cross-validation (CART)."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from itgam.arrays import Bools, Floats
from itgam.checks import check_number
from itgam.comparison.common.trees import Inputs, Trees, target_unit
from itgam.comparison.common.tuning import held_out_losses, simplest_good
from itgam.comparison.method import Method
from itgam.gam.design import Design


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

    name = "tree"

    _: KW_ONLY
    min_leaf: int = 7
    n_folds: int = 5

    def learn(self, design: Design) -> Trees:
        check_number("min_leaf", self.min_leaf, 1)
        table = design.table
        seed = self.seed()
        unit = target_unit(table)
        inputs = Inputs.of(table, tuple(range(len(table.features))))
        X, y = inputs.at_training_rows(table), table.y / unit
        # The cost of a leaf, from one that no split can repay to one that prunes almost nothing.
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
    left, right = tree.children_left, tree.children_right
    inner_nodes = np.flatnonzero(left >= 0)  # children are numbered after their parents
    # From the leaves up: the least cost-complexity of each node's branch, as an array (nodes, costs).
    error_as_leaf = tree.impurity * tree.n_node_samples / tree.n_node_samples[0]
    risks = error_as_leaf[:, None] + costs
    is_cut = np.zeros(risks.shape, dtype=bool)
    for node in inner_nodes[::-1]:
        risk_if_split = risks[left[node]] + risks[right[node]]
        is_cut[node] = risks[node] <= risk_if_split
        risks[node] = np.minimum(risks[node], risk_if_split)
    # From the root down: every node below a cut predicts the mean at that cut.
    predictions = np.repeat(tree.value.reshape(-1, 1), len(costs), axis=1)
    for node in inner_nodes:
        for child in (left[node], right[node]):
            predictions[child, is_cut[node]] = predictions[node, is_cut[node]]
            is_cut[child] |= is_cut[node]
    return predictions[estimator.apply(X)].T
