"""What a GAM would handle badly in a table, found before any fit."""

import numpy as np

from itgam.gam.table import Feature, Table


def copies(table: Table, n_given: int) -> tuple[str, ...]:
    """A sentence on the rows that were copies, if any were."""
    count = n_given - table.n_rows
    return (f"{count:,} of {n_given:,} rows are copies of others, and were added to their weights.",) * bool(
        count
    )


def cautions(table: Table) -> tuple[str, ...]:
    """A sentence on each feature that the dissertation's model cannot handle."""
    sentences = []
    for feature in sorted(table.features, key=lambda feature: feature.name):
        if table.family.has_classes and table.family.has_mean and _separates(feature, table):
            sentences.append(
                f"{feature.name} alone separates the classes perfectly. Its effect is then infinite and its "
                "p-value near 1, so no selection takes it. Check whether it is derived from the target."
            )
        if caution := feature.kind.caution(feature):
            sentences.append(caution)
    return tuple(sentences)


def _separates(feature: Feature, table: Table) -> bool:
    """Whether the feature tells the two classes apart, by its levels or by one or two thresholds."""
    shares = np.bincount(feature.index, table.y) / feature.counts
    switches = np.count_nonzero(np.diff(shares[: len(feature.observed)]))
    return bool(np.isin(shares, (0, 1)).all() and (feature.kind.is_categorical or switches <= 2))
