"""The comparison as Kovács published it: its figures and its settings.

The figures are from the result sheets of his repository, and were made on a six-core laptop. On credit, his
HGHS, COSSO and GAMBoost used 5,000 sampled rows, and HGHS's score is the best of 20 runs.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from itgam.comparison.catalogue import METHODS
from itgam.comparison.methods import MRMR, HSICLasso
from itgam.comparison.result import Comparison

#: How far below a published score ours may fall, and still count as reaching it.
TOLERANCE = 0.015


class Published(NamedTuple):
    """The published comparison on one data set.

    Attributes
    ----------
    metric : str
        The column of `Comparison.table` that the scores are.
    figures : dict
        Each method's test score and seconds.
    n_features : dict
        How many features the filters were asked for.
    features : dict
        The features that a method chose, where they are known.
    """

    metric: str
    figures: dict[str, tuple[float, float]]
    n_features: dict[str, int]
    features: dict[str, tuple[str, ...]]

    def methods(self) -> dict[str, Any]:
        """Every method with these settings, for `itgam.compare`."""
        return {name: name for name in METHODS} | {
            "mrmr": MRMR(n_features=self.n_features["mrmr"]),
            "hsic_lasso": HSICLasso(n_features=self.n_features["hsic_lasso"]),
        }

    def beside(self, comparison: Comparison) -> pd.DataFrame:
        """Each method's ``score`` and ``seconds`` beside the published ones.

        ``reached`` is whether the score is at most `TOLERANCE` below, and ``same_features`` whether the
        features are the published ones. Either is missing where nothing was published.
        """
        ours = comparison.table
        theirs = pd.DataFrame(self.figures, ["score", "seconds"]).T.reindex(ours.index)
        gap = ours[self.metric] - theirs["score"]
        same = {
            name: set(ours["features"][name]) == set(chosen)
            for name, chosen in self.features.items()
            if name in ours.index
        }
        return pd.DataFrame(
            {
                "score": ours[self.metric],
                "published": theirs["score"],
                "gap": gap,
                "reached": (gap >= -TOLERANCE).astype("boolean").where(theirs["score"].notna()),
                "same_features": pd.Series(same, dtype="boolean"),
                "seconds": ours["seconds"],
                "published_seconds": theirs["seconds"],
            },
            ours.index,
        )


_MINUTE = 60
_MRMR_ON_CONCRETE = ("Cement", "BlastFurnaceSlag", "Superplasticizer", "Age")

# His stepwise search kept every feature, and has no score. His garrote is SCAD on marginal splines.
PUBLISHED = {
    "concrete": Published(
        "squared_correlation",
        {
            "hghs": (0.8436, 150),
            "full_gam": (0.8812, 2.7),
            "double_penalty": (0.8808, 9.9),
            "shrinkage": (0.8769, 3.3),
            "stepwise": (np.nan, 2.8),
            "backward": (0.8811, 3.9),
            "garrote": (0.7820, 0.3),
            "cosso": (0.8505, 4.0),
            "gamboost": (0.8924, 507),
            "backfitting": (0.8795, 0.8),
            "mrmr": (0.8158, 0.07),
            "hsic_lasso": (0.8638, 0.4),
        },
        {"mrmr": 4, "hsic_lasso": 5},
        {
            "hghs": ("Cement", "BlastFurnaceSlag", "Water", "Age"),
            "mrmr": _MRMR_ON_CONCRETE,
            "hsic_lasso": (*_MRMR_ON_CONCRETE, "Water"),
        },
    ),
    "credit": Published(
        "auc",
        {
            "hghs": (0.7488, 147 * _MINUTE),
            "full_gam": (0.7689, 0.3 * _MINUTE),
            "double_penalty": (0.7681, 6.6 * _MINUTE),
            "shrinkage": (0.7667, 5.2 * _MINUTE),
            "stepwise": (np.nan, 0.3 * _MINUTE),
            "backward": (0.7683, 2.6 * _MINUTE),
            "garrote": (0.7671, 0.7 * _MINUTE),
            "cosso": (0.7011, 64 * _MINUTE),
            "gamboost": (0.7609, 692 * _MINUTE),
            "backfitting": (0.7649, 0.4 * _MINUTE),
            "mrmr": (0.7441, 1.6 * _MINUTE),
            "hsic_lasso": (0.7409, 0.4 * _MINUTE),
            "tree": (0.6413, 0.01 * _MINUTE),
            "forest": (0.7591, 133 * _MINUTE),
        },
        {"mrmr": 6, "hsic_lasso": 5},
        {"hghs": ("LIMIT_BAL", "PAY_0", "PAY_AMT3")},
    ),
}
