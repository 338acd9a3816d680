"""Choose a setting by cross-validation."""

from collections.abc import Callable

import numpy as np
from scipy.stats import rankdata

from itgam.arrays import Bools, Floats
from itgam.checks import check_number


def held_out_losses(y: Floats, n_folds: int, losses: Callable[[Bools], Floats]) -> Floats:
    """Each row's loss under each setting, as an array (settings, rows), from a model that has not seen it.

    `losses` is given the mask of a fold's training rows, and returns the losses of the other rows.
    """
    check_number("n_folds", n_folds, 2)
    # A table's rows are already shuffled, so dealing them in the order of the target stratifies the folds.
    folds = (rankdata(y, method="ordinal").astype(int) - 1) % n_folds
    by_fold = np.hstack([losses(folds != fold) for fold in np.unique(folds)])
    row_of_column = np.argsort(folds, kind="stable")
    return by_fold[:, np.argsort(row_of_column)]


def simplest_good(losses: Floats) -> int:
    """The first setting whose loss is within one standard error of the least. The simplest come first.

    The error is that of the difference between the two, row by row.
    """
    best = losses.mean(axis=1).argmin()
    excess = losses - losses[best]
    standard_error = excess.std(axis=1) / np.sqrt(losses.shape[1])
    is_good = excess.mean(axis=1) <= standard_error
    return int(is_good.argmax())
