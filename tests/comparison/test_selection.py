"""Every rival takes the true features, and refuses noise as far as its algorithm can."""

from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from itgam.comparison import DecisionTree, FullGAM, GAMBoost, methods
from itgam.comparison.methods import RIVALS
from itgam.comparison.methods.gamboost import boost, learner
from itgam.gam.algebra import spans
from tests.comparison.problems import FAMILIES, TRUE, easy, table_of

# These choose by prediction error, which lets an unrelated feature in by chance: AIC does so one time in six
# for a straight line, and more often for a smooth.
BY_PREDICTION_ERROR = ["double_penalty", "shrinkage", "stepwise", "backfitting", "forest"]
# These keep noise by design, and each has tests of its own below.
BY_DESIGN = ["full_gam", "gamboost", "tree"]


def test_each_file_is_one_listed_rival():
    files = {path.stem for path in Path(methods.__file__).parent.glob("[!_]*.py")}
    assert files == set(RIVALS)
    assert all(rival.__module__ == f"{methods.__name__}.{name}" for name, rival in RIVALS.items())


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("name", RIVALS)
def test_finds_the_true_features_and_their_effects(name, family):
    X, y, _ = easy(family, 800)
    new, _, truth = easy(family, seed=1)
    model = RIVALS[name](family, n_jobs=1).fit(X, y)
    assert model.selected_features_[:3] == TRUE
    if name not in BY_PREDICTION_ERROR + BY_DESIGN:
        assert model.selected_features_ == TRUE

    def mean(rows):
        return model.predict_proba(rows)[:, 1] if family == "binomial" else model.predict(rows)

    assert np.var(mean(new) - truth) < (0.25 if name in ("tree", "forest") else 0.04) * truth.var()
    assert np.var(mean(new) - mean(new.assign(a=0.5, b=0.5, c=0.5))) < 0.03 * truth.var()


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("name", BY_PREDICTION_ERROR)
def test_most_noise_is_refused_over_several_tables(name, family):
    settings = {"n_trees": 120} if name == "forest" else {}  # for speed
    noise = []
    for seed in range(1, 5):
        X, y, _ = easy(family, 800, seed)
        chosen = RIVALS[name](family, n_jobs=1, **settings).fit(X, y).selected_features_
        assert chosen[:3] == TRUE
        noise += chosen[3:]
    assert len(noise) < 6  # of the twelve that were offered


def test_the_full_gam_keeps_every_feature():
    X, y, _ = easy("gaussian", 200)
    assert FullGAM(n_jobs=1).fit(X, y).selected_features_ == list(X)


def with_more_noise(X, count):
    noise = np.random.default_rng(9).uniform(size=(len(X), count))
    return X.join(pd.DataFrame(noise).add_prefix("noise"))


@pytest.mark.parametrize("family", FAMILIES)
def test_gamboost_takes_every_true_feature_before_any_noise(family):
    X, y, _ = easy(family, 800)
    table = table_of(with_more_noise(X, 20), y, family)
    bases = [learner(feature) for feature in table.features]
    positions = spans([basis.width for basis in bases], start=1)
    entered = []
    for model in islice(boost(table, bases, penalty=800), 200):
        used = [j for j, span in enumerate(positions) if model.coefficients[span].any()]
        entered += [name for name in table.names(used) if name not in entered]
    assert set(entered[:3]) == set(TRUE)


@pytest.mark.parametrize("family", FAMILIES)
def test_gamboost_stops_before_all_noise_is_in_and_keeps_its_effects_small(family):
    X, y, _ = easy(family, 800)
    X = with_more_noise(X, 20)
    table = table_of(X, y, family)
    model = GAMBoost(family, n_jobs=1).fit(X, y).model_
    sizes = pd.Series(
        {table.features[j].name: model.effect(j, table.features[j].values).std() for j in model.subset}
    )
    assert len(sizes.drop(TRUE)) <= 17  # of the 23 unrelated features
    assert sizes.drop(TRUE).max() < sizes[TRUE].min() / 4


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("seed", range(3))
def test_a_tree_is_pruned_to_the_features_of_a_true_tree(family, seed):
    X, _, _ = easy(family, 800, seed)
    mean = np.where(X.wave < 0.5, np.where(X.group == "top", 0.5, 0.05), np.where(X.slope < 0.5, 0.5, 0.95))
    rng = np.random.default_rng(100 + seed)
    y = rng.binomial(1, mean) if family == "binomial" else rng.normal(mean, 0.3)
    assert DecisionTree(family, n_jobs=1).fit(X, y).selected_features_ == TRUE
