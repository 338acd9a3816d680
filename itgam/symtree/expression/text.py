"""Formulas as plain text, in Python's notation. Fitting uses this, so it does without SymPy."""

from collections.abc import Sequence

from itgam.symtree.expression.constants import simple_form
from itgam.symtree.expression.functions import IDENTITY, LOG1P, SQRT
from itgam.symtree.expression.terms import ONE, Factor, Sum, Term


def sum_text(total: Sum, names: Sequence[str], digits: int | None) -> str:
    """A sum as text. A name that is not an identifier stands between backticks."""
    items = [*total.items(), *[(ONE, total.constant)] * (total.constant != 0 or not total.terms)]
    if items[0][1] < 0 < total.constant:
        items.insert(0, items.pop())
    text = "".join(f" {'-' if w < 0 else '+'} {term_text(t, names, digits, abs(w))}" for t, w in items)
    return text[3:] if text[1] == "+" else "-" + text[3:]


def term_text(term: Term, names: Sequence[str], digits: int | None, weight: float = 1) -> str:
    """A term with a weight that is not negative, as text."""
    parts: list[tuple[str, float]]
    if simple := simple_form(weight):
        parts = [(str(simple.numerator), 1), (str(simple.denominator), -1), ("pi", simple.pi_power)]
    else:
        parts = [(f"{weight:.{digits}g}" if digits else repr(weight).removesuffix(".0"), 1)]
    parts += [(names[j] if names[j].isidentifier() else f"`{names[j]}`", k) for j, k in term.powers]
    parts += [(_base(factor, names, digits), factor.power) for factor in term.factors]
    above, below = ([_raised(b, side * k) for b, k in parts if side * k > 0 and b != "1"] for side in (1, -1))
    denominator = f"/({'*'.join(below)})" if len(below) > 1 else "".join(f"/{part}" for part in below)
    return ("*".join(above) or "1") + denominator


def _base(factor: Factor, names: Sequence[str], digits: int | None) -> str:
    function, inner, _ = factor
    if function == LOG1P:
        return f"log({sum_text(inner._replace(constant=inner.constant + 1), names, digits)})"
    argument = sum_text(inner, names, digits)
    if function == SQRT:
        return f"sqrt(abs({argument}))"
    return f"{'' if function == IDENTITY else function.name}({argument})"


def _raised(base: str, exponent: float) -> str:
    if exponent == 0.5:
        return f"sqrt{base}" if base.startswith("(") else f"sqrt({base})"
    return base if exponent == 1 else f"{base}**{exponent:g}"
