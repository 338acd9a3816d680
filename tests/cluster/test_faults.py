"""Workers that are killed, crash or hang, and runs that are cut short."""

import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import dask
import pytest

from itgam import HGHSRegressor, InputError
from itgam.cluster import health
from itgam.cluster.jobs import Job, Lost, run_all
from itgam.cluster.local import local_client
from itgam.gam.workers import open_pool
from itgam.progress import progress_bar
from itgam.rbridge import session
from itgam.selection import fitter
from itgam.selection.checkpoint import Checkpoint
from tests.tables import TRUE_FEATURES, mixed

X, y = mixed()


def misbehave(_, how):
    def in_r(code):
        session._r_thread.submit(lambda: session._rinterface().evalr(code)).result()

    if how == "crash":
        in_r("tools::pskill(Sys.getpid(), tools::SIGKILL)")
    if how == "hang":
        in_r("repeat {}")
    return how


def test_a_crash_and_a_hang_in_r_cost_only_their_own_jobs():
    jobs = [Job("test", (how,), 0.001) for how in ["fine"] * 10 + ["crash", "hang"] + ["fine"] * 10]
    with open_pool(timeout=1) as pool:
        results = dict(pool.run(misbehave, jobs))
    assert [results[i] for i in range(22)] == ["fine"] * 10 + [Lost(), Lost()] + ["fine"] * 10


def test_a_worker_that_crashes_comes_back_however_late():
    client = local_client(2)
    client.wait_for_workers(2)
    with dask.config.set({"distributed.deploy.lost-worker-timeout": "1ms"}), open_pool(n_jobs=2) as pool:
        assert list(pool.run(misbehave, [Job("test", ("crash",), 1)])) == [(0, Lost())]
    client.wait_for_workers(2, timeout=60)
    assert len(client.cluster.workers) == 2


def test_a_job_sent_just_after_every_worker_has_died_goes_to_a_new_one():
    with open_pool(n_jobs=2) as pool:
        pool.share("table")
        assert run_all(pool, count_calls, [Job("test", (), 1)])
        dead = set(local_client(2).run(os.getpid).values())
        for pid in dead:
            os.kill(pid, signal.SIGKILL)
        ((pid, _),) = run_all(pool, count_calls, [Job("test", (), 1)])
    assert pid not in dead


def count_calls(data, seconds=0):
    time.sleep(seconds)
    if isinstance(data, list):
        data.append(None)
    return os.getpid(), len(data)


def test_each_worker_keeps_one_copy_of_the_data_until_the_run_ends():
    client = local_client(2)
    client.wait_for_workers(2)
    with open_pool(n_jobs=2) as pool:
        pool.share([])
        calls = [call for _ in range(5) for call in run_all(pool, count_calls, [Job("test", (0.01,), 1)] * 4)]
    for pid in {pid for pid, _ in calls}:
        counts = sorted(count for other, count in calls if other == pid)
        assert counts == list(range(1, len(counts) + 1))
    for _ in range(100):
        if not client.cluster.scheduler.tasks:
            break
        time.sleep(0.1)
    assert not client.cluster.scheduler.tasks


def test_a_frozen_worker_is_replaced(monkeypatch):
    monkeypatch.setattr(health, "_LEAST_SILENT_SECONDS", 0)
    client = local_client(2)
    client.wait_for_workers(2)
    with open_pool(n_jobs=2, timeout=3) as pool:
        pool.share("table")
        ((frozen, _),) = run_all(pool, count_calls, [Job("test", (), 1)])  # the only one that has the data
        os.kill(frozen, signal.SIGSTOP)
        calls = run_all(pool, count_calls, [Job("test", (), 1)] * 4)
    assert [length for pid, length in calls if pid != frozen] == [5] * 4
    client.wait_for_workers(2, timeout=60)


def test_a_thread_that_asks_for_other_workers_does_not_close_those_in_use():
    def other_run():
        with open_pool(n_jobs=1) as pool:
            return run_all(pool, misbehave, [Job("test", ("other",), 1)])

    with open_pool(n_jobs=2) as pool, ThreadPoolExecutor(1) as thread:
        other = thread.submit(other_run)
        assert run_all(pool, misbehave, [Job("test", ("during",), 1)]) == ["during"]
        assert other.result() == ["other"]
        assert run_all(pool, misbehave, [Job("test", ("after",), 1)]) == ["after"]


