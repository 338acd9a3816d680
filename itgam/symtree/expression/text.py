"""Formulas as plain text, in Python's notation. Fitting uses this, so it does without SymPy."""

from collections.abc import Sequence

from itgam.symtree.expression.constants import simple_form
from itgam.symtree.expression.functions import IDENTITY, LOG1P, RAMP, SQRT
from itgam.symtree.expression.reading import Binary, as_power, with_extremes
from itgam.symtree.expression.terms import ONE, Factor, Sum, Term


def sum_text(total: Sum, names: Sequence[str], digits: int | None) -> str:
    """A sum as text. A name that is not an identifier stands between backticks."""
    total = with_extremes(total)
    items = list(total.items())
    if total.constant > 0 and items and total.weights[0] < 0:
        items.insert(0, (ONE, total.constant))
    elif total.constant or not items:
        items.append((ONE, total.constant))
    text = "".join(f" {'-' if w < 0 else '+'} {term_text(t, names, digits, abs(w))}" for t, w in items)
    return text.removeprefix(" + ") if text.startswith(" + ") else "-" + text.removeprefix(" - ")


def term_text(term: Term, names: Sequence[str], digits: int | None, weight: float = 1) -> str:
    """A term with a weight that is not negative, as text."""
    parts: list[tuple[str, float]]
    if simple := simple_form(weight):
        parts = [(str(simple.numerator), 1), (str(simple.denominator), -1), ("pi", simple.pi_power)]
    else:
        parts = [(_decimal(weight, digits), 1)]
    parts += [(names[j] if names[j].isidentifier() else f"`{names[j]}`", k) for j, k in term.powers]
    parts += [(_base(factor, names, digits), factor.power) for factor in map(as_power, term.factors)]
    above = [_raised(base, k, digits) for base, k in parts if k > 0 and base != "1"]
    below = [_raised(base, -k, digits) for base, k in parts if k < 0 and base != "1"]
    denominator = f"/({'*'.join(below)})" if len(below) > 1 else "".join(f"/{part}" for part in below)
    return ("*".join(above) or "1") + denominator


def _base(factor: Factor | Binary, names: Sequence[str], digits: int | None) -> str:
    if isinstance(factor, Binary):
        left, right = (sum_text(side, names, digits) for side in (factor.left, factor.right))
        if factor.name != "power":
            return f"{factor.name}({left}, {right})"
        text = "**".join(side if side.isidentifier() else f"({side})" for side in (left, right))
        return text if factor.power == 1 else f"({text})"
    function, inner, _ = factor
    if function == LOG1P:
        return f"log({sum_text(inner._replace(constant=inner.constant + 1), names, digits)})"
    argument = sum_text(inner, names, digits)
    if function == SQRT:
        return f"sqrt(abs({argument}))"
    if function == RAMP:
        return f"max({argument}, 0)"
    return f"({argument})" if function == IDENTITY else f"{function.name}({argument})"


def _raised(base: str, exponent: float, digits: int | None) -> str:
    if exponent == 0.5:
        return f"sqrt{base}" if base.startswith("(") else f"sqrt({base})"
    if exponent % 1 and 3 * exponent % 1 == 0:
        return f"{base}**({3 * exponent:g}/3)"
    return (
        base if exponent == 1 else f"{base}**{_decimal(exponent, None if exponent % 0.25 == 0 else digits)}"
    )


def _decimal(value: float, digits: int | None) -> str:
    return f"{value:.{digits}g}" if digits else repr(float(value)).removesuffix(".0")
