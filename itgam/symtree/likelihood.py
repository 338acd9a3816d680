"""The default search under another likelihood, by iteratively reweighted least squares.

The search runs on the working response of a pilot formula, where a fall in the sum of squares is a score
test. Its formulas are then fitted and compared by the likelihood itself.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from itgam.arrays import Floats
from itgam.symtree import tuning
from itgam.symtree.beam.search import Beam
from itgam.symtree.budget import Budget
from itgam.symtree.expression.free import Free
from itgam.symtree.expression.terms import Sum, variable
from itgam.symtree.judge import Judge
from itgam.symtree.numerics.derivatives import jacobian
from itgam.symtree.numerics.least_squares import Sample, gains, orthonormal, squared_lengths
from itgam.symtree.numerics.losses import Loss
from itgam.symtree.numerics.nonlinear import refitted
from itgam.symtree.numerics.score import ApproximationScore, Score
from itgam.symtree.state import SearchState


@dataclass(frozen=True)
class Likelihood:
    """A loss on the user's rows, with the offset of each."""

    loss: Loss
    rows: Sample
    offset: Floats

    @property
    def null(self) -> Sum:
        """The formula with no term."""
        return Sum(constant=Free(self.loss.start(self.rows.y, self.rows.weights, self.offset)))

    def working(self, formula: Sum) -> Sample:
        """The least-squares problem that matches the likelihood near a formula."""
        y, weights, eta = self._arguments(formula)
        y, weights = self.loss.adjusted(y, weights, partial(self._leverage, formula))
        response, weights = self.loss.working(y, weights, eta)
        return Sample(self.rows.X, response - self.offset, weights)

    def working_part(self, formula: Sum, rows: int) -> Sample:
        """`working`, on about `rows` rows. Where events are rare, as many as half of those are events.

        A plain sample would hold too few events to show a curve. The likelihood of this case-control sample
        allows for the way it was drawn, so its weights estimate those of the whole table.
        """
        X, (y, weights, eta) = self.rows.X, self._arguments(formula)
        is_event = self.loss.events(y)
        if self.rows.n <= rows or not 0 < is_event.mean() < tuning.RARE_EVENTS:
            return self.working(formula).spanning(rows)
        rng, events, others = np.random.default_rng(0), np.flatnonzero(is_event), np.flatnonzero(~is_event)
        cases = rng.permutation(events)[: rows // 2]
        controls = rng.permutation(others)[: rows - len(cases)]
        kept = np.unique(np.r_[cases, controls, X.argmin(axis=0), X.argmax(axis=0)])
        thinning = (len(controls) / len(others)) / (len(cases) / len(events))
        mean, variance = self.loss.thinned_moments(y, eta, thinning)
        variance = np.maximum(variance, tuning.LEAST_VARIANCE)
        response = eta + (y - mean) / variance - self.offset
        return Sample(X[kept], response[kept], (weights * variance)[kept])

    def deviance(self, formula: Sum) -> float:
        """−2 times a formula's log likelihood, but for a constant. It is infinite if that is undefined."""
        return float(np.nan_to_num(self.loss.deviance(*self._arguments(formula)), nan=np.inf, posinf=np.inf))

    def score(self, formula: Sum, score: Score, best: Sum) -> float:
        """The approximate leave-one-out deviance over the `best` formula's dispersion, plus the penalty."""
        y, weights, eta = self._arguments(formula)
        response, leverage = self.loss.working(y, weights, eta)[0], self._leverage(formula)
        left_out = eta - (response - eta) * leverage / np.maximum(1 - leverage, 1e-6)
        deviance = self.loss.deviance(y, weights, left_out) / self.loss.dispersion(*self._arguments(best))
        return float(np.nan_to_num(deviance + score.penalty(formula), nan=np.inf, posinf=np.inf))

    def informative_rows(self, formula: Sum) -> float:
        """How many rows of a normal target would say as much as these do, near a formula."""
        y, _, eta = self._arguments(formula)
        return self.loss.informative_rows(y, eta)

    def linear_path(self, max_terms: int) -> list[Sum]:
        """The models of forward selection among the plain columns, by score tests."""
        path, columns = [self.null], [variable(j) for j in range(self.rows.X.shape[1])]
        while len(path) <= min(max_terms, len(columns), self.rows.n - 3):
            sample = self.working(path[-1])
            basis, _ = orthonormal(sample.directions(sample.values.of_terms(path[-1].terms)))
            residuals = sample.target - (basis @ sample.target) @ basis
            drops = gains(sample.directions(sample.values.of_terms(columns)), basis, residuals)
            if not sample.n * drops.max() > residuals @ residuals:
                break
            terms = sorted([*path[-1].terms, columns[int(drops.argmax())]])
            path.append(self.iterated(partial(Sample.fit, terms=terms), path[-1]))
        return path[1:]

    def maximised(self, formula: Sum, near: Sum) -> Sum:
        """A formula with its free numbers at the maximum of the likelihood, starting from the fit `near`."""
        latest = formula

        def step(sample: Sample) -> Sum:
            nonlocal latest
            latest = refitted(latest, sample)
            return latest

        return self.iterated(step, near)

    def iterated(self, fit: Callable[[Sample], Sum], near: Sum) -> Sum:
        """Where repeated weighted `fit`s settle, starting near a formula, or else the best on the way."""
        best = formula = fit(self.working(near))
        least = deviance = self.deviance(formula)
        for _ in range(tuning.MAX_ITERATIONS):
            if deviance == np.inf:
                break
            before = deviance
            formula, deviance = self._step(fit, formula, before)
            if deviance < least:
                best, least = formula, deviance
            if abs(before - deviance) <= tuning.DEVIANCE_TOLERANCE * abs(deviance):
                return formula
        return best

    def _step(self, fit: Callable[[Sample], Sum], formula: Sum, before: float) -> tuple[Sum, float]:
        """The next fit and its deviance. A step that overshoots, as it can for a rare level, is halved."""
        sample, eta = self.working(formula), self.rows.values.of_sum(formula)
        for _ in range(tuning.MAX_HALVINGS):
            formula = fit(sample)
            if (deviance := self.deviance(formula)) < before + tuning.OVERSHOOT:
                break
            sample = Sample(sample.X, (sample.y + eta) / 2, sample.weights)
        return formula, deviance

    def _leverage(self, formula: Sum) -> Floats:
        weights = self.loss.working(*self._arguments(formula))[1]
        return squared_lengths(orthonormal(jacobian(formula, self.rows.values) * np.sqrt(weights))[0].T)

    def pilot(self, state_on: Callable[[Sample], SearchState]) -> Sum:
        """A rough formula from a narrow beam, near which the working response is a fair guide."""
        formula = self.null
        for _ in range(tuning.PILOT_ROUNDS):
            state = state_on(self.working_part(formula, 2 * tuning.SIDE_ROWS))
            judge = Judge(
                ApproximationScore(state.sample, rows=self.informative_rows(formula)), state.grammar
            )
            beam = Beam(judge.score, state.moves, Budget(), 1, judge.is_tame)
            beam.run([formula.terms])
            found = self.iterated(partial(Sample.fit, terms=beam.best.terms), formula)
            formula = min(formula, found, key=self.deviance)
        return formula

    def _arguments(self, formula: Sum) -> tuple[Floats, Floats, Floats]:
        return self.rows.y, self.rows.weights, self.rows.values.of_sum(formula) + self.offset
