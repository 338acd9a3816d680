"""Jobs, and the interface of the pools that run them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from itgam.errors import FitError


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

    @property
    def patience(self) -> float:
        """The seconds after which it counts as hung, by default: far more than any forecast's error."""
        return 600 + 100 * self.seconds


@dataclass(frozen=True)
class Lost:
    """The result of a job that takes down every worker that it is given to."""

    reason: str = "R crashed, ran out of memory, or passed the time limit"


class Pool(Protocol):
    """Somewhere to run jobs."""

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
