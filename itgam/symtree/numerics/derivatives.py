"""A formula as a function of its free numbers, with its Jacobian by reverse-mode differentiation."""

from math import prod
from typing import Any

import numpy as np

from itgam.arrays import Floats
from itgam.symtree.expression.free import Free
from itgam.symtree.expression.numbers import has_free
from itgam.symtree.expression.terms import Factor, Sum, Term, Values, variable


class Differentiable:
    """A formula on fixed rows. The parts that hold no free number are computed once.

    Parameters
    ----------
    formula : Sum
    values : Values

    Attributes
    ----------
    parameters : ndarray
        The free numbers, in the order of `free_numbers`. Change them in place, and call `evaluate`.
    """

    def __init__(self, formula: Sum, values: Values) -> None:
        start: list[float] = []
        self._root = _SumNode(formula, values, start)
        self._ones = np.ones(len(values.X))
        self.parameters = np.array(start)

    def evaluate(self) -> Floats:
        """The formula's values."""
        return self._root.forward(self.parameters.tolist())

    def linear_parts(self) -> tuple[Floats, Floats]:
        """What each free outer weight multiplies, as rows, and the rest of the formula."""
        root, parameters = self._root, self.parameters.tolist()
        columns, rest = [], np.zeros(len(self._ones))
        addends = [(weight, term.forward(parameters)) for weight, term in root.addends]
        for weight, column in [(root.constant, self._ones), *addends]:
            if weight.position is not None:
                columns.append(column)
            elif weight.fixed:
                rest += weight.fixed * column
        return np.array(columns).reshape(len(columns), len(rest)), rest

    def pivots(self) -> Floats:
        """For each inner weight w (row) and exponent k (column) of a term w·xᵏ, the mean of log x."""
        pivots = np.zeros((len(self.parameters),) * 2)
        for _, term in self._root.addends:
            term.note_pivots(None, pivots)
        return pivots

    def jacobian(self) -> Floats:
        """The derivative by each parameter, as rows, where the formula was last evaluated.

        Where it is not finite, as that of a root is at zero, it is given as zero.
        """
        rows = np.empty((len(self.parameters), len(self._ones)))
        self._root.backward(self._ones, self.parameters.tolist(), rows)
        rows[~np.isfinite(rows)] = 0
        return rows


def jacobian(formula: Sum, values: Values) -> Floats:
    """The derivative of a formula by each of its free numbers, as rows."""
    model = Differentiable(formula, values)
    model.evaluate()
    return model.jacobian()


class _Slot:
    """One number: fixed, or the parameter at `position`, whose starting value is added to `start`."""

    def __init__(self, value: float, start: list[float]) -> None:
        self.fixed, self.position = float(value), len(start) if isinstance(value, Free) else None
        if self.position is not None:
            start.append(self.fixed)

    def value(self, parameters: list[float]) -> float:
        return self.fixed if self.position is None else parameters[self.position]


class _SumNode:
    def __init__(self, total: Sum, values: Values, start: list[float]) -> None:
        self.constant, self._rows = _Slot(total.constant, start), len(values.X)
        self.addends = [(_Slot(weight, start), _TermNode(t, values, start)) for t, weight in total.items()]

    def forward(self, parameters: list[float]) -> Floats:
        total = np.full(self._rows, self.constant.value(parameters))
        for weight, term in self.addends:
            total += weight.value(parameters) * term.forward(parameters)
        return total

    def backward(self, chain: Floats, parameters: list[float], rows: Floats) -> None:
        """Fill in `rows`, given the derivative `chain` of the whole formula by this sum."""
        if self.constant.position is not None:
            rows[self.constant.position] = chain
        for weight, term in self.addends:
            if weight.position is not None:
                rows[weight.position] = chain * term.values
            if term.parts:
                term.backward(chain * weight.value(parameters), parameters, rows)


class _TermNode:
    def __init__(self, term: Term, values: Values, start: list[float]) -> None:
        self.parts: list[Any] = [
            _PowerNode(values.of_term(variable(j)), _Slot(k, start))
            for j, k in term.powers
            if isinstance(k, Free)
        ]
        moving = [factor for factor in term.factors if has_free(Term((), (factor,)))]
        self.parts += [_FactorNode(factor, values, start) for factor in moving]
        powers = tuple((j, k) for j, k in term.powers if not isinstance(k, Free))
        self._fixed = values.of_term(Term(powers, tuple(f for f in term.factors if f not in moving)))
        self.values = self._fixed

    def forward(self, parameters: list[float]) -> Floats:
        self.values = self._fixed
        for part in self.parts:
            self.values = self.values * part.forward(parameters)
        return self.values

    def note_pivots(self, weight: int | None, pivots: Floats) -> None:
        for part in self.parts:
            if isinstance(part, _FactorNode):
                for slot, term in part.inner.addends:
                    term.note_pivots(slot.position, pivots)
            elif weight is not None:
                pivots[weight, part.exponent.position] = part.log[np.isfinite(part.log)].mean()

    def backward(self, chain: Floats, parameters: list[float], rows: Floats) -> None:
        chain = chain * self._fixed
        for part in self.parts:
            others = (other.values for other in self.parts if other is not part)
            part.backward(prod(others, start=chain), parameters, rows)


class _PowerNode:
    def __init__(self, column: Floats, exponent: _Slot) -> None:
        self.log, self.exponent = np.log(column), exponent

    def forward(self, parameters: list[float]) -> Floats:
        # A column that is zero has the logarithm −∞, which an exponent of exactly zero would turn into NaN.
        self.values = np.exp((self.exponent.value(parameters) or 1e-300) * self.log)
        return self.values

    def backward(self, chain: Floats, parameters: list[float], rows: Floats) -> None:
        rows[self.exponent.position] = chain * self.values * self.log


class _FactorNode:
    def __init__(self, factor: Factor, values: Values, start: list[float]) -> None:
        self._function, self.inner = factor.function, _SumNode(factor.inner, values, start)
        self._power = _Slot(factor.power, start)

    def forward(self, parameters: list[float]) -> Floats:
        power = self._power.value(parameters)
        self._argument = self.inner.forward(parameters)
        self._base = self._function.evaluate(self._argument)
        self.values = self._base if power == 1 else self._base**power
        return self.values

    def backward(self, chain: Floats, parameters: list[float], rows: Floats) -> None:
        if self._power.position is not None:
            rows[self._power.position] = chain * self.values * np.log(self._base)
        slope = self._function.derivative_of_power(self._argument, self._power.value(parameters))
        self.inner.backward(chain * slope, parameters, rows)
