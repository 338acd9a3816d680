"""What the default search selects."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer

from itgam import GAMClassifier, HGHSClassifier, HGHSRegressor, InputError
from tests.literal import run_r
from tests.sampling import sampled
from tests.tables import TRUE_FEATURES, hghs, mixed

PLAIN = {"basis": "dissertation"}


@pytest.mark.parametrize("seed", sampled(range(30), 5))
def test_concrete_without_the_proof(concrete, seed):
    model = HGHSRegressor(**PLAIN, certify=False, random_state=seed).fit(concrete.X_train, concrete.y_train)
    assert model.selected_features_ == ["Cement", "BlastFurnaceSlag", "Water", "Age"]


def test_concrete_is_certified_with_the_published_error(concrete):
    model = HGHSRegressor(**PLAIN).fit(concrete.X_train, concrete.y_train)
    assert model.certified_
    assert list(model.terms_.k) == [10, 10, 15, 8]
    assert model.best_score_ == pytest.approx(0.855800, abs=1e-6)
    assert np.sqrt(np.mean((model.predict(concrete.X_test) - concrete.y_test) ** 2)) == pytest.approx(
        6.799805, abs=1e-6
    )


def test_credit(credit):
    model = HGHSClassifier(**PLAIN).fit(credit.X_train, credit.y_train)
    assert model.selected_features_ == ["LIMIT_BAL", "SEX", "MARRIAGE", "PAY_0", "PAY_5"]
    assert model.certified_
    assert model.best_score_ == pytest.approx(0.167232, abs=1e-6)
    published = (
        GAMClassifier(**PLAIN).fit(credit.X_train[["LIMIT_BAL", "PAY_0", "PAY_AMT3"]], credit.y_train).model_
    )
    assert 1 - (published.deviance + 2 * published.edf) / published.null_deviance == pytest.approx(
        0.158404, abs=1e-6
    )


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
@pytest.mark.parametrize("options", [{}, {"search": "dissertation", "population": 4, "certify": False}])
def test_the_order_of_rows_and_columns_changes_nothing(family, options):
    X, y = mixed(family)
    X["wave"] = X.wave.round(1)  # ties are what make k.check depend on the order
    rows = np.argsort(y, kind="stable")
    first = hghs(family, **options).fit(X, y)
    second = hghs(family, **options).fit(X.iloc[rows, ::-1], y.iloc[rows])
    assert second.selected_features_ == first.selected_features_[::-1]
    assert list(second.candidates_.score) == list(first.candidates_.score)
    pd.testing.assert_frame_equal(second.history_, first.history_)
    pd.testing.assert_frame_equal(second.basis_check()[::-1], first.basis_check())


@pytest.mark.parametrize("kind", ["smooth", "linear"])
def test_a_redundant_feature_is_caught_whether_smooth_or_linear(kind):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=500)})
    X["b"] = X.a + rng.normal(0, 0.4, 500)
    y = X.a + X.b + rng.normal(0, 0.3, 500)
    kinds = dict.fromkeys("ab", kind)
    assert len(HGHSRegressor(kinds=kinds).fit(X, y).selected_features_) == 1
    assert HGHSRegressor(kinds=kinds, max_concurvity=1).fit(X, y).selected_features_ == ["a", "b"]


@pytest.mark.parametrize(("frequency", "height"), [(40, 1), (40, 0.15), (70, 1)])
def test_a_fast_oscillation_is_found_and_followed(frequency, height):
    rng = np.random.default_rng(0)
    X = rng.random((1500, 5))
    truth = 5 * X[:, 0] + height * np.sin(frequency * X[:, 1])
    model = HGHSRegressor().fit(X, truth + rng.normal(0, 0.3, 1500))
    assert model.selected_features_ == ["x0", "x1"]
    assert np.std(model.predict(X) - truth) < 0.4 * height * np.sqrt(0.5)


def test_unrelated_features_are_seldom_selected():
    selections = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X = rng.random((400, 43))
        y = np.sin(5 * X[:, 0]) + X[:, 1] + 2 * X[:, 2] ** 2 + rng.normal(0, 0.4, 400)
        model = HGHSRegressor().fit(X, y)
        assert model.selected_features_[:3] == ["x0", "x1", "x2"]
        assert not model.certified_ and model.certificate_.gap > 0
        selections.append(len(model.selected_features_))
    assert selections.count(3) >= 8
    assert "optimistic" in model.summary()


def test_breast_cancer_is_admissible_to_mgcv():
    X, y = load_breast_cancer(return_X_y=True)
    model = HGHSClassifier(**PLAIN).fit(X, y)
    terms = " + ".join(f"s({name}, k = {k})" for name, k in model.terms_.k.items())
    truth = run_r(
        f"b <- bam(y ~ {terms}, binomial(), d); list(p = summary(b)$s.pv, worst = concurvity(b)[1, -1])",
        d=pd.DataFrame(X).add_prefix("x").assign(y=y),
    )
    assert truth["p"].max() < 0.05 / 30
    assert truth["worst"].max() <= 0.5
    assert model.score(X, y) > 0.95
    assert model.candidates_.warnings.str.contains("numerically 0 or 1").any()


def test_a_separating_feature_is_named_and_does_not_end_the_search():
    X, y = mixed("binomial", n=900)
    with pytest.warns(UserWarning, match="leak alone separates the classes"):
        model = HGHSClassifier(**PLAIN).fit(X.assign(leak=y + X.noise / 100), y)
    assert model.selected_features_ == TRUE_FEATURES
    assert "leak alone separates" in model.summary()


def test_pure_noise_gives_the_intercept():
    rng = np.random.default_rng(1)
    X, y = rng.random((200, 3)), rng.normal(5, 1, 200)
    with pytest.warns(UserWarning, match="only an intercept"):
        model = HGHSRegressor().fit(X, y)
    assert (model.selected_features_, model.best_score_, model.certified_) == ([], 0, True)
    assert model.predict(X) == pytest.approx(y.mean())
    assert model.transform(X).shape == (200, 0)
    assert set(model.explain().status) == {"not significant"}


def test_forcing_keeping_out_and_a_largest_size():
    X, y = mixed()
    assert HGHSRegressor(force_in=["noise"]).fit(X, y).selected_features_ == [*TRUE_FEATURES, "noise"]
    assert HGHSRegressor(keep_out=["wave"]).fit(X, y).selected_features_ == [*TRUE_FEATURES[1:], "echo"]
    assert len(HGHSRegressor(max_features=2).fit(X, y).selected_features_) == 2
    with pytest.raises(InputError, match=r"wave, echo\) have a concurvity of 0\.9"):
        HGHSRegressor(**PLAIN, force_in=["wave", "echo"]).fit(X, y)


@pytest.mark.parametrize("measure", ["observed", "estimate"])
def test_the_milder_measures_admit_what_worst_does_not(measure):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(500, 2)), columns=["a", "b"])
    X.loc[0] = 12  # one shared outlier, on which some function of each is the other's twin
    y = np.sin(2 * X.a) + np.cos(2 * X.b) + rng.normal(0, 0.3, 500)
    with warnings.catch_warnings(action="error"):
        model = HGHSRegressor(**PLAIN, measure=measure).fit(X, y)
    assert model.selected_features_ == ["a", "b"]
    assert model.concurvity_.max() <= 0.5 < model.concurvity().worst.max()
    assert len(HGHSRegressor(**PLAIN).fit(X, y).selected_features_) == 1


def test_no_subset_is_fitted_twice_or_in_vain():
    model = HGHSRegressor().fit(*mixed())
    features = model.candidates_.features
    assert features.is_unique and model.n_fits_ == len(features)
    assert not any({"wave", "echo"} <= set(subset) for subset in features)
    assert features[0] == tuple(TRUE_FEATURES)
    assert (model.candidates_.admissible == (model.candidates_.reason == "")).all()
