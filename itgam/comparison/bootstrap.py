"""A paired bootstrap of the test rows: does a method's score differ from the baseline's?"""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from scipy import sparse

from itgam.arrays import Floats

_NUMBERS_AT_ONCE = 1_000_000


def paired_intervals(
    y: Floats, predictions: Mapping[str, Floats], baseline: str, is_binary: bool, n_resamples: int, seed: int
) -> pd.DataFrame:
    """The ``lower`` and ``upper`` ends of a 95% percentile interval for each score less the baseline's.

    The score is AUC or R². Every method is scored on the same resamples, and the models are not refitted.
    """
    scorers = {name: (_auc if is_binary else _r2)(y, predicted) for name, predicted in predictions.items()}
    generator, step, parts = np.random.default_rng(seed), max(1, _NUMBERS_AT_ONCE // len(y)), []
    for start in range(0, n_resamples, step):
        draws = generator.integers(len(y), size=(min(step, n_resamples - start), len(y)))
        counts = np.column_stack([np.bincount(rows, minlength=len(y)) for rows in draws]).astype(float)
        # A resample with one value of the target has no score.
        counts = counts[:, np.ptp(y[draws], axis=1) > 0]
        parts.append(pd.DataFrame({name: score(counts) for name, score in scorers.items()}))
    scores = pd.concat(parts, ignore_index=True)
    ends = scores.sub(scores[baseline], axis=0).quantile([0.025, 0.975])
    return ends.set_axis(["lower", "upper"]).T


def _r2(y: Floats, predicted: Floats) -> Callable[[Floats], Floats]:
    """R² as a function of how often each row is drawn, an array (rows, resamples)."""
    errors, y = (y - predicted) ** 2, y - y.mean()
    return lambda counts: 1 - errors @ counts / (y**2 @ counts - (y @ counts) ** 2 / len(y))


def _auc(y: Floats, predicted: Floats) -> Callable[[Floats], Floats]:
    """AUC in the same way. The rows are sorted once, and not for each resample."""
    ranks = np.unique(predicted, return_inverse=True)[1]
    tallies = [sparse.csr_array((side, (ranks, np.arange(len(y))))) for side in (1.0 * y, 1.0 - y)]

    def score(counts: Floats) -> Floats:
        ones, zeros = (tally @ counts for tally in tallies)
        return (ones * (zeros.cumsum(axis=0) - zeros / 2)).sum(axis=0) / (
            ones.sum(axis=0) * zeros.sum(axis=0)
        )

    return score
