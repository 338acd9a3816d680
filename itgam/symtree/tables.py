"""The tidy tables that describe a fit."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from itgam.arrays import Floats
from itgam.symtree.expression.free import Free
from itgam.symtree.expression.numbers import free_numbers
from itgam.symtree.expression.terms import ONE, Sum
from itgam.symtree.expression.text import term_text
from itgam.symtree.expression.units import PhysicalUnits
from itgam.symtree.formula import LINKS, Formula
from itgam.symtree.numerics.least_squares import Sample
from itgam.symtree.numerics.nonlinear import standard_errors


def formulas_table(
    formulas: Sequence[Formula], scores: Sequence[float], rows: Sample, offset: Floats
) -> pd.DataFrame:
    """A row for each formula, with the error of its predictions on the training rows."""
    predictions = [LINKS[f.link].inverse(rows.values.of_sum(f.total) + offset) for f in formulas]
    squares = np.array([rows.weights @ (rows.y - predicted) ** 2 for predicted in predictions])
    total_squares = rows.target @ rows.target
    # Adding zero turns −0 into 0.
    r2 = (1 - squares / total_squares).round(14) + 0.0 if total_squares > rows.floor else np.nan
    return pd.DataFrame(
        {
            "n_terms": [formula.n_terms for formula in formulas],
            "rmse": np.sqrt(squares / rows.n),
            "r2": r2,
            "score": scores,
            "formula": list(map(repr, formulas)),
        }
    )


def terms_table(total: Sum, formula: Formula, sample: Sample) -> pd.DataFrame:
    """A row for the intercept and for each term, with its weight and that weight's standard error.

    `total` is the sum of `formula`, with its fitted inner numbers still free.
    """
    total = Sum(total.terms, tuple(map(Free, total.weights)), Free(total.constant) if total.constant else 0.0)
    pairs = zip(free_numbers(total), standard_errors(total, sample), strict=True)
    errors = [error for number, error in pairs if number.is_linear]
    return pd.DataFrame(
        {
            "term": [
                "(intercept)",
                *(term_text(t, formula.names, formula.digits) for t in formula.total.terms),
            ],
            "weight": [formula.total.constant, *formula.total.weights],
            "std_error": errors if total.constant else [np.nan, *errors],
        }
    )


def constants_table(formula: Formula, units: PhysicalUnits) -> pd.DataFrame:
    """A row for each constant, inner ones too, with what it multiplies and its unit."""
    rows = [
        (value, unit, "" if term == ONE else term_text(term, formula.names, formula.digits))
        for term, value, unit in units.constants(formula.total)
    ]
    return pd.DataFrame(rows, columns=["constant", "unit", "multiplies"])
