"""Ways to write a finished formula that people know better than the search's standard form."""

from math import isclose
from typing import Any, NamedTuple

from itgam.symtree.expression.free import Free
from itgam.symtree.expression.functions import EXP, IDENTITY, LOG, LOG1P, RAMP
from itgam.symtree.expression.terms import ONE, Factor, Sum, Term, collected


class Binary(NamedTuple):
    """``min(left, right)``, ``max(left, right)`` or ``left ** right``. Printers meet one as a factor."""

    name: str
    left: Sum
    right: Sum
    power: float = 1


def monic(total: Sum) -> Sum:
    """w/(c·x + 1) as (w/c)/(x + 1/c), as textbooks have it. A search needs the first, where c may be 0."""
    for i, term in enumerate(total.terms):
        for k, (function, inner, power) in enumerate(term.factors):
            if (function, power) != (IDENTITY, -1) or len(inner.addends()) != 2 or not inner.constant:
                continue
            # `familiar` turns c/x + 1 into x + c.
            lead = inner.constant if _is_reciprocal(inner.terms[0]) else inner.weights[0]
            if isinstance(lead, Free) and float(lead) > 0 and not inner.terms[0].factors:
                weight, constant = (
                    1.0 if value is lead else value / lead for value in (inner.weights[0], inner.constant)
                )
                changed = total.terms[i].with_factor(
                    k, Factor(function, Sum(inner.terms, (weight,), constant), power)
                )
                weights = (*total.weights[:i], total.weights[i] / lead, *total.weights[i + 1 :])
                total = total.with_term(i, changed)._replace(weights=weights)
    return total


def familiar(total: Sum) -> Sum:
    """The same terms with the same sizes of weight: 1/(1 + c/x) as x/(x + c), and −1/(1 − x) as 1/(x − 1)."""
    terms, weights = [], []
    for term, weight in total.items():
        for k, (function, inner, power) in enumerate(term.factors):
            if function != IDENTITY or power not in (1, -1):
                continue
            if power == -1 and inner.constant and len(inner.terms) == 1 and _is_reciprocal(inner.terms[0]):
                above = ONE.times(inner.terms[0], -1)
                inner = Sum((above,), (inner.constant,), inner.weights[0])
                term = term.times(above)
            if weight < 0 < inner.constant and max(inner.weights) < 0 and len(total.addends()) == 1:
                inner, weight = inner.divided(-1), -weight
            term = term.with_factor(k, Factor(function, inner, power))
        terms.append(term)
        weights.append(weight)
    return Sum(tuple(terms), tuple(weights), total.constant)


def _is_reciprocal(term: Term) -> bool:
    return not term.factors and all(k < 0 for _, k in term.powers)


def as_power(factor: Factor | Binary) -> Factor | Binary:
    """exp(n·log z) as zⁿ, and any other factor as it is."""
    if isinstance(factor, Binary) or factor.function != EXP or len(factor.inner.addends()) != 1:
        return factor
    ((term, weight),) = factor.inner.addends()
    if not term.powers or len(term.factors) != 1:
        return factor
    function, base, power = term.factors[0]
    if function not in (LOG, LOG1P) or power != 1:
        return factor
    base = base._replace(constant=base.constant + 1) if function == LOG1P else base
    return Binary("power", base, Sum((term.without(0),), (weight,)), factor.power)


def with_extremes(total: Sum) -> Sum:
    """u − max(u − v, 0) as min(u, v), and u + max(v − u, 0) as max(u, v), where the weights agree exactly."""
    weights = dict(total.addends())
    for term, weight in total.items():
        for k, factor in enumerate(term.factors):
            if isinstance(factor, Binary) or (factor.function, factor.power) != (RAMP, 1):
                continue
            rest, addends = term.without(k), factor.inner.addends()
            for part, share in addends if len(addends) > 1 else ():
                partner = rest.times(part)
                if partner in weights and isclose(weights[partner], -weight * share, rel_tol=1e-13):
                    # w·(max(a·u + r, 0) − a·u) is w·max(−a·u, r).
                    sides = [collected([(part, -share)]), collected(a for a in addends if a[0] != part)]
                    if weight < 0:
                        sides = [side.divided(-1) for side in sides]
                    sides.sort(key=lambda side: (not side.terms, side.terms))
                    extreme: Any = Binary("min" if weight < 0 else "max", sides[0], sides[1])
                    kept = [item for item in total.items() if item[0] not in (term, partner)]
                    kept.append((Term(rest.powers, (*rest.factors, extreme)), abs(weight)))
                    constant = 0.0 if partner == ONE else total.constant
                    return Sum(tuple(t for t, _ in kept), tuple(w for _, w in kept), constant)
    return total
