"""Rewrite a formula in its shortest form, without changing its values."""

from math import pi

import numpy as np

from itgam.symtree.expression.constants import cleaned
from itgam.symtree.expression.functions import (
    ASIN,
    ATAN,
    COS,
    EXP,
    IDENTITY,
    LOG,
    LOG1P,
    SIN,
    SQRT,
    TAN,
    TANH,
)
from itgam.symtree.expression.operators import Grammar
from itgam.symtree.expression.terms import ONE, Factor, Sum, Term, collected, monomial, wrapped
from itgam.symtree.numerics.score import Score

Weighted = tuple[Term, float]


class Tidier:
    """Puts formulas into one standard form, so that equal formulas are written and scored alike."""

    def __init__(self, grammar: Grammar, score: Score) -> None:
        self.grammar, self.score = grammar, score

    def __call__(self, total: Sum) -> Sum:
        """The standard form of a sum."""
        items: list[Weighted] = []
        for term, weight in total.items():
            term, scale = self._term(term) if term.factors and self.grammar.wide else (term, 1.0)
            weight *= scale
            if _is_bracket(term):
                inner = term.factors[0].inner
                items += [(part, weight * w) for part, w in [*inner.items(), (ONE, inner.constant)]]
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
            return ONE, float(function.evaluate(np.array([inner.constant]))[0] ** power)
        if function == IDENTITY:
            return self._bracket(inner, power, beside)
        if function == EXP:
            return self._exponential(inner)
        if function == LOG and inner.constant == 1 and LOG1P in self.grammar.functions:
            return wrapped(LOG1P, inner._replace(constant=0.0), power), 1.0
        sign = 1.0
        if inner.weights[0] < 0 and function in (SIN, COS, TAN, TANH, ASIN, ATAN, SQRT):
            inner, sign = inner.divided(-1), 1.0 if function in (COS, SQRT) else -1.0
        if function in (SIN, COS) and {SIN, COS} <= set(self.grammar.functions):
            turns = round(inner.constant / (pi / 2))
            phase = inner.constant - turns * pi / 2
            inner = inner._replace(constant=cleaned(phase) if abs(phase) > 1e-14 else 0.0)
            turns += function == COS
            function, sign = (SIN, COS)[turns % 2], -sign if turns % 4 > 1 else sign
        if sign < 0 and power % 1:
            return Term((), (factor,)), 1.0
        return wrapped(function, inner, power), sign**power

    def _exponential(self, inner: Sum) -> Weighted:
        """exp(c + k·log p + rest) is eᶜ·pᵏ·exp(rest)."""
        product, rest = ONE, []
        for term, weight in inner.items():
            is_log = not term.powers and [f[::2] for f in term.factors] == [(LOG, 1)]
            argument = term.factors[0].inner if is_log else Sum()
            if argument[1:] == ((1,), 0) and self._can_raise(argument.terms[0], weight):
                product = product.times(argument.terms[0], weight)
            else:
                rest.append((term, weight))
        # A large constant stays inside, where it keeps the exponential from overflowing.
        outside = inner.constant if abs(inner.constant) < 200 else 0.0
        if rest or outside != inner.constant:
            product = product.times(wrapped(EXP, collected(rest, inner.constant - outside)))
        return product, float(np.exp(outside))

    def _bracket(self, inner: Sum, power: float, beside: Term) -> Weighted:
        """Take out of (inner)^power the monomial that leaves the shortest term, and the leading constant."""
        items = [(ONE, inner.constant)] * (inner.constant != 0) + list(inner.items())
        exponents = [dict(term.powers) for term, _ in items]
        shared = monomial((j, min(k.get(j, 0) for k in exponents)) for j in set().union(*exponents))
        divisors = [shared, *(Term(term.powers) for term, _ in items if self.grammar.box.is_positive(term))]
        divisors = [items[0][0]] if len(items) == 1 else divisors
        options = []
        for divisor in dict.fromkeys([*(d for d in divisors if self._can_raise(d, power)), ONE]):
            rest = collected((term.times(divisor, -1), weight) for term, weight in items)
            lead = rest.constant or rest.weights[0]
            lead = abs(lead) if power % 1 else lead
            rest = rest.divided(lead)
            rest = Sum(rest.terms, tuple(map(cleaned, rest.weights)), rest.constant)
            bracket = wrapped(IDENTITY, rest, power) if rest.terms else ONE
            scale = np.float64(lead if rest.terms else lead * rest.constant) ** power
            options.append((bracket.times(divisor, power), float(scale)))
        return min(options, key=lambda option: round(self.score.length(beside.times(option[0])), 9))

    def _can_raise(self, term: Term, power: float) -> bool:
        is_real = power % 1 == 0 or (not term.factors and self.grammar.box.is_positive(term))
        return is_real and all(k * power % self.grammar.step(j) == 0 for j, k in term.powers)


def _is_bracket(term: Term) -> bool:
    return not term.powers and [factor[::2] for factor in term.factors] == [(IDENTITY, 1)]
