"""Tidy tables of a fitted GAM. Summaries, plots and reports are all drawn from these."""

import pandas as pd

from itgam.errors import unknown_name
from itgam.gam.concurvity import MEASURES
from itgam.gam.contrasts import term_profile
from itgam.gam.model import FittedGAM, standard_errors

Z_95 = 1.959964


def term_table(model: FittedGAM) -> pd.DataFrame:
    """Each term's kind, basis size, edf, p-value and worst concurvity."""
    rows = [
        (term.kind.name, term.k if term.kind.is_curved else pd.NA, term.edf, term.p_value, term.concurvity[0])
        for term in model.terms
    ]
    table = pd.DataFrame(rows, _index(model), ["kind", "k", "edf", "p_value", "concurvity"])
    return table.astype({"k": "Int64", "edf": float, "p_value": float, "concurvity": float})


def concurvity_table(model: FittedGAM) -> pd.DataFrame:
    """Each term's concurvity with all the others, by each measure."""
    return pd.DataFrame([term.concurvity for term in model.terms], _index(model), list(MEASURES), dtype=float)


def pairwise_table(model: FittedGAM, measure: str) -> pd.DataFrame:
    """How far each row's term explains each column's."""
    if measure not in MEASURES:
        raise unknown_name("measure of concurvity", measure, MEASURES)
    return pd.DataFrame(model.pairwise[MEASURES.index(measure)], _index(model), _index(model).rename(None))


def basis_table(model: FittedGAM) -> pd.DataFrame:
    """mgcv's ``k.check`` of each smooth."""
    rows = [(term.k, term.edf, *term.k_check) for term in model.terms]
    table = pd.DataFrame(rows, _index(model), ["k", "edf", "k_index", "p_value"])
    return table.loc[[term.kind.is_curved for term in model.terms]]


def effect_table(model: FittedGAM, points: int, from_reference: bool = False) -> pd.DataFrame:
    """Each term's effect on the linear predictor with its 95% band, on a grid or at each level.

    It is measured from its average, or else from the reference of its contrasts. With a linear predictor for
    each class, a ``class`` column says which.
    """
    if model.response.family.n_predictors > 1:
        tables = [
            effect_table(part, points, from_reference).assign(**{"class": name})
            for name, part in model.by_class().items()
        ]
        return pd.concat(tables, ignore_index=True)
    parts = []
    for term, span in zip(model.terms, model.spans, strict=True):
        x = term.shown_values(points)
        columns = term.basis(x)
        if from_reference:
            profile = term_profile(term)
            columns -= term.basis(profile.values[[profile.reference]])
        effect, error = columns @ term.coefficients, standard_errors(columns, model.covariance[span, span])
        band = {
            "effect": effect,
            "std_error": error,
            "lower": effect - Z_95 * error,
            "upper": effect + Z_95 * error,
        }
        parts.append(
            pd.DataFrame({"feature": term.name, **term.kind.positions(term.source, term.basis, x), **band})
        )
    names = ["feature", "x", "level", "effect", "std_error", "lower", "upper"]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=names)


def hazards_table(model: FittedGAM) -> pd.DataFrame:
    """For each term of a Cox model, the test that the size of its effect stays the same over time."""
    assert model.hazard is not None
    return pd.DataFrame({"z": model.hazard.trends, "p_value": model.hazard.p_values}, _index(model))


def density_table(model: FittedGAM) -> pd.DataFrame:
    """The training ``rows`` at each ``level``, or nearest to each of some round values ``x``."""
    parts = [pd.DataFrame(columns=["feature", "x", "level", "rows"])]
    for term in model.terms:
        if term.profile is not None and term.profile.values.ndim == 1:
            positions = term.kind.positions(term.source, term.basis, term.profile.values)
            parts.append(pd.DataFrame({"feature": term.name, **positions, "rows": term.profile.rows}))
    return pd.concat(parts[1:] or parts, ignore_index=True)


def _index(model: FittedGAM) -> pd.Index:
    return pd.Index([term.name for term in model.terms], name="feature", dtype="str")
