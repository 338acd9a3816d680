"""What the tree and the forest share: the columns that they split on, and their fitted model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from itgam.arrays import Floats, Ints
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
        levels = [f.observed if f.kind.is_categorical else np.array([np.nan]) for f in features.values()]
        owners = np.repeat(subset, [len(own) for own in levels])
        return cls(owners, np.concatenate(levels), {j: f.observed for j, f in features.items()})

    def __call__(self, values: Mapping[int, Floats], n_rows: int) -> Floats:
        """The columns at these values. Those of a feature that is not given are zero."""
        matrix = np.zeros((n_rows, len(self.owners)), np.float32, order="F")
        for i, (j, level) in enumerate(zip(self.owners.tolist(), self.levels, strict=True)):
            if j not in values:
                continue
            if np.isnan(level):
                known = self.observed[j]
                matrix[:, i] = np.interp(values[j], known, np.arange(len(known)))
            else:
                matrix[:, i] = values[j] == level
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
        used = used[used >= 0]  # scikit-learn marks a leaf with a negative number
        return tuple(np.unique(self.inputs.owners[used]).tolist())

    def mean(self, values: Mapping[int, Floats], n_rows: int) -> Floats:
        return self.unit * self.estimator.predict(self.inputs(values, n_rows))


def target_unit(table: Table) -> float:
    """scikit-learn stops splitting below an absolute variance, so a tiny target must be scaled."""
    return 1.0 if table.family.has_classes else float(table.y.std())
