"""Fits that converge and stay finite, and tests that hold, under separation. This runs on a worker.

Where some rows all have one outcome, their likeliest effect is infinite, and its Wald test has a p-value near
1. Such a model is fitted to a target that is moved a little off its boundary. Its deviance is still that of
the true target, so every bound holds. The terms that separate are then tested by their likelihood ratio.

A class among several, or an event, cannot be moved a little. There a weak ridge on those terms does the same.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from itgam.errors import FitError
from itgam.gam.design import Design
from itgam.gam.estimates import Estimates
from itgam.gam.families.base import NO_SHAPE
from itgam.gam.mgcv import Call
from itgam.gam.reduced.draft import draft, is_reduced

_MOST_ITERATIONS = 30  # bam takes 5 to 15. Past this it is cycling between smoothing parameters
_ROWS_CHECKED = 100
# On the link scale. A ratio of e⁵, or 150, is more than a finite effect has, and more than its error is.
_HUGE = 5
_SURE_P_VALUE = 1e-6  # no level is lower, so a second test would change nothing
# Prior standard deviations of an effect over the rows, tried in turn. The first puts a level without events
# about where half an event would. The others are for a feature that foretells every outcome.
_RIDGES = (10.0, 1.0, 0.1)
_WIDEST_ETA = 200  # past this range, mgcv's exponentials start to overflow


def guarded_fit(
    design: Design, ks: Mapping[int, int], start: Estimates | None = None
) -> tuple[Estimates, list[int]]:
    """A fit or a draft that has converged, with finite effects, and the terms that separate. Or an error."""
    family, unplaced = design.table.family, []
    if not family.can_soften:
        return _ridged_fit(design, ks, start)
    if not family.shape_names and any(design.settling[j] for j in ks):
        # A plain fit would only take its time to show the same.
        call = Call(design, ks, softened_at=NO_SHAPE)
        fit, unplaced = _first_try(call, start), [j for j in ks if design.settling[j]]
        unplaced += [j for j in _unplaced_terms(design, ks, fit) if j not in unplaced]
    else:
        call = Call(design, ks)
        fit = _first_try(call, start)
        if ks and family.is_on_boundary(design.table.y).any():
            unplaced = _unplaced_terms(design, ks, fit)
            if unplaced or not fit.has_converged:
                call = Call(design, ks, softened_at=fit.shape)
                fit = _first_try(call, start)
    fit = _converged(call, fit)
    return fit, _huge_terms(design, ks, fit, unplaced)


def _ridged_fit(
    design: Design, ks: Mapping[int, int], start: Estimates | None
) -> tuple[Estimates, list[int]]:
    """The same for a target that cannot be softened."""

    def attempt(ridges: dict[int, float]) -> Estimates | None:
        call = Call(design, ks, ridges=ridges)
        with suppress(FitError):
            fit = _converged(call, _first_try(call, start))
            return fit if np.ptp(fit.linear_predictor) < _WIDEST_ETA + np.ptp(design.table.offset) else None
        return None

    terms = [j for j in ks if design.settling[j]]
    fit = attempt(dict.fromkeys(terms, _RIDGES[0]))
    if fit and (more := [j for j in _unplaced_terms(design, ks, fit) if j not in terms]):
        terms += more
        fit = attempt(dict.fromkeys(terms, _RIDGES[0]))
    for spread in _RIDGES:
        if fit is None:
            terms, fit = list(ks), attempt(dict.fromkeys(ks, spread))
    if fit is None:
        raise FitError("mgcv's iterations did not converge")
    huge = _huge_terms(design, ks, fit, terms)
    return fit, [j for j in terms if j in huge or design.settling[j]]


def _converged(call: Call, fit: Estimates) -> Estimates:
    """This fit of the call, or another that has converged."""
    if not fit.has_converged and len(fit.smoothing):
        with suppress(FitError):  # with those held, each step lowers one objective, so the steps must end
            fit = call.fit_by(fit.method, sp=fit.smoothing)
    if not fit.has_converged:
        fit = call.fit_by(call.fitters[-1])
    if not fit.has_converged:
        raise FitError("mgcv's iterations did not converge")
    return fit


def _huge_terms(design: Design, ks: Mapping[int, int], fit: Estimates, terms: list[int]) -> list[int]:
    spans = dict(zip(ks, design.spans(ks), strict=True))
    sizes = {j: np.ptp(design.effect(j, ks[j], fit.coefficients[spans[j]]), axis=0).max() for j in terms}
    return [j for j, size in sizes.items() if size > _HUGE]


def with_likelihood_ratios(
    design: Design, ks: Mapping[int, int], fit: Estimates, terms: list[int]
) -> Estimates:
    """The fit with each of these terms tested by what the likelihood loses without it."""
    table, p_values = design.table, fit.p_values.copy()

    def misfit(estimates: Estimates) -> float:
        return table.family.misfit(table.y, estimates.linear_predictor, table.weights, estimates.shape)

    for position, (j, span) in enumerate(zip(ks, design.spans(ks), strict=True)):
        if j in terms and not p_values[position] < _SURE_P_VALUE:
            without, _ = guarded_fit(design, {i: k for i, k in ks.items() if i != j})
            # A smoothing parameter is chosen to suit the same rows, and so counts as a degree of freedom.
            degrees = (
                max(fit.edf[span].sum(), 1)
                + len(design.basis(j, ks[j]).penalties) * table.family.n_predictors
            )
            p_values[position] = chdtrc(degrees, max(misfit(without.finished()) - misfit(fit), 0))
    return replace(fit, p_values=p_values)


def _first_try(call: Call, start: Estimates | None) -> Estimates:
    """A draft if there can be one, or else a fit from the rows."""
    if not is_reduced(call.design.table, tuple(call.ks)):
        return _from_rows(call)
    try:
        fit = draft(call, start)
    except FitError:
        return _from_rows(call)

    def finish() -> Estimates:
        if fit.is_exact:
            with suppress(FitError):
                return fit.finished()
        return _converged(call, _from_rows(call))

    return replace(fit, finish=finish)


def _from_rows(call: Call) -> Estimates:
    *quicker, surest = call.fitters
    for fitter in quicker:
        with suppress(FitError):
            return call.fit_by(fitter, control={"maxit": _MOST_ITERATIONS})
    return call.fit_by(surest)


def _unplaced_terms(design: Design, ks: Mapping[int, int], fit: Estimates) -> list[int]:
    """The terms that have driven some rows so far towards the boundary that the data no longer place them."""
    table, width = design.table, design.width(ks)
    rows = np.flatnonzero(table.family.is_on_boundary(table.y))
    if not table.family.is_coupled:  # where it is, a row's own deviance does not show what is ruled out
        deviances = table.family.deviances(table.y, fit.linear_predictor, np.ones(table.n_rows), fit.shape)
        rows = rows[np.argsort(deviances[rows])[:_ROWS_CHECKED]]
    unplaced = []
    for (j, k), span in zip(ks.items(), design.spans(ks), strict=True):
        block = design.block(j, k)
        matrix = block.orthonormal[rows] @ block.loadings
        for start in range(0, len(fit.covariance), width):  # in each linear predictor
            own = slice(start + span.start, start + span.stop)
            if np.einsum("ij,ij->i", matrix @ fit.covariance[own, own], matrix).max(initial=0) > _HUGE**2:
                unplaced.append(j)
                break
    return unplaced
