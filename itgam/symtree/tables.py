"""The tidy tables that describe a fit."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from itgam.symtree.expression.terms import Sum
from itgam.symtree.expression.text import sum_text, term_text
from itgam.symtree.fitting import Outcome
from itgam.symtree.numerics.least_squares import Sample
from itgam.symtree.numerics.nonlinear import free_constants, outer_positions, standard_errors


def equations_table(outcome: Outcome, sample: Sample, names: Sequence[str]) -> pd.DataFrame:
    """A row for the best formula of each size, with its error on the training rows."""
    squares = np.array([np.sum(sample.residuals(total) ** 2) for total in outcome.formulas])
    total_squares = sample.target @ sample.target
    return pd.DataFrame(
        {
            "n_terms": [total.size for total in outcome.formulas],
            "rmse": np.sqrt(squares / sample.n),
            "r2": (1 - squares / total_squares).round(14) + 0.0 if total_squares > sample.floor else np.nan,
            "score": outcome.scores,
            "chosen": np.arange(len(squares)) == outcome.chosen,
            "formula": [sum_text(total, names, 4) for total in outcome.formulas],
        }
    )


def terms_table(total: Sum, sample: Sample, names: Sequence[str]) -> pd.DataFrame:
    """A row for the intercept and for each term, with its weight and that weight's standard error."""
    errors = standard_errors(total, sample, free_constants(total))
    return pd.DataFrame(
        {
            "term": ["(intercept)", *(term_text(term, names, 4) for term in total.terms)],
            "weight": [total.constant, *total.weights],
            "std_error": errors[outer_positions(total)],
        }
    )
