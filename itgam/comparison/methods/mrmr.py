"""Minimum redundancy, maximum relevance."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from itgam.arrays import Floats
from itgam.comparison.common.filters import Filter
from itgam.gam.algebra import side_by_side, spans
from itgam.gam.design import Design
from itgam.gam.table import Feature, Table
from itgam.gam.terms.linear import Linear


@dataclass(repr=False, eq=False)
class MRMR(Filter):
    """Pick, in turn, the feature with the most information on the target less its mean with those picked.

    As in the dissertation, mutual information is that of normal variables, −½·log(1 − ρ²), so it sees only
    linear dependence. For a factor, or a column with missing values, ρ is the first canonical correlation
    of its indicators. The parameters are those of `Filter`.
    """

    name = "mrmr"

    def rank(self, table: Table) -> list[int]:
        information = mutual_information(table)
        relevance = information[-1, :-1]
        total_redundancy = np.zeros(len(table.features))
        order: list[int] = []
        for n_picked in range(len(table.features)):
            merit = relevance - total_redundancy / max(n_picked, 1)
            merit[order] = -np.inf
            best = int(merit.argmax())
            order.append(best)
            total_redundancy += information[best, :-1]
        return order


def mutual_information(table: Table) -> Floats:
    """The mutual information of each two variables: the features, and then the target."""
    features = [replace(f, kind=Linear()) if f.kind.is_curved else f for f in table.features]
    design = Design(replace(table, features=(*features, Feature.of("", Linear(), table.y))))
    blocks = [design.block(j, design.first_k(j)).orthonormal for j in range(len(features) + 1)]
    columns = side_by_side(blocks, table.n_rows)
    positions = spans([block.shape[1] for block in blocks])
    gram = columns.T @ columns
    rho_squared = np.zeros((len(blocks), len(blocks)))
    for a, b in combinations(range(len(blocks)), 2):
        # Between orthonormal blocks, the largest singular value is the first canonical correlation.
        rho_squared[a, b] = rho_squared[b, a] = np.linalg.norm(gram[positions[a], positions[b]], 2) ** 2
    return -np.log1p(-rho_squared.clip(max=1 - 1e-12)) / 2  # finite even for two copies of a column
