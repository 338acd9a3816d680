"""Check a user's table once, and turn it into the arrays that every fit uses."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import pandas as pd

from itgam.arrays import Floats
from itgam.data.columns import Column, describe_columns
from itgam.data.products import Product, Source
from itgam.errors import InputError
from itgam.gam.adaptive.features import adapted, as_levels, assumptions
from itgam.gam.adaptive.leaks import wild_target
from itgam.gam.cautions import cautions, copies
from itgam.gam.response import Response
from itgam.gam.table import Feature, Table
from itgam.gam.terms import TermKind
from itgam.gam.terms.factor import Factor
from itgam.gam.terms.smooth import FIRST_K, Smooth

MAX_ROWS = 5_000_000
MAX_FEATURES = 1_000
MAX_BASIS_COLUMNS = 10_000
MAX_GIGABYTES = 12


@dataclass(frozen=True)
class Choices:
    """What the user has said of the columns, by name, and whether the terms are to adapt to them."""

    kinds: Mapping[str, TermKind] = field(default_factory=dict)
    keep_out: Collection[str] = ()
    forced: Collection[str] = ()
    is_adaptive: bool = False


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

    def frame(self, columns: Collection[Column]) -> pd.DataFrame:
        """Those of the columns that are features, at the table's rows."""
        values = {feature.name: feature.values for feature in self.table.features}
        decoded = {
            column.name: column.decode(values[column.name]) for column in columns if column.name in values
        }
        return pd.DataFrame(decoded, pd.RangeIndex(self.table.n_rows))

    def with_products(self, products: Mapping[Product, Floats]) -> "Training":
        """The same rows with more features, given by their values at the table's rows."""
        new = {product: values for product, values in products.items() if product.name not in self.sources}
        features = tuple(Feature.of(product.name, Smooth(), values) for product, values in new.items())
        if self.table.is_adaptive:
            evidence = self.table.evidence()
            features = tuple(adapted(f, Smooth(), p, evidence) for f, p in zip(features, new, strict=True))
        return replace(
            self,
            table=replace(self.table, features=self.table.features + features),
            sources=self.sources | {product.name: product for product in new},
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
    roles = {column.name: "is the offset" for column in (response.offset, response.exposure) if column}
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
        frame.drop(columns=list(left_out)),
        factors,
        keep={*choices.kinds, *choices.forced},
        keep_row_numbers=not choices.is_adaptive,
        target=target if target.ndim == 1 else target[:, 0],
    )
    if not columns:
        reasons = "; ".join(f"{name!r}: {why}" for name, why in list((left_out | unusable).items())[:10])
        raise InputError(f"No column can serve as a feature ({reasons}). Add one that varies.")
    features = tuple(Feature.of(c.name, _kind(c, choices.kinds), c.encode(frame)) for c in columns)
    _check_size(len(frame), len(features), sum(feature.width for feature in features))
    table = Table(features, target, weights, response.offsets(frame), response.family)
    table = table.without_copies().in_standard_order()
    sources: dict[str, Source] = {column.name: column for column in columns}
    training = Training(table, response, sources, left_out | unusable, n_dropped, copies(table, len(y)))
    if choices.is_adaptive:
        family = response.family
        is_exposed = family.has_mean and not (family.has_classes or family.is_robust or response.trials)
        wild = wild_target(y, target) if is_exposed else ()
        return _adapted(replace(training, cautions=training.cautions + wild), columns, choices)
    return replace(training, cautions=training.cautions + cautions(table))


def _adapted(training: Training, columns: list[Column], choices: Choices) -> Training:
    """The same rows, with each feature in the form that suits it."""
    evidence, sources, as_codes = training.table.evidence(), dict(training.sources), []
    features = {feature.name: feature for feature in training.table.features}
    for column in columns:
        feature = adapted(features[column.name], _kind(column, choices.kinds), column, evidence)
        if column.name not in choices.kinds and (levels := as_levels(feature, column, evidence)):
            feature, sources[column.name] = levels
            as_codes.append(column.name)
        features[column.name] = replace(feature, is_exempt=column.name in choices.forced)
    return replace(
        training,
        table=replace(training.table, features=tuple(features.values()), is_adaptive=True),
        sources=sources,
        assumptions=assumptions([features[column.name] for column in columns], sources, as_codes),
    )


def _kind(column: Column, kinds: Mapping[str, TermKind]) -> TermKind:
    holds_labels = column.kind == "category"
    kind = kinds.get(column.name, Factor() if holds_labels else Smooth())
    if holds_labels and not kind.is_categorical:
        raise InputError(
            f"Column {column.name!r} holds labels, so it cannot be {kind.name}. Make it numeric."
        )
    return kind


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
