"""The estimators inside scikit-learn."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import (
    check_classifiers_train,
    check_decision_proba_consistency,
    check_sample_weights_list,
    parametrize_with_checks,
)

from itgam import GAMClassifier, GAMRegressor, HGHSClassifier, HGHSRegressor
from tests.tables import TRUE_FEATURES, mixed

X, y = mixed()


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks(
    [
        HGHSRegressor(proof_budget=16),
        HGHSClassifier("binomial", proof_budget=16),
        GAMRegressor(),
        GAMClassifier("binomial"),
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "check", [check_classifiers_train, check_sample_weights_list, check_decision_proba_consistency]
)
def test_estimator_checks_with_several_classes(check):
    """Only those that concern the classes, since mgcv is slow where they separate, as they do in most checks."""
    check("GAMClassifier", GAMClassifier(max_k=3))


def test_as_a_selector_in_a_pipeline():
    numeric = X.drop(columns="group")
    pipeline = make_pipeline(HGHSRegressor(), LinearRegression()).fit(numeric, y)
    assert list(pipeline[0].get_feature_names_out()) == ["wave", "bend", "flag"]
    assert list(pipeline[0].get_support()) == [True, True, True, False, False]
    np.testing.assert_array_equal(pipeline[0].transform(numeric), numeric[["wave", "bend", "flag"]])
    assert len(pipeline[1].coef_) == 3
    assert HGHSRegressor().fit_transform(X, y).equals(X[TRUE_FEATURES])


def test_clone_and_grid_search_leave_the_parameters_untouched():
    model = HGHSRegressor(force_in=["flag"], kinds={"bend": "linear"})
    before = clone(model).get_params()
    search = GridSearchCV(model, {"max_features": [2, 4]}, cv=2).fit(X, y)
    assert search.best_params_ == {"max_features": 4}
    assert model.get_params() == model.fit(X, y).get_params() == before


def test_a_pickle_predicts_and_explains():
    model = HGHSRegressor().fit(X, y)
    copy = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(copy.predict(X), model.predict(X))
    assert copy.explain().equals(model.explain())
