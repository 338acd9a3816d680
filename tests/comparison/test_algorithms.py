"""The methods written in NumPy, each beside another program or a plain form of its definition."""

from itertools import islice

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import bernoulli, comb, expit
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from itgam.comparison import MRMR, Backfitting, DecisionTree, GAMBoost, RandomForest
from itgam.comparison.common.solvers import capped_nonnegative, penalised_fit
from itgam.comparison.common.tuning import held_out_losses, simplest_good
from itgam.comparison.methods.cosso import KernelSmoother, sobolev
from itgam.comparison.methods.gamboost import boost, learner
from itgam.comparison.methods.hsic_lasso import block_hsic, lasso_path
from itgam.comparison.methods.tree import pruned_predictions
from itgam.gam.design import Design
from itgam.gam.families import get_family
from itgam.gam.fisher_scoring import Target
from tests.comparison.problems import FAMILIES, easy, fitted_means, frame_of, table_of
from tests.literal import run_r


def numeric_table(family, n_rows):
    X, y, _ = easy(family, n_rows)
    return table_of(X.drop(columns="group"), y, family)


def general_solver(objective, count, cap):
    limit = {"type": "ineq", "fun": lambda c: cap - c.sum()}
    return minimize(objective, np.zeros(count), bounds=[(0, None)] * count, constraints=limit, tol=1e-13)


@pytest.mark.parametrize("cap", [0, 0.3, 1.5, 100])
@pytest.mark.parametrize("has_copy", [False, True])
def test_capped_nonnegative_least_squares_reaches_the_minimum(cap, has_copy):
    rng = np.random.default_rng(1)
    A = rng.normal(size=(40, 6)) + rng.normal(size=(40, 1))
    A[:, 5] = A[:, 0] if has_copy else 0
    b = A @ [1, -1, 0.5, 2, 0, 0] + rng.normal(size=40)

    def objective(c):
        return np.mean((b - A @ c) ** 2)

    found = capped_nonnegative(A.T @ A, A.T @ b, cap)
    assert found.min() >= 0 and found.sum() <= cap + 1e-12
    assert objective(found) == pytest.approx(general_solver(objective, 6, cap).fun, rel=1e-6)


def test_penalised_logistic_fit_is_that_of_scikit_learn():
    X, y, _ = easy("binomial")
    X = X.drop(columns="group").to_numpy()
    fit = penalised_fit(Target(get_family("binomial"), y.to_numpy(float)), X, 2 * np.eye(5))
    other = LogisticRegression(C=0.5, tol=1e-10).fit(X, y)
    np.testing.assert_allclose(fit(X), other.decision_function(X), atol=1e-5)


def test_each_row_gets_the_loss_of_the_fold_that_left_it_out():
    y = np.random.default_rng(0).permutation(23).astype(float)
    losses = held_out_losses(y, 4, lambda train: np.array([y[~train], np.full((~train).sum(), train.sum())]))
    np.testing.assert_array_equal(losses[0], y)
    assert set(losses[1]) == {17, 18}


def test_a_simpler_setting_wins_unless_it_is_clearly_worse():
    noise = np.tile([1.0, -1.0], 50)  # its mean has a standard error of 0.1
    assert simplest_good(np.array([0.15 + noise, 0.05 + noise, 0 * noise])) == 1


def test_sobolev_kernel_is_made_of_bernoulli_polynomials():
    def k(order, x):
        terms = [comb(order, i) * bernoulli(order)[i] * x ** (order - i) for i in range(order + 1)]
        return sum(terms) / np.prod(range(1, order + 1))

    s, t = np.random.default_rng(0).uniform(size=(2, 20))
    np.testing.assert_allclose(
        sobolev(s, t), k(1, s) * k(1, t) + k(2, s) * k(2, t) - k(4, abs(s - t)), atol=1e-12
    )


@pytest.mark.parametrize("family", FAMILIES)
def test_cosso_is_the_one_step_update_on_full_kernel_matrices(family):
    table, penalty, cap = numeric_table(family, 80), 0.05, 1.5
    y, n = table.y, table.n_rows
    scaled = [(f.values - f.values.min()) / np.ptp(f.values) for f in table.features]
    kernels = np.array([sobolev(x[:, None], x) for x in scaled])

    def working(eta):
        weights = expit(eta) * expit(-eta) if family == "binomial" else np.ones(n)
        return weights, eta + (y - table.family.link.inverse(eta)) / weights

    def spline(theta):
        """Wahba's equations: (R + nλW⁻¹)c + b = z and Σc = 0."""
        R, eta = np.tensordot(theta, kernels, 1), np.zeros(n)
        for _ in range(20):
            weights, z = working(eta)
            system = np.block([[R + np.diag(penalty / weights), np.ones((n, 1))], [np.ones(n), 0]])
            *c, b = np.linalg.solve(system, np.r_[z, 0])
            eta = R @ c + b
        return np.array(c), eta

    c, eta = spline(np.ones(len(kernels)))
    (weights, z), G = working(eta), (kernels @ c).T

    def objective(theta):
        residuals = z - G @ theta
        residuals -= np.average(residuals, weights=weights)
        return (weights @ residuals**2 + penalty * c @ G @ theta) / n

    expected = general_solver(objective, len(kernels), cap).x
    ((theta, _, found),) = KernelSmoother(table, np.arange(n)).one_step(
        penalty, [cap], np.ones(n, dtype=bool)
    )
    np.testing.assert_allclose(theta, expected, atol=2e-3)
    np.testing.assert_allclose(found, spline(expected)[1], atol=5e-3)


