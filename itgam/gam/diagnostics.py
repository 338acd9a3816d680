"""Checks that suit a family, as tidy tables. Each starts from a `prediction_table` and the rows behind it."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from itgam.arrays import Floats
from itgam.gam.contrasts import shown_values, term_profile, value_text
from itgam.gam.families.distributions import Successes
from itgam.gam.model import FittedGAM, FittedTerm
from itgam.gam.response import Response
from itgam.metrics import gini

_MOST_RESIDUALS = 20_000  # more add nothing to a plot
_MOST_PARTIAL_RESIDUALS = 2000
_FARTHEST_SHARE = 1e-9  # of a distribution, beyond which a residual is only known to be huge: six deviations


class Spread(NamedTuple):
    """What a model says of the target around its mean."""

    response: Response
    scale: float
    shape: Floats


def with_exposure(table: pd.DataFrame, response: Response, frame: pd.DataFrame) -> pd.DataFrame:
    """The table with each row's ``offset`` and ``exposure``. `frame` has its rows, in its order."""
    exposure = response.exposure.encode(frame) if response.exposure else 1.0
    return table.assign(offset=response.offsets(frame, allow_unexposed=True), exposure=exposure)


def with_variance(table: pd.DataFrame, model: Spread) -> pd.DataFrame:
    """The table with the ``variance`` that the model gives each row's weighted target."""
    family, weight = model.response.family, table["weight"]
    scale = model.scale if family.has_scale else 1.0
    # A weight is a precision or a frequency. Either way the variance of weight × y is weight times y's own.
    return table.assign(variance=scale * weight * family.variance(table["predicted"].to_numpy(), model.shape))


def deviance_metrics(table: pd.DataFrame, response: Response, shape: Floats) -> dict[str, float]:
    """The metrics of counts, amounts and shares, whose squared errors are ruled by a few large rows."""
    names = ("observed", "predicted", "link", "weight", "offset", "exposure")
    y, predicted, eta, weights, offset, exposure = (table[name].to_numpy() for name in names)
    with np.errstate(all="ignore"):
        deviance = np.float64(response.family.deviance(y, eta, weights, shape))
        null = response.family.null_deviance(y, offset, weights, shape) if np.ptp(y) else np.nan
        return {
            "deviance_explained": float(1 - deviance / null),
            "gini": gini(weights * y, predicted / exposure, weights * exposure),
            "actual_to_expected": float((weights @ y) / (weights @ predicted)),
            "mean_deviance": float(deviance / weights.sum()),
        }


def with_quantile_residuals(table: pd.DataFrame, model: Spread) -> pd.DataFrame:
    """Some of the rows, with Dunn and Smyth's ``residual``, which is standard normal if the family is right.

    Where the target has a heap, as a count has, the residual is drawn at random from the heap's stretch.
    """
    family, random = model.response.family, np.random.default_rng(0)
    table = table.sample(min(len(table), _MOST_RESIDUALS), random_state=random)
    y, mean, weights = (table[name].to_numpy() for name in ("observed", "predicted", "weight"))
    scale = model.scale if family.has_scale else 1.0
    if model.response.trials:
        y, distribution = np.round(y * weights), Successes(weights, mean, np.full(len(y), scale))
    else:
        variance = family.variance(mean, model.shape) * (scale / weights if family.has_scale else 1)
        distribution = family.distribution(mean, variance, model.shape)
    is_whole = family.is_discrete or model.response.trials
    below = distribution.cdf(y - 1 if is_whole else np.nextafter(y, -np.inf))
    shares = below + random.random(len(y)) * (distribution.cdf(y) - below)
    return table.assign(residual=ndtri(shares.clip(_FARTHEST_SHARE, 1 - _FARTHEST_SHARE)))


def by_feature(table: pd.DataFrame, frame: pd.DataFrame, terms: list[FittedTerm]) -> pd.DataFrame:
    """The table once for each ``feature``, with the ``value`` of its contrasts that a row is nearest to.

    The values are in order, and a row with a new level has none.
    """
    parts = []
    for term in terms:
        values, x = term.in_reading_order(term_profile(term).values), term.values(frame, strict=False)
        if x.ndim > 1:
            continue
        positions = pd.Index(values).get_indexer(x)
        ordinary = np.flatnonzero(~(np.isnan(values) | term.basis.is_code(values)))
        if not term.kind.is_categorical:
            scaled = np.asarray if term.kind.cycle else term.kind.scaled  # a cycle ends where it begins
            marks, between = scaled(values[ordinary]), (positions < 0) & ~np.isnan(x)
            middles = (marks[1:] + marks[:-1]) / 2
            positions[between] = ordinary[np.searchsorted(middles, scaled(x[between]), "right")]
        labels = np.array([value_text(value) for value in shown_values(term, values)], dtype=object)
        part = table.assign(feature=term.name, place=positions, value=labels[positions])
        parts.append(part[positions >= 0].sort_values("place", kind="stable"))
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def partial_residuals(table: pd.DataFrame, frame: pd.DataFrame, model: FittedGAM) -> pd.DataFrame:
    """For some rows, each curve's effect at ``x`` plus the row's working ``residual``."""
    y, eta, weights = (table[name].to_numpy() for name in ("observed", "link", "weight"))
    rows = np.random.default_rng(0).permutation(len(table))[:_MOST_PARTIAL_RESIDUALS]
    working = model.response.family.linearise(y, eta, weights, model.shape)[0][rows]
    parts = [pd.DataFrame({"feature": [], "x": [], "residual": []})]
    for term in model.terms:
        x = term.values(frame, strict=False)[rows]
        if x.ndim == 1 and not term.kind.is_categorical:
            parts.append(pd.DataFrame({"feature": term.name, "x": x, "residual": term.effect(x) + working}))
    return pd.concat(parts, ignore_index=True)
