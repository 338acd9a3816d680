"""A formula that a user has written. Python's parser reads it into a tree, and nothing in it is ever run."""

import ast
import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from math import pi

import numpy as np

from itgam.errors import InputError, unknown_name
from itgam.symtree.expression.free import derived
from itgam.symtree.expression.functions import EXP, IDENTITY, KNOWN, LOG, RAMP, Function
from itgam.symtree.expression.terms import ONE, Sum, Term, collected, variable, wrapped

#: Far more than any formula that a person writes, and far less than would exhaust the parser.
_MAX_CHARACTERS = 500
_TWO_ARGUMENTS = ("min", "max")
_OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow)


class Written:
    """A formula in Python's notation, in which every name that is no column is a free constant.

    Parameters
    ----------
    text : str
        A column whose name is not an identifier stands between backticks. ``^`` is a power too.
    names : sequence of str
        The columns.
    functions : iterable of Function
        The user's own. The built-in ones, abs, min and max are always known.

    Attributes
    ----------
    constants : list of str
    """

    def __init__(self, text: str, names: Sequence[str], functions: Iterable[Function] = ()) -> None:
        self.text, self._functions = text, KNOWN | {function.name: function for function in functions}
        self._columns = {name: j for j, name in enumerate(names)}
        self.constants: list[str] = []
        if len(text) > _MAX_CHARACTERS:
            raise InputError(f"A formula may have {_MAX_CHARACTERS} characters, and this has {len(text):,}.")
        source = re.sub(r"`([^`]*)`", self._placeholder, text).replace("^", "**")
        try:
            self._tree = ast.parse(source.strip(), mode="eval").body
        except (SyntaxError, ValueError):
            raise self._error("it is not arithmetic") from None
        self._check(self._tree)

    def with_values(self, values: Mapping[str, float]) -> Sum:
        """The formula with these values of its constants."""
        return self._built(self._tree, values)

    def linear_constants(self) -> list[str]:
        """Constants in all of which together the formula is linear, so that least squares gives them."""
        linear: list[str] = []
        for name in self.constants:
            if _degree(self._tree, [*linear, name]) <= 1:
                linear.append(name)
        return linear

    def _placeholder(self, quoted: re.Match[str]) -> str:
        if quoted[1] not in self._columns:
            raise unknown_name("column", quoted[1], self._columns)
        name = f"_quoted_column_{self._columns[quoted[1]]}"
        self._columns[name] = self._columns[quoted[1]]
        return name

    def _error(self, fault: str) -> InputError:
        return InputError(
            f"The formula {self.text!r} cannot be read: {fault}. Write its right side alone, like "
            "'a*x**b + exp(-k*t)', with a column such as `a b` between backticks."
        )

    def _check(self, node: ast.expr) -> None:
        match node:
            case ast.Constant(value=int() | float() as value) if abs(value) < 1e300:
                pass
            case ast.Name(id=name):
                self._note(name)
            case ast.UnaryOp(op=ast.USub() | ast.UAdd(), operand=operand):
                self._check(operand)
            case ast.BinOp(left=left, op=operator, right=right) if isinstance(operator, _OPERATORS):
                self._check(left)
                self._check(right)
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                if name not in (known := [*self._functions, "abs", "min"]):
                    raise unknown_name("function", name, known[1:])
                if len(arguments) != (count := 2 if name in _TWO_ARGUMENTS else 1):
                    raise self._error(f"{name} takes {count} argument{'s' * (count > 1)}")
                for argument in arguments:
                    self._check(argument)
            case _:
                raise self._error(f"{ast.unparse(node)} is not a number, a name or arithmetic on them")

    def _note(self, name: str) -> None:
        if name in (*self._columns, *self.constants, "pi"):
            return
        # A slip in a column's name would silently become a constant. Short names such as k and K are meant.
        if len(name) > 3 and get_close_matches(name.lower(), [c.lower() for c in self._columns], cutoff=0.8):
            raise unknown_name("column", name, self._columns)
        self.constants.append(name)

    def _built(self, node: ast.expr, values: Mapping[str, float]) -> Sum:
        match node:
            case ast.Name(id=name) if name in self._columns:
                return Sum((variable(self._columns[name]),), (1.0,))
            case ast.Name(id=name):
                return Sum(constant=pi if name == "pi" else values[name])
            case ast.Constant(value=int() | float() as value):
                return Sum(constant=float(value))
            case ast.UnaryOp(op=operator, operand=operand):
                return self._built(operand, values).divided(-1 if isinstance(operator, ast.USub) else 1)
            case ast.BinOp(left=left, op=operation, right=right):
                return _combined(self._built(left, values), operation, self._built(right, values))
            case ast.Call(func=ast.Name(id=name), args=arguments):
                return self._called(name, *(self._built(argument, values) for argument in arguments))
        raise AssertionError(node)

    def _called(self, name: str, first: Sum, second: Sum | None = None) -> Sum:
        if second is not None:
            excess = _applied(RAMP, _added(first, second.divided(-1)))
            return _added(second, excess) if name == "max" else _added(first, excess.divided(-1))
        if name == "abs":
            return _added(_applied(RAMP, first), _applied(RAMP, first.divided(-1)))
        return _raised(first, 0.5) if name == "sqrt" else _applied(self._functions[name], first)


