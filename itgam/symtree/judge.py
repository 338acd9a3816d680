"""The one gate that every formula passes: it is fitted, scored, simplified and checked."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from itgam.symtree import tuning
from itgam.symtree.expression.grammar import Grammar
from itgam.symtree.expression.numbers import free_numbers, numbers_of, with_one_fixed
from itgam.symtree.expression.terms import Sum
from itgam.symtree.expression.tidy import Tidier
from itgam.symtree.numerics.derivatives import jacobian
from itgam.symtree.numerics.guards import Surroundings, has_cancelling_terms, has_term_for_few_rows
from itgam.symtree.numerics.least_squares import Sample, orthonormal
from itgam.symtree.numerics.nonlinear import refitted, standard_errors
from itgam.symtree.numerics.score import ApproximationScore, Score
from itgam.symtree.numerics.snapping import near_forms, simple_values


class Scored(NamedTuple):
    """A formula, its score, and whether it fits exactly."""

    formula: Sum
    score: float
    is_exact: bool = False


class Judge:
    """Judges formulas, however they were found.

    Parameters
    ----------
    score : Score
        It holds the rows.
    grammar : Grammar
    """

    def __init__(self, score: Score, grammar: Grammar) -> None:
        self.score, self.sample, self.grammar = score, score.sample, grammar
        self.tidy = Tidier(grammar, score.length)

    def on(self, sample: Sample) -> "Judge":
        """The same kind of judge on other rows."""
        return Judge(self.score.on(sample), self.grammar)

    def scored(self, formula: Sum) -> Scored:
        """Score a formula as it stands."""
        sample = self.sample
        residuals = sample.residuals(formula)
        squares = residuals @ residuals
        if not np.isfinite(squares):
            return Scored(formula, np.inf)
        rows = jacobian(formula, sample.values) * sample.root
        if len(rows) >= max(sample.n, 2):
            return Scored(formula, np.inf)
        score = self.score.misfit(residuals, orthonormal(rows)[0], centred=False) + self.score.penalty(
            formula
        )
        return Scored(formula, score if np.isfinite(score) else np.inf, bool(squares <= sample.floor))

    def fitted(self, formula: Sum, hasty: bool = False) -> Scored:
        """Fit a formula's free numbers, put it in the standard form, and score it."""
        if _is_finite(formula):
            formula = refitted(self.tidy(formula), self.sample, hasty)
        return self.scored(self.tidy(formula)) if _is_finite(formula) else Scored(formula, np.inf)

    def simpler(self, scored: Scored) -> Iterator[Scored]:
        """Formulas with ever better scores, each with one more number fixed or one factor plainer."""
        while scored.score < np.inf:
            forms = near_forms(scored.formula, self.sample.values) if self.grammar.wide else ()
            for trial in map(self.fitted, chain(self._snapped(scored.formula), forms)):
                is_better = trial.score < scored.score - 1e-6
                if is_better and (self.is_allowed(trial) or not self.is_allowed(scored)):
                    yield (scored := trial)
                    break
            else:
                return

    def is_allowed(self, scored: Scored) -> bool:
        """Whether a formula keeps to the grammar and can be trusted. An exact fit vouches for itself."""
        grammar, sample, formula = self.grammar, self.sample, scored.formula
        if scored.score == np.inf or formula.size > grammar.max_terms:
            return False
        if not all(map(grammar.allows, formula.terms)):
            return False
        if not all(map(grammar.is_safe, formula.terms)) and not self._shows_pole(scored):
            return False
        if scored.is_exact or not formula.terms:
            return True
        if has_term_for_few_rows(formula, sample) or has_cancelling_terms(formula, sample):
            return False
        return self.is_tame(formula)

    def is_tame(self, formula: Sum) -> bool:
        """Whether an approximation stays near the target's range just outside the rows. A law need not."""
        must_be_tame = isinstance(self.score, ApproximationScore) and self.grammar.poles != "always"
        return not must_be_tame or self._surroundings.is_tame(formula)

    def _shows_pole(self, scored: Scored) -> bool:
        """Whether a formula fits so well that its pole, or the edge of its domain, must be real."""
        sample, size, rule = self.sample, scored.formula.size, self.grammar.poles
        if scored.is_exact:
            # Through a few rows some formula always passes exactly.
            return rule != "never" and sample.n > 10 + 2 * size
        is_short = size <= tuning.POLE_TERMS and sample.n >= tuning.POLE_ROWS
        if rule != "law" or not is_short or isinstance(self.score, ApproximationScore):
            return False
        # The rows next to a pole make most of the variance, so the typical row must be fitted closely too.
        spread = np.median(np.abs(sample.y - np.median(sample.y)) * sample.root)
        is_close = np.median(np.abs(sample.residuals(scored.formula))) < tuning.POLE_ERROR * spread
        return bool(is_close and sample.unexplained(scored.formula) < tuning.POLE_UNEXPLAINED)

    @cached_property
    def _surroundings(self) -> Surroundings:
        return Surroundings(self.sample)

    def _snapped(self, formula: Sum) -> Iterator[Sum]:
        """The formula with one number fixed, for the few that promise the best score by Wald's test."""
        errors, penalty, options = standard_errors(formula, self.sample), self.score.penalty(formula), []
        for position, (number, error) in enumerate(zip(free_numbers(formula), errors, strict=True)):
            for value in simple_values(number, error) if error > 0 else ():
                loss = ((float(number.value) - value) / error) ** 2
                if loss < tuning.POLISH_MARGIN:
                    changed = with_one_fixed(formula, position, value)
                    # Leaving rows out charged 2 for the number.
                    options.append((loss - 2 + self.score.penalty(self.tidy(changed)) - penalty, changed))
        options.sort(key=lambda option: round(option[0], 3))
        if units := self.grammar.units:
            options = [option for option in options if all(map(units.is_consistent, option[1].terms))]
        return (changed for forecast, changed in options[: tuning.SNAPS_TRIED] if forecast < 2)


def _is_finite(formula: Sum) -> bool:
    return all(abs(float(number.value)) < 1e250 for number in numbers_of(formula))
