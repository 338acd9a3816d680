"""A fitted formula in the user's column names: it predicts, prints, and converts to and from plain data."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from itgam.arrays import Bools, Floats
from itgam.data.columns import Column, first_cell
from itgam.errors import InputError, unknown_name
from itgam.schema import stored
from itgam.symtree.expression.export import to_latex, to_sympy
from itgam.symtree.expression.functions import KNOWN, Function, resolve_functions
from itgam.symtree.expression.terms import Factor, Sum, Term, Values, variable
from itgam.symtree.expression.text import sum_text, term_text
from itgam.symtree.inputs import Variable, feature_matrix, named_rows

#: A row is named at prediction if it lies further outside the training range than this share of it.
_FAR = 0.5


class _Inverse(NamedTuple):
    """The inverse of a link: for arrays, for text and for SymPy, which is its second argument."""

    inverse: Callable[[Floats], Floats]
    text: str
    symbolic: Callable[[Any, Any], Any]


LINKS = {
    "identity": _Inverse(np.asarray, "{}", lambda eta, sympy: eta),
    "log": _Inverse(np.exp, "exp({})", lambda eta, sympy: sympy.exp(eta, evaluate=False)),
    "logit": _Inverse(
        expit, "1/(1 + exp(-({})))", lambda eta, sympy: 1 / (1 + sympy.exp(-eta, evaluate=False))
    ),
}


def log_exposure(column: Column | None, frame: pd.DataFrame) -> Floats:
    """The offset of each row."""
    if column is None:
        return np.zeros(len(frame))
    values = column.encode(frame)
    if not (values > 0).all():
        raise InputError(
            f"{first_cell(frame[column.name], ~(values > 0))}. Every row needs an exposure above 0."
        )
    return np.log(values)


@stored("Formula")
@dataclass(frozen=True, repr=False)
class Formula:
    """An intercept plus a weighted sum of terms, under a link.

    Attributes
    ----------
    total : Sum
    features : tuple of Variable
        What each column number in `total` stands for.
    digits : int or None
        The significant digits that reproduce its predictions, with which it is shown. With None, all are.
    link : {"identity", "log", "logit"}
        The function of the prediction that `total` gives.
    exposure : Column or None
        A column that multiplies the prediction.
    """

    total: Sum
    features: tuple[Variable, ...]
    digits: int | None = None
    link: str = "identity"
    exposure: Column | None = None

    def __repr__(self) -> str:
        return self.text(self.digits)

    @property
    def names(self) -> list[str]:
        """The name of each feature."""
        return [feature.name for feature in self.features]

    @property
    def n_terms(self) -> int:
        """The number of terms, with those inside brackets and without the intercept."""
        return self.total.size

    @property
    def used(self) -> list[Variable]:
        """The features that it reads."""
        return [self.features[j] for j in sorted(self.total.columns)]

    @property
    def columns(self) -> list[Column]:
        """The input columns that a prediction needs."""
        return [column for column in dict.fromkeys([*(f.column for f in self.used), self.exposure]) if column]

    def predict(self, frame: pd.DataFrame) -> Floats:
        """The formula's value on each row. Only the columns that it reads are needed.

        A warning names the rows that lie far outside the range of the training rows.

        Raises
        ------
        InputError
            If a term is undefined on some rows. The message names both.
        """
        return LINKS[self.link].inverse(self.linear_predictor(frame))

    def linear_predictor(self, frame: pd.DataFrame) -> Floats:
        """The formula under its link, with the logarithm of any exposure."""
        values = self._values(frame)
        with np.errstate(all="ignore"):
            predictions = values.of_sum(self.total)
            if not np.isfinite(predictions).all():
                failed = {t: ~np.isfinite(w * values.of_term(t)) for t, w in self.total.items()}
                term = max(failed, key=lambda term: failed[term].sum())
                raise InputError(
                    f"The term {term_text(term, self.names, 4)} is undefined or overflows in "
                    f"{named_rows(frame.index, failed[term])}. Leave them out, or refit with such rows."
                )
        self._name_far_rows(values.X, frame.index)
        return predictions + log_exposure(self.exposure, frame)

    def covers(self, frame: pd.DataFrame) -> Bools:
        """Which rows the formula is defined on."""
        rows = np.ones(len(frame), dtype=bool)
        for feature in self.used:
            rows &= feature.column.knows(frame, missing=feature.fill is not None)
        if rows.any():
            with np.errstate(all="ignore"):
                rows[rows] = np.isfinite(self._values(frame[rows]).of_sum(self.total))
        return rows

    def _values(self, frame: pd.DataFrame) -> Values:
        X = np.empty((len(frame), len(self.features)), order="F")
        X[:, sorted(self.total.columns)] = feature_matrix(self.used, frame)
        return Values(X)

    def _name_far_rows(self, X: Floats, index: pd.Index) -> None:
        faults = []
        for j in sorted(self.total.columns):
            if span := self.features[j].span:
                reach = _FAR * (span[1] - span[0])
                is_far = (X[:, j] < span[0] - reach) | (X[:, j] > span[1] + reach)
                if is_far.any():
                    faults.append(f"{self.features[j].name!r} in {named_rows(index, is_far)}")
        if faults:
            warnings.warn(
                "These lie far outside the range of the training rows, where the formula is untested: "
                f"{'; '.join(faults)}.",
                stacklevel=5,
            )

    def text(self, digits: int | None = None) -> str:
        """The formula as plain text, with constants to `digits` significant digits or in full."""
        text = LINKS[self.link].text.format(sum_text(self.total, self.names, digits))
        return f"{term_text(variable(0), [self.exposure.name], None)}*{text}" if self.exposure else text

    def sympy(self, digits: int | None = None) -> Any:
        """The formula as a SymPy expression, with constants to `digits` significant digits or in full."""
        import sympy

        expression = LINKS[self.link].symbolic(to_sympy(self.total, self.names, digits), sympy)
        return (
            sympy.Mul(sympy.Symbol(self.exposure.name), expression, evaluate=False)
            if self.exposure
            else expression
        )

    def latex(self, digits: int | None = None) -> str:
        """The formula as LaTeX, with constants to `digits` significant digits or in full."""
        return to_latex(self.sympy(digits))

    def to_dict(self) -> dict[str, Any]:
        """The formula as lists, dicts, text and numbers, fit for JSON. Functions are stored by name."""
        features = [
            _column_data(f.column)
            | {"level": f.level, "is_gap": f.is_gap, "fill": f.fill, "span": f.span and list(f.span)}
            for f in self.features
        ]
        return {
            "features": features,
            "sum": _sum_data(self.total),
            "digits": self.digits,
            "link": self.link,
            "exposure": self.exposure and _column_data(self.exposure),
        }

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
        features = tuple(
            Variable(
                _column_from(f),
                f["level"],
                f.get("is_gap", False),
                f.get("fill"),
                f.get("span") and tuple(f["span"]),
            )
            for f in data["features"]
        )
        if (link := data.get("link", "identity")) not in LINKS:
            raise unknown_name("link", link, LINKS)
        exposure = _column_from(data["exposure"]) if data.get("exposure") else None
        return cls(_sum_from(data["sum"], known), features, data.get("digits"), link, exposure)


def _column_data(column: Column) -> dict[str, Any]:
    return asdict(column) | {"levels": list(column.levels)}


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
