"""A pool on a Dask cluster. Dask chooses the workers; this finds out which job is to blame for a crash."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass, field
from typing import Any

from distributed import KilledWorker

from itgam.cluster import health
from itgam.cluster.jobs import Job, Lost
from itgam.cluster.tasks import Batch, Tasks
from itgam.cluster.worker import WarmUp
from itgam.errors import SetupError

# Short jobs travel together, for a time between these: a little and well above Dask's cost for a task.
_LEAST_BATCH_SECONDS, _AMPLE_BATCH_SECONDS = 0.03, 0.25
# A job whose worker dies may be innocent. It runs again in a task of its own, and then with nothing
# else on the cluster. Only that third death is certainly its own doing.
_DEATHS_UNTIL_ALONE = 2
_GUESS_PRIORITY = -1  # the priority of a job that is wanted is its forecast time, so the longest go first
_RECOUNT_SECONDS = 1  # to count the workers before each round would take as long as a short fit


@dataclass(eq=False)
class _Order:
    """A job with its function and, in time, its result. One that is not wanted has only been anticipated."""

    function: Callable[..., Any]
    job: Job
    is_wanted: bool = False
    is_sent: bool = False
    deaths: int = 0
    result: Future[Any] = field(default_factory=Future)


class ClusterPool:
    """A `Pool` on the cluster of a Dask client."""

    def __init__(self, client: Any, warm_up: WarmUp, timeout: float | None) -> None:
        self._client, self._warm_up, self._timeout = client, warm_up, timeout
        self._n_workers, self._counted = 1, -math.inf
        # The client's own thread sends a guess when the last one ends. Never wait for Dask under this lock.
        self._lock = threading.RLock()
        self._begin(None)

    @property
    def dashboard_link(self) -> str | None:
        return self._client.dashboard_link

    def share(self, data: Any) -> None:
        self.close()
        self._begin(data)

    def close(self) -> None:
        with self._lock:
            self._unsent_guesses.clear()
        self._tasks.close()

    def anticipate(self, function: Callable[..., Any], jobs: Sequence[Job]) -> None:
        self._count_workers()
        with self._lock:
            for job in jobs:
                if self._guess_for(function, job) is None:
                    order = self._guesses[function, job.label] = _Order(function, job)
                    self._unsent_guesses.append(order)
            self._send_guesses()

    def run(self, function: Callable[..., Any], jobs: Sequence[Job]) -> Iterator[tuple[int, Any]]:
        self._count_workers()
        with self._lock:
            orders = [self._want(function, job) for job in jobs]
            self._send(list(_batches([order for order in orders if not order.is_sent], self._n_workers)))
        positions = {order.result: position for position, order in enumerate(orders)}
        finished: deque[Future[Any]] = deque()
        for result in positions:
            result.add_done_callback(finished.append)
        for _ in orders:
            while not finished:
                self._advance()
            result = finished.popleft()
            yield positions[result], result.result()

    def _begin(self, data: Any) -> None:
        self._tasks = Tasks(self._client, data, self._warm_up, self._timeout)
        self._unsent_guesses: deque[_Order] = deque()
        self._guesses: dict[tuple[object, str], _Order] = {}
        self._sent: dict[Future[Any], list[_Order]] = {}
        self._suspects: deque[_Order] = deque()

    def _guess_for(self, function: Callable[..., Any], job: Job) -> _Order | None:
        order = self._guesses.get((function, job.label))
        return order if order and order.job == job else None

    def _want(self, function: Callable[..., Any], job: Job) -> _Order:
        """The job's order, which has perhaps begun or ended already, as a guess."""
        order = self._guess_for(function, job)
        if order is None:
            return _Order(function, job, is_wanted=True)
        del self._guesses[function, job.label]
        if order in self._unsent_guesses:
            self._unsent_guesses.remove(order)
        order.is_wanted = True
        return order

    def _send(self, groups: list[list[_Order]]) -> None:
        health.check_open(self._client)
        batches = []
        for group in groups:
            jobs = [order.job for order in group]
            priority = sum(job.seconds for job in jobs) if group[0].is_wanted else _GUESS_PRIORITY
            batches.append(Batch(group[0].function, jobs, priority))
        for task, group in zip(self._tasks.submit(batches), groups, strict=True):
            self._sent[task] = group
            for order in group:
                order.is_sent = True
            if not group[0].is_wanted:
                task.add_done_callback(lambda _: self._send_guesses())

    def _send_guesses(self) -> None:
        """One worker is kept from guesses, so that the next job that is wanted never waits for one."""
        with self._lock:
            while self._unsent_guesses and self._client.status == "running":
                running = [group[0] for task, group in self._sent.items() if not task.done()]
                n_guessing = sum(not order.is_wanted for order in running)
                if n_guessing >= self._n_workers - 1 or self._suspects or any(o.deaths for o in running):
                    return
                self._send([[self._unsent_guesses.popleft()]])

    def _advance(self) -> None:
        """Wait until a task ends, and pass its results on or send its jobs again."""
        if not self._sent:
            time.sleep(
                health.POLL_SECONDS
            )  # other workers may have died too, unknown to the scheduler as yet
        with self._lock:
            if not self._sent:
                self._send([[self._suspects.popleft()]])
            self._send_guesses()
            sent, keys = list(self._sent), self._tasks.keys()
        health.wait_for_any(self._client, sent, keys, self._timeout)
        with self._lock:
            for task in [task for task in self._sent if task.done()]:
                self._settle(task)

    def _settle(self, task: Future[Any]) -> None:
        group = self._sent.pop(task)
        self._tasks.done_with(task)
        try:
            results = task.result()
        except KilledWorker:
            self._try_again(group)
        except Exception as error:
            for order in group:
                order.result.set_exception(_explained(error))
        else:
            for order, result in zip(group, results, strict=True):
                order.result.set_result(result)

    def _try_again(self, group: list[_Order]) -> None:
        again = []
        for order in group:
            order.deaths += 1
            order.is_sent = False
            if order.deaths > _DEATHS_UNTIL_ALONE:
                order.result.set_result(Lost())
            elif order.deaths == _DEATHS_UNTIL_ALONE:
                self._suspects.append(order)
            elif order.is_wanted:
                again.append([order])
        self._send(again)

    def _count_workers(self) -> None:
        if time.monotonic() > self._counted + _RECOUNT_SECONDS:
            health.check_open(self._client)
            workers = self._client.sync(health.describe_workers, self._client)
            self._n_workers, self._counted = max(1, len(workers)), time.monotonic()


def _batches(orders: list[_Order], n_workers: int) -> Iterator[list[_Order]]:
    """The longest jobs first. Batches shrink as the work runs out, so that the workers finish together."""
    left = deque(sorted(orders, key=lambda order: -order.job.seconds))
    while left:
        share = sum(order.job.seconds for order in left) / (2 * n_workers)
        room = min(max(share, _LEAST_BATCH_SECONDS), _AMPLE_BATCH_SECONDS)
        batch = [left.popleft()]
        while left and sum(order.job.seconds for order in batch) < room:
            batch.append(left.popleft())
        yield batch


def _explained(error: Exception) -> Exception:
    if isinstance(error, CancelledError):
        return SetupError(health.CLOSED)
    if isinstance(error, ImportError) and str(error.name).partition(".")[0] == "itgam":
        return SetupError(
            f"A worker has no itgam, or another version of it ({error}). "
            "Start every worker from the same environment as your process."
        )
    return error
