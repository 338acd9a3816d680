"""What the summary of a SymTree estimator says."""

from typing import Any

import pandas as pd

from itgam.summary import Summary
from itgam.symtree import tuning

STOPPED = "The search was stopped by {}. The formula is the best found until then."

_VERDICTS = {
    "exact": "It looks like a law: it fits every row exactly.",
    "law": "It looks like a law: it is short and close, and its errors show no pattern.",
    "approximation": "It looks like an approximation, not a law: other formulas may fit as well.",
}


def formula_summary(model: Any) -> Summary:
    """The formula, its weights with their standard errors, and whatever should be known about it."""
    headline = [equation(model), *judgements(model)]
    return Summary.of(headline, terms_as_shown(model), [*_guesses(model), *_units(model), *notes(model)])


def equation(model: Any) -> str:
    """The target and its formula, with the digits that reproduce the predictions."""
    classes = getattr(model, "classes_", None)
    target = model.target_name_ if classes is None else f"P({model.target_name_} = {classes[1]})"
    return f"{target} = {model.formula_!r}"


def judgements(model: Any) -> list[str]:
    """How well the formula fits, whether it looks like a law, and how stable its terms are."""
    fit, count = model.equations_[model.equations_["chosen"]].iloc[0], model.n_terms_
    whose = "its probabilities have" if hasattr(model, "classes_") else "it has"
    sentences = [
        f"With {count} {'term' if count == 1 else 'terms'}, {whose} R² {fit['r2']:.4f} "
        f"and RMSE {fit['rmse']:.4g} on the training rows."
    ]
    # Files of format 1 hold no verdict and no stability.
    verdict = getattr(model, "verdict_", None)
    if verdict and count:
        sentences.append(_VERDICTS[verdict])
    if "stability" in model.terms_ and count and verdict != "exact":
        is_stable = model.terms_["stability"].iloc[1:] >= tuning.STABLE
        sentences.append(
            f"Terms that keep their place in {tuning.STABLE:.0%} of resamples: "
            f"{is_stable.sum()} of {len(is_stable)}."
        )
    return sentences


def terms_as_shown(model: Any) -> pd.DataFrame:
    """`terms_`, whose weights are text if they need more than the four digits of other tables."""
    digits = model.formula_.digits or 17
    if digits <= 4:
        return model.terms_
    return model.terms_.assign(weight=[f"{weight:.{digits}g}" for weight in model.terms_["weight"]])


def notes(model: Any) -> list[str]:
    """What was done to the table, and what limits the result."""
    lines = ["The standard errors are optimistic, because the same rows were used to find the terms."]
    lines += [f"Left out {name}: {why}." for name, why in model.left_out_.items()]
    for feature in model.formula_.used:
        if feature.is_gap:
            lines.append(f"{feature.name} is 1 where {feature.column.name} is missing, and 0 elsewhere.")
        elif feature.fill is not None:
            lines.append(
                f"Where {feature.column.name} is missing, {feature.name} is taken as {feature.fill:.12g}."
            )
    if model.n_dropped_:
        lines.append(f"Dropped {model.n_dropped_:,} rows with no target.")
    if model.reweighted_:
        lines.append("The errors grow with the target, so the rows were weighted to match.")
    if model.stopped_:
        lines.append(STOPPED.format(model.stopped_))
    return lines


def _guesses(model: Any) -> list[str]:
    if getattr(model, "guesses_", None) is None:
        return []
    found = model.equations_.loc[model.equations_["chosen"], "score"].item()
    return [
        f"Your {row.guess} fits as {row.formula}, with RMSE {row.rmse:.4g}. Its score is "
        f"{abs(row.score - found):.1f} {'worse' if row.score > found else 'better'} than that of the "
        "formula above."
        for row in model.guesses_.itertuples()
    ]


def _units(model: Any) -> list[str]:
    if getattr(model, "constants_", None) is None:
        return []
    dimensional = model.constants_[model.constants_["unit"] != ""]
    listed = ", ".join(f"{row.constant:.4g} {row.unit}" for row in dimensional.itertuples())
    return [f"Constants with units: {listed}." if listed else "Every constant is a pure number."]
