"""The local Dask cluster: started on first use, reused between fits, closed at exit."""

import atexit
import logging
import multiprocessing
import os
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any, ClassVar

import dask
import joblib
from distributed import Client, Nanny, SpecCluster, WorkerPlugin
from distributed.core import Status
from distributed.system import MEMORY_LIMIT

from itgam.cluster import dashboard
from itgam.cluster.tls import LocalSecurity
from itgam.cluster.worker import WarmUp
from itgam.errors import SetupError

_WORKER_BYTES = 2**30
_STARTS = 2
_LOOPBACK = "127.0.0.1"
# Unlike spawn, joblib's start method does not rerun a script that has no __main__ guard.
_START_METHOD = {"distributed.worker.multiprocessing-method": "loky"}
_SETTINGS = {
    # A task that crashes its worker is not passed on to the next; the pool decides on retries.
    "distributed.scheduler.allowed-failures": 0,
    # A worker gets its next task only when it is free, so there is nothing to steal.
    "distributed.scheduler.worker-saturation": 1.0,
    "distributed.scheduler.work-stealing": False,
    # It would drop a worker's copy of the shared data between two tasks, only to send it again.
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.worker.profile.enabled": False,
    # Dask's default makes malloc hand back, and then fault in again, every matrix that a fit allocates.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": 2**27,
    "distributed.nanny.pre-spawn-environ.MALLOC_MMAP_THRESHOLD_": 2**25,
}

_lock = threading.RLock()
_resources = ExitStack()
_client: Any = None
_n_borrowers = 0


class _Nanny(Nanny):
    """A nanny that leaves the user's environment as it was, and does not wait for a fit when closing."""

    _n_starting = 0
    _environment: ClassVar[dict[str, str]] = {}

    async def instantiate(self) -> Any:
        # Dask passes thread limits and its own variables to a worker through this process's environment.
        if _Nanny._n_starting == 0:
            _Nanny._environment = dict(os.environ)
        _Nanny._n_starting += 1
        try:
            return await super().instantiate()
        finally:
            _Nanny._n_starting -= 1
            if _Nanny._n_starting == 0:
                self._restore_environment()

    def _restore_environment(self) -> None:
        for name in [name for name in os.environ if name in self.pre_spawn_env or "DASK" in name]:
            if name in self._environment:
                os.environ[name] = self._environment[name]
            else:
                del os.environ[name]

    async def kill(self, timeout: float = 5, reason: str = "nanny-kill") -> None:
        # A worker holds nothing worth saving, and one that is busy or frozen would not stop when asked.
        if self.pid is not None and self.process is not None and self.process.is_alive():
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)
        await super().kill(timeout, reason)


class _Preparation(WorkerPlugin):
    """What a worker does as it starts, and again whenever its nanny replaces it."""

    def __init__(self, warm_up: WarmUp | None) -> None:
        self.warm_up = warm_up

    def setup(self, worker: Any) -> None:
        # Ctrl-C reaches the whole process group. The user's process decides what it means.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        if self.warm_up is not None:
            self.warm_up()


class _Cluster(SpecCluster):
    """A cluster whose link leads to the dashboard's secret path."""

    @property
    def dashboard_link(self) -> str:
        server, _, page = super().dashboard_link.rpartition("/")
        return f"{server}/{self.scheduler.secret}/{page}"


def local_client(n_jobs: int | None, warm_up: WarmUp | None = None) -> Any:
    """The client of the local cluster. That has `n_jobs` workers, unless another run is still using it."""
    global _client
    count = _worker_count(n_jobs)
    with _lock:
        is_running = _client is not None and _client.status == "running"
        if not is_running or (_n_borrowers == 0 and _n_nannies(_client.cluster) != count):
            _client = _replace(count, warm_up)
        return _client


@contextmanager
def borrow_client(n_jobs: int | None, warm_up: WarmUp) -> Iterator[Any]:
    """`local_client` for the length of a run, during which no other thread's run replaces the cluster."""
    global _n_borrowers
    with _lock:
        client = local_client(n_jobs, warm_up)
        _n_borrowers += 1
    try:
        yield client
    except KeyboardInterrupt:
        if _n_borrowers == 1:  # the workers would go on with fits that nobody wants
            close()
        raise
    finally:
        with _lock:
            _n_borrowers -= 1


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


def _n_nannies(cluster: Any) -> int:
    """A nanny closes if it cannot start a worker, as when memory has run out."""
    return sum(nanny.status == Status.running for nanny in cluster.workers.values())


def _replace(count: int, warm_up: WarmUp | None) -> Any:
    """A nanny replaces a worker that dies later, but one that dies as the cluster starts fails the start."""
    for _ in range(_STARTS):
        close()
        try:
            return _start(count, warm_up)
        except (RuntimeError, OSError) as error:
            failure = error
    close()
    raise SetupError(
        f"The local workers could not be started ({failure.__cause__ or failure}). "
        "Check that there is memory for them, or lower n_jobs."
    ) from failure


def _start(count: int, warm_up: WarmUp | None) -> Any:
    scratch = _resources.enter_context(tempfile.TemporaryDirectory("-itgam", ignore_cleanup_errors=True))
    # This stays for the cluster's life, because a nanny reads it again at each restart.
    _resources.enter_context(dask.config.set(_START_METHOD))
    # It logs a traceback, as mere information, for each message under way when a worker stops.
    logging.getLogger("distributed.batched").setLevel(logging.WARNING)
    # Other users of this machine can reach the loopback, so each connection must show a key made here.
    security = LocalSecurity.temporary()
    network = {
        "protocol": "tls://",
        "security": security,
        "host": _LOOPBACK,
        "dashboard_address": f"{_LOOPBACK}:0",
    }
    scheduler = {"cls": dashboard.PrivateScheduler, "options": network | {"port": 0}}
    options = network | {
        "nthreads": 1,
        "memory_limit": 0,
        "dashboard": False,
        "local_directory": scratch,
        "env": {"TMPDIR": scratch},
        "plugins": [_Preparation(warm_up)],
        "silence_logs": logging.CRITICAL,
    }
    # A worker that is named after its place in this dict would be given up if it were down 15 s after a
    # crash. Under another name, it is left to its nanny, which always brings it back.
    workers = {i: {"cls": _Nanny, "options": options | {"name": f"worker {i + 1}"}} for i in range(count)}
    with dask.config.set(_SETTINGS | dashboard.SETTINGS):
        cluster = _Cluster(workers, scheduler, security=security, silence_logs=logging.CRITICAL)
    _resources.callback(cluster.close)
    # Registered last, so that it runs before Dask's own handlers.
    atexit.unregister(close)
    atexit.register(close)
    client = _resources.enter_context(closing(Client(cluster, set_as_default=False)))
    client.scheduler_comm.interval = 0.002  # between messages. Dask's 10 ms is longer than a small fit
    return client
