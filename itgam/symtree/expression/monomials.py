"""Libraries of monomials, of a bounded size however many columns there are."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import combinations, combinations_with_replacement, product
from math import comb

from itgam.symtree import tuning
from itgam.symtree.expression.terms import Term, monomial


def short_monomials(ranking: Sequence[int]) -> list[Term]:
    """The shortest products and ratios of the leading columns."""
    columns = ranking[: tuning.SIDE_COLUMNS]
    return [monomial((columns[i], k) for i, k in powers) for powers in _short_powers(len(columns))]


def polynomial_terms(ranking: Sequence[int]) -> list[Term]:
    """The terms of a full polynomial in the leading columns, of as high a degree as the bound allows."""
    columns = ranking[: tuning.SIDE_COLUMNS]
    degrees = [
        degree for degree in range(1, 9) if comb(len(columns) + degree, degree) <= tuning.POLYNOMIAL_TERMS
    ]
    products = (chosen for degree in degrees for chosen in combinations_with_replacement(columns, degree))
    return [monomial(Counter(chosen).items()) for chosen in products]


@cache
def _short_powers(count: int) -> list[tuple[tuple[int, int], ...]]:
    options = [
        tuple(zip(chosen, exponents, strict=True))
        for size in range(1, 5 if count < 7 else 4)
        for chosen in combinations(range(count), size)
        for exponents in product((1, -1, 2, -2, 3, -3) if size == 1 else (1, -1, 2, -2), repeat=size)
    ]
    return sorted(options, key=_length)[: tuning.SHORT_MONOMIALS]


def _length(powers: tuple[tuple[int, int], ...]) -> float:
    # A square such as v²/c² is as natural as v/c, so it is the mixing of exponents that counts as long.
    sizes = {abs(k) for _, k in powers}
    return len(powers) + 0.9 * len(sizes) + 0.3 * max(sizes)
