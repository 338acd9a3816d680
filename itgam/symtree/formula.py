"""A fitted formula in the user's column names: it predicts, prints, and converts to and from plain data."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from itgam.arrays import Floats
from itgam.data.columns import Column
from itgam.errors import InputError
from itgam.schema import stored
from itgam.symtree.expression.export import to_latex, to_sympy
from itgam.symtree.expression.functions import KNOWN, Function, resolve_functions
from itgam.symtree.expression.terms import Factor, Sum, Term, Values
from itgam.symtree.expression.text import sum_text, term_text
from itgam.symtree.inputs import Variable, feature_matrix, named_rows


@stored("Formula")
@dataclass(frozen=True, repr=False)
class Formula:
    """An intercept plus a weighted sum of terms.

    Attributes
    ----------
    total : Sum
    features : tuple of Variable
        What each column number in `total` stands for.
    """

    total: Sum
    features: tuple[Variable, ...]

    def __repr__(self) -> str:
        return self.text(digits=4)

    @property
    def names(self) -> list[str]:
        """The name of each feature."""
        return [feature.name for feature in self.features]

    @property
    def n_terms(self) -> int:
        """The number of terms, with those inside brackets and without the intercept."""
        return self.total.size

    def predict(self, frame: pd.DataFrame) -> Floats:
        """The formula's value on each row. Only the columns that it reads are needed.

        Raises
        ------
        InputError
            If a term is undefined on some rows. The message names both.
        """
        used = sorted(self.total.columns)
        X = np.empty((len(frame), len(self.features)), order="F")
        X[:, used] = feature_matrix([self.features[j] for j in used], frame)
        values = Values(X)
        with np.errstate(all="ignore"):
            predictions = values.of_sum(self.total)
            if not np.isfinite(predictions).all():
                failed = {t: ~np.isfinite(w * values.of_term(t)) for t, w in self.total.items()}
                term = max(failed, key=lambda term: failed[term].sum())
                raise InputError(
                    f"The term {term_text(term, self.names, 4)} is undefined or overflows in "
                    f"{named_rows(frame.index, failed[term])}. Leave them out, or refit with such rows."
                )
        return predictions.copy()

    def text(self, digits: int | None = None) -> str:
        """The formula as plain text, with constants to `digits` significant digits or in full."""
        return sum_text(self.total, self.names, digits)

    def sympy(self, digits: int | None = None) -> Any:
        """The formula as a SymPy expression, with constants to `digits` significant digits or in full."""
        return to_sympy(self.total, self.names, digits)

    def latex(self, digits: int | None = None) -> str:
        """The formula as LaTeX, with constants to `digits` significant digits or in full."""
        return to_latex(self.sympy(digits))

    def to_dict(self) -> dict[str, Any]:
        """The formula as lists, dicts, text and numbers, fit for JSON. Functions are stored by name."""
        features = [
            asdict(column) | {"levels": list(column.levels), "level": level}
            for column, level in self.features
        ]
        return {"features": features, "sum": _sum_data(self.total)}

    @classmethod
    def from_dict(cls, data: dict[str, Any], functions: Iterable[Any] = ()) -> Self:
        """The formula that `to_dict` described.

        Parameters
        ----------
        data : dict
        functions : iterable
            The user's own functions, if the formula has any: code is never stored.
        """
        known = KNOWN | {function.name: function for function in resolve_functions(functions)}
        features = tuple(Variable(_column_from(f), f["level"]) for f in data["features"])
        return cls(_sum_from(data["sum"], known), features)


def _column_from(data: dict[str, Any]) -> Column:
    optional = {name: data.get(name) for name in ("unit", "largest", "zoned")}
    return Column(data["name"], data["kind"], tuple(data["levels"]), **optional)


def _sum_data(total: Sum) -> dict[str, Any]:
    terms = [
        {
            "weight": weight,
            "powers": [list(power) for power in term.powers],
            "factors": [
                {"function": function.name, "of": _sum_data(inner), "power": power}
                for function, inner, power in term.factors
            ],
        }
        for term, weight in total.items()
    ]
    return {"constant": total.constant, "terms": terms}


def _sum_from(data: dict[str, Any], known: dict[str, Function]) -> Sum:
    terms = tuple(
        Term(
            tuple((int(j), float(k)) for j, k in term["powers"]),
            tuple(_factor_from(factor, known) for factor in term["factors"]),
        )
        for term in data["terms"]
    )
    return Sum(terms, tuple(float(term["weight"]) for term in data["terms"]), float(data["constant"]))


def _factor_from(data: dict[str, Any], known: dict[str, Function]) -> Factor:
    if data["function"] not in known:
        raise InputError(
            f"The formula uses the function {data['function']!r}, whose code is not stored with it. "
            "Pass that function in `functions`."
        )
    return Factor(known[data["function"]], _sum_from(data["of"], known), float(data["power"]))
