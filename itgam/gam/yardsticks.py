"""Models that are fitted only to be scored beside a GAM, so they get none of its checks."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from itgam.arrays import Bools, Floats
from itgam.cluster.jobs import Pool, run_all
from itgam.data.columns import Column
from itgam.data.sources import Pair, Source
from itgam.data.symbolic import is_derived
from itgam.gam.basis import Basis
from itgam.gam.design import Design
from itgam.gam.encoding import Training
from itgam.gam.fitting import Attempts, fit_job
from itgam.gam.response import Response
from itgam.gam.table import Feature
from itgam.gam.terms.factor import Factor
from itgam.gam.terms.linear import Linear

_CYCLE_MAX_K = 12  # about the sines and cosines, or the months, that a linear model would be given


@dataclass(frozen=True, eq=False)
class Yardstick:
    """A `itgam.gam.evaluation.Predictor`. Each term is a source, its basis and its coefficients."""

    response: Response
    intercept: Floats
    terms: list[tuple[Source, Basis, Floats]]

    @property
    def columns(self) -> list[Column]:
        return self.response.needed_with(source for source, _, _ in self.terms)

    def covers(self, frame: pd.DataFrame) -> Bools:
        return np.ones(len(frame), dtype=bool)

    def linear_predictor(self, frame: pd.DataFrame) -> Floats:
        eta = np.add.outer(self.response.offsets(frame, allow_unexposed=True), self.intercept)
        for source, basis, coefficients in self.terms:
            eta += np.nan_to_num(basis.effect(coefficients, source.encode(frame, strict=False)))
        return eta


@dataclass(frozen=True)
class _Side:
    """One column of a pair, with the pair's gaps."""

    pair: Pair
    position: int

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.pair.columns

    def encode(self, frame: pd.DataFrame, strict: bool = True) -> Floats:
        return self.pair.encode(frame, strict)[:, self.position]


def linear_model(training: Training, pool: Pool) -> Yardstick:
    """A line for each numeric column and an effect for each level. A cycle, which has no line, is kept."""
    features: dict[str, Feature] = {}
    sources: dict[str, Any] = dict(training.sources)
    for feature in training.table.features:
        source = sources[feature.name]
        if isinstance(source, Pair):
            for position, column in enumerate(source.columns):
                if column.name not in sources:
                    kind = Factor() if column.kind == "category" else Linear()
                    side = Feature.of(column.name, kind, feature.values[:, position])
                    features[column.name], sources[column.name] = side, _Side(source, position)
        elif not is_derived(source):
            is_straightened = feature.kind.is_curved and not feature.kind.cycle
            features[feature.name] = (
                replace(feature, kind=Linear().suited_to(feature)) if is_straightened else feature
            )
    return _fitted(replace(training, sources=sources), list(features.values()), _CYCLE_MAX_K, pool)


def gam_of(training: Training, names: Collection[str], max_k: int, pool: Pool) -> Yardstick:
    """The GAM of some of the features."""
    return _fitted(training, [f for f in training.table.features if f.name in names], max_k, pool)


def _fitted(training: Training, features: list[Feature], max_k: int, pool: Pool) -> Yardstick:
    design = Design(replace(training.table, features=tuple(features)), max_k).within_rows()
    design.distribute(pool)
    job = fit_job(design.table, tuple(range(len(features))))
    ((coefficients, shape, bases),) = run_all(pool, _fit, [job])
    start, terms = 1, []
    for feature, basis in zip(features, bases, strict=True):
        terms.append((training.sources[feature.name], basis, coefficients[start : start + basis.width]))
        start += basis.width
    family = training.response.family.at_shape(shape)
    return Yardstick(replace(training.response, family=family), coefficients[0], terms)


def _fit(design: Design, subset: tuple[int, ...]) -> tuple[Floats, Floats, list[Basis]]:
    """This runs on a worker."""
    ks, fit = Attempts(design, subset).estimates()
    return fit.coefficients, fit.shape, [design.basis(j, k) for j, k in ks.items()]
