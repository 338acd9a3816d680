"""Scores of predictions on held-out rows: the dissertation's, and ordinary R² beside them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from itgam.arrays import Floats, Ints

THRESHOLD = 0.5
LABELS = {
    "r2": "R²",
    "rmse": "RMSE",
    "mae": "MAE",
    "squared_correlation": "Squared correlation",
    "cosine_similarity": "Cosine similarity",
    "rmspe": "RMSPE",
    "rmsle": "RMSLE",
    "mape": "MAPE",
    "log_cosh": "Log-cosh",
    "median_error": "Median absolute error",
    "concordance": "Concordance",
    "mean_auc": "Mean AUC of each class against the rest",
    "share_right": "Accuracy",
    "deviance_explained": "Deviance explained",
    "gini": "Gini",
    "actual_to_expected": "Actual / expected",
    "mean_deviance": "Mean deviance",
    "auc": "AUC",
    "log_loss": "Log loss",
    "brier": "Brier score",
    "accuracy": f"Accuracy at {THRESHOLD}",
    "balanced_accuracy": f"Balanced accuracy at {THRESHOLD}",
    "precision": f"Precision at {THRESHOLD}",
    "recall": f"Recall at {THRESHOLD}",
    "f1": f"F1 at {THRESHOLD}",
    "matthews": f"Matthews correlation at {THRESHOLD}",
}
# What a constant scores, for the metrics in which more is better and 1 is the most.
CHANCE = {"r2": 0.0, "deviance_explained": 0.0, "auc": 0.5, "concordance": 0.5}


def amount_metrics(y: Floats, predicted: Floats, weights: Floats | None = None) -> dict[str, float]:
    """Every metric for a numeric target, the main one first. One that these rows do not define is NaN."""
    return _measure(_continuous, y, predicted, weights)


def class_metrics(y: Floats, probability: Floats, weights: Floats | None = None) -> dict[str, float]:
    """The same for a target of 0 and 1."""
    return _measure(_binary, y, probability, weights)


def robust_metrics(y: Floats, predicted: Floats, weights: Floats) -> dict[str, float]:
    """The same for a target with wild values, which would decide R² by themselves."""
    median = np.quantile(np.abs(predicted - y), 0.5, weights=weights, method="inverted_cdf")
    scores = amount_metrics(y, predicted, weights)
    return {"median_error": float(median)} | {name: scores[name] for name in ("mae", "r2", "rmse")}


def several_class_metrics(y: Floats, probabilities: Floats, weights: Floats) -> dict[str, float]:
    """The same for the codes of three or more classes, with a column of probabilities for each."""
    return _measure(_several, y, probabilities, weights)


def survival_metrics(time: Floats, event: Floats, risk: Floats, weights: Floats) -> dict[str, float]:
    """Harrell's concordance: how often, of two rows, the one with the higher risk has the event first.

    A pair counts if one is known to outlast the other. Equal risks count as half.
    """
    # A row that is censored at the time of an event has outlasted it.
    stages = np.unique(np.column_stack([time, 1 - event]), axis=0, return_inverse=True)[1]
    ranks = np.unique(risk, return_inverse=True)[1]
    events, everyone = weights * event, np.zeros_like(ranks)
    pairs, tied = (events @ _outlasting(groups, stages, weights) for groups in (everyone, ranks))
    # A rank is below another if, at the first binary digit in which they differ, it has the 0.
    agreeing = np.zeros(())
    for digit in range(int(ranks.max()).bit_length()):
        has_one = ranks >> digit & 1
        agreeing += (events * has_one) @ _outlasting(ranks >> digit + 1, stages, weights * (1 - has_one))
    return {"concordance": float((agreeing + tied / 2) / pairs) if pairs > 0 else np.nan}


def _outlasting(groups: Ints, stages: Ints, weights: Floats) -> Floats:
    """For each row, the weight of those in its group that reach a later stage."""
    n_stages = stages.max() + 1
    keys = groups * n_stages + stages
    order = np.argsort(keys)
    below = np.r_[0, np.cumsum(weights[order])]
    first, end = np.searchsorted(keys[order], [keys + 1, (groups + 1) * n_stages])
    return below[end] - below[first]


def gini(totals: Floats, rates: Floats, exposures: Floats) -> float:
    """Twice the area between the diagonal and the Lorenz curve of the totals, by their predicted rates."""
    ranks = np.unique(rates.astype(np.float32), return_inverse=True)[1]  # dividing may have parted equal ones
    x, y = (np.r_[0, np.cumsum(np.bincount(ranks, part)) / part.sum()] for part in (exposures, totals))
    return float(1 - 2 * np.trapezoid(y, x))


def _measure(
    formulas: Callable[..., dict[str, Any]], y: Floats, predicted: Floats, weights: Floats | None
) -> dict[str, float]:
    weights = np.ones(len(y)) if weights is None else weights
    with np.errstate(all="ignore"):
        scores = formulas(y, predicted, weights / weights.sum())
    return {name: float(value) if np.isfinite(value) else np.nan for name, value in scores.items()}


def _continuous(y: Floats, predicted: Floats, w: Floats) -> dict[str, Any]:
    error, y_centred, predicted_centred = predicted - y, y - w @ y, predicted - w @ predicted

    def cosine(a: Floats, b: Floats) -> float:
        return float(w @ (a * b) / np.sqrt((w @ a**2) * (w @ b**2)))

    return {
        "r2": 1 - (w @ error**2) / (w @ y_centred**2),
        "rmse": np.sqrt(w @ error**2),
        "mae": w @ np.abs(error),
        "squared_correlation": cosine(y_centred, predicted_centred) ** 2 if np.ptp(predicted) else np.nan,
        "cosine_similarity": cosine(y, predicted),
        "rmspe": np.sqrt(w @ (error / y) ** 2),
        "rmsle": np.sqrt(w @ (np.log1p(predicted) - np.log1p(y)) ** 2),
        "mape": w @ np.abs(error / y),
        "log_cosh": w @ (np.logaddexp(error, -error) - np.log(2)),
    }


def _binary(y: Floats, probability: Floats, w: Floats) -> dict[str, Any]:
    from sklearn import metrics  # workers import this module, and would spend a second on scikit-learn

    (tn, fp), (fn, tp) = metrics.confusion_matrix(
        y == 1, probability > THRESHOLD, labels=[False, True], sample_weight=w
    )
    return {
        "auc": metrics.roc_auc_score(y, probability, sample_weight=w) if np.ptp(y) else np.nan,
        "log_loss": metrics.log_loss(y, probability, sample_weight=w, labels=[0, 1]),
        "brier": w @ (probability - y) ** 2,
        "accuracy": tp + tn,
        "balanced_accuracy": (tp / (tp + fn) + tn / (tn + fp)) / 2,
        "precision": tp / (tp + fp),
        "recall": tp / (tp + fn),
        "f1": 2 * tp / (2 * tp + fp + fn),
        "matthews": (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)),
    }


def _several(y: Floats, probabilities: Floats, w: Floats) -> dict[str, Any]:
    from sklearn import metrics

    is_class = y[:, None] == np.arange(probabilities.shape[1])
    aucs = [
        metrics.roc_auc_score(rows, column, sample_weight=w)
        for rows, column in zip(is_class.T, probabilities.T, strict=True)
        if rows.any() and not rows.all()
    ]
    return {
        "log_loss": -w @ np.log(probabilities[is_class].clip(min=np.finfo(float).eps)),
        "share_right": w @ (probabilities.argmax(axis=1) == y),
        "mean_auc": np.mean(aucs) if aucs else np.nan,
        "brier": w @ ((probabilities - is_class) ** 2).sum(axis=1),
    }
