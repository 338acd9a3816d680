"""Every method as an estimator, on problems whose answer is known."""

import pickle

import numpy as np
import pytest
from sklearn.base import is_classifier, is_regressor
from sklearn.model_selection import GridSearchCV

from itgam.comparison import COSSO, MRMR, Backfitting, GAMBoost, Garrote, HSICLasso, RandomForest, Stepwise
from itgam.comparison.methods import RIVALS
from itgam.errors import InputError
from tests.comparison.problems import TRUE, easy


@pytest.mark.parametrize("name", ["garrote", "cosso", "gamboost", "backfitting", "hsic_lasso", "tree"])
def test_units_and_order_change_nothing(name):
    X, y, _ = easy("gaussian", 200)
    other = X.assign(wave=1e9 + 1e3 * X.wave, slope=1e-9 * X.slope).iloc[::-1, ::-1]
    first, second = (RIVALS[name](n_jobs=1).fit(*data) for data in ((X, y), (other, 1e-9 * y[::-1])))
    assert set(first.selected_features_) == set(second.selected_features_)
    np.testing.assert_allclose(1e9 * second.predict(other)[::-1], first.predict(X), atol=0.01)


def test_labels_come_back_and_a_pickle_predicts():
    X, y, _ = easy("binomial")
    labels = y.map({0: "kept", 1: "lost"})
    model = pickle.loads(pickle.dumps(COSSO("binomial", n_basis=30, n_jobs=1).fit(X, labels)))
    assert list(model.classes_) == ["kept", "lost"] and model.score(X, labels) > 0.75
    assert is_classifier(model) and is_regressor(COSSO()) and not hasattr(COSSO(), "predict_proba")


def test_grid_search_tunes_a_method():
    X, y, _ = easy("gaussian", 200)
    assert (
        GridSearchCV(MRMR(n_jobs=1), {"n_features": [1, 3]}, cv=2).fit(X, y).best_params_["n_features"] == 3
    )


def test_new_values_matter_only_in_the_chosen_columns():
    X, y, _ = easy("gaussian", 200)
    model = MRMR(n_features=3, n_jobs=1).fit(X, y)
    np.testing.assert_array_equal(model.predict(X.assign(a=np.nan)), model.predict(X))
    with pytest.raises(InputError, match=r"'wave'.*never missing"):
        model.predict(X.assign(wave=np.nan))
    with pytest.raises(InputError, match=r"'group'.*'new'"):
        model.predict(X.assign(group="new"))


@pytest.mark.parametrize("name", ["cosso", "gamboost", "backfitting", "mrmr", "hsic_lasso", "tree"])
def test_a_gap_can_be_the_signal(name):
    X, y, _ = easy("gaussian", 300)
    gaps = X.b < 0.3
    X = X.assign(a=X.a.mask(gaps)).drop(columns="b")
    predicted = RIVALS[name](n_jobs=1).fit(X, y + 10 * gaps).predict(X)
    assert (predicted - y)[gaps].mean() == pytest.approx(10, abs=0.7)


def test_cosso_rounds_a_feature_with_many_values_at_little_cost():
    X, y, truth = easy("gaussian", 2500)
    assert np.var(COSSO(n_basis=40, n_jobs=1).fit(X, y).predict(X) - truth) < 0.002 * truth.var()


def test_stepwise_starts_from_the_intercept_when_the_full_gam_is_too_large():
    X, y, _ = easy("gaussian", 40)
    assert set(TRUE) <= set(Stepwise(n_jobs=1).fit(X, y).selected_features_)


@pytest.mark.parametrize(
    "method",
    [
        COSSO(n_folds=1),
        GAMBoost(penalty=0),
        Backfitting(max_df=0),
        HSICLasso(n_features=0),
        RandomForest(drop=2),
    ],
)
def test_a_bad_setting_is_named(method):
    X, y, _ = easy("gaussian", 50)
    with pytest.raises(InputError, match=r"^(n_folds|penalty|max_df|n_features|drop) must be"):
        method.set_params(n_jobs=1).fit(X, y)


def test_garrote_takes_a_level_that_a_fold_lacks():
    X, y, _ = easy("gaussian", 200)
    X.loc[:1, "group"] = ["once", "only"]
    assert Garrote(n_jobs=1).fit(X, y).selected_features_[:3] == TRUE


def test_backfitting_does_not_let_a_spline_stand_in_for_a_step():
    X, y, _ = easy("gaussian", 300)
    X["step"] = X.slope > 0.5
    assert "step" in Backfitting(n_jobs=1).fit(X, y + 1.5 * X.step).selected_features_
