"""A random forest with recursive elimination of features."""

import warnings
from dataclasses import KW_ONLY, dataclass
from math import ceil

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from itgam.checks import check_number, check_share
from itgam.comparison.common.trees import Inputs, Trees, target_unit
from itgam.comparison.common.tuning import simplest_good
from itgam.comparison.method import Method
from itgam.gam.design import Design
from itgam.gam.table import Subset, Table

_MAX_ROWS_IN_TRIAL = 4000  # a trial forest only ranks features and sets, so its time need not grow with n


@dataclass(repr=False, eq=False)
class RandomForest(Method):
    """Grow a forest, drop the least important features, and repeat. The smallest good set is kept.

    Sets are judged by their squared error out of bag, in place of an outer cross-validation, and importance
    is the fall in impurity. The trial forests have a third of the trees, each grown on at most 4,000 rows.
    Two classes are fitted as 0 and 1, so the forest estimates a probability.

    Parameters
    ----------
    n_trees : int
    min_leaf : int
        The fewest rows in a leaf.
    drop : float
        The share of the features that each round drops.

    The other parameters are those of `Method`.
    """

    name = "forest"
    relative_cost = 4

    _: KW_ONLY
    n_trees: int = 300
    min_leaf: int = 5
    drop: float = 0.2

    def learn(self, design: Design) -> Trees:
        check_number("n_trees", self.n_trees, 30)
        check_number("min_leaf", self.min_leaf, 1)
        check_share("drop", self.drop)
        table, seed = design.table, self.seed()
        subset = tuple(range(len(table.features)))
        subsets, losses = [], []
        while subset:
            trial = self._grow(table, subset, seed, is_trial=True)
            subsets.append(subset)
            losses.append((trial.estimator.oob_prediction_ - table.y / trial.unit) ** 2)
            importances = np.bincount(trial.inputs.owners, trial.estimator.feature_importances_)
            ranked = sorted(subset, key=lambda j: importances[j])
            n_dropped = max(1, round(self.drop * len(subset)))
            subset = tuple(sorted(ranked[n_dropped:]))
        subsets.reverse()  # the smallest first, for `simplest_good`
        losses.reverse()
        return self._grow(table, subsets[simplest_good(np.array(losses))], seed, is_trial=False)

    def _grow(self, table: Table, subset: Subset, seed: int, is_trial: bool) -> Trees:
        inputs, unit = Inputs.of(table, subset), target_unit(table)
        width = len(inputs.owners)
        forest = RandomForestRegressor(
            self.n_trees // 3 if is_trial else self.n_trees,
            min_samples_leaf=self.min_leaf,
            max_features=ceil(np.sqrt(width) if table.family.has_classes else width / 3),
            max_samples=min(table.n_rows, _MAX_ROWS_IN_TRIAL) if is_trial else None,
            oob_score=is_trial,
            random_state=seed,
        )
        # On a tiny table scikit-learn warns that some row is never out of bag.
        with warnings.catch_warnings(action="ignore"):
            return Trees(forest.fit(inputs.at_training_rows(table), table.y / unit), inputs, unit)
