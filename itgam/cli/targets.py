"""Targets that take more than one option to describe: a time with its event, and classes in an order."""

import pandas as pd

from itgam.cli.options import Job
from itgam.data.columns import first_cell, label
from itgam.data.reading import find_column
from itgam.data.targets import lifetimes
from itgam.errors import InputError
from itgam.estimators.holdout import Rows


def described(rows: Rows, job: Job) -> Rows:
    """The rows with the target that ``--event`` or ``--ordered`` describes."""
    if job.event and job.ordered:
        raise InputError("--event is for a time and --ordered for classes. Give one of them.")
    if job.event:
        X = rows.X.copy(deep=False)
        event = X.pop(find_column(X, job.event))
        return Rows(X, lifetimes(pd.concat([rows.y, event], axis=1)), rows.weights)
    return rows._replace(y=_in_order(rows.y, job.ordered)) if job.ordered else rows


def _in_order(y: pd.Series, listed: str) -> pd.Series:
    names = [name.strip() for name in listed.split(",")]
    if len(set(names)) < len(names):
        raise InputError(f"--ordered {listed} names a class twice. List each once, the lowest first.")
    texts = y.astype(object).map(label, na_action="ignore")
    if (is_unlisted := (texts.notna() & ~texts.isin(names)).to_numpy()).any():
        raise InputError(f"{first_cell(y, is_unlisted)}, which --ordered does not list. Add it in its place.")
    return texts.astype(pd.CategoricalDtype(names, ordered=True))
