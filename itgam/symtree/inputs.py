"""From a user's table to the numbers that a search sees."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from itgam.arrays import Floats
from itgam.data.columns import Column, as_numbers
from itgam.data.copies import without_copies
from itgam.errors import InputError, unknown_name
from itgam.symtree.expression.functions import Function
from itgam.symtree.expression.terms import Term, applied, monomial
from itgam.symtree.numerics.least_squares import Sample

_LARGEST = 1e100


class Variable(NamedTuple):
    """A variable of a formula: a numeric column, or the indicator of one level of a text column."""

    column: Column
    level: int | None = None

    @property
    def name(self) -> str:
        """The column's name, followed for an indicator by its level in square brackets."""
        return self.column.name + ("" if self.level is None else f"[{self.column.levels[self.level]}]")


def features_of(columns: Sequence[Column]) -> tuple[Variable, ...]:
    """The variables on offer. Every level gets an indicator, so the search chooses the reference level."""
    features = []
    for column in columns:
        levels = range(len(column.levels) == 2, len(column.levels)) if column.kind == "category" else [None]
        features += [Variable(column, level) for level in levels]
    return tuple(features)


def feature_matrix(features: Sequence[Variable], frame: pd.DataFrame) -> Floats:
    """The features' values, a column each. A missing value is an error that names its columns and rows."""
    encoded = {column: column.encode(frame) for column in dict.fromkeys(f.column for f in features)}
    gaps = [
        f"{column.name!r} in {named_rows(frame.index, np.isnan(values))}"
        for column, values in encoded.items()
        if np.isnan(values).any()
    ]
    if gaps:
        more = f"; and {len(gaps) - 8} more columns" if len(gaps) > 8 else ""
        raise InputError(
            f"A formula cannot use missing values (NaN), and these are missing: {'; '.join(gaps[:8])}{more}. "
            "Fill them in, drop those rows, or leave those columns out."
        )
    X = np.empty((len(frame), len(features)), order="F")
    for j, (column, level) in enumerate(features):
        X[:, j] = encoded[column] if level is None else encoded[column] == level
    return X


def named_rows(index: pd.Index, chosen: NDArray[np.bool_]) -> str:
    """The first few chosen rows by their labels, and a count of the rest."""
    labels = index[chosen]
    more = f" and {len(labels) - 5:,} more" if len(labels) > 5 else ""
    return f"row{'s' * (len(labels) > 1)} {', '.join(map(str, labels[:5]))}{more}"


def checked_target(y: pd.Series) -> Floats:
    """The target as numbers, with NaN where it is missing."""
    numbers = as_numbers(y)
    largest = np.abs(np.nan_to_num(numbers)).max()
    if largest and not 1 / _LARGEST < largest < _LARGEST:
        raise InputError(f"{y.name} reaches {largest:.3g}, too extreme to square. Change its units.")
    return numbers


def standard_sample(X: Floats, y: Floats, weights: Floats) -> Sample:
    """The rows without their copies, in an order that does not depend on how the table was sorted."""
    rows, weights = without_copies(list(X.T), [y], weights)
    order = np.lexsort([y[rows], *X[rows].T[::-1]])
    return Sample(X[rows[order]], y[rows[order]], weights[order])


def start_term(given: Any, features: Sequence[Variable], functions: Sequence[Function]) -> Term:
    """A term from a column's name, ``{name: exponent}``, or ``(function name, either of those)``."""
    if isinstance(given, tuple | list) and len(given) == 2:
        by_name = {function.name: function for function in functions}
        if str(given[0]) not in by_name:
            raise unknown_name("function", given[0], by_name)
        return applied(by_name[given[0]], start_term(given[1], features, functions))
    exponents = {given: 1} if isinstance(given, str) else given
    if not isinstance(exponents, Mapping) or not all(isinstance(k, int | float) for k in exponents.values()):
        raise InputError(
            f"start_terms holds {given!r}. Write a term as 'x', {{'x': 2, 'y': -1}} or ('sin', {{'x': 2}})."
        )
    names = [feature.name for feature in features]
    for name in exponents:
        if name not in names:
            raise unknown_name("column", name, names)
    return monomial((names.index(name), k) for name, k in exponents.items())
