"""Block HSIC Lasso (Climente-González, Azencott, Kaski and Yamada 2019)."""

import warnings
from dataclasses import KW_ONLY, dataclass

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lars_path_gram

from itgam.arrays import Floats, Ints
from itgam.checks import check_number
from itgam.comparison.common.filters import Filter
from itgam.gam.table import Table

_NUMBERS_AT_ONCE = 1_000_000  # blocks are taken in batches, to keep each array near 8 MB


@dataclass(repr=False, eq=False)
class HSICLasso(Filter):
    """A nonnegative lasso of the target's kernel matrices on those of the features, in blocks of rows.

    Numbers are standardised and get a Gaussian kernel of width 1. Factors and classes get the delta
    kernel, and a missing value is like no other value but a missing one. Features rank in the order in
    which they enter the path of LARS, and not by their weights at one value of the penalty.

    Parameters
    ----------
    block_size : int
    n_permutations : int
        How often the rows are shuffled and cut into blocks. Rows that fill no block are left out that time.

    The other parameters are those of `Filter`.
    """

    name = "hsic_lasso"

    _: KW_ONLY
    block_size: int = 20
    n_permutations: int = 3

    def rank(self, table: Table) -> list[int]:
        check_number("block_size", self.block_size, 2)
        check_number("n_permutations", self.n_permutations, 1)
        generator = np.random.default_rng(self.seed())
        size = min(self.block_size, table.n_rows)
        n_left_over = table.n_rows % size
        shuffles = [generator.permutation(table.n_rows)[n_left_over:] for _ in range(self.n_permutations)]
        blocks = np.reshape(shuffles, (-1, size))
        order: list[int] = []
        for weights in lasso_path(block_hsic(table, blocks)):
            order += [j for j in np.flatnonzero(weights > 0).tolist() if j not in order]
        return order


def lasso_path(hsic: Floats) -> Floats:
    """The features' weights at each knot of the nonnegative lasso, as an array (knots, features)."""
    with_target = hsic[-1, :-1].copy()
    between_features = hsic[:-1, :-1].copy()
    if with_target.max() <= 0:
        return np.zeros((1, len(with_target)))
    # LARS warns when it passes over a feature that is a copy of one already in the model.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        _, _, weights = lars_path_gram(
            with_target, between_features, n_samples=1, method="lasso", positive=True, max_iter=5 * len(hsic)
        )
    return weights.T


def block_hsic(table: Table, blocks: Ints) -> Floats:
    """The normalised HSIC of each two features, with the target last, averaged over `blocks` of rows."""
    variables = [(feature.values, feature.kind.is_categorical) for feature in table.features]
    variables.append((table.y, table.family.has_classes))
    variables = [
        (x if is_label else (x - np.nanmean(x)) / np.nanstd(x), is_label) for x, is_label in variables
    ]
    total = np.zeros((len(variables), len(variables)))
    step = max(1, _NUMBERS_AT_ONCE // (len(variables) * blocks.shape[1] ** 2))
    for start in range(0, len(blocks), step):
        rows = blocks[start : start + step]
        vectors = np.array([_kernels(x[rows], is_label).ravel() for x, is_label in variables])
        total += vectors @ vectors.T
    return total / len(blocks)


def _kernels(x: Floats, is_label: bool) -> Floats:
    """For each row of `x`, its kernel matrix, centred and scaled to a norm of 1."""
    a, b = x[:, :, None], x[:, None, :]
    kernels = (a == b).astype(float) if is_label else np.exp(-((a - b) ** 2) / 2)
    if np.isnan(x).any():
        kernels = np.nan_to_num(kernels) + (np.isnan(a) & np.isnan(b))
    if is_label:  # each class counts alike, whatever its size
        kernels /= kernels.sum(axis=2, keepdims=True)
    kernels -= kernels.mean(axis=1, keepdims=True)
    kernels -= kernels.mean(axis=2, keepdims=True)
    norms = np.sqrt(np.einsum("bij,bij->b", kernels, kernels))
    # A variable that is constant in a block has a norm of 0 there, and its matrix must stay 0.
    return kernels / norms.clip(min=1e-9)[:, None, None]
