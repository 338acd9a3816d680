"""The methods that rest on mgcv, each beside a plain R script."""

import numpy as np
import pytest

from itgam.cluster.jobs import Job, run_all
from itgam.comparison import Backward, DoublePenalty, FullGAM, Garrote, Shrinkage, Stepwise
from itgam.comparison.common.solvers import penalised_fit
from itgam.comparison.methods.garrote import penalty_matrix
from itgam.gam.design import Design
from itgam.gam.fisher_scoring import Target
from itgam.gam.fitting import solve
from itgam.gam.workers import open_pool
from tests.comparison.problems import FAMILIES, easy, table_of
from tests.literal import run_r

SCRIPT = """
all <- setdiff(names(d), "y")
fit <- function(use, bs = "tp", ...) {
  terms <- ifelse(use == "group", use, sprintf("s(%s, bs = '%s')", use, bs))
  bam(reformulate(c("1", terms), "y"), FAMILY, d, ...)
}
p_values <- function(use) {
  s <- summary(fit(use))
  setNames(c(s$pTerms.pv, s$s.pv), c(intersect("group", use), setdiff(use, "group")))
}
backward <- all
while (max(p <- p_values(backward)) >= 0.05) backward <- setdiff(backward, names(which.max(p)))
stepwise <- all
repeat {
  moves <- c(list(stepwise), lapply(all, function(v) all[xor(all %in% stepwise, all == v)]))
  best <- which.min(sapply(moves, function(use) fit(use)$aic))
  if (best == 1) break
  stepwise <- moves[[best]]
}
kept <- function(m) append(summary(m)$edf, 2, after = 2) >= 0.1
full <- fit(all); double <- fit(all, select = TRUE); ts <- fit(all, "ts")
list(FullGAM = fitted(full), DoublePenalty = fitted(double), Shrinkage = fitted(ts),
     Backward = fitted(fit(backward)), Stepwise = fitted(fit(stepwise)),
     FullGAM_kept = all %in% all, DoublePenalty_kept = kept(double), Shrinkage_kept = kept(ts),
     Backward_kept = all %in% backward, Stepwise_kept = all %in% stepwise,
     components = predict(full, type = "terms")[, c(2, 3, 1, 4, 5, 6)], worst = concurvity(full)["worst", -1])
"""


@pytest.fixture(scope="module", params=FAMILIES)
def case(request):
    X, y, _ = easy(request.param, 400)
    return request.param, X, y, run_r(SCRIPT.replace("FAMILY", request.param), d=X.assign(y=y))


@pytest.mark.parametrize("method", [FullGAM, DoublePenalty, Shrinkage, Backward, Stepwise])
def test_features_and_predictions_are_those_of_the_script(case, method):
    family, X, y, literal = case
    model = method(family, n_jobs=1).fit(X, y)
    assert model.selected_features_ == list(X.columns[literal[f"{method.__name__}_kept"] == 1])
    predicted = model.predict_proba(X)[:, 1] if family == "binomial" else model.predict(X)
    np.testing.assert_allclose(predicted, literal[method.__name__], atol=2e-3)


def test_concurvity_is_that_of_mgcv(case):
    family, X, y, literal = case
    worst = FullGAM(family, n_jobs=1).fit(X, y).concurvity_.drop("group")
    np.testing.assert_allclose(worst, literal["worst"], atol=1e-6)


def test_garrote_scales_the_components_of_mgcv_optimally(case):
    family, X, y, literal = case
    model = Garrote(family, n_jobs=1).fit(X, y)
    mean = model.predict_proba(X)[:, 1] if family == "binomial" else model.predict(X)
    components = literal["components"] - literal["components"].mean(axis=0)
    eta = model.model_.family.link.apply(mean)
    used = X.columns.isin(model.selected_features_)
    factors, misfit = np.linalg.lstsq(components[:, used], eta - eta.mean())[:2]
    assert misfit < 1e-3
    assert (factors > 0).all() and factors.sum() == pytest.approx(model.model_.tuning["s"], abs=1e-3)
    # At the optimum the features in use gain alike from a larger factor, and no other would gain more.
    gains = (y - mean).to_numpy() @ components
    np.testing.assert_allclose(gains[used], gains[used].mean(), atol=0.05)
    assert not used.all() and (gains[~used] < gains[used].mean()).all()


def test_garrote_recovers_the_smoothing_parameters_of_mgcv(case):

    family, X, y, _ = case
    design, subset = Design(table_of(X, y, family)), tuple(range(X.shape[1]))
    with open_pool(n_jobs=1) as pool:
        design.distribute(pool)
        (full,) = run_all(pool, solve, [Job("fit", (subset, {j: design.first_k(j) for j in subset}), 1)])
    columns = np.hstack([design.columns(j, k) for j, k in full.fit.sizes.items()])
    refit = penalised_fit(Target(design.table.family, design.table.y), columns, penalty_matrix(design, full))
    np.testing.assert_allclose(refit(columns), full.linear_predictor, atol=2e-3)
