import numpy as np
import pytest
from sklearn import metrics

from itgam.metrics import amount_metrics, class_metrics

rng = np.random.default_rng(0)
w = rng.uniform(1, 3, 200)


def test_continuous_metrics_equal_scikit_learns():
    y = rng.uniform(1, 9, 200)
    predicted = y * rng.uniform(0.8, 1.3, 200)
    ours = amount_metrics(y, predicted, w)
    for name, theirs in {
        "r2": metrics.r2_score,
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
        "rmsle": metrics.root_mean_squared_log_error,
        "mape": metrics.mean_absolute_percentage_error,
    }.items():
        assert ours[name] == pytest.approx(theirs(y, predicted, sample_weight=w))
    assert amount_metrics(y, predicted)["squared_correlation"] == pytest.approx(
        np.corrcoef(y, predicted)[0, 1] ** 2
    )
    assert np.isnan(amount_metrics(y - y[0], predicted)["mape"])


def test_binary_metrics_equal_scikit_learns():
    probability = rng.random(200)
    y = (rng.random(200) < probability).astype(float)
    ours = class_metrics(y, probability, w)
    assert ours["brier"] == pytest.approx(metrics.brier_score_loss(y, probability, sample_weight=w))
    for name in ("accuracy", "balanced_accuracy", "precision", "recall", "f1", "matthews"):
        theirs = getattr(metrics, f"{name}_score", metrics.matthews_corrcoef)
        assert ours[name] == pytest.approx(theirs(y, probability > 0.5, sample_weight=w))
