"""D, t and m of the bound in `itgam.selection.proof.curvature`. This runs on a worker."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh
from scipy.optimize import minimize

from itgam.arrays import Floats
from itgam.errors import FitError
from itgam.gam.algebra import invert_gram, spans
from itgam.gam.design import Block, Design

_SHARE = 0.8  # of the largest D. Nearer to that, the bound is tighter for one subset and looser for the rest
_EVALUATIONS = 20  # in the search for t. More gain under 1 in χ²
_PATH = 600  # smoothing parameters. The steps between them cost a term a few per cent of its edf
_REML_ERROR = 0.02  # in a term's edf: far above what mgcv leaves of the gradient
_ROUNDING = 1e-6


class Charges(NamedTuple):
    """D and t on the orthonormal columns of some features, and each feature's m."""

    allowance: Floats
    tilt: Floats
    constants: dict[int, float]


class _Part(NamedTuple):
    """What one penalty acts on.

    Attributes
    ----------
    directions : array
        Orthonormal combinations of all the coefficients, which are 0 for any function that it leaves free.
    embeddings : list of array
        The map from b to those, for each basis size that the feature may have.
    """

    feature: int
    directions: Floats
    embeddings: list[Floats]


class _Path:
    """The ridge regressions of one penalty at one basis size, for a block of D that is `root @ root.T`."""

    def __init__(self, root: Floats, embedding: Floats, cost: float, scale: float) -> None:
        self._directions, sizes, _ = np.linalg.svd(root.T @ embedding, full_matrices=False)
        q = sizes**2
        smoothing = np.geomspace(1e4 * q[0], 1e-4 * q[-1], _PATH)
        # b is now such that D is the identity. The path runs from no fit to the unpenalised one.
        self._shares = np.vstack([0 * q, q / (q + smoothing[:, None]), np.ones_like(q)])
        self._falls, self._norms = self._shares * (2 - self._shares), self._shares**2 / q
        edfs = self._shares[:-1].sum(axis=1)
        self._crossings, self._costs = scale * edfs / np.r_[1, smoothing], cost * edfs

    def least(self, tilt: Floats) -> tuple[float, Floats]:
        """m for a tilt, and the b that gives it. Each stretch of the path is charged as at its start."""
        own = tilt @ self._directions
        costs = self._costs[np.searchsorted(self._crossings, self._norms[:-1] @ own**2, side="right") - 1]
        values = costs - self._falls[1:] @ own**2
        return values.min(), self._directions @ (own * self._shares[1 + values.argmin()])


def find_charges(
    design: Design, sizes: dict[int, int], gram: Floats, moments: Floats, cost: float, scale: float
) -> Charges:
    """The charges that make the bound tightest for these features together."""
    parts, inverse = list(_parts(design, sizes)), invert_gram(gram)
    if not parts:
        return Charges(0 * gram, 0 * moments, {})
    # D is a multiple of what the other columns leave unexplained of each part.
    roots = [np.linalg.cholesky(invert_gram(p.directions.T @ inverse @ p.directions)) for p in parts]
    factor = np.hstack([part.directions @ root for part, root in zip(parts, roots, strict=True)])
    multiple = np.sqrt(_SHARE / eigh(factor.T @ inverse @ factor, eigvals_only=True)[-1])
    factor, places = multiple * factor, spans([len(root) for root in roots])
    paths = [
        [_Path(multiple * root, embedding, cost, scale) for embedding in part.embeddings]
        for part, root in zip(parts, roots, strict=True)
    ]
    widened, unit = invert_gram(gram - factor @ factor.T), np.sqrt(scale)

    def least(tilt: Floats) -> list[tuple[float, Floats]]:
        by_size = (
            [path.least(tilt[place]) for path in own] for own, place in zip(paths, places, strict=True)
        )
        return [min(own, key=lambda pair: pair[0]) for own in by_size]

    def looseness(x: Floats) -> tuple[float, Floats]:
        left, (constants, minimisers) = moments - unit * factor @ x, zip(*least(unit * x), strict=True)
        coefficients = widened @ left
        gradient = 2 * (np.concatenate(minimisers) - coefficients @ factor) / unit
        return (left @ coefficients - sum(constants) - moments @ inverse @ moments) / scale, gradient

    start, options = moments @ inverse @ factor / unit, {"maxfun": _EVALUATIONS}
    tilt = unit * minimize(looseness, start, jac=True, method="L-BFGS-B", options=options).x
    constants = dict.fromkeys(sizes, 0.0)
    for part, (constant, _) in zip(parts, least(tilt), strict=True):
        constants[part.feature] += constant - _REML_ERROR * cost
    return Charges(factor @ factor.T, factor @ tilt, constants)


def _parts(design: Design, sizes: dict[int, int]) -> Iterator[_Part]:
    width = design.width(sizes)
    for (j, largest), span in zip(sizes.items(), design.spans(sizes), strict=True):
        ks = [design.first_k(j)]
        while ks[-1] < largest:
            ks.append(min(design.table.features[j].kind.next_size(ks[-1]), largest))
        with suppress(FitError):  # a term without natural coordinates goes free
            for own, embeddings in _penalised([design.block(j, k) for k in ks]):
                yield _Part(j, np.pad(own, [(span.start - 1, width - span.stop), (0, 0)]), embeddings)


def _penalised(blocks: list[Block]) -> Iterator[tuple[Floats, list[Floats]]]:
    """For one term at growing sizes: the directions and embeddings of each penalty that overlaps no other."""
    outer = blocks[-1]
    maps = [outer.orthonormal.T @ block.orthonormal @ block.natural.to_orthonormal for block in blocks]
    for i, number in enumerate(outer.natural.blocks):
        masks = [block.natural.diagonals[i] > 0 for block in blocks]
        own = np.linalg.qr(np.linalg.inv(maps[-1])[masks[-1]].T).Q
        free = np.hstack([columns[:, ~mask] for columns, mask in zip(maps, masks, strict=True)])
        # What the penalty leaves free in a smaller basis, it must leave free in the largest.
        is_nested = (np.abs(own.T @ free) <= _ROUNDING * np.linalg.norm(free, axis=0)).all()
        if is_nested and outer.natural.blocks.count(number) == 1:
            yield own, [own.T @ columns[:, mask] for columns, mask in zip(maps, masks, strict=True)]
