"""The sentences that describe a fitted GAM."""

from collections import defaultdict

import numpy as np

from itgam.gam.model import FittedGAM


def model_title(model: FittedGAM) -> str:
    """What the model is."""
    response = model.response
    target = f"{response.name} = {response.classes[1]}" if response.classes else response.name
    return f"GAM for {target}: {response.family.describe(model.shape)}, {model.n_rows:,} rows"


def model_fit(model: FittedGAM) -> str:
    """How well it fits its training rows."""
    freedom = f"{model.edf:.1f} effective degrees of freedom"
    if np.isnan(model.null_deviance):
        return f"It has {freedom}."
    return (
        f"It explains {max(0, 1 - model.deviance / model.null_deviance):.1%} of the deviance, with {freedom}."
    )


def model_notes(model: FittedGAM) -> list[str]:
    """What was left out, and what went less than well."""
    notes = list(model.cautions)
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
    if model.terms and model.method != (first := model.response.family.fitters[0]):
        notes.append(f"mgcv's {first} failed on this model, so {model.method} fitted it.")
    return notes + [f"mgcv warned: {warning}" for warning in model.warnings]
