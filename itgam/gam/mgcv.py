"""One call of mgcv, at given basis sizes. This runs on a worker."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from itgam.arrays import Floats, Ints
from itgam.errors import FitError
from itgam.gam.algebra import side_by_side
from itgam.gam.basis import Penalty
from itgam.gam.design import Design
from itgam.gam.estimates import Estimates, linear_predictor
from itgam.gam.families.base import NO_SHAPE
from itgam.gam.families.units import Units
from itgam.gam.joint_tests import with_tests
from itgam.rbridge import session

_WIDE = 80  # coefficients: from here, Cholesky saves more time than checking the condition costs
_LARGEST_CONDITION = 1e9  # of X′X: Cholesky then agrees with QR to 1e-6
# As a share of the target's own variance. bam's sums of squares are rounding error from about 1e-14 down.
_LEAST_SCALE = 1e-11


class Call:
    """A model that is ready for mgcv. With `softened_at`, a shape, its target is moved off its boundary.

    `ridges` gives some terms a normal prior on their effect over the rows, with this standard deviation.
    """

    def __init__(
        self,
        design: Design,
        ks: Mapping[int, int],
        softened_at: Floats | None = None,
        ridges: Mapping[int, float] | None = None,
    ) -> None:
        self.softened_at, self.ridges = softened_at, ridges or {}
        self.design, self.ks, self._table = design, dict(ks), design.table

    @cached_property
    def _penalties(self) -> list[dict[str, Any]]:
        return [_penalties_of(self.design, j, k, self.ridges.get(j)) for j, k in self.ks.items()]

    @cached_property
    def _terms(self) -> list[dict[str, Any]]:
        pairs = zip(self.ks.items(), self._penalties, strict=True)
        return [{"X": self.design.columns(j, k)} | penalties for (j, k), penalties in pairs]

    @cached_property
    def _order(self) -> Ints:
        """As mgcv has the terms."""
        return np.argsort(["S" in term for term in self._penalties], kind="stable")

    @cached_property
    def _units(self) -> Units:
        return self._table.family.units(self._table.y, self._table.weights)

    @property
    def fitters(self) -> list[str]:
        """The functions of mgcv that can fit it, the quickest first. bam cannot fit an intercept alone."""
        if self._table.is_constrained(self.ks):
            return ["scasm"]
        return [fitter for fitter in self._table.family.fitters if self.ks or fitter != "bam"]

    def fit(self, select: bool = False) -> Estimates:
        """Fit it with the first of the family's fitters that succeeds. `select` is mgcv's double penalty."""
        *others, last = self.fitters
        for fitter in others:
            try:
                return self.fit_by(fitter, select=select)
            except FitError:
                continue
        return self.fit_by(last, select=select)

    def fit_by(self, fitter: str, **options: Any) -> Estimates:
        """One fit. If it leaves no residual, whose variance the tests would divide by, the scale is set."""
        if not (self._terms or self._table.family.has_intercept):
            return self._without_coefficients(fitter)
        if not self._table.family.has_scale:
            return self._run(fitter, **options)
        try:
            estimates = self._run(fitter, **options)
        except FitError:
            if self._is_exact(estimates := self._run_at_least_scale(fitter, **options)):
                return estimates
            raise
        return self._run_at_least_scale(fitter, **options) if self._is_exact(estimates) else estimates

    def fit_stand_ins(
        self, rows: Floats, level: float, unit: float, scale: float, shape: Floats
    ) -> Estimates:
        """scasm's fit of a working problem, in which the table's rows have a mean weight and a scale of 1.

        `rows` stand for those. They have the terms' orthonormal columns, and then (response − level) / unit.
        If they are as many, scasm estimates any scale afresh.
        """
        design, count = self.design, len(rows)
        terms = [
            {"X": rows[:, span.start - 1 : span.stop - 1] @ design.block(j, k).loadings} | own
            for own, (j, k), span in zip(self._penalties, self.ks.items(), design.spans(self.ks), strict=True)
        ]
        result = session.call(
            "fit_gam",
            terms=[terms[i] for i in self._order],
            y=rows[:, -1],
            weights=np.full(count, self._table.n_rows / count),
            offset=np.zeros(count),
            family="gaussian()",
            n_predictors=1,
            fitter="scasm",
            options={"scale": 0 if self._table.family.has_scale and count == self._table.n_rows else 1},
        )
        coefficients, covariance, wider, edf = self._unpacked(result, Units(stretch=unit, shift=level))
        fit = Estimates.at(
            design, self.ks, coefficients, covariance, edf, scale * result["scale"].item(), shape
        )
        fit = replace(fit, wider_covariance=wider, method="scasm", warnings=result["warnings"])
        return self._tested(fit, result)

    def _without_coefficients(self, fitter: str) -> Estimates:
        """The model that has only its offset, which leaves mgcv nothing to fit."""
        table, zero, nothing = self._table, np.zeros(1), np.empty(0)
        problem = table.y, table.offset, table.weights, NO_SHAPE
        return Estimates(
            coefficients=zero,
            covariance=np.zeros((1, 1)),
            wider_covariance=np.zeros((1, 1)),
            edf=zero,
            p_values=nothing,
            linear_predictor=table.offset,
            residuals=table.family.linearise(*problem)[0],
            deviance=table.family.deviance(*problem),
            r_squared=np.nan,
            scale=1.0,
            shape=NO_SHAPE,
            method=fitter,
            warnings=[],
            smoothing=nothing,
            has_converged=True,
        )

    def _is_exact(self, estimates: Estimates) -> bool:
        table = self._table
        eta = np.full(
            table.n_rows, table.family.link.apply(np.average(table.y, weights=table.weights, keepdims=True))
        )
        return estimates.deviance < _LEAST_SCALE * table.family.deviance(
            table.y, eta, table.weights, estimates.shape
        )

    def _run_at_least_scale(self, fitter: str, **options: Any) -> Estimates:
        table, units = self._table, self._units
        y = (table.y - units.origin) / units.target
        # The shape of a Tweedie is not known yet. Its target is near 1 in these units, so any power serves.
        variance = y.var() / table.family.variance(y.mean(keepdims=True), np.ones(1)).item()
        return self._run(
            fitter, scale=_LEAST_SCALE * variance * table.weights.mean() / units.weight, **options
        )

    def _run(self, fitter: str, **options: Any) -> Estimates:
        """Call a function of mgcv with these options."""
        table, units = self._table, self._units
        y, weights = (table.y - units.origin) / units.target, table.weights / units.weight
        terms, offset = [self._terms[i] for i in self._order], table.offset / units.stretch
        firsts: Ints | slice = slice(None)
        if not table.family.has_weights and (weights != 1).any():
            rows = np.repeat(np.arange(table.n_rows), weights.astype(int))
            terms, firsts = [t | {"X": t["X"][rows]} for t in terms], np.unique(rows, return_index=True)[1]
            y, weights, offset = y[rows], np.ones(len(rows)), offset[rows]
        if self.ridges:
            given = np.concatenate([term["sp"] for term in terms if "sp" in term])
            options = {"sp": np.tile(given, table.family.n_predictors)} | options
        # Fellner-Schall updates need no fourth derivatives, and halve the time. They cannot hold an sp fixed.
        if (
            table.is_adaptive
            and table.family.is_coupled
            and "sp" not in options
            and any("S" in t for t in terms)
        ):
            options = {"optimizer": "efs"} | options
        if self.softened_at is None:
            arguments = table.family.r_arguments(y, weights)
        else:
            arguments = table.family.softened_arguments(y, weights, self.softened_at)
        options |= arguments.pop("options", {})
        result = session.call(
            "fit_gam",
            terms=terms,
            offset=offset,
            n_predictors=table.family.n_predictors,
            fitter=fitter,
            options=(self._bam_options() if fitter == "bam" else {"method": "REML"}) | options,
            **arguments,
        )
        result["residuals"] = result["residuals"][firsts]
        with np.errstate(all="ignore"):
            estimates = self._read(result, fitter)
            if not np.isfinite([*estimates.coefficients.flat, *estimates.edf.flat, estimates.deviance]).all():
                raise FitError("mgcv's estimates are not finite")
            return self._tested(estimates, result)

    def _bam_options(self) -> dict[str, Any]:
        """How bam is to reduce the rows to a triangle. That changes the result only by rounding.

        On a wide model Cholesky takes half the time of QR. It squares the condition number, though.
        """
        table, width = self._table, self.design.width(self.ks)
        if width < _WIDE or table.n_rows < 10 * width:
            return {"method": "fREML", "chunk.size": 20_000}
        columns = side_by_side(
            [np.ones((table.n_rows, 1)), *(term["X"] for term in self._terms)], table.n_rows
        )
        columns *= np.sqrt(table.weights)[:, None]
        least, *_, greatest = np.linalg.eigvalsh(columns.T @ columns)
        is_safe = bool(greatest < _LARGEST_CONDITION * least)
        return {"method": "fREML", "chunk.size": max(5000, 4 * width), "use.chol": is_safe}

    def _read(self, result: dict[str, Any], fitter: str) -> Estimates:
        design, table, units, family = self.design, self._table, self._units, self._table.family
        coefficients, covariance, wider, edf = self._unpacked(result, units)
        eta, shape = linear_predictor(design, self.ks, coefficients), result["shape"] * units.shape
        scale = result["scale"].item()
        if family.has_scale:
            scale *= units.weight
        if units.target != 1 and family.has_scale:
            scale *= units.target**2 / family.variance(np.array(units.target), shape).item()
        return Estimates(
            coefficients,
            covariance,
            wider,
            edf,
            np.full(len(self.ks), np.nan),
            eta,
            result["residuals"] * units.stretch,
            max(family.deviance(table.y, eta, table.weights, shape), 0.0),
            result["r_squared"].item(),
            scale,
            shape,
            fitter,
            result["warnings"],
            result["smoothing"],
            bool(result["converged"].item()),
        )

    def _unpacked(self, result: dict[str, Any], units: Units) -> tuple[Floats, Floats, Floats, Floats]:
        """The coefficients, their two covariance matrices and their edf."""
        design, places = self.design, np.ix_(self._places, self._places)
        coefficients, edf = self._ours(result["coefficients"] * units.stretch), self._ours(result["edf"])
        coefficients[0] += units.shift
        covariance, wider = np.zeros((2, coefficients.size, coefficients.size))
        covariance[places] = result["covariance"] * units.stretch**2
        wider[places] = result["wider_covariance"] * units.stretch**2
        for (j, k), span in zip(self.ks.items(), design.spans(self.ks), strict=True):
            if j in self.ridges:  # a ridge only keeps an effect finite, and earns it no discount
                shortfall = design.basis(j, k).n_unpenalised() - edf[span].sum(axis=0)
                edf[span] += np.maximum(shortfall, 0) / len(edf[span])
        return coefficients, covariance, wider, edf

    def _ours(self, values: Floats) -> Floats:
        """A value for each of mgcv's coefficients, laid out as `Estimates` has them."""
        count = self._table.family.n_predictors
        ours = np.zeros(self.design.width(self.ks) * count)
        ours[self._places] = values
        return ours if count == 1 else ours.reshape(count, -1).T

    @cached_property
    def _places(self) -> Ints:
        """Where each of mgcv's coefficients belongs among ours."""
        family, positions = self._table.family, self.design.spans(self.ks)
        own = np.r_[0, *(positions[i] for i in self._order)][not family.has_intercept :]
        return (own + self.design.width(self.ks) * np.arange(family.n_predictors)[:, None]).ravel()

    def _tested(self, fit: Estimates, result: dict[str, Any]) -> Estimates:
        count = self._table.family.n_predictors
        tests = np.hstack([result[kind].reshape(count, -1) for kind in ("parametric_p", "penalised_p")])
        test_edf = self._ours(result["test_edf"]) if count > 1 else fit.edf
        return with_tests(self.design, self.ks, fit, tests[:, np.argsort(self._order)], test_edf)


def _penalties_of(design: Design, j: int, k: int, ridge: float | None) -> dict[str, Any]:
    """All that ``fit_gam`` is told of a term but its columns."""
    basis = design.basis(j, k)
    penalties, smoothing = list(basis.penalties), [-1.0] * len(basis.penalties)  # which mgcv is to choose
    if ridge:
        loadings = design.block(j, k).loadings
        penalties.append(Penalty(loadings.T @ loadings / design.table.n_rows, basis.width))
        smoothing.append(ridge**-2)
    if not penalties:
        return {}
    return {
        "S": [penalty.matrix for penalty in penalties],
        "rank": np.array([penalty.rank for penalty in penalties]),
        "n_nonnegative": basis.n_nonnegative,
        "null_dim": basis.n_unpenalised(),
        "sp": np.array(smoothing),
    }
