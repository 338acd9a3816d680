"""The contract that every kind of term keeps."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from itgam.cluster.jobs import Job, run_all
from itgam.data.columns import Column
from itgam.data.sources import Pair
from itgam.gam.adaptive.evidence import Evidence
from itgam.gam.adaptive.features import adapted
from itgam.gam.design import Design
from itgam.gam.families import get_family
from itgam.gam.fitting import fit_subset
from itgam.gam.table import Feature, Table
from itgam.gam.terms import KINDS
from itgam.gam.terms.base import TermKind
from itgam.gam.terms.pairs import CurveByLevel, Surface
from itgam.gam.terms.random_intercept import RandomIntercept
from itgam.gam.workers import open_pool
from itgam.records.codec import decode, encode

N = 300


def kinds_below(base):
    for kind in base.__subclasses__():
        yield from [kind] * kind.__module__.startswith("itgam.")
        yield from kinds_below(kind)


# Each kind that users can ask for, as it stands and as it adapts to a few or to many values.
CASES = [
    (name, n_values, has_gaps)
    for name in KINDS
    for n_values in (None, 6, 40)
    for has_gaps in (False, True)
    if n_values != 6 or KINDS[name].is_categorical
]


def feature_of(name, n_values, has_gaps):
    rng, kind = np.random.default_rng(0), KINDS[name].from_arguments("x", *KINDS[name].example_arguments)
    x = rng.integers(0, n_values or 6, N).astype(float) if kind.is_categorical else rng.gamma(1, size=N)
    x[: 30 * has_gaps], x[30 : 40 * has_gaps * bool(n_values)] = np.nan, -999
    feature = Feature.of("x", kind, x)
    evidence = Evidence(np.zeros(N), np.ones(N))
    return adapted(feature, kind, Column("x", "number"), evidence) if n_values else feature


def other_feature(name, has_gaps):
    """The kinds that ``groups`` and ``pairs`` give."""
    rng = np.random.default_rng(0)
    x, levels = rng.gamma(1, size=(N, 2)), rng.integers(0, 3, N).astype(float)
    x[: 30 * has_gaps, 0] = levels[: 30 * has_gaps] = np.nan
    kind, values = {
        "random": (RandomIntercept(), levels),
        "surface": (Surface(), x),
        "curves": (CurveByLevel(), np.c_[x[:, 0], levels]),
    }[name]
    return Feature.of("x", kind, values)


FEATURES = {str(case): feature_of(*case) for case in CASES}
FEATURES |= {
    f"{name} {gaps}": other_feature(name, gaps) for name in ("random", "surface", "curves") for gaps in (0, 1)
}


def test_every_kind_is_tried():
    tried = {type(feature.kind) for feature in FEATURES.values()}
    assert tried == {kind for kind in kinds_below(TermKind) if hasattr(kind, "name")}


def built(_, feature):
    """Its bases from the first size to the largest, and its fit to noise."""
    y = np.random.default_rng(1).normal(size=N)
    design = Design(Table((feature,), y, np.ones(N), np.zeros(N), get_family("gaussian")))
    sizes = sorted({design.first_k(0), design.largest_k(0)})
    return {k: design.basis(0, k) for k in sizes}, fit_subset(design, (0,))


@pytest.fixture(scope="module", params=FEATURES)
def term(request):
    feature = FEATURES[request.param]
    with open_pool() as pool:
        ((bases, fit),) = run_all(pool, built, [Job("term", (feature,), 1)])
    return feature, bases, fit


def test_its_columns_are_centred_independent_and_as_many_as_it_said(term):
    feature, bases, _ = term
    for k, basis in bases.items():
        columns = basis(feature.values)
        assert columns.shape == (N, feature.kind.width(feature, k))
        assert_allclose(columns.mean(axis=0), 0, atol=1e-8)
        assert np.linalg.matrix_rank(columns) == basis.width


def test_a_larger_basis_spans_a_smaller_one(term):
    feature, bases, _ = term
    small, large = (bases[k](feature.values) for k in (min(bases), max(bases)))
    assert_allclose(large @ np.linalg.lstsq(large, small)[0], small, atol=1e-5)


def test_its_penalties_have_the_rank_that_mgcv_is_told(term):
    for basis in term[1].values():
        for penalty in basis.penalties:
            values = np.linalg.eigvalsh(penalty.matrix)
            assert values[0] > -1e-10 * values[-1]
            assert np.sum(values > 1e-11 * values[-1]) == penalty.rank


def test_no_fit_has_less_than_its_least_edf(term):
    feature, bases, fit = term
    assert not fit.failure
    assert fit.edfs[0] >= feature.kind.least_edf(feature, bases[min(bases)]) - 1e-6


def test_it_predicts_on_its_grid_and_after_storage(term):
    feature, bases, _ = term
    basis, arrays = bases[min(bases)], []
    grid, coefficients = feature.kind.grid(basis, 20), np.arange(1.0, basis.width + 1)
    source = Column("x", "number")
    source = Pair(source, source) if feature.kind.n_columns > 1 else source
    assert len(feature.kind.positions(source, basis, grid)["level"]) == len(grid)
    assert_allclose(basis.effect(coefficients, grid), basis(grid) @ coefficients, atol=1e-9, equal_nan=False)
    data = encode((feature.kind, basis), lambda array: arrays.append(array) or len(arrays) - 1)
    kind, loaded = decode(data, arrays.__getitem__)
    assert type(kind) is type(feature.kind)
    assert_allclose(loaded(feature.values), basis(feature.values), equal_nan=False)
