"""Rows that repeat a unit, such as a subject, in a table where no group was named."""

from typing import NamedTuple

import numpy as np

from itgam.gam.adaptive.evidence import Evidence
from itgam.gam.table import Feature

_LEAST_UNITS = 8  # with fewer, one column is often a function of another by design
_ROWS_PER_UNIT = 2
_LEAST_VALUES = 5  # a trait with fewer cannot single out units
_MOST_KEYS = 20
_FIRST_ROWS = 2000  # enough to clear nearly every pair of columns at once


class Units(NamedTuple):
    """A feature that tells the units apart, and the numeric ones that are constant within each."""

    key: Feature
    traits: list[Feature]

    @property
    def with_measured_key(self) -> list[Feature]:
        """The traits, and the key too if it is a measurement and no name."""
        return self.traits if _is_label_like(self.key) else [self.key, *self.traits]


def units_note(units: Units, order: list[str]) -> str:
    """The sentence that names the likely group."""
    key, names = units.key, sorted((trait.name for trait in units.with_measured_key), key=order.index)
    advice = "Add a column that names them, and give it as groups"
    if _is_label_like(key):
        advice = f"The likely group is {key.name}: give it as groups"
    return (
        f"The rows seem to repeat {len(key.distinct):,} units, within each of which {', '.join(names)} "
        f"{'is' if len(names) == 1 else 'are'} constant. Those curves are kept simple, but "
        "their p-values are far "
        f"too small. {advice}."
    )


def is_constant_within(feature: Feature, key: Feature) -> bool:
    """Whether a feature has one value in all the rows that share a value of the key."""
    for rows in (slice(_FIRST_ROWS), slice(None)):
        value = np.zeros(len(key.distinct), dtype=feature.index.dtype)
        value[key.index[rows]] = feature.index[rows]
        if (value[key.index[rows]] != feature.index[rows]).any():
            return False
    return True


def likely_units(features: list[Feature], evidence: Evidence) -> Units | None:
    """The finest units within which some columns are constant, and between which the target differs."""
    most = len(evidence.weights) / _ROWS_PER_UNIT
    keys = [f for f in features if f.distinct.ndim == 1 and _LEAST_UNITS <= len(f.distinct) <= most]
    # Among equals, a label or a whole number is the likelier name of a unit than a measurement is.
    keys.sort(key=lambda key: (-len(key.distinct), not key.kind.is_categorical, not _is_label_like(key)))
    numeric = [f for f in features if not f.kind.is_categorical and f.distinct.ndim == 1]
    for key in keys[:_MOST_KEYS]:
        traits = [
            feature
            for feature in numeric
            if feature is not key
            and feature.n_values >= _LEAST_VALUES
            and is_constant_within(feature, key)
            and not _is_gentle_function(feature, key)
        ]
        if traits and evidence.differs_between(key):
            return Units(key, traits)
    return None


def _is_label_like(key: Feature) -> bool:
    return key.kind.is_categorical or bool((key.observed == key.observed.round()).all())


def _is_gentle_function(feature: Feature, key: Feature) -> bool:
    """Whether it is a numeric key in another form, such as its logarithm, its square or its month."""
    if key.kind.is_categorical:
        return False
    ranks = np.zeros(len(key.distinct))
    ranks[key.index] = feature.index
    # For unrelated values, von Neumann's ratio is near 2.
    return bool(np.mean(np.diff(ranks) ** 2) < 0.7 * ranks.var())
