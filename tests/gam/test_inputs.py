"""Tables as users bring them, and the errors for those that cannot be used."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from itgam import GAMClassifier, GAMRegressor, HGHSClassifier, HGHSRegressor, InputError
from itgam.estimators import workers
from tests.tables import TRUE_FEATURES, mixed

X, y = mixed()


@pytest.mark.parametrize(
    ("estimator", "table", "target", "message"),
    [
        (HGHSRegressor(), X, y * 0 + 3, "'y' is constant"),
        (HGHSRegressor("poisson"), X, y, "row 0.*poisson family takes whole numbers"),
        (HGHSRegressor("gamma"), X, y, "gamma family takes numbers above 0"),
        (HGHSRegressor("beta"), X, y, "between 0 and 1"),
        (HGHSRegressor("poison"), X, y, "Did you mean 'poisson'"),
        (HGHSRegressor(), X, np.where(y > 0, "yes", "no"), "Use a classifier"),
        (HGHSClassifier("binomial"), X, X.group, "3 classes"),
        (HGHSClassifier(), X, y, "continuous"),
        (HGHSRegressor(), X.assign(bend=X.bend.mask(X.index == 5, np.inf)), y, "'bend' has 'inf' in row 5"),
        (HGHSRegressor(), X, y.mask(y.index == 7, -np.inf), "row 7"),
        (HGHSRegressor(), X.rename(columns={"noise": "wave"}), y, "2 columns are named 'wave'"),
        (
            HGHSRegressor(),
            X.assign(bend=X.bend.astype(object).mask(X.index == 9, "oops")),
            y,
            "'oops' in row 9",
        ),
        (HGHSRegressor(), X, y[:-1], "same rows"),
        (HGHSRegressor(), X[[]].assign(one=1), y, "'one': constant"),
        (HGHSRegressor(force_in=["wav"]), X, y, "Did you mean 'wave'"),
        (HGHSRegressor(force_in=["wave"], keep_out=["wave"]), X, y, "kept out"),
        (HGHSRegressor(kinds={"group": "smooth"}), X, y, "'group' holds labels"),
        (HGHSRegressor(kinds={"wave": "spline"}), X, y, "'spline'"),
        (HGHSRegressor(exposure="bend"), X, y, "log link"),
        (HGHSRegressor("gamma", exposure="noise"), X, np.exp(y), "'noise'.*exposure above 0"),
        (HGHSRegressor(max_concurvity=50), X, y, "max_concurvity must be above 0 and at most 1"),
        (HGHSRegressor(search="exhaustive"), X, y, "search"),
        (HGHSRegressor(), np.zeros((50, 1001)), y[:50], "1,001 features, and the limit is 1,000.*GB"),
        (HGHSRegressor(), np.zeros((5_000_001, 1), dtype="int8"), np.zeros(5_000_001), "5,000,001 rows.*GB"),
        (
            GAMRegressor(),
            pd.DataFrame({"zip": np.arange(3000) % 600}).astype("category"),
            np.arange(3000.0),
            "600 levels.*GB",
        ),
    ],
)
def test_bad_input_is_refused_before_any_fit(monkeypatch, estimator, table, target, message):
    monkeypatch.setattr(workers, "open_pool", lambda *_: pytest.fail("the cluster was asked for"))
    with pytest.raises(InputError, match=message):
        estimator.fit(table, target)


def test_any_name_or_level_stays_text():
    names = {
        "wave": "Größe (cm)",
        "group": 'a); stop("x")',
        "bend": "x.1 y",
        "flag": "$x_1$",
        "noise": "=1+1",
    }
    odd = X.rename(columns=names).replace({"a": "<script>", "b": "`b`", "c": 'stop("c")'})
    model = HGHSRegressor().fit(odd, y)
    assert model.selected_features_ == [names[name] for name in TRUE_FEATURES]
    assert_allclose(model.predict(odd), HGHSRegressor().fit(X, y).predict(X), atol=1e-7)
    assert "<script>" in set(model.effects().level)


def test_a_zero_one_predictor_is_linear_and_years_stay_numeric():
    model = GAMRegressor().fit(pd.DataFrame({"flag": X.flag, "year": 1990 + (X.wave * 30).astype(int)}), y)
    assert model.terms_.kind.to_dict() == {"flag": "linear", "year": "smooth"}
    assert np.isfinite(model.predict(pd.DataFrame({"flag": [1], "year": [2031]}))).all()


def test_a_tiny_table_with_few_distinct_values():
    small = pd.DataFrame({"dose": [1, 2, 3] * 4, "other": [0, 0, 1, 1] * 3})
    model = HGHSRegressor().fit(small, small.dose**2 + np.random.default_rng(0).normal(0, 0.1, 12))
    assert model.selected_features_ == ["dose"]
    assert model.terms_.k["dose"] == 3


def test_values_that_differ_by_rounding_do_not_count_towards_the_basis_size():
    doses = pd.DataFrame({"dose": np.resize([0.3, 0.1 + 0.2, 0.6, 0.9, 0.3 * 3], 400)})
    model = GAMRegressor().fit(doses, y + 9 * doses.dose**2)
    assert model.terms_.k["dose"] == 3
    assert_allclose(
        model.predict(doses),
        GAMRegressor().fit(doses.round(9), y + 9 * doses.dose**2).predict(doses),
        atol=0.02,
    )


def test_more_coefficients_than_rows():
    with pytest.raises(InputError, match=r"more coefficients \(40\) than rows \(25\)"):
        GAMRegressor(basis="dissertation").fit(X[:25], y[:25])
    with pytest.warns(UserWarning, match="only an intercept"):
        model = HGHSRegressor(basis="dissertation").fit(
            X[["wave"]][:8].assign(wave=[*range(7), np.nan]), y[:8]
        )
    assert model.selected_features_ == []


@pytest.mark.parametrize("factor", [1e-6, 1e3, 1e9])
def test_rescaling_the_target_changes_neither_the_selection_nor_its_p_values(factor):
    noisy = y + np.random.default_rng(1).normal(0, 1.5, len(y))
    plain, scaled = HGHSRegressor().fit(X, noisy), HGHSRegressor().fit(X, noisy * factor)
    assert scaled.selected_features_ == plain.selected_features_
    assert plain.terms_.p_value.max() > 1e-8
    assert_allclose(scaled.terms_.p_value, plain.terms_.p_value, rtol=1e-5, atol=1e-9)
    assert_allclose(scaled.predict(X) / factor, plain.predict(X), atol=1e-6)


def test_new_levels_and_gaps_matter_only_in_selected_columns():
    table = X.assign(shop=np.resize(["n", "s"], len(X)))
    model = HGHSRegressor(strict=True).fit(table, y)
    assert_allclose(model.predict(table.assign(shop="new", noise=np.nan)), model.predict(table))
    assert_allclose(model.predict(table[TRUE_FEATURES[::-1]]), model.predict(table))
    with pytest.raises(InputError, match="'group' has 'z' in row 0"):
        model.predict(table.assign(group="z"))
    with pytest.raises(InputError, match=r"'wave'.*never missing"):
        model.predict(table.assign(wave=np.nan))
    with pytest.raises(InputError, match="no column 'bend'"):
        model.predict(table.drop(columns="bend"))


@pytest.mark.parametrize("labels", [("no", "yes"), (False, True), (-1, 7), (1.0, 2.0)])
@pytest.mark.parametrize("dtype", [None, "category"])
def test_labels_come_back_unchanged(labels, dtype):
    target = pd.Series(np.array(labels)[(y > 0).astype(int)], dtype=dtype)
    model = GAMClassifier().fit(X[["wave", "flag"]], target)
    assert model.classes_.tolist() == list(labels)
    assert {type(label) for label in model.predict(X).tolist()} == {type(labels[0])}
    assert (model.predict(X) == target).mean() > 0.7
    assert model.predict_proba(X).shape == (len(X), 2)
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)


def test_columns_that_are_left_out_are_named():
    table = X.assign(one=1, key=[f"id{i}" for i in range(len(X))])
    model = HGHSRegressor(keep_out=["bend"]).fit(table, y)
    assert set(model.left_out_) == {"one", "key", "bend"}
    assert "Left out one: constant" in model.summary()
    assert "identifier" in model.explain().reason["key"]


def test_dates_are_time():
    table = pd.DataFrame(
        {"day": pd.Timestamp("2020-01-01") + pd.to_timedelta((X.wave * 1000).round(), unit="D")}
    )
    days = pd.DataFrame({"day": (X.wave * 1000).round()})
    trend = GAMRegressor(basis="dissertation")  # which takes no cycles from a date
    assert_allclose(trend.fit(table, y).predict(table), trend.fit(days, y).predict(days), atol=5e-3)


def test_rows_without_a_target_are_dropped_and_counted():
    with pytest.warns(UserWarning, match="Dropped 40 of 400"):
        model = GAMRegressor().fit(X, y.mask(y.index < 40))
    assert_allclose(model.predict(X), GAMRegressor().fit(X[40:], y[40:]).predict(X))
    assert "Dropped 40 rows" in model.summary()


def test_a_table_pasted_twice_is_no_more_significant():
    with pytest.warns(UserWarning, match="400 of 800 rows are copies"):
        twice = GAMRegressor().fit(pd.concat([X, X]), pd.concat([y, y]))
    assert_allclose(twice.terms_.p_value, GAMRegressor().fit(X, y).terms_.p_value, rtol=1e-2, atol=1e-9)


def test_missing_values_have_their_own_effect():
    gone = X.index % 5 == 0
    table = X.assign(noise=X.noise.mask(gone), flag=X.flag.mask(X.index % 11 == 0))
    model = HGHSRegressor().fit(table, y + 2 * gone)
    assert model.selected_features_ == [*TRUE_FEATURES, "noise"]
    row = table.iloc[[1]]
    assert model.predict(row.assign(noise=np.nan)) - model.predict(row.assign(noise=0)) == pytest.approx(
        2, abs=0.3
    )


def test_features_that_are_missing_together_can_be_selected_together():
    table = X.copy()
    table.loc[:9, TRUE_FEATURES[:3]] = None
    model = HGHSRegressor(keep_out=["echo"]).fit(table, y)
    assert (model.selected_features_, model.certified_, model.model_.n_rows) == (TRUE_FEATURES, True, 400)
    assert np.isfinite(model.predict(table, return_std=True)).all()


def test_a_column_that_is_either_ticked_or_empty():
    ticks = pd.DataFrame({"text": np.where(X.flag, "x", None), "number": X.flag.replace(0, np.nan)})
    for name in ticks:
        assert_allclose(
            GAMRegressor().fit(ticks[[name]], y).predict(ticks), y.groupby(X.flag).transform("mean")
        )


def test_gam_takes_over_where_bam_fails():
    with pytest.warns(UserWarning, match="x has the value 999999"):
        model = GAMRegressor(basis="dissertation").fit(
            pd.DataFrame({"x": X.wave.mask(X.index == 0, 999999), "flag": X.flag}), y
        )
    assert model.model_.method == "gam"
    assert "so gam fitted it" in model.summary()


def test_a_subset_that_mgcv_cannot_fit_is_listed():
    with pytest.warns(UserWarning, match="x has the value"):
        model = HGHSRegressor(basis="dissertation").fit(
            pd.DataFrame({"x": X.wave.mask(X.index == 0, 1e9), "flag": X.flag}), y
        )
    assert model.selected_features_ == ["flag"]
    assert model.candidates_.reason.str.startswith("not fitted").any()
    assert "could not be fitted" in model.summary()
