"""Each term's part of each row's linear predictor, and the reasons for a score."""

import numpy as np
import pandas as pd

from itgam.arrays import Floats
from itgam.gam.model import FittedGAM

# What ranks a contribution as a reason. Only those above zero count.
DIRECTIONS = {"both": np.abs, "up": np.positive, "down": np.negative}


def contribution_table(model: FittedGAM, frame: pd.DataFrame) -> pd.DataFrame:
    """A column for each term, then ``intercept``, and ``offset`` if the model has one or an exposure."""
    if model.response.family.n_predictors > 1:
        tables = {name: contribution_table(part, frame) for name, part in model.by_class().items()}
        return pd.concat(tables, axis=1, names=["class"])
    parts = {term.name: term.effect(term.values(frame, model.is_strict)) for term in model.terms}
    others = {"intercept": np.full(len(frame), model.intercept)}
    if model.response.offset or model.response.exposure:
        others["offset"] = model.response.offsets(frame, not model.is_strict)
    for name, values in others.items():
        while name in parts:  # a feature has that name
            name = f"({name})"
        parts[name] = values
    return pd.DataFrame(parts, frame.index)


def reason_table(model: FittedGAM, frame: pd.DataFrame, count: int, direction: str) -> pd.DataFrame:
    """For each row, the features that moved it most from the average row, and by how much."""
    names = np.array([term.name for term in model.terms], dtype=object)
    effects = _towards_prediction(model, frame)
    strengths = DIRECTIONS[direction](effects)
    order, rows = np.argsort(-strengths, axis=1, kind="stable"), np.arange(len(frame))
    columns: dict[str, np.ndarray] = {}
    for rank, chosen in enumerate(order.T[:count], 1):
        is_reason = strengths[rows, chosen] > 0
        columns[f"reason_{rank}"] = pd.Series(names[chosen]).where(is_reason).to_numpy()
        columns[f"effect_{rank}"] = np.where(is_reason, effects[rows, chosen], np.nan)
    return pd.DataFrame(columns, frame.index)


def _towards_prediction(model: FittedGAM, frame: pd.DataFrame) -> Floats:
    """The terms' contributions. Of several classes, to the log odds of the likeliest against the next."""
    parts, count = contribution_table(model, frame).to_numpy(), model.response.family.n_predictors
    if count == 1:
        return parts[:, : len(model.terms)]
    by_class = np.pad(parts.reshape(len(frame), count, -1), ((0, 0), (1, 0), (0, 0)))  # the reference has 0
    ranking, rows = np.argsort(-by_class.sum(axis=2), axis=1), np.arange(len(frame))
    return (by_class[rows, ranking[:, 0]] - by_class[rows, ranking[:, 1]])[:, : len(model.terms)]
