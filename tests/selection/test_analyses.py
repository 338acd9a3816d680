"""explain(), tradeoff() and stability(), against separate fits."""

import numpy as np
import pytest
from sklearn.metrics import r2_score

from itgam import GAMRegressor, HGHSRegressor
from tests.tables import TRUE_FEATURES, mixed

X, y = mixed()


@pytest.fixture(scope="module")
def model():
    return HGHSRegressor().fit(X, y)


def gcv_r2(columns):
    gam = GAMRegressor().fit(X[columns], y)
    return 1 - gam.deviance_ * (len(y) - 1) / (len(y) - gam.edf_) ** 2 / y.var()


def test_explain_gives_each_reason_with_its_figure(model):
    table = model.explain()
    assert list(table.index) == list(X.columns)
    assert list(table.status) == ["selected"] * 4 + ["not significant", "concurvity"]
    noise, echo = table.loc["noise"], table.loc["echo"]
    assert noise.p_value == pytest.approx(
        GAMRegressor().fit(X[[*TRUE_FEATURES, "noise"]], y).terms_.p_value["noise"]
    )
    assert echo.concurvity == pytest.approx(
        GAMRegressor().fit(X[[*TRUE_FEATURES, "echo"]], y).concurvity_["echo"]
    )
    assert (echo.explained_by, echo.stands_in_for) == ("wave", "wave")
    assert echo.swap_cost == pytest.approx(model.best_score_ - gcv_r2([*TRUE_FEATURES[1:], "echo"]))
    assert table.score_change["wave"] == pytest.approx(gcv_r2(TRUE_FEATURES[1:]) - model.best_score_)


def test_explain_under_other_rules():
    assert HGHSRegressor(max_features=2).fit(X, y).explain().status["noise"] == "no room"
    assert (
        HGHSRegressor(alpha=1, correction=None, criterion="bic").fit(X, y).explain().status["noise"]
        == "adds nothing"
    )
    with pytest.warns(UserWarning, match="only an intercept"):
        weak = HGHSRegressor(search="dissertation", population=1, generations=1, certify=False).fit(X, y)
    assert "missed" in set(weak.explain().status)


def test_tradeoff_equals_separate_selections(model):
    X_test, y_test = mixed(seed=1)
    table = model.tradeoff(X_test, y_test)
    assert list(table.limit) == [*np.arange(1, 11) / 10, 1, 2, 3, 4]
    assert table.groupby("constraint").score.is_monotonic_increasing.all()
    for row in table.iloc[[0, 4, 9, 11]].itertuples():
        limit = int(row.limit) if row.constraint == "max_features" else row.limit
        alone = HGHSRegressor(**{row.constraint: limit}).fit(X, y)
        assert (list(row.features), row.certified) == (alone.selected_features_, True)
        assert row.score == pytest.approx(alone.best_score_)
        assert row.test_r2 == pytest.approx(r2_score(y_test, alone.predict(X_test)))


def test_stability_shares_the_choice_between_interchangeable_features():
    rng = np.random.default_rng(0)
    twins = X.drop(columns=["bend", "echo"]).assign(
        **{name: X.bend * rng.lognormal(0, 0.02, len(X)) for name in "pq"}
    )
    model = HGHSRegressor().fit(twins, y)
    frequency = model.stability(20).frequency
    assert (frequency[["wave", "group", "flag"]] == 1).all()
    assert frequency["p"] + frequency["q"] == pytest.approx(1)
    assert 0 < frequency["p"] < 1
    assert frequency["noise"] <= 0.1
