"""The sentences that describe a fitted GAM."""

from collections import defaultdict

import numpy as np
import pandas as pd

from itgam.gam.contrasts import BASE, by_importance, contrast_table, value_text
from itgam.gam.model import FittedGAM

_MOST_CONTRASTS = 40  # about a screen
_HAZARDS_LEVEL = 0.05  # shared among the terms


def model_title(model: FittedGAM) -> str:
    """What the model is."""
    response = model.response
    return f"GAM for {response.title}: {response.family.describe(model.shape)}, {model.n_rows:,} rows"


def model_fit(model: FittedGAM) -> str:
    """How well it fits its training rows."""
    freedom = f"{model.edf:.1f} effective degrees of freedom"
    if np.isnan(model.null_deviance):
        return f"It has {freedom}."
    return (
        f"It explains {max(0, 1 - model.deviance / model.null_deviance):.1%} of the deviance, with {freedom}."
    )


def model_contrasts(model: FittedGAM) -> tuple[str, pd.DataFrame]:
    """A caption and the contrasts for a summary, by importance. Of many, only each feature's extremes."""
    table = readable_contrasts(model)
    table = table[(table["feature"] != BASE) & (table["value"] != table["reference"])]
    ratio_name = model.response.family.ratio_name
    caption = f"{(ratio_name or 'difference').capitalize()}s against each reference, with 95% intervals"
    if len(table) > _MOST_CONTRASTS:
        estimates = table.groupby("feature")[ratio_name or "difference"]
        table = table[table.index.isin([*estimates.idxmin(), *estimates.idxmax()])]
        caption += ". These are the extremes; contrasts() and contrasts.csv have all"
    return f"{caption}:", table.drop(columns=["rows", "exposure"], errors="ignore")


def readable_contrasts(model: FittedGAM) -> pd.DataFrame:
    """The default contrasts by importance, as ratios where there are any, and with their values as text."""
    table = contrast_table(model, {}, {})
    if ratio_name := model.response.family.ratio_name:
        names = {"ratio": ratio_name, "ratio_lower": "lower", "ratio_upper": "upper"}
        table = table.drop(columns=["difference", "lower", "upper"]).rename(columns=names)
    ranks = {name: rank for rank, name in enumerate([BASE, *by_importance(model).index])}
    table = table.sort_values("feature", key=lambda names: names.map(ranks), kind="stable", ignore_index=True)
    return table.assign(
        value=table["value"].map(value_text),
        reference=table["reference"].map(value_text),
        rows=table["rows"].round().astype("Int64"),
    )


def model_warnings(model: FittedGAM) -> list[str]:
    """What may make the model wrong."""
    return [*model.cautions, *_changing_hazards(model), *(f"mgcv warned: {text}" for text in model.warnings)]


def model_notes(model: FittedGAM) -> list[str]:
    """What was left out, and what went less than well."""
    notes = model_warnings(model)
    notes += [f"Left out {name}: {why}." for name, why in model.left_out.items()]
    if model.n_dropped:
        notes.append(f"Dropped {model.n_dropped:,} rows with no target.")
    if incomplete := [term.name for term in model.terms if term.basis.missing is not None]:
        notes.append(f"Missing values have an effect of their own in {', '.join(incomplete)}.")
    notes += model.assumptions
    names = defaultdict(list)
    for term in model.terms:
        names[term.kind.note(term.basis, term.k, term.edf, term.k_check[1])].append(term.name)
    notes += [sentence.format(", ".join(terms)) for sentence, terms in names.items() if sentence]
    is_free = model.terms and not any(term.kind.direction for term in model.terms)
    if is_free and model.method != (first := model.response.family.fitters[0]):
        notes.append(f"mgcv's {first} failed on this model, so {model.method} fitted it.")
    return notes


def _changing_hazards(model: FittedGAM) -> list[str]:
    if model.hazard is None:
        return []
    return [
        f"Hazards are not proportional in {term.name}: its effect {'grows' if z > 0 else 'fades'} with time "
        f"(p = {p_value:.1g}), and what is shown is its average over the follow-up."
        for term, z, p_value in zip(model.terms, model.hazard.trends, model.hazard.p_values, strict=True)
        if p_value < _HAZARDS_LEVEL / len(model.terms)
    ]
