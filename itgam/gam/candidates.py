"""From a table with a feature for each column to the features that a model may have."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from itgam.data.columns import Column
from itgam.data.sources import Source
from itgam.errors import InputError
from itgam.gam.adaptive.features import adapted, as_levels, assumptions
from itgam.gam.adaptive.repeats import is_constant_within, likely_units, units_note
from itgam.gam.dates import beside_season, date_parts
from itgam.gam.pairing import is_discrete, pair_of, paired
from itgam.gam.table import Feature, Table
from itgam.gam.terms import TermKind
from itgam.gam.terms.factor import Factor
from itgam.gam.terms.random_intercept import RandomIntercept
from itgam.gam.terms.smooth import Smooth

_MOST_CURVES = 30  # more cannot be told apart in a plot


@dataclass(frozen=True)
class Choices:
    """What the user has said of the columns, by name.

    Attributes
    ----------
    is_adaptive : bool
        Whether the terms are to adapt to their columns.
    is_selection : bool
        Whether features compete. If not, a pair takes the place of its two columns.
    """

    kinds: Mapping[str, TermKind] = field(default_factory=dict)
    keep_out: Collection[str] = ()
    forced: Collection[str] = ()
    is_adaptive: bool = False
    group: str | None = None
    pairs: Sequence[tuple[str, str]] = ()
    is_selection: bool = True

    @property
    def declared(self) -> set[str]:
        """The columns whose use the user has settled."""
        return {*self.kinds, *(name for pair in self.pairs for name in pair), *filter(None, [self.group])}

    def kind_of(self, column: Column) -> TermKind:
        if column.name == self.group:
            return RandomIntercept()
        holds_labels = column.kind == "category"
        kind = self.kinds.get(column.name, Factor() if holds_labels else Smooth())
        if holds_labels and not kind.is_categorical:
            raise InputError(
                f"Column {column.name!r} holds labels, so it cannot be {kind.name}. Make it numeric."
            )
        return kind


class Candidates:
    """The features of a table, each with its source, and sentences on what was assumed of them."""

    def __init__(self, table: Table, columns: list[Column], choices: Choices) -> None:
        self._table, self._columns, self._choices = table, {c.name: c for c in columns}, choices
        self._evidence = table.evidence()
        self._features = {feature.name: feature for feature in table.features}
        self.sources: dict[str, Source] = {}
        self.notes: list[str] = []
        self._count_units()
        as_codes = [column.name for column in columns if self._add_column(column)]
        for names in choices.pairs:
            self._add_pair(*names)
        for name in () if choices.is_selection else {name for pair in choices.pairs for name in pair}:
            del self._features[name], self.sources[name]
        if choices.is_adaptive:
            self.notes += assumptions([self._features[name] for name in self.sources], self.sources, as_codes)

    @property
    def table(self) -> Table:
        """The derived features come last, in an order that does not depend on the user's."""
        derived = sorted(self._features.keys() - self._columns.keys())
        names = [*(name for name in self._features if name in self._columns), *derived]
        features = tuple(self._features[name] for name in names)
        return replace(self._table, features=features, is_adaptive=self._choices.is_adaptive)

    def _count_units(self) -> None:
        """Mark the features that have one value for each unit. A unit's rows are one witness to those."""
        features, group = list(self._features.values()), self._choices.group
        if group is not None:
            key = self._features[group]
            traits = [f for f in features if f is not key and is_constant_within(f, key)]
        elif self._choices.is_adaptive and (units := likely_units(features, self._evidence)):
            key, traits = units.key, units.with_measured_key
            self.notes.append(units_note(units, list(self._columns)))
        else:
            return
        self._features |= {trait.name: replace(trait, n_units=len(key.distinct)) for trait in traits}

    def _add_column(self, column: Column) -> bool:
        """Settle a column's feature, and add those that it offers. Returns whether it was taken as labels."""
        choices, name = self._choices, column.name
        feature, levels, self.sources[name] = self._features[name], None, column
        if choices.is_adaptive and name != choices.group:
            feature = adapted(feature, choices.kind_of(column), column, self._evidence)
            if name not in choices.declared and (levels := as_levels(feature, column, self._evidence)):
                feature, self.sources[name] = levels
            if column.kind == "date":
                feature = self._add_date_parts(column, feature)
        is_exempt = name == choices.group or (choices.is_adaptive and name in choices.forced)
        self._features[name] = replace(feature, is_exempt=is_exempt)
        return levels is not None

    def _add_date_parts(self, column: Column, trend: Feature) -> Feature:
        """Offer a date's cycles, and return its trend as it must be beside them."""
        days = np.where(trend.index < len(trend.observed), trend.values, np.nan)
        for part, kind in date_parts(column, trend.observed).items():
            if part.name not in self._columns:
                feature = Feature.of(part.name, kind, part.of(days))
                self._add(part, adapted(feature, kind, part.as_column, self._evidence, finds_codes=False))
                trend = beside_season(trend, self._evidence) if part.is_season else trend
        return trend

    def _add_pair(self, *names: str) -> None:
        for name in names:
            if name not in self._columns or name == self._choices.group:
                raise InputError(f"{name!r} cannot be in a pair, since it is no feature. See left_out_.")
        first, second = sorted((self._features[name] for name in names), key=is_discrete)
        if is_discrete(first) or first is second:
            raise InputError(
                f"The pair {names} needs two columns, one of them numeric with three or more values."
            )
        if is_discrete(second) and len(second.observed) > _MOST_CURVES:
            raise InputError(
                f"{second.name!r} has {len(second.observed)} levels, and only {_MOST_CURVES} can have a "
                "curve. Group the rare levels."
            )
        pair = pair_of([(side, self._columns[side.name]) for side in (first, second)])
        values = pair.of([first.values, second.values])
        if min(len(np.unique(side)) for side in values[~np.isnan(values).any(axis=1)].T) < 2:
            raise InputError(f"The columns of the pair {names} do not vary in the rows that have both.")
        self._add(pair, paired(pair, first, second, self._evidence))

    def _add(self, source: Source, feature: Feature) -> None:
        self._features[source.name], self.sources[source.name] = feature, source
