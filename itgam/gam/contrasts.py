"""Differences between the values of each feature, with intervals from the full covariance."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from itgam.arrays import Floats
from itgam.data.columns import Column, label
from itgam.data.sources import Source, shown_value
from itgam.errors import InputError, unknown_name
from itgam.gam.basis import is_missing
from itgam.gam.model import FittedGAM, FittedTerm, standard_errors
from itgam.gam.profile import Profile
from itgam.gam.terms.base import MISSING

BASE = "(base)"
_PLAIN_POINTS = 7


def contrast_table(
    model: FittedGAM, at: Mapping[str, Any], reference: Mapping[str, Any], level: float = 0.95
) -> pd.DataFrame:
    """See `itgam.GAMRegressor.contrasts`."""
    if model.response.family.n_predictors > 1:
        tables = {name: contrast_table(part, at, reference, level) for name, part in model.by_class().items()}
        return pd.concat(tables, names=["class"]).reset_index("class").reset_index(drop=True)
    names = [term.name for term in model.terms]
    for name in (*at, *reference):
        if name not in names:
            raise unknown_name("feature in the model called", name, names)
    # Each row of the table is a combination of the coefficients. The base has every feature at its reference.
    base = np.eye(1, model.spans[-1].stop if model.terms else 1)
    labels, combinations = [], []
    for term, span in zip(model.terms, model.spans, strict=True):
        profile = term_profile(term)
        x = term.in_reading_order(profile.values)
        if term.name in at:
            x = _encoded(term, _listed(term, at[term.name]))
        origin = profile.values[[profile.reference]]
        if term.name in reference:
            origin = _encoded(term, [reference[term.name]])
        combination = np.zeros((len(x), base.shape[1]))
        base[:, span] = term.basis(origin)
        combination[:, span] = term.basis(x) - base[:, span]
        combination[(x == origin).reshape(len(x), -1).all(axis=1)] = 0  # and not rounding error
        combinations.append(combination)
        labels.append(_labels(term, profile, x, origin, is_banded=term.name not in at))
    if model.response.family.has_mean:  # a hazard or a cut point would be needed to read any other base
        labels.insert(0, pd.DataFrame({"feature": [BASE]}))
        combinations.insert(0, base)
    table = pd.concat(labels or [pd.DataFrame()], ignore_index=True)
    table = table.reindex(columns=["feature", "value", "reference", "rows", "exposure"])
    table = _with_estimates(table, np.vstack([base[:0], *combinations]), model, ndtri((1 + level) / 2))
    sizes = ["rows", *["exposure"] * bool(table["exposure"].notna().any())]
    return table.drop(columns=["rows", "exposure"]).join(table[sizes])


def term_profile(term: FittedTerm) -> Profile:
    """A term's profile. A model file of format 1 has none, and gets even values with no counts."""
    if term.profile is not None:
        return term.profile
    x = term.shown_values(_PLAIN_POINTS)
    unknown = np.full(len(x), np.nan)
    return Profile(x, unknown, unknown, 0, float(np.abs(term.effect(x)).mean()))


def by_importance(model: FittedGAM) -> pd.Series:
    """The mean size of each term's effect in the training rows, the largest first."""
    sizes = {term.name: term_profile(term).importance for term in model.terms}
    table = pd.Series(sizes, dtype=float, name="importance").rename_axis("feature")
    return table.sort_values(ascending=False, kind="stable")


def value_text(value: object) -> str:
    """A value of the table of contrasts."""
    if isinstance(value, tuple):
        return ", ".join(map(value_text, value))
    if isinstance(value, float):
        return "" if np.isnan(value) else f"{value:.10g}"
    return str(value)


def _with_estimates(table: pd.DataFrame, combinations: Floats, model: FittedGAM, z: float) -> pd.DataFrame:
    coefficients = np.r_[model.intercept, *(term.coefficients for term in model.terms)]
    difference, margin = combinations @ coefficients, z * standard_errors(combinations, model.covariance)
    table = table.assign(difference=difference, lower=difference - margin, upper=difference + margin)
    if model.response.family.ratio_name:
        with np.errstate(over="ignore"):  # under separation an interval has no end
            table[["ratio", "ratio_lower", "ratio_upper"]] = np.exp(table[["difference", "lower", "upper"]])
    return table


def _labels(term: FittedTerm, profile: Profile, x: Floats, origin: Floats, is_banded: bool) -> pd.DataFrame:
    """The values as the user knows them, and what lies behind each. A band belongs to the default values."""
    values = shown_values(term, x)
    sizes = pd.DataFrame({"rows": profile.rows, "exposure": profile.exposure})
    listed = shown_values(term, profile.values) if is_banded or term.kind.is_categorical else []
    sizes = sizes.reindex([listed.index(value) if value in listed else -1 for value in values])
    columns = {"value": values, "reference": shown_values(term, origin) * len(x)}
    table = pd.DataFrame({name: pd.Series(cells, dtype=object) for name, cells in columns.items()})
    return table.assign(feature=term.name).join(sizes.reset_index(drop=True))


def shown_values(term: FittedTerm, x: Floats) -> list[Any]:
    """Numbers along a curve, text for a level, a date or a gap, and a tuple of those for a pair."""
    if x.ndim > 1:
        sides = term.source.columns
        return [
            MISSING if gap else tuple(map(_shown_cell, sides, pair))
            for pair, gap in zip(x, is_missing(x), strict=True)
        ]
    if term.kind.is_categorical:
        return list(term.kind.positions(term.source, term.basis, x)["level"])
    return [MISSING if np.isnan(value) else _shown_cell(term.source, value) for value in x]


def _shown_cell(source: Source, value: float) -> Any:
    if getattr(source, "kind", "number") != "number":
        return shown_value(source, value)
    return int(value) if value.is_integer() and abs(value) < 1e15 else float(value)


def _listed(term: FittedTerm, given: Any) -> list[Any]:
    is_one_pair = isinstance(given, tuple) and term_profile(term).values.ndim > 1 and np.ndim(given[0]) == 0
    values = [given] if is_one_pair or not pd.api.types.is_list_like(given) else list(given)
    if not values:
        raise InputError(f"at has no value for {term.name!r}. Give some, or leave that feature out.")
    return values


def _encoded(term: FittedTerm, values: list[Any]) -> Floats:
    """The user's values of a feature as numbers. One that has no effect of its own is an error."""
    known = term_profile(term).values
    if term.kind.is_categorical:
        codes = dict(zip(shown_values(term, known), known, strict=True))
        names = [MISSING if pd.isna(value) else label(value) for value in values]
        for name in names:
            if name not in codes:
                raise unknown_name(f"level of {term.name!r} called", name, codes)
        return np.array([codes[name] for name in names])
    values = [None if isinstance(value, str) and value == MISSING else value for value in values]
    if known.ndim > 1:
        names = [column.name for column in term.source.columns]
        if any(value is not None and np.shape(value) != (2,) for value in values):
            raise InputError(f"Each value of {term.name!r} must be a pair: {' and then '.join(names)}.")
        pairs = [(None, None) if value is None else value for value in values]
        x = term.source.encode(pd.DataFrame(pairs, columns=names))
    else:
        column = term.source if isinstance(term.source, Column) else Column(term.name, "number")
        x = column.encode(pd.DataFrame({term.name: values}))
    if is_missing(x).any() and term.basis.missing is None:
        raise InputError(f"{term.name!r} is never missing in the training rows, so a gap has no contrast.")
    return x