def test_gaussian_gamboost_is_mboost():
    table = numeric_table("gaussian", 200)
    literal = run_r(
        """
        suppressMessages(library(mboost))
        form <- "bbs(%s, knots = 20, degree = 2, differences = 1, lambda = 800)"
        terms <- sprintf(form, setdiff(names(d), "y"))
        m <- gamboost(reformulate(terms, "y"), data = d, control = boost_control(mstop = 150, nu = 1))
        aic <- AIC(m, method = "corrected")
        list(steps = mstop(aic), df = attr(aic, "df")[mstop(aic)], fitted = fitted(m[mstop(aic)]))
        """,
        d=frame_of(table),
    )
    model = GAMBoost(penalty=800, max_steps=150).learn(Design(table))
    assert model.tuning["steps"] == literal["steps"].item() < 150
    assert model.tuning["df"] == pytest.approx(literal["df"].item(), rel=1e-6)
    np.testing.assert_allclose(fitted_means(model, table), literal["fitted"], atol=1e-6)


def test_binary_gamboost_stays_near_the_algorithm_with_its_hat_matrix():
    X, y, _ = easy("binomial", 200)
    table, penalty, n_steps = table_of(X, y, "binomial"), 100, 60
    bases, y, n = [learner(feature) for feature in table.features], table.y, table.n_rows
    blocks = [basis(feature.values) for basis, feature in zip(bases, table.features, strict=True)]
    eta, hat = np.full(n, np.log(y.mean() / (1 - y.mean()))), np.full((n, n), 1 / n)

    def updated(B, P):
        weights = expit(eta) * expit(-eta)
        smoother = B @ np.linalg.solve(B.T * weights @ B + penalty * P, B.T)
        new = eta + smoother @ (y - expit(eta))
        return np.sum(np.logaddexp(0, new) - y * new), new, weights[:, None] * smoother

    for _ in range(n_steps):
        for choices in (
            [(np.ones((n, 1)), 0)],
            zip(blocks, [basis.penalties[0].matrix for basis in bases], strict=True),
        ):
            _, eta, step = min((updated(*choice) for choice in choices), key=lambda result: result[0])
            hat += step @ (np.eye(n) - hat)
    found = next(islice(boost(table, bases, penalty), n_steps, None))
    np.testing.assert_allclose(
        expit(found.coefficients[0] + np.hstack(blocks) @ found.coefficients[1:]), expit(eta), atol=0.02
    )
    assert found.df == pytest.approx(np.trace(hat), rel=0.02)


@pytest.mark.parametrize("family", FAMILIES)
def test_backfitting_ends_where_no_term_would_change(family):
    """The conditions are checked with mgcv's own P-splines, and smoothers as n × n matrices."""
    table = numeric_table(family, 300)
    model = Backfitting(family).learn(Design(table))
    names, n = table.names(range(5)), table.n_rows
    dfs = [model.tuning.get(f"df of {name}", 0) for name in names]
    effects = {
        f.name: model.effect(j, f.values) if dfs[j] else np.zeros(n) for j, f in enumerate(table.features)
    }
    eta = model.intercept + sum(effects.values())
    residuals, weights = Target(table.family, table.y).linearise(eta)
    literal = run_r(
        f"""
        n <- nrow(d); w <- work$w; dfs <- c({", ".join(map(str, dfs))})
        terms <- lapply(seq_along(dfs), function(j) {{
          x <- d[[j]]; r <- work$r + effects[[j]]
          knots <- list(x = min(x) - 1e-12 + (diff(range(x)) + 2e-12) / 21 * (-3:24))
          spline <- smoothCon(s(x, bs = "ps", k = 24), data.frame(x = x), knots)[[1]]
          B <- spline$X; F <- crossprod(B, w * B)
          inverse <- function(l) solve(F + exp(l) * spline$S[[1]])
          fits <- cbind(weighted.mean(r, w), fitted(lm(r ~ x, weights = w)), sapply(2:10, function(df) {{
            l <- uniroot(function(l) sum(inverse(l) * F) - 1 - df, c(-10, 20), tol = 1e-10)$root
            B %*% inverse(l) %*% crossprod(B, w * r)
          }}))
          rss <- colSums(w * (r - fits)^2); count <- 1 + sum(dfs[-j]) + 0:10 + {int(family == "gaussian")}
          misfit <- {"n * log(rss)" if family == "gaussian" else "rss"}
          best <- which.min(misfit + 2 * count * n / (n - count - 1))
          c(best - 1, fits[, best] - mean(fits[, best]))
        }})
        list(terms = do.call(cbind, terms))
        """,
        d=frame_of(table),
        effects=pd.DataFrame(effects),
        work=pd.DataFrame({"r": residuals, "w": weights}),
    )["terms"]
    assert list(literal[0]) == dfs
    assert min(dfs) == 0 and max(dfs) > 1
    np.testing.assert_allclose(literal[1:], pd.DataFrame(effects), atol=5e-3)


