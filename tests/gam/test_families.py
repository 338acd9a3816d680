"""The contract that every family keeps."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize

from itgam.cluster.jobs import Job, run_all
from itgam.gam.families import FAMILIES, get_family
from itgam.gam.table import Table
from itgam.gam.workers import open_pool
from tests.tables import SHAPES

N = 150
every_family = pytest.mark.parametrize("family", [family() for family in FAMILIES.values()], ids=FAMILIES)


def predictors(family, offset, X, coefficients):
    """η, with the coefficients of one predictor after another."""
    return (offset + coefficients.reshape(family.n_predictors, -1) @ X.T).T.squeeze()


def directions(family, X):
    """The change in η from each coefficient."""
    return [predictors(family, 0, X, unit) for unit in np.eye(X.shape[1] * family.n_predictors)]


def problem(family, seed, strength=0.5):
    """Orthonormal columns with the intercept first, and a table drawn from them."""
    rng = np.random.default_rng(seed)
    X = np.linalg.qr(np.column_stack([np.ones(N), rng.normal(size=(N, 3))]))[0]
    offset, shape = rng.normal(0, 0.3, N), np.array([SHAPES[name] for name in family.shape_names])
    eta = predictors(family, offset, X, rng.normal(0, strength * np.sqrt(N), 4 * family.n_predictors))
    y = family.draw(eta, shape, 0.5, rng)
    return X, Table((), y, rng.uniform(0.3, 2, N), offset, family), eta, shape


@every_family
def test_it_is_found_by_name_and_accepts_what_it_draws(family):
    assert type(get_family(family.name.upper())) is type(family)
    _, table, _, shape = problem(family, 0)
    assert family.accepts(table.y).all()
    assert family.name in family.describe(shape)


@every_family
def test_what_it_draws_has_its_mean_and_variance(family):
    if not family.has_mean:
        pytest.skip("it has none")
    _, _, _, shape = problem(family, 0)
    y = family.draw(np.full(200_000, 0.4), shape, 0.5, np.random.default_rng(0))
    mean = family.link.inverse(np.array([0.4]))
    variance = family.variance(mean, shape) * (0.5 if family.has_scale else 1)
    assert_allclose([y.mean(), y.var()], np.r_[mean, variance], rtol=0.02)


@every_family
def test_the_working_problem_has_the_gradient_of_the_deviance(family):
    X, table, eta, shape = problem(family, 1)
    residuals, weights = family.linearise(table.y, eta, table.weights, shape)
    assert (weights > 0).all()

    def deviance(step):
        return family.deviance(table.y, eta + step, table.weights, shape)

    gradient = [
        (deviance(1e-5 * column) - deviance(-1e-5 * column)) / 2e-5 for column in directions(family, X)
    ]
    assert_allclose(gradient, -2 * np.ravel((weights * residuals).T @ X), rtol=1e-5, atol=1e-6)


@every_family
def test_the_information_is_the_derivative_of_the_score(family):
    if not family.is_coupled:
        pytest.skip("its working weights are its information")
    X, table, eta, shape = problem(family, 1)

    def score(step):
        residuals, weights = family.linearise(table.y, eta + step, table.weights, shape)
        return np.ravel((weights * residuals).T @ X)

    expected = [(score(-1e-5 * column) - score(1e-5 * column)) / 2e-5 for column in directions(family, X)]
    assert_allclose(family.information(table.y, eta, table.weights, X), expected, atol=1e-7)


def misfit(_, table, eta, shape):
    return table.family.misfit(table.y, eta, table.weights, shape)


@every_family
def test_the_likelihood_orders_fits_as_the_deviance_does(family):
    X, table, eta, shape = problem(family, 2)
    fits = [eta + step * directions(family, X)[1] for step in (0, 4, 8, 16)]
    deviances = [family.deviance(table.y, fit, table.weights, shape) for fit in fits]
    with open_pool() as pool:  # a density may need R
        misfits = run_all(pool, misfit, [Job("misfit", (table, fit, shape), 1) for fit in fits])
    assert min(deviances) > 0
    assert list(np.argsort(deviances)) == list(np.argsort(misfits))
    if not family.has_scale:
        assert_allclose(np.diff(deviances), np.diff(misfits), rtol=1e-9)


@every_family
@pytest.mark.parametrize("seed", range(6))
def test_a_bound_is_below_the_least_deviance_and_near_it(family, seed):
    if family.bound is None:
        pytest.skip("it has not opted in")
    X, table, eta, shape = problem(family, seed, strength=[0.3, 1.5][seed % 2])

    def deviance(parameters):
        """With a shape, it is −2 log-likelihood, and the logarithm of the shape's last part is free."""
        eta = predictors(family, table.offset, X, parameters[: 4 * family.n_predictors])
        if not len(shape):
            return family.deviance(table.y, eta, table.weights, shape)
        return family.misfit(
            table.y, eta, table.weights, np.r_[shape[:-1], sum(shape[:-1]) + np.exp(parameters[-1])]
        )

    least = minimize(deviance, np.r_[np.ravel((eta.T - table.offset) @ X), 0], method="BFGS").fun
    with np.errstate(all="ignore"):
        bounds = [
            family.bound.least_deviance(table, X, start, goal)
            for start in (eta, 0 * eta, -eta)
            for goal in (None, 0, np.inf)
        ]
    assert max(bounds) <= least
    assert max(bounds) == pytest.approx(least, rel=1e-3)


@pytest.mark.parametrize("name", ["cox", "multinomial", "binomial_trials"])
@pytest.mark.parametrize("seed", range(4))
def test_a_bound_stays_near_the_least_deviance_under_separation(name, seed):
    family = get_family(name)
    X, table, eta, shape = problem(family, seed)
    is_level = np.arange(N) < 30
    X = np.linalg.qr(np.column_stack([X[:, :3], is_level]))[0]
    if family.is_survival:
        table.y[is_level, 1] = 0
    else:
        table.y[is_level & (table.y == seed % 2)] = 1 - seed % 2

    def deviance(coefficients):
        return family.deviance(
            table.y, predictors(family, table.offset, X, coefficients), table.weights, shape
        )

    least = minimize(deviance, np.zeros(4 * family.n_predictors), method="BFGS").fun
    with np.errstate(all="ignore"):
        assert least * (1 - 1e-3) < family.bound.least_deviance(table, X, eta, None) <= least