@pytest.mark.parametrize("verbose", [False, True])
def test_a_progress_bar_leaves_no_thread(verbose):
    before = set(threading.enumerate())
    with progress_bar(verbose, "Selecting", "fits") as bar:
        bar.update()
    assert set(threading.enumerate()) <= before


def note_the_call(_, path):
    with open(path, "a") as file:
        file.write("called\n")
    return path.name


def test_an_anticipated_job_runs_once_and_an_unwanted_one_does_no_harm(tmp_path):
    early, other = (Job("note", (tmp_path / name,), 1) for name in ("early", "other"))
    local_client(2).wait_for_workers(2)
    with open_pool(n_jobs=2) as pool:
        pool.anticipate(note_the_call, [Job("fails", (tmp_path / "no" / "folder",), 1), early])
        for _ in range(600):  # it has to begin without being asked for
            if (tmp_path / "early").exists():
                break
            time.sleep(0.1)
        assert (tmp_path / "early").exists()
        assert run_all(pool, note_the_call, [other, early]) == ["other", "early"]
        pool.anticipate(misbehave, [Job("test", ("crash",), 1)])
        assert run_all(pool, misbehave, [Job("test", ("fine",), 1)] * 4) == ["fine"] * 4
    assert (tmp_path / "early").read_text() == "called\n"


def test_a_killed_worker_changes_nothing(monkeypatch):
    expected, fit, killed = HGHSRegressor().fit(X, y), fitter.Fitter.fit, []

    def kill_then_fit(self, subsets):
        if len(self.fits) >= 2 and not killed:
            pids = local_client(-1).run(os.getpid).values()
            self._on_fit = lambda: killed or [killed.append(os.kill(pid, signal.SIGKILL)) for pid in pids]
        return fit(self, subsets)

    monkeypatch.setattr(fitter.Fitter, "fit", kill_then_fit)
    model = HGHSRegressor().fit(X, y)
    assert killed and model.certified_
    assert model.candidates_.equals(expected.candidates_)


@pytest.mark.parametrize(("fatal", "certified"), [({"wave"}, True), (set(TRUE_FEATURES), False)])
def test_a_lost_subset_voids_the_certificate_unless_its_bound_rules_it_out(monkeypatch, fatal, certified):
    def fit_or_crash(design, subset, fit=fitter.fit_subset):
        return os._exit(1) if set(design.table.names(subset)) == fatal else fit(design, subset)

    monkeypatch.setattr(fitter, "fit_subset", fit_or_crash)
    model = HGHSRegressor().fit(X, y)
    lost = model.candidates_[model.candidates_.reason.str.contains("R crashed")]
    assert [set(features) for features in lost.features] == [fatal]
    assert model.certified_ == certified
    assert "could not be fitted" in model.summary()


def test_a_checkpoint_resumes_only_the_same_run(tmp_path, monkeypatch):
    path, put, count = tmp_path / "fits.sqlite", Checkpoint.put, iter(range(99))
    expected = HGHSRegressor().fit(X, y)

    def put_then_stop(self, table, fit):
        put(self, table, fit)
        if next(count) == 3:
            raise TimeoutError

    with monkeypatch.context() as patch, pytest.raises(TimeoutError):
        patch.setattr(Checkpoint, "put", put_then_stop)
        HGHSRegressor(checkpoint=path).fit(X, y)
    resumed = HGHSRegressor(checkpoint=path).fit(X, y)
    assert resumed.n_fits_ == expected.n_fits_ - 4
    assert resumed.candidates_.equals(expected.candidates_)
    assert HGHSRegressor(checkpoint=path).fit(X, y).n_fits_ == 0
    for changed in (
        HGHSRegressor(checkpoint=path).fit(X, y.mask(y.index == 0, 0)),
        HGHSRegressor(checkpoint=path).fit(X, y, sample_weight=2),
        HGHSRegressor(checkpoint=path, max_k=8).fit(X, y),
        HGHSRegressor(checkpoint=path, alpha=0.01).fit(X, y),
    ):
        assert changed.n_fits_ == len(changed.candidates_)


def test_another_file_is_not_taken_for_a_checkpoint(tmp_path):
    path = tmp_path / "data.csv"
    X.to_csv(path)
    with pytest.raises(InputError, match="cannot serve as a checkpoint"):
        HGHSRegressor(checkpoint=path).fit(X, y)
    assert path.read_text() == X.to_csv()
