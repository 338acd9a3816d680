"""Recorded and simulated searches, and fits on several threads."""

from contextlib import closing

import pytest

from itgam.cluster.jobs import run_all
from itgam.gam.fitting import fit_job
from itgam.replicate import Study
from itgam.replicate.credit_search import recorded, simulated
from itgam.replicate.scaling import _fit_on_threads
from itgam.replicate.searches import open_scorer
from itgam.selection.checkpoint import Checkpoint
from itgam.selection.search.harmony import Harmony
from tests.tables import mixed

STUDY, SMALL = Study(verbose=False), Harmony(population=6, generations=2, restarts=2)


def test_a_record_has_each_fit_once_and_no_clock_after_resuming(tmp_path):
    records = []
    for _ in range(2):
        with (
            closing(Checkpoint(tmp_path / "fits", "")) as saved,
            open_scorer(STUDY, *mixed(), saved) as scorer,
        ):
            records.append(recorded(scorer, SMALL, 0))
            assert sorted(records[-1]["subset"]) == sorted(set(scorer.fitter.fits) - {()})
    first, resumed = records
    assert scorer.fitter.n_fits == 0
    assert first["clock"].is_monotonic_increasing and resumed["clock"].isna().all()
    assert first.drop(columns="clock").equals(resumed.drop(columns="clock"))
    # On a Gaussian target the stand-in lacks only the penalty.
    assert first["stand_in"].to_numpy() == pytest.approx(first["score"].to_numpy(), abs=0.03)


def test_a_simulated_run_returns_a_true_score_and_learns_nothing_from_others():
    with open_scorer(STUDY, *mixed()) as scorer:
        runs = simulated(scorer, SMALL, range(4))
        real = [recorded(scorer, SMALL, seed).query("admissible")["score"].max() for seed in range(4)]
    assert runs["score"].tolist() == real and len(set(real)) > 1


def test_threads_change_no_fit():
    with open_scorer(STUDY, *mixed("binomial")) as scorer:
        fitter = scorer.fitter
        jobs = [fit_job(fitter.table, (0, 1, 2), *counts) for counts in [(2, 1), (1, 2)]]
        deviances = [fit.deviance for fit in run_all(fitter.pool, _fit_on_threads, jobs)]
        assert deviances == pytest.approx([fitter.fit([(0, 1, 2)])[0].deviance] * 2)
