"""Figures hold the numbers of their tables, and users' text as it was written."""

import io

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

from itgam import HGHSClassifier, HGHSRegressor, InputError, plots
from tests.tables import mixed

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
    rug = ax.lines[2].get_xdata()
    assert_allclose(np.quantile(rug, [0.1, 0.5, 0.9]), X.bend.quantile([0.1, 0.5, 0.9]), rtol=0.06)
    assert not np.isin(rug, X.bend).any()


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