def _degree(node: ast.expr, names: list[str]) -> float:
    """The degree of a formula as a polynomial in `names`, or infinity if it is none."""
    match node:
        case ast.UnaryOp(operand=operand):
            return _degree(operand, names)
        case ast.BinOp(left=left, op=ast.Add() | ast.Sub(), right=right):
            return max(_degree(left, names), _degree(right, names))
        case ast.BinOp(left=left, op=ast.Mult(), right=right):
            return _degree(left, names) + _degree(right, names)
        case ast.BinOp(left=left, op=ast.Div(), right=right) if not _degree(right, names):
            return _degree(left, names)
        case ast.Name(id=name):
            return int(name in names)
    return np.inf if any(isinstance(part, ast.Name) and part.id in names for part in ast.walk(node)) else 0


def _combined(left: Sum, operator: ast.operator, right: Sum) -> Sum:
    match operator:
        case ast.Add():
            return _added(left, right)
        case ast.Sub():
            return _added(left, right.divided(-1))
        case ast.Mult():
            return _multiplied(left, right)
        case ast.Div():
            return _multiplied(left, _raised(right, -1.0))
    if right.terms:
        return _applied(EXP, _multiplied(right, _applied(LOG, left)))
    return _raised(left, right.constant)


def _as_product(total: Sum) -> tuple[Term, float]:
    addends = total.addends() or [(ONE, 0.0)]
    return addends[0] if len(addends) == 1 else (wrapped(IDENTITY, total), 1.0)


def _added(first: Sum, second: Sum) -> Sum:
    return collected([*first.addends(), *second.addends()])


def _multiplied(first: Sum, second: Sum) -> Sum:
    (left, a), (right, b) = _as_product(first), _as_product(second)
    return collected([(left.times(right), a * b)])


def _raised(base: Sum, power: float) -> Sum:
    term, weight = _as_product(base)
    # A root of a product is not always the product of the roots.
    is_column = base.is_bare and term == variable(term.powers[0][0] if term.powers else 0)
    if term != ONE and float(power) % 1 and not is_column:
        term, weight = wrapped(IDENTITY, base), 1.0
    scale = 1.0 if weight == 1 else derived(np.float64(weight) ** float(power), weight, power)
    return collected([(ONE.times(term, power), scale)])


def _applied(function: Function, argument: Sum) -> Sum:
    if argument.terms:
        return Sum((wrapped(function, argument),), (1.0,))
    return Sum(constant=derived(function.evaluate(np.array([argument.constant]))[0], argument.constant))
