"""Generators for the problems of de França (2018): the functions of Table 1, the polynomials of Table 3."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from itgam.arrays import Floats
from itgam.errors import InputError, unknown_name
from itgam.symtree.expression.terms import Sum, Values, collected, monomial

_TABLE_1: dict[int, Callable[..., Floats]] = {
    1: lambda x: x**3 + x**2 + 5 * x,
    2: lambda x: x**4 + x**3 + x**2 + x,
    3: lambda x: x**5 + x**4 + x**3 + x**2 + x,
    4: lambda x: x**6 + x**5 + x**4 + x**3 + x**2 + x,
    5: lambda x: np.sin(x**2) * np.cos(x) - 1,
    6: lambda x: np.sin(x) + np.sin(x + x**2),
    7: lambda x: np.log(x + 1) + np.log(x**2 + 1),
    8: lambda x: 5 * np.sqrt(np.abs(x)),
    9: lambda x, y: np.sin(x) + np.sin(y**2),
    10: lambda x, y: 6 * np.sin(x) * np.cos(y),
    11: lambda x, y: 2 - 2.1 * np.cos(9.8 * x) * np.sin(1.3 * y),
    12: lambda x, y: np.exp(-((x - 1) ** 2)) / (1.2 + (y - 2.5) ** 2),
    13: lambda a, b, c, d, e: 10 / (5 + sum((x - 3) ** 2 for x in (a, b, c, d, e))),
    14: lambda a, b, c, d, e: a * b * c * d * e,
    15: lambda x: x**6 / (x**3 + x**2 + 1),
    16: lambda x: x / (1 - np.log(x**2 + x + 1)),
    17: lambda x: 100 + np.log(x**2) + 5 * np.sqrt(np.abs(x)),
}

#: The functions of Table 1 that plain IT terms can express.
EXPRESSIBLE = (1, 2, 3, 4, 7, 8, 9, 14, 17)


class Problem(NamedTuple):
    """Training and test rows of a known function."""

    X_train: Floats
    y_train: Floats
    X_test: Floats
    y_test: Floats


def table1_problem(number: int, rows: int = 300, random_state: int = 0) -> Problem:
    """Fresh samples of one function of Table 1, uniform on [−5, 5], or on [0, 2] for F7.

    Parameters
    ----------
    number : int
        From 1 to 17.
    rows : int
        For training, and as many for testing.
    random_state : int

    Returns
    -------
    Problem
    """
    if number not in _TABLE_1:
        raise unknown_name("function of Table 1", number, _TABLE_1)
    function, (low, high) = _TABLE_1[number], (0, 2) if number == 7 else (-5, 5)
    train, test = np.random.default_rng(random_state).uniform(
        low, high, (2, rows, function.__code__.co_argcount)
    )
    return Problem(train, function(*train.T), test, function(*test.T))


def table3_cells() -> Iterator[tuple[int, int, int]]:
    """The 30 cells of Table 3, each as (dimension, order, number of terms). The paper draws 30 of each."""
    return (cell for cell in product((1, 2, 3), (1, 2, 3, 4), (1, 2, 3, 4)) if cell[2] <= cell[1])


def table3_problem(dimension: int, order: int, n_terms: int, random_state: int = 0) -> tuple[Problem, Sum]:
    """A random polynomial as in Table 3, with 2,500 training and 1,500 test rows uniform on [0, 1].

    The paper does not say how its polynomials were drawn. Here the monomials are distinct, one has the full
    order, and the weights are uniform on [0.5, 5] with a random sign.

    Parameters
    ----------
    dimension, order, n_terms : int
    random_state : int

    Returns
    -------
    problem : Problem
    polynomial : Sum
    """
    rng = np.random.default_rng([dimension, order, n_terms, random_state])
    exponents = [k for k in product(range(order + 1), repeat=dimension) if 0 < sum(k) <= order]
    if not 0 < n_terms <= len(exponents):
        raise InputError(f"n_terms must be from 1 to {len(exponents)} for this dimension and order.")
    shuffled = [exponents[i] for i in rng.permutation(len(exponents))]
    highest = next(k for k in shuffled if sum(k) == order)
    terms = [monomial(enumerate(k)) for k in [*dict.fromkeys([highest, *shuffled])][:n_terms]]
    polynomial = collected(
        zip(terms, rng.uniform(0.5, 5, n_terms) * rng.choice([-1, 1], n_terms), strict=True)
    )
    train, test = np.split(rng.uniform(0, 1, (4000, dimension)), [2500])
    return Problem(train, Values(train).of_sum(polynomial), test, Values(test).of_sum(polynomial)), polynomial
