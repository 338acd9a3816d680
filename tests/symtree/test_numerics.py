"""The closed forms, derivatives, intervals and rewriting rules, each against brute force."""

from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import curve_fit

from itgam.symtree.beam.moves import Moves
from itgam.symtree.beam.search import Beam
from itgam.symtree.budget import Budget
from itgam.symtree.expression.free import Free
from itgam.symtree.expression.functions import EXP, IDENTITY, KNOWN, LOG, TAN, TANH, WIDE_FUNCTIONS, Function
from itgam.symtree.expression.grammar import Grammar
from itgam.symtree.expression.intervals import Box
from itgam.symtree.expression.numbers import free_numbers, mapped, with_free
from itgam.symtree.expression.terms import Sum, Values, applied, collected, monomial, variable, wrapped
from itgam.symtree.expression.tidy import Tidier
from itgam.symtree.numerics.derivatives import jacobian
from itgam.symtree.numerics.least_squares import Sample, best_pairs, orthonormal
from itgam.symtree.numerics.nonlinear import refitted
from itgam.symtree.numerics.score import Score

x = variable(0)
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def random_sum(rng, depth=2):
    items = []
    for _ in range(rng.integers(1, 3)):
        term = monomial([(0, rng.choice([-1, 1, 2])), (1, rng.integers(-1, 2))])
        if depth and rng.random() < 0.7:
            function = KNOWN[rng.choice([*KNOWN, "id", "id", "exp"])]
            power = float(rng.choice([1, 1, -1, 2, 0.5]))
            term = term.times(wrapped(function, random_sum(rng, depth - 1), power))
        items.append((term, rng.choice([1, rng.normal()])))
    return collected(items, rng.choice([0, 1, np.pi / 2, 3 * rng.normal()]))


def defined_sums(X, count=400):
    sums = (random_sum(np.random.default_rng(seed)) for seed in range(count))
    kept = [total for total in sums if np.abs(Values(X).of_sum(total)).max() < 1e4]
    assert len(kept) > count / 4
    return kept


def squares_left(columns, y, weights):
    design = np.column_stack([np.ones(len(y)), *columns]) * np.sqrt(weights)[:, None]
    target = y * np.sqrt(weights)
    return np.sum((target - design @ np.linalg.lstsq(design, target)[0]) ** 2)


@pytest.fixture
def sample():
    rng = np.random.default_rng(0)
    X = rng.uniform(0.5, 1.5, (40, 2))
    return Sample(X, X[:, 0] / X[:, 1] + rng.normal(0, 0.1, 40), rng.uniform(0.5, 2, 40))


def test_add_and_swap_forecasts_equal_refits(sample):
    score = Score(sample)
    beam = Beam(score, Moves(Grammar(Box(sample.X)), [0, 1]), Budget(), 1)
    terms = (x, variable(1, 2))
    beam._admit(terms)
    node, batch = (
        beam._levels[2][0],
        beam._candidates.batch([variable(1, -1), applied(LOG, x), variable(0, 3)]),
    )
    forecasts = beam._forecast(node, [batch])

    def value(terms):
        squares = squares_left(sample.values.of_terms(terms), sample.y, sample.weights)
        return sample.n * np.log(squares) + sum(map(score.cost, terms))

    # An added term is also charged the 2 that leaving one row out is expected to cost.
    for row, (kept, extra) in enumerate([(terms, 2), (terms[1:], 0), (terms[:1], 0)]):
        expected = [value((*kept, batch.term(i))) - value(terms) + extra for i in range(3)]
        np.testing.assert_allclose(forecasts[row] - node.score, expected, atol=1e-6)


def test_the_misfit_is_that_of_leaving_each_row_out(sample):
    terms, errors = [x, variable(1)], []
    for row in range(sample.n):
        rest = np.arange(sample.n) != row
        errors.append(
            sample.residuals(Sample(sample.X[rest], sample.y[rest], sample.weights[rest]).fit(terms))[row]
        )
    basis, _ = orthonormal(sample.directions(sample.values.of_terms(terms)))
    misfit = Score(sample).misfit(sample.residuals(sample.fit(terms)), basis)
    assert misfit == pytest.approx(sample.n * np.log(np.sum(np.square(errors))))


def test_the_best_pair_is_the_best_of_all_pairs(sample):
    rng = np.random.default_rng(1)
    columns, costs = rng.normal(size=(25, sample.n)), rng.uniform(0, 3, 25)

    def value(pair):
        return sample.n * np.log(squares_left(columns[pair,], sample.y, sample.weights)) + costs[pair,].sum()

    found = best_pairs(sample.directions(columns.copy()), sample.target, costs, 1)
    assert found == [min(combinations(range(25), 2), key=value)]


