"""Whether a formula looks like a law, or is one approximation among many."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from scipy.spatial import KDTree

from itgam.symtree import tuning
from itgam.symtree.expression.numbers import free_numbers
from itgam.symtree.expression.terms import Sum
from itgam.symtree.judge import Judge
from itgam.symtree.numerics.derivatives import jacobian
from itgam.symtree.numerics.least_squares import Sample, orthonormal, squared_lengths
from itgam.symtree.numerics.nonlinear import standard_errors
from itgam.symtree.numerics.score import Score

Verdict = Literal["exact", "law", "approximation"]


def is_series(formula: Sum, sample: Sample) -> bool:
    """Whether an exact formula is a long series that has run down to the rounding error, and not a law."""
    if formula.size <= tuning.EASY_TERMS and len(free_numbers(formula)) <= tuning.EASY_TERMS + 1:
        return False
    return formula.size - len(formula.terms) > tuning.LAW_TERMS - 2 or has_idle_weight(formula, sample)


def has_idle_weight(formula: Sum, sample: Sample) -> bool:
    """Whether some fitted weight, at any depth, could be zero at next to no loss after a refit."""
    least = tuning.NEGLIGIBLE_TERM * np.linalg.norm(sample.target)
    errors = standard_errors(formula, sample, variance=1)
    return any(
        number.role == "weight" and abs(float(number.value)) < least * error
        for number, error in zip(free_numbers(formula), errors, strict=True)
    )


def verdict_on(formula: Sum, judge: Judge) -> Verdict:
    """A law is short, leaves little unexplained and no pattern, and has three rows for each number."""
    sample = judge.sample
    has_rows = sample.n >= 3 * len(free_numbers(formula))
    if judge.scored(formula).is_exact:
        return "exact" if has_rows and not is_series(formula, sample) else "approximation"
    length = sum(map(Score(sample).length, formula.terms))
    is_short = 0 < formula.size <= tuning.LAW_TERMS and length <= tuning.LAW_LENGTH
    most = tuning.NOISY_LAW_UNEXPLAINED if sample.n >= tuning.NOISY_LAW_ROWS else tuning.LAW_UNEXPLAINED
    is_close = sample.unexplained(formula) < most
    is_law = is_short and is_close and has_rows and not _leaves_pattern(formula, sample)
    return "law" if is_law else "approximation"


def has_rival(law: Sum, contenders: Iterable[Sum], judge: Judge) -> bool:
    """Whether a formula of another form scores nearly as well, so that either may be a mimic."""
    sample, to_beat = judge.sample, judge.scored(law).score + tuning.RIVAL_MARGIN
    on_few_rows = judge.on(sample.at_most(tuning.SEARCH_ROWS))
    others = [one for one in dict.fromkeys(contenders) if one.terms and _form(one) != _form(law)]
    best_of_form: dict[tuple[Any, ...], Sum] = {}
    for formula in sorted(others, key=lambda formula: on_few_rows.scored(formula).score):
        best_of_form.setdefault(_form(formula), formula)
    least_apart = tuning.DISTINCT * np.mean(sample.residuals(law) ** 2)
    for other in list(best_of_form.values())[: tuning.CONTENDERS_FITTED]:
        rival = judge.fitted(other, hasty=True)
        if rival.score < to_beat and judge.is_allowed(rival):
            apart = sample.residuals(law) - sample.residuals(rival.formula)
            basis, _ = orthonormal(jacobian(rival.formula, sample.values) * sample.root)
            if squared_lengths(apart - (basis @ apart) @ basis) > least_apart:
                return True
    return False


def _form(total: Sum) -> tuple[Any, ...]:
    """Which columns and functions stand where, whatever the numbers."""
    forms = []
    for term in total.terms:
        factors = sorted((factor.function.name, _form(factor.inner)) for factor in term.factors)
        forms.append((tuple(j for j, _ in term.powers), tuple(factors)))
    return tuple(sorted(forms))


def _leaves_pattern(formula: Sum, sample: Sample) -> bool:
    """Whether a row's residual tends to have the sign of its nearest neighbour's."""
    sample = sample.at_most(2 * tuning.SIDE_ROWS)
    X = sample.X[:, sorted(formula.columns)]
    ranks = np.column_stack([np.searchsorted(np.sort(column), column) for column in X.T])
    nearest = KDTree(ranks).query(ranks, 2)[1]
    # Among equal rows, a row need not come first in its own list.
    neighbours = np.where(nearest[:, 0] == np.arange(sample.n), nearest[:, 1], nearest[:, 0])
    signs = np.sign(sample.residuals(formula))
    # Most rows are their neighbour's neighbour, and so count twice.
    return bool(signs @ signs[neighbours] > tuning.PATTERN_Z * np.sqrt(1.6 * sample.n))
