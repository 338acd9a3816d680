"""What a random intercept costs a model, and how strongly it is shrunk.

Given its groups' intercepts, a model gains next to nothing from a trait of the groups, since those already
fit it. So models with groups are scored by their marginal likelihood, with the intercepts integrated out.
"""

import numpy as np

from itgam.gam.algebra import by_predictor
from itgam.gam.design import Design
from itgam.gam.estimates import Estimates
from itgam.gam.table import Feature, Table

_LEAST_VARIANCE = 0.01  # of a group's mean, as a share of what chance gives it: the groups are then as one


def integration_cost(design: Design, ks: dict[int, int], fit: Estimates) -> tuple[float, float]:
    """What integrating out the intercepts adds to −2 log-likelihood, by Laplace's method, and their edf."""
    table, j = design.table, design.table.group
    if j is None or j not in ks:
        return 0.0, 0.0
    group, span = table.features[j], design.spans(ks)[list(ks).index(j)]
    _, weights = table.family.linearise(table.y, fit.linear_predictor, table.weights, fit.shape)
    scale, spare = fit.scale if table.family.has_scale else 1.0, table.n_rows - fit.edf.sum()
    cost = 0.0
    for coefficients, edfs, own in by_predictor(fit.coefficients[span], fit.edf[span], weights):
        edf = max(float(edfs.sum()), 1e-8)
        # At REML's optimum the squared intercepts add up to their variance times their edf.
        variance = coefficients @ coefficients / edf
        determinant = np.log1p(variance * group.sums(own) / scale).sum()
        penalty = table.n_rows * np.log1p(edf / max(spare, 1)) if table.family.has_scale else edf
        cost += determinant + penalty
    return float(cost), float(fit.edf[span].sum())


def rough_smoothing(table: Table, group: Feature) -> float:
    """The variance within groups over that between them, by moments. It only steers the search."""
    means, totals, within = table.evidence().by_value(group)
    noise = within / max(table.n_rows - len(means), 1) + 1e-300
    chance = noise * np.mean(1 / totals)
    return float(noise / max(means.var() - chance, _LEAST_VARIANCE * chance))
