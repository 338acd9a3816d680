"""The local Dask cluster: started on first use, reused between fits, closed at exit."""

import atexit
import logging
import multiprocessing
import os
import signal
import tempfile
import threading
from contextlib import ExitStack, closing, suppress
from typing import Any, ClassVar

import dask
import joblib
from distributed import Client, LocalCluster, Nanny
from distributed.deploy import Cluster
from distributed.system import MEMORY_LIMIT

_WORKER_BYTES = 2**30
_LOOPBACK = "127.0.0.1"
# Unlike spawn, joblib's start method does not rerun a script that has no __main__ guard.
_START_METHOD = {"distributed.worker.multiprocessing-method": "loky"}
_SETTINGS = {
    # A task that crashes R is not passed from worker to worker; the pool decides on retries.
    "distributed.scheduler.allowed-failures": 0,
    "distributed.scheduler.work-stealing": False,
    "distributed.worker.profile.enabled": False,
    # Dask's default makes malloc hand back, and then fault in again, every matrix that R allocates.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": 2**27,
    "distributed.nanny.pre-spawn-environ.MALLOC_MMAP_THRESHOLD_": 2**25,
}

_lock = threading.RLock()
_resources = ExitStack()
_client: Any = None


class _Nanny(Nanny):
    """A nanny that leaves the user's environment as it was, and does not wait for R when closing."""

    _starting = 0
    _before: ClassVar[dict[str, str | None]] = {}

    async def instantiate(self) -> Any:
        # Dask passes thread limits to a worker by writing them into this process's environment.
        if _Nanny._starting == 0:
            _Nanny._before = {
                name: os.environ.get(name) for name in (*self.pre_spawn_env, "__DASK_PARENT_PID")
            }
        _Nanny._starting += 1
        try:
            return await super().instantiate()
        finally:
            _Nanny._starting -= 1
            if _Nanny._starting == 0:
                for name, value in _Nanny._before.items():
                    os.environ.pop(name, None)
                    os.environ.update({} if value is None else {name: value})

    async def kill(self, timeout: float = 5, reason: str = "nanny-kill") -> None:
        # A worker holds nothing worth saving, and one that is inside R would not stop when asked.
        if self.pid is not None and self.process is not None and self.process.is_alive():
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGTERM)
        await super().kill(timeout, reason)


class _Cluster(LocalCluster):
    """A cluster that never gives a worker up, because its nanny always brings it back."""

    def _update_worker_status(self, op: str, msg: Any) -> None:
        # LocalCluster closes, for good, a worker that has crashed and is down again 15 seconds later.
        Cluster._update_worker_status(self, op, msg)


def local_client(n_jobs: int | None) -> Any:
    """The client of the local cluster, with `n_jobs` workers."""
    global _client
    count = _worker_count(n_jobs)
    with _lock:
        if _client is None or _client.status != "running" or len(_client.cluster.worker_spec) != count:
            close()
            _client = _start(count)
        return _client


def close() -> None:
    """Stop the local cluster, if it is running. The next fit starts a new one."""
    global _client
    with _lock:
        _client, was_running = None, _client is not None
        _resources.close()
        # These threads release the workers' semaphores. If Python exits under them, joblib reports a leak.
        for thread in threading.enumerate():
            if was_running and thread.name.startswith(("AsyncProcess", "QueueFeeder")):
                thread.join(0.2)


def _worker_count(n_jobs: int | None) -> int:
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    # Inside GridSearchCV(n_jobs=...) and its like, the outer pool already fills the cores.
    if n_jobs is None or multiprocessing.parent_process() is not None:
        return 1
    return max(1, min(joblib.cpu_count() + 1 + n_jobs, MEMORY_LIMIT // _WORKER_BYTES))


def _start(count: int) -> Any:
    scratch = _resources.enter_context(tempfile.TemporaryDirectory("-itgam", ignore_cleanup_errors=True))
    # This stays for the cluster's life, because a nanny reads it again at each restart.
    _resources.enter_context(dask.config.set(_START_METHOD))
    # It logs a traceback, as mere information, for each message under way when a worker stops.
    logging.getLogger("distributed.batched").setLevel(logging.WARNING)
    with dask.config.set(_SETTINGS):
        cluster = _Cluster(
            n_workers=count,
            threads_per_worker=1,
            processes=True,
            host=_LOOPBACK,
            dashboard_address=f"{_LOOPBACK}:0",
            scheduler_kwargs={"dashboard_address": f"{_LOOPBACK}:0"},
            worker_class=_Nanny,
            memory_limit=0,
            local_directory=scratch,
            env={"TMPDIR": scratch},
            preload=["itgam.cluster.worker"],
            silence_logs=logging.CRITICAL,
        )
    _resources.callback(cluster.close)
    # Registered last, so that it runs before Dask's own handlers.
    atexit.unregister(close)
    atexit.register(close)
    return _resources.enter_context(closing(Client(cluster, set_as_default=False)))
