"""Figures hold the numbers of their tables, and users' text as it was written."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

from itgam import GAMRegressor, HGHSClassifier, HGHSRegressor, InputError, plots
from itgam.data.levels import reading_order
from tests.tables import TRUE_FEATURES, mixed

ODD = {"wave": r"$\oops{$", "group": "<script>"}


@pytest.fixture(scope="module")
def fitted():
    X, y = mixed()
    X = X.rename(columns=ODD).replace("a", "$x_1_2$")
    return X, y, HGHSRegressor().fit(X, y)


def test_effects_add_up_to_the_prediction_and_are_what_is_drawn(fitted):
    X, _, model = fitted
    curve = model.effects().query("feature == 'bend'")
    predicted = model.predict(X.iloc[[0] * len(curve)].assign(bend=curve.x.to_numpy()))
    assert np.ptp(predicted - curve.effect) < 1e-9
    (ax,) = [ax for ax in model.plot().axes if ax.get_xlabel() == "bend"]
    assert_allclose(ax.lines[1].get_xydata(), curve[["x", "effect"]])
    # bend is lognormal, so its median belongs near the middle of its axis.
    assert 0.35 < (ax.transData + ax.transAxes.inverted()).transform([X.bend.median(), 0])[0] < 0.65
    assert all(
        float(label.get_text()) == pytest.approx(label.get_position()[0]) for label in ax.get_xticklabels()
    )
    (ax,) = [ax for ax in model.plot().axes if ax.get_xlabel() == ODD["group"]]
    counts, heights = X[ODD["group"]].value_counts().sort_index(), [bar.get_height() for bar in ax.patches]
    assert_allclose(heights / np.sum(heights), counts / len(X))


def test_partial_residuals_scatter_about_the_curve(fitted):
    X, y, model = fitted
    (ax,) = [ax for ax in model.plot("effects", X, y).axes if ax.get_xlabel() == "bend"]
    x, residuals = ax.lines[-1].get_data()
    expected = model.contributions(X).bend + y - model.predict(X)
    assert_allclose(np.asarray(residuals)[np.argsort(np.asarray(x))], expected.iloc[X.bend.argsort()])


def test_one_wide_band_flattens_no_other_curve():
    x = np.linspace(0, 1, 50)
    curves = [("sure", x - 0.5, 0.1), ("flaring", 0 * x, 0.1 + 80 * x**30), ("vague", 40 * x, 500)]
    effects = pd.concat(
        pd.DataFrame({"feature": name, "x": x, "level": None, "effect": e, "lower": e - w, "upper": e + w})
        for name, e, w in curves
    )
    sure, flaring, vague = (ax.get_ylim() for ax in plots.plot_effects(effects).axes)
    assert sure == flaring and np.ptp(sure) < 2 and vague[1] > 40


@pytest.mark.parametrize(
    "levels",
    [
        ["Mon", "Tue", "Fri", "Sun"],
        ["March", "April", "May"],
        ["-1", "2", "10"],
        ["emp_2", "emp_10", "emp_unk"],
    ],
)
def test_levels_are_read_in_their_natural_order(levels):
    stored = sorted(levels)
    assert [stored[i] for i in reading_order(stored)] == levels


def test_ratios_and_the_checks_of_counts():
    X, y = mixed("negative_binomial", n=3000)
    X = X[TRUE_FEATURES].replace({"a": "Mon", "b": "Tue", "c": "Fri"})
    model = GAMRegressor("negative_binomial").fit(X, y)
    ax, table = model.plot("ratios").axes[1], model.contrasts().query("feature == 'group'")
    assert [label.get_text() for label in ax.get_xticklabels()] == list(table.value) == ["Mon", "Tue", "Fri"]
    assert_allclose(np.exp(np.asarray(ax.lines[1].get_ydata())), table.ratio)
    assert_allclose([float(label.get_text()) for label in ax.get_yticklabels()], np.exp(ax.get_yticks()))

    assert_allclose(
        model.plot("features", X, y).axes[list(model.importance_.index).index("group")].lines[1].get_ydata(),
        y.groupby(X.group).mean()[table.value],
    )
    deciles = y.groupby(pd.qcut(model.predict(X), 10)).mean()
    assert_allclose(model.plot("deciles", X, y).axes[0].lines[1].get_ydata(), deciles)
    top = y[np.argsort(model.predict(X))[-300:]].sum() / y.sum()
    assert model.plot("lift", X, y).axes[0].get_legend().texts[0].get_text() == f"The top 10% have {top:.0%}"

    def departure(model):
        normal, residual = model.plot("residuals", X, y).axes[1].lines[0].get_xydata()[10:-10].T
        return np.abs(residual - normal).max()

    assert departure(model) < 0.2 < 0.4 < departure(GAMRegressor("poisson").fit(X, y))


def test_dollar_signs_are_not_read_as_mathematics(fitted):
    X, y, model = fitted
    figures = [
        model.plot(kind, X, y) for kind in ("effects", "concurvity", "search", "residuals", "predictions")
    ]
    figures += [
        plots.plot_stability(model.stability(2)),
        plots.plot_tradeoff(model.tradeoff(X, y, [0.5])),
        model.to_formula().plot(),
    ]
    for figure in figures:
        figure.savefig(io.BytesIO())  # either name would be a syntax error as mathematics
    assert figures[0].axes[0].get_xlabel() == r"\$\oops{\$"
    assert_allclose(figures[1].axes[0].images[0].get_array()[-1], model.concurvity_)


def test_the_notebook_summary_is_escaped(fitted):
    html = fitted[2]._repr_mimebundle_()["text/html"]
    assert "&lt;script&gt;" in html and "<script>" not in html and "Certified" in html
    assert "HGHSRegressor" in HGHSRegressor()._repr_mimebundle_()["text/html"]


def test_roc_and_calibration():
    X, y = mixed("binomial", n=2000)
    model = HGHSClassifier(certify=False).fit(X, y)
    auc = roc_auc_score(y, model.predict_proba(X)[:, 1])
    assert model.plot("roc", X, y).axes[0].get_legend().texts[0].get_text() == f"AUC {auc:.3f}"
    predicted, observed = model.plot("calibration", X, y).axes[0].lines[1].get_data()
    assert np.mean(observed) == pytest.approx(y.mean())
    assert_allclose(np.array(predicted, float), np.array(observed, float), atol=0.1)
    with pytest.raises(InputError, match="Pass X and y"):
        model.plot("roc")
