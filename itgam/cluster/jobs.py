"""Jobs, and the interface of the pools that run them."""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

from itgam.cluster.worker import is_in_task
from itgam.errors import FitError
from itgam.rbridge.session import find_r


@dataclass(frozen=True)
class Job:
    """One call on a worker.

    Attributes
    ----------
    label : str
        Its name on the dashboard.
    args : tuple
        The arguments that follow the shared data.
    seconds : float
        A rough forecast of its time. It depends only on the job's size, and sets the order and batching.
    """

    label: str
    args: tuple[Any, ...]
    seconds: float


@dataclass(frozen=True)
class Lost:
    """The result of a job that took its worker down twice."""

    reason: str = "R crashed, ran out of memory, or passed the time limit"


class Pool(Protocol):
    """Somewhere that has R."""

    @property
    def dashboard_link(self) -> str | None:
        """Where to watch it."""

    def share(self, data: Any) -> None:
        """Make `data` the first argument of every later job. It reaches each worker once."""

    def run(self, function: Callable[..., Any], jobs: Sequence[Job]) -> Iterator[tuple[int, Any]]:
        """Yield each job's position and its result, or `Lost`, as they finish."""

    def anticipate(self, function: Callable[..., Any], jobs: Sequence[Job]) -> None:
        """Let idle workers begin jobs that `run` will probably be asked for. It changes no result."""


def run_all(pool: Pool, function: Callable[..., Any], jobs: Sequence[Job]) -> list[Any]:
    """The results of jobs that the run cannot do without, in order."""
    results = dict(pool.run(function, jobs))
    for position, result in results.items():
        if isinstance(result, Lost):
            raise FitError(f"The task {jobs[position].label!r} could not be finished: {result.reason}.")
    return [results[position] for position in range(len(jobs))]


class InlinePool:
    """The worker that this code already runs in, as when one task is a whole search."""

    dashboard_link = None
    _data: Any = None

    def share(self, data: Any) -> None:
        self._data = data

    def run(self, function: Callable[..., Any], jobs: Sequence[Job]) -> Iterator[tuple[int, Any]]:
        for position, job in enumerate(jobs):
            yield position, function(self._data, *job.args)

    def anticipate(self, function: Callable[..., Any], jobs: Sequence[Job]) -> None:
        """No worker is idle here."""


@contextmanager
def open_pool(client: Any = None, n_jobs: int | None = -1, timeout: float | None = None) -> Iterator[Pool]:
    """The workers for one run.

    Parameters
    ----------
    client : distributed.Client or str, optional
        A cluster, or its scheduler's address. By default, the local cluster.
    n_jobs : int, optional
        The size of the local cluster. -1 is one worker for each core.
    timeout : float, optional
        Seconds after which a job counts as hung. By default ten minutes, and more for a large job.
    """
    # A daemon, such as a Dask worker, is not the user's process and may not start processes of its own.
    if is_in_task.get() or (client is None and multiprocessing.current_process().daemon):
        yield InlinePool()
        return
    if client is None:
        find_r()
    from itgam.cluster.pool import cluster_pool

    with cluster_pool(client, n_jobs, timeout) as pool:
        yield pool
