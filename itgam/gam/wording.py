"""The sentences that describe a fitted GAM."""

from itgam.gam.basis_size import is_nearly_full
from itgam.gam.model import FittedGAM

_SHAPES = {"negative_binomial": "θ", "tweedie": "power", "beta": "φ"}


def describe_model(model: FittedGAM) -> list[str]:
    """What the model is, and how well it fits its training rows."""
    response, family = model.response, model.response.family
    target = f"{response.name} = {response.classes[1]}" if response.classes else response.name
    shape = f" ({_SHAPES[family.name]} = {model.shape:.4g})" if family.name in _SHAPES else ""
    explained = max(0, 1 - model.deviance / model.null_deviance)
    return [
        f"GAM for {target}: {family.name} family{shape}, {family.link.name} link, {model.n_rows:,} rows",
        f"It explains {explained:.1%} of the deviance, with {model.edf:.1f} effective degrees of freedom.",
    ]


def model_notes(model: FittedGAM) -> list[str]:
    """What was left out, and what went less than well."""
    notes = [f"Left out {name}: {why}." for name, why in model.left_out.items()]
    if model.n_dropped:
        notes.append(f"Dropped {model.n_dropped:,} rows with no target.")
    if incomplete := [term.name for term in model.terms if term.basis.missing is not None]:
        notes.append(f"Missing values have an effect of their own in {', '.join(incomplete)}.")
    notes += model.cautions
    if full := [
        t.name
        for t in model.terms
        if t.k_check[1] < 0.01 and is_nearly_full(t.k, t.edf) and t.k < len(t.basis.knots)
    ]:
        notes.append(
            f"The basis of {', '.join(full)} is as large as it may be, and still too small. Raise max_k."
        )
    if model.method == "gam" and model.terms:
        notes.append("mgcv's bam failed on this model, so gam fitted it.")
    return notes + [f"mgcv warned: {warning}" for warning in model.warnings]
