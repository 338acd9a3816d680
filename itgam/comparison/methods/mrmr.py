"""Minimum redundancy, maximum relevance."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from itgam.arrays import Floats
from itgam.comparison.common.filters import Filter
from itgam.gam.design import Design, side_by_side, spans
from itgam.gam.table import Feature, Table


@dataclass(repr=False, eq=False)
class MRMR(Filter):
    """Pick, in turn, the feature with the most information on the target less its mean with those picked.

    As in the dissertation, mutual information is that of normal variables, −½·log(1 − ρ²), so it sees only
    linear dependence. For a factor, or a column with missing values, ρ is the first canonical correlation
    of its indicators. The parameters are those of `Filter`.
    """

    def rank(self, table: Table) -> list[int]:
        information = mutual_information(table)
        relevance, redundancy = information[-1, :-1].copy(), np.zeros(len(table.features))
        order: list[int] = []
        for _ in table.features:
            order.append(int(np.argmax(relevance - redundancy / max(len(order), 1))))
            relevance[order[-1]] = -np.inf
            redundancy += information[order[-1], :-1]
        return order


def mutual_information(table: Table) -> Floats:
    """Of each two features, with the target last."""
    features = [replace(f, kind="linear") if f.kind == "smooth" else f for f in table.features]
    design = Design(replace(table, features=(*features, Feature.of("", "linear", table.y))))
    blocks = [design.block(j, 0).orthonormal for j in range(len(features) + 1)]
    columns, positions = side_by_side(blocks, table.n_rows), spans([block.shape[1] for block in blocks])
    gram, squares = columns.T @ columns, np.zeros((len(blocks), len(blocks)))
    for a, b in combinations(range(len(blocks)), 2):
        squares[a, b] = squares[b, a] = np.linalg.norm(gram[positions[a], positions[b]], 2) ** 2
    return -np.log1p(-squares.clip(max=1 - 1e-12)) / 2
