"""The best formula of each size, and the one gate through which a formula gets there."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from itgam.symtree.expression.operators import Grammar
from itgam.symtree.expression.terms import Sum
from itgam.symtree.expression.tidy import Tidier
from itgam.symtree.numerics.least_squares import Sample, orthonormal
from itgam.symtree.numerics.nonlinear import (
    constants_of,
    free_constants,
    outer_positions,
    refined,
    slopes,
    standard_errors,
    with_constants,
)
from itgam.symtree.numerics.score import Score
from itgam.symtree.numerics.snapping import near_forms, plausible_values

#: A formula is worth polishing while its score is within this of the best of its size or smaller.
_POLISH_MARGIN = 60


class Fit(NamedTuple):
    """A formula, its score on the original scale of the target, and whether it fits exactly."""

    formula: Sum
    score: float
    is_exact: bool = False


class Front:
    """Judges formulas, however they were found, and keeps the best of each size.

    Parameters
    ----------
    sample : Sample
    grammar : Grammar
    lenient : bool
        As for `Score`.

    Attributes
    ----------
    fits : dict
        From the number of terms to a `Fit`.
    """

    def __init__(self, sample: Sample, grammar: Grammar, lenient: bool = False) -> None:
        self.sample, self.grammar, self.lenient = sample, grammar, lenient
        self.score = Score(sample, lenient)
        self.tidy = Tidier(grammar, self.score)
        self.fits = {0: self.judge(sample.fit([]))}

    @property
    def best(self) -> Fit:
        """The fit with the lowest score."""
        return min(self.fits.values(), key=lambda fit: fit.score)

    def offer(self, formula: Sum) -> Fit:
        """Fit a formula's constants, snap them if it shows promise, and keep it if it earns a place."""
        fit = self._settled(formula)
        size = fit.formula.size
        if fit.score < min(f.score for k, f in self.fits.items() if k <= size) + _POLISH_MARGIN:
            self.keep(fit)
            while simpler := self._snapped(fit) or self._straightened(fit):
                fit = simpler
                self.keep(fit)
        self.keep(fit)
        return fit

    def judge(self, formula: Sum) -> Fit:
        """Score a formula as it stands."""
        residuals = self.sample.residuals(formula)
        squares, free = residuals @ residuals, free_constants(formula)
        if not np.isfinite(squares) or free.sum() >= max(self.sample.n, 2):
            return Fit(formula, np.inf)
        basis, _ = orthonormal(slopes(formula, self.sample.values, free) * self.sample.root)
        score = self.score.misfit(residuals, basis, centred=False) + self.score.penalty(formula)
        return Fit(formula, score if np.isfinite(score) else np.inf, bool(squares <= self.sample.floor))

    def is_allowed(self, fit: Fit) -> bool:
        """Whether a fit keeps to the grammar. Only an exact fit shows that a pole is real."""
        grammar, terms = self.grammar, fit.formula.terms
        if fit.score == np.inf or fit.formula.size > grammar.max_terms or not all(map(grammar.spells, terms)):
            return False
        # Through a few rows some formula always passes exactly.
        is_proof = fit.is_exact and self.sample.n > 10 + 2 * fit.formula.size
        return (is_proof and grammar.poles == "exact") or all(map(grammar.is_safe, terms))

    def keep(self, fit: Fit) -> None:
        """Keep a fit if it is allowed and the best of its size."""
        size = fit.formula.size
        if (
            size
            and (size not in self.fits or fit.score < self.fits[size].score - 1e-6)
            and self.is_allowed(fit)
        ):
            self.fits[size] = fit

    def _settled(self, formula: Sum) -> Fit:
        if not np.isfinite(constants_of(formula)).all():
            return Fit(formula, np.inf)
        return self.judge(self.tidy(refined(self.tidy(formula), self.sample)))

    def _snapped(self, fit: Fit) -> Fit | None:
        """The fit with one constant made simple or zero, if that lowers the score."""
        formula = fit.formula
        constants, free = constants_of(formula), free_constants(formula)
        errors, outer = standard_errors(formula, self.sample, free), outer_positions(formula)
        penalty, options = self.score.penalty(formula), []
        for position in np.flatnonzero(errors > 0):
            value, error = constants[position], errors[position]
            # Outer weights change with the units of the target, so they must not sway the choice of terms.
            targets = [] if position in outer else plausible_values(value, error)
            for target in dict.fromkeys([*targets, 0.0]):
                loss = ((value - target) / error) ** 2
                if loss < 100:
                    changed = with_constants(
                        formula, [*constants[:position], target, *constants[position + 1 :]]
                    )
                    options.append((loss - 2 + self.score.penalty(self.tidy(changed)) - penalty, changed))
        options.sort(key=lambda option: round(option[0], 3))
        return self._first_better(fit, (changed for forecast, changed in options[:3] if forecast < 2))

    def _straightened(self, fit: Fit) -> Fit | None:
        """The fit with one factor in a simpler form, if that lowers the score."""
        return self._first_better(
            fit, near_forms(fit.formula, self.sample.values) if self.grammar.wide else ()
        )

    def _first_better(self, fit: Fit, formulas: Iterable[Sum]) -> Fit | None:
        for trial in map(self._settled, formulas):
            if trial.score < fit.score - 1e-6 and (self.is_allowed(trial) or not self.is_allowed(fit)):
                return trial
        return None
