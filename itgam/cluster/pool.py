"""Hands jobs to the workers of a Dask cluster, largest first, and outlives workers that die."""

import math
import os
import pickle
import queue
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

import dask
from distributed import Client, KilledWorker

from itgam import __version__
from itgam.cluster import local as cluster
from itgam.cluster import worker
from itgam.cluster.backlog import Backlog, Batch
from itgam.cluster.jobs import Job, Lost
from itgam.errors import SetupError

_PATIENCE_SECONDS = 600
_POLL_SECONDS = 0.25  # how soon a worker that joins gets work


class ClusterPool:
    """A `Pool` on a Dask cluster. The end of each batch sends the next, while the caller is busy or not."""

    def __init__(self, client: Any, timeout: float | None, is_local: bool) -> None:
        self._client, self._timeout, self._is_local = client, timeout, is_local
        self._lock = threading.Lock()
        self._vetted: set[str] = set()
        self._holders: set[str] = set()
        self._running: dict[Any, Batch] = {}
        self._addresses: list[str] = []
        self._token, self._asked = "", -math.inf
        self.share(None)

    @property
    def dashboard_link(self) -> str | None:
        return self._client.dashboard_link

    def share(self, data: Any) -> None:
        self.release()
        self._token, self._payload, self._holders = uuid.uuid4().hex, pickle.dumps(data), set()

    def release(self) -> None:
        """Give up the jobs that are left, and have the workers drop the shared data."""
        with self._lock:
            self._backlog, self._running = Backlog(), {}
        if self._holders and self._client.status == "running":
            self._client.run(worker.forget, self._token, on_error="ignore")

    def anticipate(self, function: Callable[..., Any], jobs: Sequence[Job]) -> None:
        with self._lock:
            for job in jobs:
                self._backlog.anticipate(function, job)
            self._deal()

    def run(self, function: Callable[..., Any], jobs: Sequence[Job]) -> Iterator[tuple[int, Any]]:
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        positions = {}
        with self._lock:
            for position in sorted(range(len(jobs)), key=lambda position: -jobs[position].seconds):
                task = self._backlog.want(function, jobs[position])
                positions[task.result] = position
                task.result.add_done_callback(finished.put)
            self._deal()
        while positions:
            try:
                result = finished.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                self._wait_for_a_worker()
                with self._lock:
                    self._deal()
            else:
                yield positions.pop(result), result.result()

    def _deal(self) -> None:
        for batch in self._backlog.deal(self._running.values(), self._workers() if self._backlog else []):
            try:
                future = self._send(batch)
            except Exception as error:
                _fail(batch, error)
                continue
            self._running[future] = batch
            future.add_done_callback(self._on_end)

    def _send(self, batch: Batch) -> Any:
        function, jobs = batch.tasks[0].function, [task.job for task in batch.tasks]
        payload = None if batch.address in self._holders else self._payload
        self._holders.add(batch.address)
        calls = [(job.args, self._timeout or _PATIENCE_SECONDS + 100 * job.seconds) for job in jobs]
        label = jobs[0].label + (f" and {len(jobs) - 1} more" if len(jobs) > 1 else "")
        # The dashboard names and colours a task by the first part of its key alone.
        key = (label[:80] + "…" * (len(label) > 80), label, uuid.uuid4().hex[:12])
        args = self._token, payload, function, pickle.dumps(calls)
        return self._client.submit(
            worker.run, *args, key=key, workers=[batch.address], allow_other_workers=True
        )

    def _on_end(self, future: Any) -> None:
        """Settle a batch and send the next. This runs on Dask's thread for callbacks."""
        with self._lock:
            if batch := self._running.pop(future, None):
                self._settle(batch, future)
                with suppress(Exception):  # `run` deals too, and raises it on the caller's thread
                    self._deal()

    def _settle(self, batch: Batch, future: Any) -> None:
        backlog = self._backlog
        try:
            results = future.result()
        except (KilledWorker, CancelledError):
            # Others may have died with it unnoticed, so nothing is sent until the scheduler can know.
            self._addresses, self._asked = [], time.monotonic()
            # The job may be innocent. It is to blame if it takes down a worker that it has to itself.
            if batch.is_retry:
                batch.tasks[0].result.set_result(Lost())
            else:
                backlog.suspects.extend(batch.tasks)
        except SetupError as error:
            _fail(batch, SetupError(f"On the worker at {batch.address}: {error}"))
        except Exception as error:
            _fail(batch, error)
        else:
            if results is None:
                self._holders.clear()
                (backlog.suspects if batch.is_retry else backlog.wanted).extendleft(batch.tasks)
            for task, result in zip(batch.tasks, results or (), strict=False):
                task.result.set_result(result)

    def _wait_for_a_worker(self) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not self._client.nthreads():
            if time.monotonic() > deadline:
                raise SetupError(
                    "The cluster has had no workers for ten minutes. Start some, or wait for them with "
                    "client.wait_for_workers() before fitting."
                )
            time.sleep(0.05)

    def _workers(self) -> list[str]:
        # Asking after each batch would take as long as sending the next.
        if time.monotonic() > self._asked + _POLL_SECONDS:
            # Dask would pass the task of a worker that is still starting to another, beside a suspect.
            workers = self._client.sync(self._client.scheduler.identity, n_workers=-1)["workers"]
            addresses = [address for address, state in workers.items() if state["status"] == "running"]
            if not self._is_local and (newcomers := set(addresses) - self._vetted):
                self._vet(newcomers)
            self._addresses, self._asked = addresses, time.monotonic()
        return self._addresses

    def _vet(self, addresses: set[str]) -> None:
        # A nested function is sent whole, so it also runs on a worker that has no itgam.
        def identify() -> tuple[str, str, int]:
            return __import__("itgam").__version__, socket.gethostname(), os.getpid()

        for address, reply in self._client.run(identify, workers=list(addresses), on_error="return").items():
            if isinstance(reply, OSError):  # it has just left
                continue
            found = "no itgam" if isinstance(reply, Exception) else f"itgam {reply[0]}"
            if found != f"itgam {__version__}":
                raise SetupError(
                    f"The worker at {address} has {found}, and this process has itgam {__version__}. "
                    "Start the scheduler and every worker from the same environment as this process."
                )
            if reply[1:] == identify()[1:]:
                raise SetupError(
                    "This client's workers are threads of your own process, where R would swallow Ctrl-C. "
                    "Create it with processes=True."
                )
            self._vetted.add(address)


def _fail(batch: Batch, error: Exception) -> None:
    for task in batch.tasks:
        task.result.set_exception(error)


@contextmanager
def cluster_pool(client: Any, n_jobs: int | None, timeout: float | None) -> Iterator[ClusterPool]:
    """A pool on the given cluster, or on the local one. See `itgam.cluster.jobs.open_pool`."""
    is_local = client is None
    try:
        with ExitStack() as stack:
            if is_local:
                client = cluster.local_client(n_jobs)
            elif isinstance(client, str):
                client = stack.enter_context(closing(_connect(client)))
            # A worker's first task carries the table, which Dask would warn of.
            stack.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}))
            pool = ClusterPool(client, timeout, is_local)
            stack.callback(pool.release)
            yield pool
    except KeyboardInterrupt:
        if is_local:  # its workers would go on with fits that nobody wants
            cluster.close()
        raise


def _connect(address: str) -> Any:
    try:
        return Client(address, set_as_default=False, timeout=10)
    except (OSError, ValueError) as error:
        raise SetupError(f"No Dask scheduler answers at {address!r}. Check the address. ({error})") from None
