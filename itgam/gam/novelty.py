"""Rows that a model is asked to predict, and that are unlike those it was trained on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from itgam.arrays import Bools
from itgam.data.columns import label

_MOST_SHOWN = 3


@dataclass(frozen=True, eq=False)
class Novelty:
    """The rows in which one feature is new to the model.

    Attributes
    ----------
    what : str
        What is new, such as "a new level".
    treatment : str
        The effect that those rows get.
    """

    feature: str
    rows: Bools
    what: str
    treatment: str


def counted_rows(count: float) -> str:
    return "1 row" if count == 1 else f"{int(count):,} rows"


def novelty_warning(novelties: list[Novelty], frame: pd.DataFrame) -> str:
    """One message that names the columns and counts the rows."""

    def described(novelty: Novelty) -> str:
        cells = frame[novelty.feature][novelty.rows].dropna() if novelty.feature in frame else pd.Series()
        distinct = cells.unique()
        shown = ", ".join(repr(label(cell)) for cell in distinct[:_MOST_SHOWN])
        examples = f" ({shown}{', ...' * (len(distinct) > _MOST_SHOWN)})" if shown else ""
        where = counted_rows(int(novelty.rows.sum()))
        return f"{novelty.feature} has {novelty.what}{examples} in {where}, given {novelty.treatment}"

    count = np.logical_or.reduce([novelty.rows for novelty in novelties]).sum()
    details = "; ".join(map(described, novelties))
    return f"{count:,} of {len(frame):,} rows are unlike the training rows: {details}."


def novelty_marks(novelties: list[Novelty], frame: pd.DataFrame) -> pd.Series:
    """For each row, what is new in it, or empty text."""
    marks = np.full(len(frame), "", dtype=object)
    for novelty in novelties:
        marks[novelty.rows & (marks != "")] += "; "
        marks[novelty.rows] += f"{novelty.feature}: {novelty.what}"
    return pd.Series(marks, frame.index, dtype="str", name="novelty")