def test_mrmr_ranks_as_its_definition_on_a_correlation_matrix():
    rng = np.random.default_rng(2)
    X = pd.DataFrame(rng.normal(size=(300, 8)) @ rng.normal(size=(8, 8))).add_prefix("x")
    y = (X @ rng.normal(size=8) + rng.normal(size=300)).rename("y")
    information, order = -np.log(1 - X.assign(y=y).corr().clip(upper=0.999999) ** 2) / 2, []
    while left := [name for name in X if name not in order]:
        redundancy = information.loc[left, order].mean(axis=1).fillna(0)
        order.append((information.y[left] - redundancy).idxmax())
    table = table_of(X, y, "gaussian")
    assert table.names(MRMR().rank(table)) == order != list(information.y.drop("y").nlargest(8).index)


@pytest.mark.parametrize("family", FAMILIES)
def test_hsic_lasso_solves_the_problem_on_explicit_kernel_matrices(family):
    table, H = numeric_table(family, 200), np.eye(20) - 1 / 20
    blocks = np.arange(200).reshape(10, 20)

    def vector(x, is_label=False):
        x, parts = (x - x.mean()) / x.std(), []
        for rows in blocks:
            same = x[rows, None] == x[rows]
            centred = H @ (same / same.sum(axis=0) if is_label else rbf_kernel(x[rows, None], gamma=0.5)) @ H
            parts.append(centred.ravel() / np.linalg.norm(centred) / np.sqrt(len(blocks)))
        return np.concatenate(parts)

    A, b = np.column_stack([vector(f.values) for f in table.features]), vector(table.y, family == "binomial")
    path = lasso_path(block_hsic(table, blocks))
    assert len(path) > 3
    for weights in path[1:]:
        penalty = max(0, (A.T @ (b - A @ weights)).max())
        best = general_solver(lambda w, p=penalty: np.sum((b - A @ w) ** 2) / 2 + p * w.sum(), 5, 100)
        np.testing.assert_allclose(weights, best.x, atol=1e-4)


def test_pruning_one_tree_gives_the_trees_of_scikit_learn():
    X, y, _ = easy("gaussian", 300)
    X, costs = X.drop(columns="group").to_numpy(), np.geomspace(10, 1e-4, 9)
    trees = [
        DecisionTreeRegressor(min_samples_leaf=7, ccp_alpha=c, random_state=0).fit(X, y) for c in [0, *costs]
    ]
    np.testing.assert_allclose(
        pruned_predictions(trees[0], costs, X), [tree.predict(X) for tree in trees[1:]]
    )


def test_tree_of_two_classes_is_a_gini_tree():
    table = numeric_table("binomial", 600)
    model, X = DecisionTree().learn(Design(table)), frame_of(table).drop(columns="y")
    gini = DecisionTreeClassifier(min_samples_leaf=7, ccp_alpha=2 * model.estimator.ccp_alpha).fit(X, table.y)
    assert gini.get_n_leaves() > 2
    np.testing.assert_allclose(fitted_means(model, table), gini.predict_proba(X)[:, 1])


def test_forest_predicts_as_one_grown_on_the_true_features():
    table = numeric_table("gaussian", 400)
    model, X = RandomForest(n_trees=100).learn(Design(table)), frame_of(table)[["wave", "slope"]]
    plain = RandomForestRegressor(100, min_samples_leaf=5, max_features=1, random_state=1).fit(X, table.y)
    assert sorted(table.names(model.subset)) == ["slope", "wave"]
    assert np.std(fitted_means(model, table) - plain.predict(X)) < 0.08 * table.y.std()
