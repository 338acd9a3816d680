"""A paired bootstrap of the test rows: does a method's score differ from the baseline's?"""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from scipy import sparse

from itgam.arrays import Floats

_NUMBERS_AT_ONCE = 1_000_000  # resamples are drawn in batches, to keep each array near 8 MB


def paired_intervals(
    y: Floats, predictions: Mapping[str, Floats], baseline: str, is_binary: bool, n_resamples: int, seed: int
) -> pd.DataFrame:
    """The ``lower`` and ``upper`` ends of a 95% percentile interval for each score less the baseline's.

    The score is AUC or R². Every method is scored on the same resamples, and the models are not refitted.
    """
    make_scorer = _auc if is_binary else _r2
    scorers = {name: make_scorer(y, predicted) for name, predicted in predictions.items()}
    generator = np.random.default_rng(seed)
    batch = max(1, _NUMBERS_AT_ONCE // len(y))
    parts = []
    for start in range(0, n_resamples, batch):
        draws = generator.integers(len(y), size=(min(batch, n_resamples - start), len(y)))
        counts = np.column_stack([np.bincount(rows, minlength=len(y)) for rows in draws]).astype(float)
        # A resample with one value of the target has no score.
        counts = counts[:, np.ptp(y[draws], axis=1) > 0]
        parts.append(pd.DataFrame({name: score(counts) for name, score in scorers.items()}))
    scores = pd.concat(parts, ignore_index=True)
    ends = scores.sub(scores[baseline], axis=0).quantile([0.025, 0.975])
    return ends.set_axis(["lower", "upper"]).T


def _r2(y: Floats, predicted: Floats) -> Callable[[Floats], Floats]:
    """R² as a function of how often each row is drawn, an array (rows, resamples)."""
    squared_errors = (y - predicted) ** 2
    centred = y - y.mean()

    def score(counts: Floats) -> Floats:
        total_squares = centred**2 @ counts - (centred @ counts) ** 2 / len(y)
        return 1 - squared_errors @ counts / total_squares

    return score


def _auc(y: Floats, predicted: Floats) -> Callable[[Floats], Floats]:
    """AUC as a function of the same counts: the Mann-Whitney statistic, with the rows ranked only once."""
    _, ranks = np.unique(predicted, return_inverse=True)
    rank_and_row = (ranks, np.arange(len(y)))
    positives_by_rank = sparse.csr_array((1.0 * y, rank_and_row))
    negatives_by_rank = sparse.csr_array((1.0 - y, rank_and_row))

    def score(counts: Floats) -> Floats:
        positives = positives_by_rank @ counts
        negatives = negatives_by_rank @ counts
        negatives_below = negatives.cumsum(axis=0) - negatives / 2  # a tie counts as half
        return (positives * negatives_below).sum(axis=0) / (positives.sum(axis=0) * negatives.sum(axis=0))

    return score