def with_some_free(total, seed):
    rng = np.random.default_rng(seed)
    return mapped(total, lambda value: Free(value) if rng.random() < 0.4 else value)


def test_the_jacobian_equals_finite_differences(sample):
    compared = 0
    for seed, total in enumerate(defined_sums(sample.X, 150)):
        total = with_some_free(total, seed)
        numbers = np.array([number.value for number in free_numbers(total)])
        steps = 1e-7 * np.eye(len(numbers))
        up, down = ([sample.values.of_sum(with_free(total, numbers + s * h)) for h in steps] for s in (1, -1))
        ours = jacobian(total, sample.values)
        theirs = np.subtract(up, down).reshape(ours.shape) / 2e-7
        # Differences are not to be trusted where a function turns a million times faster than its constant.
        is_tame = (np.abs(ours) < 1e6) & np.isfinite(theirs)
        np.testing.assert_allclose(ours[is_tame], theirs[is_tame], rtol=1e-2, atol=1e-4)
        compared += is_tame.any(axis=1).sum()
    assert compared > 200


def test_a_fit_moves_the_free_numbers_to_scipys_minimum_and_no_others(sample):
    term = variable(0, Free(2.0)).times(applied(EXP, variable(1), Free(-2.0)))
    fitted = refitted(Sum((term, variable(1)), (Free(1.0), 0.25), 0.0), sample)
    expected, _ = curve_fit(
        lambda X, w, k, rate: w * X[0] ** k * np.exp(rate * X[1]) + X[1] / 4,
        sample.X.T,
        sample.y,
        sigma=1 / sample.root,
    )
    np.testing.assert_allclose([number.value for number in free_numbers(fitted)], expected, rtol=2e-3)
    assert (fitted.weights[1], fitted.constant) == (0.25, 0.0)


def test_a_free_number_is_free_whatever_its_value():
    assert collected([(x, Free(0.0)), (variable(1), 0.0)]).terms == (x,)
    assert x.times(variable(0, Free(-1.0))) == variable(0, Free(0.0)) != variable(0, 0.0)
    assert [type(value) for value in (2 * Free(0.5), 1 - Free(1), 1 / Free(2), 0 * Free(3))] == [Free] * 3 + [
        float
    ]


def test_tidying_keeps_the_values(sample):
    tidy = Tidier(Grammar(Box(sample.X), WIDE_FUNCTIONS), Score(sample).length)
    sums = defined_sums(sample.X)
    assert sum(tidy(total) != total for total in sums) > 30
    for total in sums + [with_some_free(total, seed) for seed, total in enumerate(sums)]:
        np.testing.assert_allclose(sample.values.of_sum(tidy(total)), sample.values.of_sum(total), 1e-7, 1e-9)


def test_a_term_that_passes_the_pole_check_is_finite_on_a_grid_through_zero():
    axes = np.linspace(0.5, 2, 41), np.linspace(-1, 1, 41)
    for grid in (np.meshgrid(*axes), np.meshgrid(*axes[::-1]), np.meshgrid(axes[0], axes[0])):
        X = np.reshape(grid, (2, -1)).T
        terms = [term for seed in range(200) for term in random_sum(np.random.default_rng(seed), 1).terms]
        passed = list(filter(Box(X).is_finite, terms))
        assert 20 < len(passed) < len(terms)
        assert np.isfinite(Values(X).of_terms(passed)).all()


@pytest.mark.parametrize(
    ("term", "is_finite"),
    [
        (variable(0, -1), False),
        (applied(LOG, variable(0, 2)), False),
        (applied(TAN, x), False),
        (applied(TAN, x, 0.5), True),
        (applied(TANH, variable(0, -1)), False),
        (applied(EXP, x, 1000), False),
        (applied(IDENTITY, x, 1, 0.123, -1), False),
        (applied(IDENTITY, x, 1, Free(1.001), -1), False),
        (applied(IDENTITY, x, 1, 1.001, -1), True),
        (applied(IDENTITY, x, 1, 2, -1), True),
        (wrapped(IDENTITY, Sum((x, variable(0, 2)), (-1.0, 1.0), 0.3), -1), True),
        (wrapped(IDENTITY, Sum((x, variable(0, 2)), (-1.0, 1.0), 0.2), -1), False),
        (applied(Function("spike", lambda z: 1 / (z - 0.3217)), x), False),
        (applied(Function("bump", lambda z: 1 / (z**2 + 0.1)), x), True),
    ],
)
def test_poles_between_the_rows_are_seen(term, is_finite):
    assert Box(np.array([[-1.0], [2.0]])).is_finite(term) == is_finite
