"""Hands jobs to the workers of a Dask cluster, largest first, and outlives workers that die."""

import os
import pickle
import queue
import socket
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import Any

import dask
from distributed import Client, KilledWorker

from itgam import __version__
from itgam.errors import SetupError
from itgam.rbridge import cluster, worker
from itgam.rbridge.jobs import Job, Lost

_BATCH_SECONDS = 0.1  # well above Dask's cost for a task
_PATIENCE_SECONDS = 600


@dataclass(frozen=True)
class _Batch:
    address: str
    positions: list[int]
    is_retry: bool


class ClusterPool:
    """A `Pool` on a Dask cluster."""

    def __init__(self, client: Any, timeout: float | None, is_local: bool) -> None:
        self._client, self._timeout, self._is_local = client, timeout, is_local
        self._vetted: set[str] = set()
        self._holders: set[str] = set()
        self._token = ""
        self.share(None)

    @property
    def dashboard_link(self) -> str | None:
        return self._client.dashboard_link

    def share(self, data: Any) -> None:
        self.release()
        self._token, self._payload, self._holders = uuid.uuid4().hex, pickle.dumps(data), set()

    def release(self) -> None:
        """Have the workers drop the shared data."""
        if self._holders and self._client.status == "running":
            self._client.run(worker.forget, self._token, on_error="ignore")

    def run(self, function: Callable[..., Any], jobs: Sequence[Job]) -> Iterator[tuple[int, Any]]:
        waiting = deque(sorted(range(len(jobs)), key=lambda position: -jobs[position].seconds))
        suspects: deque[int] = deque()
        running: dict[Any, _Batch] = {}
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        while waiting or suspects or running:
            addresses = self._workers() if waiting or suspects else []
            for batch in _deal(jobs, waiting, suspects, list(running.values()), addresses):
                future = self._send(function, [jobs[position] for position in batch.positions], batch.address)
                running[future] = batch
                future.add_done_callback(finished.put)
            try:
                future = finished.get(timeout=0.25)  # and then look for workers that have joined
            except queue.Empty:
                continue
            batch = running.pop(future)
            try:
                results = future.result()
            except (KilledWorker, CancelledError):
                # The job may be innocent. It is to blame if it takes down a worker that it has to itself.
                if batch.is_retry:
                    yield batch.positions[0], Lost()
                else:
                    suspects.extend(batch.positions)
                continue
            except SetupError as error:
                raise SetupError(f"On the worker at {batch.address}: {error}") from None
            if results is None:
                self._holders.clear()
                (suspects if batch.is_retry else waiting).extendleft(batch.positions)
            else:
                yield from zip(batch.positions, results, strict=True)

    def _send(self, function: Callable[..., Any], jobs: list[Job], address: str) -> Any:
        payload = None if address in self._holders else self._payload
        self._holders.add(address)
        calls = [(job.args, self._timeout or _PATIENCE_SECONDS + 100 * job.seconds) for job in jobs]
        label = jobs[0].label + (f" and {len(jobs) - 1} more" if len(jobs) > 1 else "")
        # The dashboard names and colours a task by the first part of its key alone.
        key = (label[:80] + "…" * (len(label) > 80), label, uuid.uuid4().hex[:12])
        args = self._token, payload, function, pickle.dumps(calls)
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
            return self._client.submit(
                worker.run, *args, key=key, workers=[address], allow_other_workers=True
            )

    def _workers(self) -> list[str]:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not (addresses := list(self._client.nthreads())):
            if time.monotonic() > deadline:
                raise SetupError(
                    "The cluster has had no workers for ten minutes. Start some, or wait for them with "
                    "client.wait_for_workers() before fitting."
                )
            time.sleep(0.05)
        if not self._is_local and (newcomers := set(addresses) - self._vetted):
            self._vet(newcomers)
        return addresses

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


def _deal(
    jobs: Sequence[Job],
    waiting: deque[int],
    suspects: deque[int],
    running: list[_Batch],
    addresses: list[str],
) -> Iterator[_Batch]:
    """Take the next batches off the queues: one for each idle worker, and a second while work is plenty."""
    for depth in (0, 1):
        for address in addresses:
            own = [batch for batch in running if batch.address == address]
            if len(own) != depth or any(batch.is_retry for batch in own):
                continue
            if suspects and not own:
                running.append(_Batch(address, [suspects.popleft()], is_retry=True))
            elif len(waiting) > depth * 2 * len(addresses) and not suspects:
                most = len(waiting) // (2 * len(addresses))
                positions = [waiting.popleft()]
                while len(positions) < min(most, _BATCH_SECONDS / jobs[positions[0]].seconds):
                    positions.append(waiting.popleft())
                running.append(_Batch(address, positions, is_retry=False))
            else:
                continue
            yield running[-1]


@contextmanager
def cluster_pool(client: Any, n_jobs: int | None, timeout: float | None) -> Iterator[ClusterPool]:
    """A pool on the given cluster, or on the local one. See `itgam.rbridge.jobs.open_pool`."""
    is_local = client is None
    with ExitStack() as stack:
        try:
            if is_local:
                client = cluster.local_client(n_jobs)
            elif isinstance(client, str):
                client = stack.enter_context(closing(_connect(client)))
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
