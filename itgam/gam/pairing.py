"""The term for two columns that act together."""

from collections.abc import Sequence

from itgam.data.columns import Column
from itgam.data.sources import Pair
from itgam.gam.adaptive.evidence import Evidence
from itgam.gam.adaptive.features import adapted
from itgam.gam.table import Feature
from itgam.gam.terms.pairs import CurveByLevel, Surface


def is_discrete(feature: Feature) -> bool:
    return feature.kind.is_categorical or feature.n_values < 3


def pair_of(sides: Sequence[tuple[Feature, Column]]) -> Pair:
    """The source for two features, each with its column."""
    features, columns = zip(*sorted(sides, key=lambda side: is_discrete(side[0])), strict=True)
    return Pair(columns[0], columns[1], tuple(tuple(feature.codes.tolist()) for feature in features))


def paired(pair: Pair, first: Feature, second: Feature, evidence: Evidence) -> Feature:
    """A surface, or a curve for each level of a discrete second feature."""
    kind = CurveByLevel() if is_discrete(second) else Surface()
    feature = Feature.of(pair.name, kind, pair.of([first.values, second.values]))
    return adapted(feature, kind, pair, evidence, finds_codes=False)
