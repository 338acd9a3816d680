"""Each term's part of each row's linear predictor, and the reasons for a score."""

import numpy as np
import pandas as pd

from itgam.errors import InputError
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
    if model.response.family.n_predictors > 1:
        raise InputError(
            "Reasons rank the parts of one score, and this model has one for each class. "
            "contributions() gives them all."
        )
    names = np.array([term.name for term in model.terms], dtype=object)
    effects = contribution_table(model, frame).to_numpy()[:, : len(names)]
    strengths = DIRECTIONS[direction](effects)
    order, rows = np.argsort(-strengths, axis=1, kind="stable"), np.arange(len(frame))
    columns: dict[str, np.ndarray] = {}
    for rank, chosen in enumerate(order.T[:count], 1):
        is_reason = strengths[rows, chosen] > 0
        columns[f"reason_{rank}"] = pd.Series(names[chosen]).where(is_reason).to_numpy()
        columns[f"effect_{rank}"] = np.where(is_reason, effects[rows, chosen], np.nan)
    return pd.DataFrame(columns, frame.index)
