"""The transformation functions: their values, derivatives, ranges and SymPy forms."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from itgam.arrays import Floats
from itgam.errors import InputError, unknown_name

Interval = tuple[Floats, Floats]


class Function(NamedTuple):
    """A function of one number that a formula may apply.

    Attributes
    ----------
    name : str
    evaluate : callable
        From an array to an array, with NaN outside the domain.
    symbolic : callable, optional
        From a SymPy expression to a SymPy expression. Without it the function is printed by its name.
    derivative : callable, optional
        Without it, central differences are used.
    image : callable, optional
        From arrays of lower and upper ends to the ends of the function's range, which are not finite where
        an interval holds a pole. Without it, each interval is probed on a grid.
    """

    name: str
    evaluate: Callable[[Floats], Floats]
    symbolic: Callable[[Any], Any] | None = None
    derivative: Callable[[Floats], Floats] | None = None
    image: Callable[[Floats, Floats], Interval] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        # The built-in functions hold lambdas, so they are pickled by name.
        is_built_in = self == KNOWN.get(self.name)
        return (_built_in, (self.name,)) if is_built_in else (Function, tuple(self))

    def derivative_at(self, z: Floats) -> Floats:
        """The derivative at each of `z`."""
        if self.derivative:
            return self.derivative(z)
        step = 1e-6 * (np.abs(z) + 1e-3)
        return (self.evaluate(z + step) - self.evaluate(z - step)) / (2 * step)

    def derivative_of_power(self, z: Floats, power: float) -> Floats:
        """The derivative of the function raised to `power`, at each of `z`."""
        derivative, power = self.derivative_at(z), float(power)
        return derivative if power == 1 else power * self.evaluate(z) ** (power - 1) * derivative

    def image_of(self, low: Floats, high: Floats) -> Interval:
        """The ends of the function's range on each interval."""
        return self.image(low, high) if self.image else _probed_image(self.evaluate, low, high)

    def to_sympy(self, argument: Any) -> Any:
        """The function applied to a SymPy expression."""
        from sympy.utilities.lambdify import implemented_function

        return (self.symbolic or implemented_function(self.name, self.evaluate))(argument)


def _probed_image(evaluate: Callable[[Floats], Floats], low: Floats, high: Floats) -> Interval:
    """Zoom in on the largest value of a grid: at a pole it keeps growing."""
    rows, peaks, grids = np.arange(len(low)), [], []
    for _ in range(6):
        grid = np.linspace(low, high, 257, axis=1)
        grids.append(np.reshape(evaluate(grid.ravel()), grid.shape))
        top = np.abs(grids[-1]).argmax(axis=1)
        peaks.append(np.abs(grids[-1][rows, top]))
        low, high = grid[rows, np.maximum(top - 1, 0)], grid[rows, np.minimum(top + 1, 256)]
    values = np.hstack(grids)
    return values.min(axis=1), np.where(peaks[-1] <= 1.1 * peaks[2], values.max(axis=1), np.inf)


def _holds(low: Floats, high: Floats, point: float, period: float) -> Any:
    return np.floor((high - point) / period) >= np.ceil((low - point) / period)


def _sin_image(low: Floats, high: Floats) -> Interval:
    ends = np.sin([low, high])
    return (
        np.where(_holds(low, high, -np.pi / 2, 2 * np.pi), -1, ends.min(axis=0)),
        np.where(_holds(low, high, np.pi / 2, 2 * np.pi), 1, ends.max(axis=0)),
    )


def _tan_image(low: Floats, high: Floats) -> Interval:
    return np.tan(low), np.where(_holds(low, high, np.pi / 2, np.pi), np.inf, np.tan(high))


def _root(z: Floats) -> Floats:
    return np.sqrt(np.abs(z))


def _root_image(low: Floats, high: Floats) -> Interval:
    return _root(np.clip(0, low, high)), np.maximum(_root(low), _root(high))


