"""A scheduler and workers that someone else started."""

import json
import os
import pickle
import signal
import subprocess
import sys
import time

import pytest
from distributed import Client
from sklearn.base import clone

from itgam import GAMRegressor, HGHSRegressor
from itgam.cluster import health
from itgam.cluster.jobs import Job, run_all
from itgam.errors import SetupError
from itgam.gam.workers import open_pool
from itgam.selection.fitter import Fitter
from tests.tables import mixed

X, y = mixed()


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self._start("scheduler", "--port=0", "--scheduler-file=scheduler.json")
        while not (folder / "scheduler.json").exists() or not (folder / "scheduler.json").read_text():
            assert self.processes[0].poll() is None
            time.sleep(0.05)
        self.address = json.loads((folder / "scheduler.json").read_text())["address"]
        self.client = Client(self.address, set_as_default=False)

    def add_worker(self, *options, **environment):
        count = len(self.client.nthreads())
        self._start("worker", self.address, "--no-nanny", "--nthreads=2", *options, **environment)
        while len(self.client.nthreads()) == count:  # wait_for_workers would not count one that is paused
            assert self.processes[-1].poll() is None
            time.sleep(0.05)

    def _start(self, *arguments, **environment):
        loopback = ["--host=127.0.0.1", "--dashboard-address=127.0.0.1:0", "--no-dashboard"]
        command = [sys.executable, "-m", "dask", *arguments, *loopback]
        self.processes.append(
            subprocess.Popen(
                command, cwd=self.folder, env=os.environ | environment, stderr=subprocess.DEVNULL
            )
        )


@pytest.fixture
def cluster(tmp_path):
    cluster = Cluster(tmp_path)
    yield cluster
    cluster.client.close()
    for process in cluster.processes:
        process.kill()
        process.wait()


def test_two_workers_one_of_them_late_give_the_local_answer(cluster, monkeypatch):
    # The default search makes so few and such short fits that one worker may well take them all.
    expected, fit = HGHSRegressor(search="dissertation").fit(X, y), Fitter.fit

    def join_then_fit(self, subsets):
        if len(self.fits) == 1 and len(cluster.processes) == 2:
            cluster.add_worker()
        return fit(self, subsets)

    cluster.add_worker()
    monkeypatch.setattr(Fitter, "fit", join_then_fit)
    model = HGHSRegressor(search="dissertation", client=cluster.address).fit(X, y)
    assert model.candidates_.score.tolist() == pytest.approx(expected.candidates_.score.tolist(), abs=1e-9)
    assert (model.selected_features_, model.certified_) == (expected.selected_features_, True)
    done = cluster.client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(done) == 2 and min(done.values()) > 0
    assert not any(cluster.client.run(lambda: len(sys.modules["itgam.cluster.worker"]._shared)).values())

    twin = clone(GAMRegressor(client=cluster.client))
    assert twin.client is cluster.client
    assert pickle.loads(pickle.dumps(twin.fit(X, y))).client == cluster.address
    assert cluster.client.status == "running"


def test_a_worker_without_r_or_with_another_itgam(cluster):
    cluster.add_worker(R_HOME=str(cluster.folder / "nowhere"))
    with pytest.raises(SetupError, match=r"worker at tcp://127\.0\.0\.1.*R is not there"):
        GAMRegressor(client=cluster.client).fit(X, y)
    cluster.client.run(lambda: setattr(__import__("itgam"), "__version__", "0.0.1"))
    with pytest.raises(SetupError, match=r"has itgam 0\.0\.1"):
        GAMRegressor(client=cluster.client).fit(X, y)


def test_a_worker_without_itgam(cluster):
    cluster.add_worker()
    cluster.client.run(lambda: sys.modules.update(itgam=None))
    with pytest.raises(SetupError, match="has no itgam"):
        GAMRegressor(client=cluster.client).fit(X, y)


def test_workers_paused_for_memory_and_a_lost_scheduler_are_errors(cluster, monkeypatch):
    monkeypatch.setattr(health, "_PAUSED_SECONDS", 1)
    cluster.add_worker("--memory-limit=20MiB")
    with pytest.raises(SetupError, match=r"lack of memory.* limit of 20\.00 MiB"):
        GAMRegressor(client=cluster.client).fit(X, y)
    with pytest.raises(SetupError, match="scheduler"), open_pool(cluster.address) as pool:
        cluster.processes[0].kill()
        run_all(pool, print, [Job("test", (), 1)])


@pytest.mark.parametrize("fault", ["frozen", "paused"])
def test_a_stuck_worker_without_a_nanny_gives_way_to_a_healthy_one(cluster, monkeypatch, fault):
    def pause_the_first(_, first):
        from distributed import get_worker
        from distributed.core import Status

        if os.getpid() == first:
            worker = get_worker()
            worker.loop.add_callback(setattr, worker, "status", Status.paused)
            time.sleep(0.1)
        return os.getpid()

    monkeypatch.setattr(health, "_PAUSED_SECONDS", 1)
    monkeypatch.setattr(health, "_LEAST_SILENT_SECONDS", 0)
    cluster.add_worker("--memory-limit=0")
    cluster.add_worker()
    _, stuck, healthy = cluster.processes
    if fault == "frozen":
        stuck.send_signal(signal.SIGSTOP)
    with open_pool(cluster.client, timeout=3) as pool:
        pids = run_all(pool, pause_the_first, [Job("test", (stuck.pid,), 1)] * 8)
    assert pids.count(healthy.pid) >= 6


def test_r_never_runs_in_the_users_process():
    options = {
        "processes": False,
        "n_workers": 1,
        "dashboard_address": "127.0.0.1:0",
        "set_as_default": False,
    }
    with (
        Client(host="127.0.0.1", protocol="tcp", **options) as client,
        pytest.raises(SetupError, match="processes=True"),
    ):
        GAMRegressor(client=client).fit(X, y)
