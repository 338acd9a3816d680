"""What a GAM would handle badly in a table, found before any fit."""

import numpy as np

from itgam.gam.table import Feature, Table

_FAR = 300  # times the span of the other values: a thin plate spline is then little more than a line


def cautions(table: Table, n_given: int) -> tuple[str, ...]:
    """A sentence on rows that were copies, and on each feature that separates or has a wild value."""
    sentences = []
    if copies := n_given - table.n_rows:
        sentences.append(
            f"{copies:,} of {n_given:,} rows are copies of others, and were added to their weights."
        )
    for feature in sorted(table.features, key=lambda feature: feature.name):
        if table.family.name == "binomial" and _separates(feature, table):
            sentences.append(
                f"{feature.name} alone separates the classes perfectly. Its effect is then infinite and its "
                "p-value near 1, so no selection takes it. Check whether it is derived from the target."
            )
        if feature.kind == "smooth" and (wild := _wild_value(feature)) is not None:
            sentences.append(
                f"{feature.name} has the value {wild:g}, so far from the rest that its curve cannot bend "
                "among them. If it stands for a missing value, empty it. If it is real, take logarithms."
            )
    return tuple(sentences)


def _separates(feature: Feature, table: Table) -> bool:
    """Whether the feature tells the two classes apart, by its levels or by one or two thresholds."""
    shares = np.bincount(feature.index, table.y) / feature.counts
    switches = np.count_nonzero(np.diff(shares[: len(feature.observed)]))
    return bool(np.isin(shares, (0, 1)).all() and (feature.kind == "factor" or switches <= 2))


def _wild_value(feature: Feature) -> float | None:
    x = feature.observed
    trimmed = 1 + len(x) // 100
    low, high = x[trimmed], x[-1 - trimmed]
    if len(x) < 6 or x[-1] - x[0] < _FAR * (high - low):
        return None
    return float(x[0] if low - x[0] > x[-1] - high else x[-1])