def _sympy() -> Any:
    import sympy

    return sympy


def _rising(name: str, evaluate: Any, derivative: Any, symbolic: Any = None) -> Function:
    symbolic = symbolic or (lambda z: getattr(_sympy(), name)(z))
    return Function(name, evaluate, symbolic, derivative, lambda low, high: (evaluate(low), evaluate(high)))


IDENTITY = _rising("id", np.asarray, np.ones_like, lambda z: z)
SIN = Function("sin", np.sin, lambda z: _sympy().sin(z), np.cos, _sin_image)
COS = Function(
    "cos",
    np.cos,
    lambda z: _sympy().cos(z),
    lambda z: -np.sin(z),
    lambda low, high: _sin_image(low + np.pi / 2, high + np.pi / 2),
)
TAN = Function("tan", np.tan, lambda z: _sympy().tan(z), lambda z: np.cos(z) ** -2, _tan_image)
SQRT = Function("sqrt", _root, lambda z: _sympy().sqrt(abs(z)), lambda z: _root(z) / (2 * z), _root_image)
LOG = _rising("log", np.log, np.reciprocal)
LOG1P = _rising("log1p", np.log1p, lambda z: 1 / (1 + z), lambda z: _sympy().log(z + 1))
EXP = _rising("exp", np.exp, np.exp)
TANH = _rising("tanh", np.tanh, lambda z: 1 - np.tanh(z) ** 2)
ASIN = _rising("asin", np.arcsin, lambda z: (1 - z**2) ** -0.5)
ATAN = _rising("atan", np.arctan, lambda z: 1 / (1 + z**2))
#: max(z, 0). Thresholds are written with it, and so are min(a, b) = a − max(a − b, 0) and max(a, b).
RAMP = _rising("max", lambda z: np.maximum(z, 0), lambda z: 1.0 * (z > 0), lambda z: _sympy().Max(z, 0))

WAVES = (SIN, COS, TAN)
PAPER_FUNCTIONS = (SIN, COS, TAN, SQRT, LOG, LOG1P)
WIDE_FUNCTIONS = (*PAPER_FUNCTIONS, EXP, TANH, ASIN, RAMP)
KNOWN = {function.name: function for function in (IDENTITY, *WIDE_FUNCTIONS, ATAN)}


def _built_in(name: str) -> Function:
    return KNOWN[name]


def resolve_functions(given: Iterable[Any]) -> tuple[Function, ...]:
    """Turn names, NumPy-style callables and `Function` objects into distinct `Function` objects."""
    functions = dict.fromkeys(map(_resolve, [given] if isinstance(given, str | Function) else given))
    names = [function.name for function in functions]
    for function in functions:
        if names.count(function.name) > 1 or KNOWN.get(function.name, function) != function:
            raise InputError(f"Two functions are named {function.name!r}. Give yours a name of its own.")
        _check_elementwise(function)
    return tuple(function for function in functions if function != IDENTITY)


def _check_elementwise(function: Function) -> None:
    message = f"The function {function.name!r} must take a NumPy array and return one value for each entry."
    try:
        values = function.evaluate(np.array([0.25, 0.5]))
    except (TypeError, ValueError) as error:
        raise InputError(message) from error
    if np.shape(values) != (2,):
        raise InputError(message)


def _resolve(given: Any) -> Function:
    if isinstance(given, Function):
        return given
    if not callable(given):
        if given not in KNOWN:
            raise unknown_name("function", given, list(KNOWN)[1:])
        return KNOWN[given]
    name = getattr(given, "__name__", "")
    if not name.isidentifier():
        raise InputError("A function needs a name to be printed by. Pass it as Function(name, evaluate).")
    if not isinstance(given, np.ufunc):
        return Function(name, given)
    name = name.replace("arc", "a")
    return KNOWN.get(name) or Function(name, given, getattr(_sympy(), name, None))
