"""From a user's table to the numbers that a search sees."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from itgam.arrays import Floats
from itgam.data.columns import Column, as_numbers
from itgam.data.copies import without_copies
from itgam.data.spans import rounded_outwards
from itgam.errors import InputError, unknown_name
from itgam.symtree.expression.functions import Function
from itgam.symtree.expression.parsing import Written
from itgam.symtree.expression.terms import Term, applied, monomial

_LARGEST = 1e100


class Variable(NamedTuple):
    """A variable of a formula: a numeric column, or the indicator of one level or of a missing value.

    Attributes
    ----------
    column : Column
    level : int or None
    is_gap : bool
        Whether it is 1 where the column is missing, and 0 elsewhere.
    fill : float or None
        Its value where the column is missing. With None, that is an error.
    span : (float, float) or None
        Round numbers that enclose a numeric column in the training rows.
    """

    column: Column
    level: int | None = None
    is_gap: bool = False
    fill: float | None = None
    span: tuple[float, float] | None = None

    @property
    def name(self) -> str:
        """The column's name, followed for an indicator by its level in square brackets."""
        if self.is_gap:
            # A level may itself be called "missing".
            return self.column.name + ("[no value]" if "missing" in self.column.levels else "[missing]")
        return self.column.name + ("" if self.level is None else f"[{self.column.levels[self.level]}]")


def features_of(columns: Sequence[Column], frame: pd.DataFrame | None = None) -> tuple[Variable, ...]:
    """The variables on offer. Every level gets an indicator, so the search chooses the reference level.

    Given the training rows, numeric columns note their range. One with gaps is filled with its median,
    and gets an indicator of the gaps.
    """
    features = []
    for column in columns:
        values = np.zeros(1) if frame is None else column.encode(frame)
        has_gaps = bool(np.isnan(values).any())
        if column.kind == "category":
            first = 1 if len(column.levels) == 2 and not has_gaps else 0
            features += [
                Variable(column, k, fill=0.0 if has_gaps else None) for k in range(first, len(column.levels))
            ]
        else:
            low, high = np.nanmin(values), np.nanmax(values)
            span = None if frame is None else rounded_outwards(low, high, np.full(2, (high - low) / 5 or 1))
            features.append(
                Variable(column, fill=float(np.nanmedian(values)) if has_gaps else None, span=span)
            )
        if has_gaps:
            features.append(Variable(column, is_gap=True, fill=1.0))
    return tuple(features)


def feature_matrix(features: Sequence[Variable], frame: pd.DataFrame) -> Floats:
    """The features' values, a column each. A gap that cannot be filled is an error that names its rows."""
    encoded = {column: column.encode(frame) for column in dict.fromkeys(f.column for f in features)}
    gaps = [
        f"{column.name!r} in {named_rows(frame.index, np.isnan(encoded[column]))}"
        for column in dict.fromkeys(feature.column for feature in features if feature.fill is None)
        if np.isnan(encoded[column]).any()
    ]
    if gaps:
        more = f"; and {len(gaps) - 8} more columns" if len(gaps) > 8 else ""
        raise InputError(
            "The formula was fitted with no missing values (NaN) in these columns, and these are missing: "
            f"{'; '.join(gaps[:8])}{more}. Fill them in, drop those rows, or refit with such rows."
        )
    X = np.zeros((len(frame), len(features)), order="F")
    for j, feature in enumerate(features):
        values = encoded[feature.column]
        if not feature.is_gap:
            X[:, j] = values if feature.level is None else values == feature.level
        if feature.fill is not None:
            X[np.isnan(values), j] = feature.fill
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


def standard_rows(X: Floats, outcomes: Sequence[Floats], weights: Floats) -> tuple[NDArray[np.intp], Floats]:
    """The rows without their copies, in an order that does not depend on the table's, and their weights."""
    rows, weights = without_copies(list(X.T), outcomes, weights)
    order = np.lexsort([column[rows] for column in (*outcomes, *X.T[::-1])])
    return rows[order], weights[order]


def start_term(given: Any, features: Sequence[Variable], functions: Sequence[Function]) -> Term:
    """A term from its text, from ``{name: exponent}``, or from ``(function name, either of those)``."""
    names = [feature.name for feature in features]
    if isinstance(given, str) and given not in names and not given.isidentifier():
        written = Written(given, names, functions)
        if written.constants:
            raise unknown_name("column", written.constants[0], names)
        if len(terms := written.with_values({}).terms) != 1:
            raise InputError(f"The start term {given!r} is not one term. Give each part of a sum by itself.")
        return terms[0]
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
    for name in exponents:
        if name not in names:
            raise unknown_name("column", name, names)
    return monomial((names.index(name), k) for name, k in exponents.items())
