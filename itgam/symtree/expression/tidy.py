"""Rewrite a formula in its shortest form, without changing its values."""

from collections.abc import Callable, Sequence
from math import pi

import numpy as np

from itgam.symtree.expression.constants import cleaned
from itgam.symtree.expression.free import Free, derived
from itgam.symtree.expression.functions import (
    ASIN,
    ATAN,
    COS,
    EXP,
    IDENTITY,
    LOG,
    LOG1P,
    RAMP,
    SIN,
    SQRT,
    TAN,
    TANH,
)
from itgam.symtree.expression.grammar import Grammar
from itgam.symtree.expression.terms import ONE, Factor, Sum, Term, collected, monomial, wrapped

Weighted = tuple[Term, float]

#: exp(c + z) keeps a larger c inside, where it stops the exponential from overflowing.
_LARGEST_SHIFT = 200


class Tidier:
    """Puts formulas into one standard form, so that equal formulas are written and scored alike.

    Parameters
    ----------
    grammar : Grammar
    length : callable
        A term's description length, which decides between equal ways to write it.
    """

    def __init__(self, grammar: Grammar, length: Callable[[Term], float]) -> None:
        self.grammar, self.length = grammar, length

    def __call__(self, total: Sum) -> Sum:
        """The standard form of a sum."""
        items: list[Weighted] = []
        for term, weight in total.items():
            term, scale = self._term(term) if term.factors and self.grammar.wide else (term, 1.0)
            weight *= scale
            if _is_idle_bracket(term):
                items += [
                    (term.without(0).times(part), weight * w) for part, w in term.factors[0].inner.addends()
                ]
            else:
                items.append((term, weight))
        return collected(items, total.constant)

    def _term(self, term: Term) -> Weighted:
        product, weight = Term(term.powers), 1.0
        exponentials = [f for f in term.factors if f.function == EXP]
        factors = [f for f in term.factors if f.function != EXP]
        if exponentials:
            exponent = [(t, f.power * w) for f in exponentials for t, w in f.inner.items()]
            shift = sum(f.power * f.inner.constant for f in exponentials)
            factors.append(Factor(EXP, collected(exponent, shift)))
        for function, inner, power in factors:
            part, scale = self._factor(Factor(function, self(inner), power), product)
            product, weight = product.times(part), weight * scale
        return product, weight

    def _factor(self, factor: Factor, beside: Term) -> Weighted:
        function, inner, power = factor
        if not inner.terms:
            value = function.evaluate(np.array([inner.constant]))[0]
            return ONE, derived(value ** float(power), inner.constant, power)
        if function == IDENTITY:
            return self._bracket(inner, power, beside)
        if function == EXP:
            return self._exponential(inner)
        if function == RAMP:
            lead = abs(_lead(inner.weights))
            return wrapped(RAMP, _scaled_down(inner, lead), power), _raised(lead, power)
        if function == SQRT and all(self._is_never_negative(*addend) for addend in inner.addends()):
            return self._bracket(inner, power / 2, beside)
        if function == LOG and inner.constant == 1 and LOG1P in self.grammar.functions:
            return wrapped(LOG1P, inner._replace(constant=0.0), power), 1.0
        sign = 1.0
        if inner.weights[0] < 0 and function in (SIN, COS, TAN, TANH, ASIN, ATAN, SQRT):
            inner, sign = inner.divided(-1), 1.0 if function in (COS, SQRT) else -1.0
        if function in (SIN, COS) and {SIN, COS} <= set(self.grammar.functions):
            turns = round(inner.constant / (pi / 2))
            phase = inner.constant - turns * pi / 2
            inner = inner._replace(
                constant=cleaned(phase) if isinstance(phase, Free) or abs(phase) > 1e-14 else 0.0
            )
            turns += function == COS
            function = COS if turns % 2 else SIN
            sign = -sign if turns % 4 > 1 else sign
        if sign < 0 and power % 1:
            return Term((), (factor,)), 1.0
        return wrapped(function, inner, power), sign ** float(power)

    def _exponential(self, inner: Sum) -> Weighted:
        """exp(c + k·log p + rest) is eᶜ·pᵏ·exp(rest)."""
        product, rest = ONE, []
        for term, weight in inner.items():
            is_log = not term.powers and [(f.function, f.power) for f in term.factors] == [(LOG, 1)]
            argument = term.factors[0].inner if is_log else Sum()
            if argument.is_bare and self._can_raise(argument.terms[0], weight):
                product = product.times(argument.terms[0], weight)
            else:
                rest.append((term, weight))
        if abs(inner.constant) >= _LARGEST_SHIFT:
            # The term's weight does the work of this constant, which therefore need not be fitted.
            return product.times(wrapped(EXP, collected(rest, float(inner.constant)))), derived(
                1, inner.constant
            )
        if rest:
            product = product.times(wrapped(EXP, collected(rest)))
        return product, derived(np.exp(inner.constant), inner.constant)

    def _bracket(self, inner: Sum, power: float, beside: Term) -> Weighted:
        """Take out of (inner)^power the monomial and the constant that leave the shortest term."""
        addends = inner.addends()
        options = []
        for divisor in self._divisors([term for term, _ in addends], power):
            rest = collected((term.times(divisor, -1), weight) for term, weight in addends)
            lead = _lead([weight for _, weight in rest.addends()])
            lead = abs(lead) if power % 1 or isinstance(power, Free) else lead
            rest = _scaled_down(rest, lead)
            if rest.terms:
                options.append((wrapped(IDENTITY, rest, power).times(divisor, power), _raised(lead, power)))
            else:
                options.append((ONE.times(divisor, power), _raised(lead * rest.constant, power)))
        if len(options) == 1:
            return options[0]
        return min(options, key=lambda option: round(self.length(beside.times(option[0])), 9))

    def _divisors(self, terms: list[Term], power: float) -> list[Term]:
        """The terms that could be taken out of a bracket."""
        if len(terms) == 1:
            return [terms[0] if self._can_raise(terms[0], power) else ONE]
        # Dividing by a free power would copy it into the other terms.
        exponents = [{j: k for j, k in term.powers if not isinstance(k, Free)} for term in terms]
        shared = monomial((j, min(k.get(j, 0) for k in exponents)) for j in set().union(*exponents))
        own = [monomial(k.items()) for k in exponents]
        divisors = [shared, *filter(self.grammar.box.is_positive, own)] if not isinstance(power, Free) else []
        return list(dict.fromkeys([*(term for term in divisors if self._can_raise(term, power)), ONE]))

    def _is_never_negative(self, term: Term, weight: float) -> bool:
        low = self.grammar.box.low
        return weight > 0 and not term.factors and all(low[j] >= 0 or k % 2 == 0 for j, k in term.powers)

    def _can_raise(self, term: Term, power: float) -> bool:
        """Whether a power of the term may be written as a product of powers."""
        if not isinstance(power, Free) and power % 1 == 0:
            return True
        if isinstance(power, Free) and len(term.powers) > 1:
            return False
        return not term.factors and all(self.grammar.can_raise(j) for j, _ in term.powers)


