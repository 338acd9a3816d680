"""Choose the term that suits each column, once and before any fit, so that the screen and the bounds hold."""

from dataclasses import replace

import numpy as np

from itgam.data.columns import MAX_LEVELS, Column, label
from itgam.data.sources import Source, shown_value
from itgam.gam.adaptive.evidence import Evidence
from itgam.gam.adaptive.isolated import UNKNOWN_LABELS, isolated_values
from itgam.gam.novelty import counted_rows
from itgam.gam.table import Feature
from itgam.gam.terms import TermKind
from itgam.gam.terms.factor import Factor

_MOST_NAMED = 8


def adapted(
    feature: Feature, kind: TermKind, source: Source, evidence: Evidence, finds_codes: bool = True
) -> Feature:
    """The feature with its codes set apart, and with the form of `kind` that suits its values."""
    x = feature.observed
    if not finds_codes or kind.cycle:
        codes = x[:0]
    elif isinstance(source, Column) and source.kind == "category":
        codes = x[[bool(UNKNOWN_LABELS.fullmatch(source.levels[int(code)].strip())) for code in x]]
    else:
        codes = isolated_values(x, feature.observed_counts)
    if 0 < len(codes) < len(x) - 1:
        feature = replace(Feature.of(feature.name, kind, feature.values, codes), n_units=feature.n_units)
    kind = kind.adapted(feature, evidence) if len(feature.observed) > 1 else feature.kind
    return replace(feature, kind=kind, shrinks_apart=True)


def as_levels(feature: Feature, column: Column, evidence: Evidence) -> tuple[Feature, Column] | None:
    """A column of whole numbers as a category, if its effect jumps from value to value."""
    if (
        column.kind != "number"
        or feature.n_units
        or len(feature.distinct) > MAX_LEVELS
        or not evidence.jumps(feature)
    ):
        return None
    levels = np.sort(feature.distinct[np.isfinite(feature.distinct)])
    codes = np.where(np.isnan(feature.values), np.nan, np.searchsorted(levels, feature.values))
    category = Column(column.name, "category", tuple(map(label, levels)))
    return adapted(Feature.of(feature.name, Factor(), codes), Factor(), category, evidence), category


def assumptions(features: list[Feature], sources: dict[str, Source], as_codes: list[str]) -> tuple[str, ...]:
    """Sentences on the isolated values, and on the columns of numbers that were taken `as_codes`."""
    isolated = [
        f"{shown_value(sources[feature.name], code)} in {feature.name} ({counted_rows(count)})"
        for feature in features
        if not feature.kind.is_categorical
        for code, count in zip(feature.codes, feature.counts[len(feature.observed) :], strict=False)
    ]
    sentences = []
    if isolated:
        sentences.append(
            f"An isolated value has an effect of its own, apart from the curve: {_listed(isolated)}."
        )
    if as_codes:
        sentences.append(
            f"The whole numbers in {_listed(as_codes)} were taken as labels, because their effect jumps from "
            "value to value. Give the kind 'smooth' to a column that measures an amount."
        )
    return tuple(sentences)


def _listed(items: list[str]) -> str:
    more = len(items) - _MOST_NAMED
    return ", ".join(items) if more <= 1 else f"{', '.join(items[:_MOST_NAMED])} and {more} more"
