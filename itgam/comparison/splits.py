"""The rows that each fit of a comparison learns from, and those that it is scored on."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold

from itgam.arrays import Bools, Ints
from itgam.checks import check_number
from itgam.comparison.method import encode
from itgam.comparison.trial import Dataset
from itgam.data.columns import describe_columns
from itgam.data.frames import prediction_frame, training_frame
from itgam.data.targets import target_series
from itgam.errors import InputError, unknown_name
from itgam.gam.candidates import Choices
from itgam.gam.encoding import Training


class Splits(NamedTuple):
    """The data of a comparison, and its division into training and test rows.

    Attributes
    ----------
    pairs : list of (train, test)
        Positions in `data`. The first split trains on all the training rows.
    training : Training
        Those rows, encoded.
    """

    data: Dataset
    pairs: list[tuple[Ints, Ints]]
    training: Training
    notes: list[str]

    @property
    def scored(self) -> Ints:
        """The test rows of each split in turn."""
        return np.concatenate([test for _, test in self.pairs])


def split_rows(
    X: Any, y: Any, X_test: Any, y_test: Any, family: str | None, cv: Any, seed: int, choices: Choices
) -> Splits:
    """Check the tables, and divide their rows."""
    if (X_test is None) != (y_test is None):
        raise InputError("Give both X_test and y_test, or neither to use cross-validation.")
    reader = BaseEstimator()  # it remembers the training columns, to check the test table against them
    frame = training_frame(reader, X)
    target = target_series(y, frame)
    if choices.group is not None and choices.group not in frame:
        raise unknown_name("column", choices.group, frame.columns)
    has_classes = target.nunique() == 2 or not pd.api.types.is_numeric_dtype(target)
    with warnings.catch_warnings(action="ignore"):  # a note counts the rows with no target
        training = encode(frame, target, family or ("binomial" if has_classes else "gaussian"), choices)
    is_binary = training.table.family.has_classes
    notes = [f"Left out {name!r}: {why}." for name, why in training.left_out.items()]
    n_train, names = int(target.count()), [name for name in training.sources if name in frame]
    if X_test is not None:
        test = prediction_frame(reader, X_test)
        for column in (training.sources[name] for name in names):
            if column.name not in test or getattr(column, "kind", "") != "category":
                column.encode(test)  # a column that is absent or holds a stray word is an error now
        frame = pd.concat([frame[names], test[names]])
        target = pd.concat([target, target_series(y_test, test).rename(target.name)])
    has_target = target.notna().to_numpy()
    if not has_target.all():
        notes.append(f"Dropped {(~has_target).sum():,} of {len(target):,} rows with no target.")
    frame, target = frame.loc[has_target, names], target[has_target]
    coded = training.response.encode(target).astype(int if is_binary else float)
    data = Dataset(frame, pd.Series(coded, frame.index, name=target.name), is_binary, choices.group)
    pairs: list[tuple[Ints, Ints]] = [(np.arange(n_train), np.arange(n_train, len(frame)))]
    if X_test is None:
        pairs += _folds(data, cv, seed)
    pairs, unscored_notes = _without_new_values(data.without_group, pairs)
    splits = Splits(data, pairs, training, notes + unscored_notes)
    if np.ptp(coded[splits.scored]) == 0:
        raise InputError("The target is the same in every test row, so no score is defined. Use other rows.")
    return splits


def _folds(data: Dataset, cv: Any, seed: int) -> list[tuple[Ints, Ints]]:
    groups = None if data.group is None else pd.factorize(data.frame[data.group], use_na_sentinel=False)[0]
    if isinstance(cv, str) or not (hasattr(cv, "split") or hasattr(cv, "__iter__")):
        check_number("cv", cv, 2)
        most = data.y.value_counts().min() if data.is_binary else len(data.y)
        if int(cv) > most:
            whose = "The rarer class" if data.is_binary else "The table"
            raise InputError(f"{whose} has {most} row(s), too few for {cv} folds. Use fewer, or test rows.")
        splitter = StratifiedKFold if data.is_binary else KFold
        if groups is not None:
            splitter = StratifiedGroupKFold if data.is_binary else GroupKFold
            if int(cv) > groups.max() + 1:
                raise InputError(f"There are too few groups for {cv} folds. Use fewer, or test rows.")
        cv = splitter(cv, shuffle=True, random_state=seed)
    pairs = cv.split(data.frame, data.y, groups) if hasattr(cv, "split") else cv
    folds = [(np.asarray(train), np.asarray(test)) for train, test in pairs]
    if not folds or np.bincount(np.concatenate([test for _, test in folds])).max() > 1:
        raise InputError(
            "cv must test each row at most once, because the bootstrap takes rows as independent."
        )
    return folds


def _without_new_values(
    frame: pd.DataFrame, pairs: list[tuple[Ints, Ints]]
) -> tuple[list[tuple[Ints, Ints]], list[str]]:
    """Score every method on the same rows: those with no level or gap that the training rows lack."""
    kept = []
    culprits: list[str] = []
    for train, test in pairs:
        is_scored = np.ones(len(test), dtype=bool)
        for name, is_new in _new_values(frame.iloc[train], frame.iloc[test]).items():
            is_scored &= ~is_new
            if name not in culprits:
                culprits.append(name)
        kept.append((train, test[is_scored]))
    before = sum(len(test) for _, test in pairs)
    after = sum(len(test) for _, test in kept)
    reason = f"a level or a missing value that is new in {', '.join(map(repr, culprits))}"
    if after < 2:
        why = f" The others have {reason}. Recode it, or leave that column out." if culprits else ""
        raise InputError(f"{after} test row(s) can be scored, and a comparison needs more.{why}")
    if not culprits:
        return kept, []
    return kept, [f"{before - after:,} of {before:,} test rows are not scored: they have {reason}."]


def _new_values(train: pd.DataFrame, test: pd.DataFrame) -> dict[str, Bools]:
    """For each column that has any, the test rows with a level or a gap that the training rows lack."""
    if len(test) == 0:
        return {}
    found = {}
    columns, _ = describe_columns(train, keep_row_numbers=True)
    for column in columns:
        is_new = ~column.knows(test, missing=train[column.name].hasnans)
        if is_new.any():
            found[column.name] = is_new
    return found