def _lead(weights: Sequence[float]) -> float:
    """The weight to divide by: a fixed one if there is any, since a free one would set all others free."""
    usable = [weight for weight in weights if float(weight)]
    return min(usable, key=lambda weight: isinstance(weight, Free), default=1.0)


def _scaled_down(total: Sum, lead: float) -> Sum:
    """A sum divided by the size of one of its weights, which becomes a fixed 1 or −1."""

    def divided(weight: float) -> float:
        return float(weight) / float(lead) if abs(weight) == abs(lead) else cleaned(weight / lead)

    return Sum(total.terms, tuple(map(divided, total.weights)), divided(total.constant))


def _raised(value: float, power: float) -> float:
    result = np.float64(value) ** float(power)
    return float(result) if value == 1 else derived(result, value, power)


def _is_idle_bracket(term: Term) -> bool:
    """Whether a term is a bracket that is better multiplied out: (u + v), or x·(1 + c·f/x) with a free c."""
    if [(factor.function, factor.power) for factor in term.factors] != [(IDENTITY, 1)]:
        return False
    beside = term.without(0)
    undone = (
        part.powers == ONE.times(beside, -1).powers and isinstance(w, Free)
        for part, w in term.factors[0].inner.items()
    )
    return beside == ONE or any(undone)
