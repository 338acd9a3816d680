"""Check a user's table once, and turn it into the arrays that every fit uses."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import pandas as pd

from itgam.arrays import Floats
from itgam.data.columns import Column, describe_column, describe_columns
from itgam.data.sources import Derived, Pair, Source
from itgam.errors import InputError
from itgam.gam.adaptive.evidence import Evidence
from itgam.gam.adaptive.features import adapted
from itgam.gam.adaptive.leaks import wild_target
from itgam.gam.candidates import Candidates, Choices
from itgam.gam.cautions import cautions, copies
from itgam.gam.pairing import paired
from itgam.gam.response import Response
from itgam.gam.table import Feature, Table
from itgam.gam.terms.smooth import FIRST_K, Smooth

MAX_ROWS = 5_000_000
MAX_FEATURES = 1_000
MAX_GROUPS = 3_000
MAX_BASIS_COLUMNS = 10_000
MAX_GIGABYTES = 12


@dataclass(frozen=True, eq=False)
class Training:
    """The training rows, encoded.

    Attributes
    ----------
    table : Table
    response : Response
    sources : dict
        Where each feature of the table comes from, in the user's order of columns.
    left_out : dict
        Why each other column is no feature.
    n_dropped : int
        Rows left out for having no target.
    cautions : tuple of str
        Sentences about features that no GAM handles well.
    assumptions : tuple of str
        Sentences on what was assumed of the table.
    """

    table: Table
    response: Response
    sources: dict[str, Source]
    left_out: dict[str, str]
    n_dropped: int
    cautions: tuple[str, ...]
    assumptions: tuple[str, ...] = ()

    def with_derived(self, sources: Iterable[Derived]) -> "Training":
        """The same rows with more features, made of the table's own."""
        new, evidence = {source.name: source for source in sources}, self.table.evidence()
        features = tuple(self._derived(source, evidence) for source in new.values())
        table = replace(self.table, features=self.table.features + features)
        return replace(self, table=table, sources=self.sources | new)

    def _derived(self, source: Derived, evidence: Evidence) -> Feature:
        by_name = {feature.name: feature for feature in self.table.features}
        if isinstance(source, Pair):
            return paired(source, by_name[source.first.name], by_name[source.second.name], evidence)
        values = source.combine({column.name: by_name[column.name].values for column in source.columns})
        feature = Feature.of(source.name, Smooth(), values)
        return (
            adapted(feature, Smooth(), source, evidence, finds_codes=False)
            if self.table.is_adaptive
            else feature
        )


def encode_training(
    frame: pd.DataFrame,
    y: pd.Series,
    weights: Floats,
    n_dropped: int,
    response: Response,
    choices: Choices,
) -> Training:
    """Encode rows that all have a target and a weight above zero. `n_dropped` others had no target."""
    offsets = {"is the offset": response.offset, "is the exposure": response.exposure}
    roles = {column.name: role for role, column in offsets.items() if column}
    left_out = dict.fromkeys(choices.keep_out, "kept out") | roles
    left_out |= {response.trials.name: "counts the trials"} if response.trials else {}
    _check_size(len(frame), frame.shape[1] - len(left_out), 0)
    if len(y) < 3:
        raise InputError(
            f"Only {len(y)} sample(s) have a value for the target {y.name!r}. A GAM needs more rows."
        )
    target = response.encode(y)
    response.family.check_target(str(y.name), target)
    factors = [name for name, kind in choices.kinds.items() if kind.is_categorical]
    columns, unusable = describe_columns(
        frame.drop(columns=[*left_out, *filter(None, [choices.group])]),
        factors,
        keep={*choices.declared, *choices.forced},
        keep_row_numbers=not choices.is_adaptive,
        target=target if target.ndim == 1 else target[:, 0],
    )
    if not columns:
        reasons = "; ".join(f"{name!r}: {why}" for name, why in list((left_out | unusable).items())[:10])
        raise InputError(f"No column can serve as a feature ({reasons}). Add one that varies.")
    if choices.group:
        columns.append(_group_column(frame, choices.group))
    features = tuple(Feature.of(c.name, choices.kind_of(c), c.encode(frame)) for c in columns)
    _check_size(len(frame), len(features), sum(feature.width for feature in features))
    table = Table(features, target, weights, response.offsets(frame), response.family)
    table = table.without_copies().in_standard_order()
    candidates, family = Candidates(table, columns, choices), response.family
    left_out |= unusable | {c.name: "is part of a pair" for c in columns if c.name not in candidates.sources}
    warnings = copies(table, len(y))
    if not choices.is_adaptive:
        warnings += cautions(table)
    elif family.has_mean and not (family.has_classes or family.is_robust or response.trials):
        warnings += wild_target(y, target)
    _check_fitter(candidates.table)
    notes = tuple(candidates.notes)
    return Training(candidates.table, response, candidates.sources, left_out, n_dropped, warnings, notes)


def _check_fitter(table: Table) -> None:
    """Refuse what mgcv cannot fit."""
    for feature in table.features:
        if feature.kind.direction and not table.family.takes_constraints:
            raise InputError(
                f"{feature.name!r} cannot be {feature.kind.name}, because mgcv's scasm does not fit the "
                f"{table.family.name} family. Make it linear, which is monotone too."
            )


def _group_column(frame: pd.DataFrame, name: str) -> Column:
    column = describe_column(frame, name, "category")
    if not 2 <= len(column.levels) < len(frame):
        raise InputError(
            f"{name!r} has {len(column.levels):,} groups in {len(frame):,} rows. There must be two or "
            "more, and some must have several rows."
        )
    if len(column.levels) > MAX_GROUPS:
        raise InputError(
            f"{name!r} has {len(column.levels):,} groups, and the limit is {MAX_GROUPS:,}. Sample them."
        )
    return column


def _check_size(n_rows: int, n_features: int, n_columns: int) -> None:
    """Refuse a table that is past a limit. Before the columns are known, each counts as a smooth."""
    width = n_columns or n_features * (FIRST_K - 1)
    gigabytes = 8e-9 * (n_rows * width + 4 * width**2)
    for amount, limit, what in (
        (n_rows, MAX_ROWS, "rows"),
        (n_features, MAX_FEATURES, "features"),
        (n_columns, MAX_BASIS_COLUMNS, "basis columns (9 for a smooth, and 1 for each level of a factor)"),
        (int(gigabytes) if n_columns else 0, MAX_GIGABYTES, "GB of bases"),
    ):
        if amount > limit:
            raise InputError(
                f"The table has {amount:,} {what}, and the limit is {limit:,}. Each worker would need about "
                f"{gigabytes:,.1f} GB. Sample the rows, leave out columns, or group rare levels."
            )
