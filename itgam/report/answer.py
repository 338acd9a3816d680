"""The opening of a GAM's report: what it found in plain words, and what should give its reader pause."""

from typing import Any

import numpy as np
import pandas as pd

from itgam.estimators.holdout import HeldOut
from itgam.estimators.performance import LINEAR
from itgam.gam.contrasts import by_importance
from itgam.gam.model import FittedGAM
from itgam.metrics import CHANCE, LABELS

_MOST_DESCRIBED = 3
_LEAST_SHARE = 0.03  # of the rows, behind a value that the opening may cite
_HIGH_CONCURVITY = 0.5  # a selection's default limit
_CLEAR_GAP = 0.02  # of R², AUC or their like: less is within the noise of most test sets


def opening(model: Any) -> str:
    """What is modelled, and by which features."""
    gam, names = model.model_, list(model.importance_.index)
    rows = f"{gam.n_rows:,} rows"
    if gam.hazard:  # its precision rests on the events, however many rows there are
        table = model._training.table
        rows += f" with {table.weights @ table.y[:, 1]:,.0f} events"
    first = f"This model describes {_subject(gam)}, from {rows}."
    if not names:
        return f"{first} No feature was selected, so it predicts the same for every row."
    count = f"{len(names)} feature{'s' * (len(names) > 1)}"
    if hasattr(model, "selection_") and len(names) < len(model.selection_.features):
        count = f"{len(names)} of the {len(model.selection_.features)} candidate features"
    return f"{first} It uses {count}{', the most important first' * (len(names) > 1)}: {', '.join(names)}."


def main_effects(gam: FittedGAM, contrasts: pd.DataFrame) -> list[str]:
    """A sentence on each of the leading features, from `readable_contrasts`: its value of most effect."""
    ratio_name, sentences = gam.response.family.ratio_name, []
    for name in by_importance(gam).index[:_MOST_DESCRIBED]:
        rows = contrasts[contrasts["feature"] == name]
        is_common = rows["rows"] >= _LEAST_SHARE * gam.n_rows
        rows = rows[is_common & (rows["value"] != rows["reference"])]
        # The value whose interval is furthest from no effect, so that a wild estimate is not the headline.
        ends = rows[["lower", "upper"]]
        ends = np.log(ends.clip(lower=np.finfo(float).tiny)) if ratio_name else ends
        distance = np.maximum(ends["lower"], -ends["upper"])
        if not (distance > 0).any():
            continue
        row = rows.loc[distance.idxmax()]
        size, interval = (
            row[ratio_name or "difference"],
            f"95% interval {_short(row['lower'])} to {_short(row['upper'])}",
        )
        quantity = (
            f"the odds of {row['class']} against {gam.response.classes[0]}"
            if "class" in row
            else _quantity(gam)
        )
        change = f"changes by {'+' if size > 0 else ''}{_short(size)}"
        if ratio_name:
            change = f"{'are' if ratio_name == 'odds ratio' else 'is'} multiplied by {_short(size)}"
        where = f"Where {name} is {row['value']} rather than {row['reference']}"
        sentences.append(f"{where}, {quantity} {change} ({interval}).")
    return sentences


def doubts(model: Any, held_out: HeldOut | None, scores: pd.DataFrame | None) -> list[str]:
    """What the concurvity, the held-out rows and the search say against the model."""
    found = [] if hasattr(model, "selection_") else _entangled(model)
    if held_out is None:
        return [*found, "No rows could be held out, so the performance on new rows is unknown."]
    name, value = next(iter(held_out.metrics.items()))
    if name in CHANCE and value <= CHANCE[name]:
        found.append(f"On held-out rows it does no better than a constant: {LABELS[name]} {value:.3g}.")
    linear = np.nan if scores is None else scores[name].get(LINEAR, np.nan)
    if name in CHANCE and linear > max(value, CHANCE[name]) + _CLEAR_GAP:
        found.append(
            f"A {LINEAR} predicts held-out rows better: {LABELS[name]} {linear:.3g} against {value:.3g}."
        )
    price = model.selection_.price if hasattr(model, "selection_") else None
    if price and price.is_large:
        found.append(f"The concurvity limit costs much accuracy. It keeps out {', '.join(price.kept_out)}.")
    return found


def _entangled(model: Any) -> list[str]:
    """A warning on the features that a selection's usual limit would not have let stand together."""
    concurvity = model.concurvity_[[not term.kind.is_grouping for term in model.model_.terms]]
    high = concurvity[concurvity > _HIGH_CONCURVITY]
    if high.empty:
        return []
    names = ", ".join(f"{name} ({value:.0%})" for name, value in high.items())
    return [f"The other features can mimic much of {names}, so such an effect is hard to tell from theirs."]


def _subject(gam: FittedGAM) -> str:
    response = gam.response
    if len(response.classes) == 2:
        return f"the chance that {response.name} is {response.classes[1]} rather than {response.classes[0]}"
    if gam.hazard:
        return f"the hazard of the event over {response.name}"
    return response.title + (f" for each unit of {response.exposure.name}" if response.exposure else "")


def _quantity(gam: FittedGAM) -> str:
    """What a ratio multiplies, or a difference adds to."""
    response = gam.response
    if len(response.classes) == 2:
        return f"the odds of {response.classes[1]}"
    if gam.hazard or response.classes or not response.family.takes_exposure:
        return (
            f"the {response.scale_name.removeprefix('log ')}" if response.family.ratio_name else response.name
        )
    return f"the expected {response.name}"


def _short(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:#.3g}"
