"""The comparison as a whole: its table, its intervals, and the tables that users bring."""

import time

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import KFold, ShuffleSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

from itgam import GAMRegressor, HGHSRegressor
from itgam.comparison import METHODS, MRMR, compare
from itgam.comparison.bootstrap import paired_intervals
from itgam.comparison.catalogue import estimators_for
from itgam.comparison.common.filters import Filter
from itgam.comparison.published import PUBLISHED
from itgam.comparison.trial import Dataset, run_trial
from itgam.datasets import load_concrete
from itgam.errors import InputError
from tests.comparison.problems import TRUE, easy


class Broken(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        raise RuntimeError("out of\nluck")


@pytest.fixture(scope="module")
def split():
    X, y, _ = easy("gaussian", 400)
    X = X.assign(a=X.slope + 0.1 * X.a).drop(columns="group")
    return X[:250], y[:250], X[250:], y[250:]


@pytest.fixture(scope="module")
def comparison(split):
    methods = {
        "broken": Broken(),
        "full": "full-GAM",
        "cost in $ and $": LinearRegression(),
        "lasso": Lasso(0.1),
        "best two": make_pipeline(SelectKBest(f_regression, k=2), LinearRegression()),
        "squares": make_pipeline(FunctionTransformer(lambda X: np.c_[X, X**2]), LinearRegression()),
    }
    return compare(*split, methods=methods, n_jobs=1)


def test_rows_are_those_of_the_estimators_fitted_alone(split, comparison):
    (X, y, X_test, y_test), table = split, comparison.table
    alone = {
        "hghs": HGHSRegressor(n_jobs=1),
        "full": GAMRegressor(basis="dissertation", n_jobs=1),
        "lasso": Lasso(0.1),
    }
    for name, model in alone.items():
        assert table.r2[name] == pytest.approx(r2_score(y_test, model.fit(X, y).predict(X_test)))
    assert table.features["hghs"] == tuple(alone["hghs"].selected_features_)
    assert table.features["lasso"] == tuple(X.columns[alone["lasso"].coef_ != 0]) != tuple(X)
    assert len(table.features["best two"]) == 2
    concurvity = GAMRegressor(n_jobs=1).fit(X, y).concurvity_.max()  # all are measured as HGHS is
    for name in ("full", "cost in $ and $"):
        assert table.max_concurvity[name] == pytest.approx(concurvity)
    assert table.n_concurve[["hghs", "full"]].tolist() == [0, 2]
    assert table.verdict[["hghs", "full", "lasso"]].tolist() == ["", "unclear", "worse"]


def test_a_failure_is_a_row_and_a_lambda_is_no_failure(comparison):
    assert comparison.table.failure.to_dict() == dict.fromkeys(comparison.table.index, "") | {
        "broken": "RuntimeError: out of luck"
    }
    assert "broken failed: RuntimeError: out of luck" in repr(comparison)
    assert comparison.table.r2["squares"] > comparison.table.r2["cost in $ and $"]


def test_plot_has_a_point_for_each_score(comparison):
    figure = comparison.plot()
    figure.canvas.draw()
    expected = comparison.table.drop("broken").sort_values("r2")[["max_concurvity", "r2"]]
    np.testing.assert_allclose(figure.axes[0].collections[0].get_offsets(), expected)
    assert r"cost in \$ and \$ (5)" in [text.get_text() for text in figure.axes[0].texts]


def test_the_others_go_on_without_hghs(split):
    table = compare(*split, methods={"hghs": Broken(), "mrmr": MRMR(n_features=3)}, n_jobs=1).table
    assert table.verdict.tolist() == ["failed", ""] and table.r2["mrmr"] > 0.3


def test_a_rival_that_the_workers_cannot_import_takes_part(split):
    class Last(Filter):
        def rank(self, table):
            return [int(np.argmax(table.names(range(len(table.features)))))]

    table = compare(*split, methods=[Last(n_features=1, n_jobs=1)], n_jobs=1).table
    assert table.features["Last"] == (max(split[0].columns),)
    assert Last(n_features=1, n_jobs=1).fit(*split[:2]).selected_features_ == [max(split[0].columns)]


def test_cross_validation_is_that_of_scikit_learn(split):
    X, y, *_ = split
    result = compare(X, y, methods=[LinearRegression()], cv=3, n_jobs=1)
    expected = cross_val_predict(LinearRegression(), X, y, cv=KFold(3, shuffle=True, random_state=0))
    np.testing.assert_allclose(result.predictions["LinearRegression"], expected)
    assert result.table.r2["LinearRegression"] == pytest.approx(r2_score(y, expected))


@pytest.mark.parametrize("is_binary", [False, True])
def test_intervals_are_those_of_a_plain_bootstrap(is_binary):
    rng = np.random.default_rng(0)
    signal = rng.normal(size=80)
    y = (signal > 0.5).astype(float) if is_binary else signal
    base, other = signal + rng.normal(size=80), np.round(signal + rng.normal(size=80))  # with ties
    score = roc_auc_score if is_binary else r2_score
    draws = np.random.default_rng(7).integers(80, size=(200, 80))
    differences = [score(y[rows], other[rows]) - score(y[rows], base[rows]) for rows in draws]
    found = paired_intervals(y, {"base": base, "other": other}, "base", is_binary, 200, 7)
    np.testing.assert_allclose(found.loc["other"], np.quantile(differences, [0.025, 0.975]))


def test_every_method_takes_text_gaps_dates_and_labels():
    X, y, _ = easy("binomial", 500)
    X = X.assign(
        wave=X.wave.mask(X.c < 0.05),
        b=pd.Timestamp("2020-01-01") + pd.to_timedelta((X.b * 900).round(), "D"),
        c=X.c > 0.5,
        a="same",
    )
    y = y.map({0: "no", 1: "yes"}).mask(X.index == 0)
    test = X[350:].copy()
    test.loc[350:352, "group"], test.loc[353, "slope"] = "new", np.nan
    methods = [*METHODS, LogisticRegression(), LinearSVC()]
    result = compare(X[:350], y[:350], test.iloc[:, ::-1], y[350:], methods=methods, n_jobs=1)
    table = result.table.drop("LinearSVC")
    assert table.failure.tolist() == [""] * len(table) and (table.auc > 0.7).all()
    assert all(set(TRUE) <= set(features) for features in table.features.drop("tree"))
    assert "no probabilities" in result.table.failure["LinearSVC"]
    assert list(result.observed.index) == list(range(354, 500))
    assert table.auc["cosso"] == pytest.approx(roc_auc_score(y[354:] == "yes", result.predictions["cosso"]))
    for words in ("Left out 'a'", "Dropped 1 of", "4 of 150 test rows", "LogisticRegression: It was given"):
        assert any(words in note for note in result.notes)


def test_every_method_takes_an_array_of_one_column_and_few_rows():
    x = np.random.default_rng(0).uniform(size=(40, 1))
    y = 3 * x[:, 0] + np.random.default_rng(1).normal(0, 0.1, 40)
    table = compare(x[:25], y[:25], x[25:], y[25:], n_jobs=1).table
    assert set(table.features) == {("x0",)} and (table.r2 > 0.5).all()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"methods": ["coso"]}, "Did you mean 'cosso'"),
        ({"methods": [Lasso]}, "is not a method"),
        ({"family": "poisson"}, "family for a comparison"),
        ({"cv": 1}, "cv must be a whole number"),
        ({"cv": 999}, "too few for 999 folds"),
        ({"cv": ShuffleSplit(test_size=0.5)}, "at most once"),
        ({"X_test": easy("gaussian", 3)[0], "y_test": [1, 1, 1]}, "same in every test row"),
        ({"y_test": [1]}, "both X_test and y_test"),
        ({"X_test": pd.DataFrame({"wave": [1]}), "y_test": [1]}, "no column 'slope'"),
    ],
)
def test_a_mistake_is_named_before_any_fit(split, options, words):
    with pytest.raises(InputError, match=words):
        compare(*split[:2], **options)


def test_concrete_reaches_the_published_scores_and_features(papers_data):
    published = PUBLISHED["concrete"]
    table = published.beside(
        compare(*load_concrete(), methods=published.methods(), basis="dissertation", n_jobs=1)
    )
    assert table.reached.dropna().tolist() == [True] * 11
    assert table.same_features.dropna().tolist() == [True] * 3


def test_a_rival_past_the_time_limit_is_stopped_once_and_the_others_go_on(split, tmp_path):
    class Endless(Filter):
        def rank(self, table):
            with open(tmp_path / "starts", "a") as starts:
                starts.write("x")
            time.sleep(600)

    X, y = split[:2]
    result = compare(X, y, methods={"endless": Endless(), "lasso": Lasso(0.1)}, cv=3, time_limit=2, n_jobs=1)
    assert result.table.verdict["endless"] == "stopped" and (tmp_path / "starts").read_text() == "x"
    assert result.table.r2[["hghs", "lasso"]].min() > 0
    assert "endless stopped: A fit passed the time limit of 2 s." in result.summary()
    with pytest.raises(InputError, match="time_limit"):
        compare(X, y, time_limit=-1)


def test_symtree_fits_two_classes_by_their_log_odds():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(-3, 3, (900, 2)), columns=["dose", "idle"])
    chance = 1 / (1 + np.exp(-2 * X.dose))
    data = Dataset(X, pd.Series(1.0 * (rng.random(900) < chance)), is_binary=True)
    trial = run_trial(
        data, estimators_for("symtree", "binomial", 0)["symtree"], *np.split(np.arange(900), [800])
    )
    assert trial.features == ("dose",)
    assert 0 < trial.predicted.min() < trial.predicted.max() < 1
    np.testing.assert_allclose(trial.predicted, chance[800:], atol=0.07)
