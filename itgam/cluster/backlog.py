"""The jobs that wait for a worker, and the order in which they are dealt out."""

from collections import deque
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from itgam.cluster.jobs import Job

_BATCH_SECONDS = (0.03, 0.25)  # a little and well above Dask's cost for a task


@dataclass(eq=False)
class Task:
    """A job with its function and, in time, its result. One that is not wanted has only been anticipated."""

    function: Callable[..., Any]
    job: Job
    is_wanted: bool
    result: Future[Any] = field(default_factory=Future)


@dataclass(frozen=True)
class Batch:
    """Tasks of one function that go to a worker together. A retry has its worker to itself."""

    address: str
    tasks: list[Task]
    is_retry: bool = False


class Backlog:
    """Suspects of a crash go first, then the jobs that are wanted, and last those that are anticipated."""

    def __init__(self) -> None:
        self.suspects: deque[Task] = deque()
        self.wanted: deque[Task] = deque()
        self._spare: deque[Task] = deque()
        self._anticipated: dict[tuple[object, str], Task] = {}

    def __bool__(self) -> bool:
        return bool(self.suspects or self.wanted or self._spare)

    def anticipate(self, function: Callable[..., Any], job: Job) -> None:
        if self._find(function, job) is None:
            task = self._anticipated[function, job.label] = Task(function, job, is_wanted=False)
            self._spare.append(task)

    def want(self, function: Callable[..., Any], job: Job) -> Task:
        """The job's task, which has perhaps begun or ended already."""
        if (task := self._find(function, job)) is None:
            self.wanted.append(task := Task(function, job, is_wanted=True))
            return task
        del self._anticipated[function, job.label]
        if task in self._spare:
            self._spare.remove(task)
            self.wanted.append(task)
        task.is_wanted = True
        return task

    def deal(self, running: Collection[Batch], addresses: list[str]) -> Iterator[Batch]:
        """The next batches: one for each idle worker, and a second while work is plenty."""
        loads = {address: [batch for batch in running if batch.address == address] for address in addresses}
        for depth in (0, 1):
            for address, own in loads.items():
                if len(own) != depth or any(batch.is_retry or not batch.tasks[0].is_wanted for batch in own):
                    continue
                if self.suspects:
                    own += [] if own else [Batch(address, [self.suspects.popleft()], is_retry=True)]
                elif len(self.wanted) > depth * len(loads):
                    own.append(Batch(address, _take(self.wanted, len(self.wanted) // (2 * len(loads)))))
                # One worker is kept from guesses, so that the next job that is wanted never waits for one.
                elif self._spare and not own and _guessing(loads.values()) < len(loads) - 1:
                    own.append(Batch(address, _take(self._spare, 2)))
                yield from own[depth:]

    def _find(self, function: Callable[..., Any], job: Job) -> Task | None:
        task = self._anticipated.get((function, job.label))
        return task if task and task.job == job else None


def _take(queue: deque[Task], most: int) -> list[Task]:
    """The first task, with more if it is short: at most `most`, unless so few are not worth a trip."""
    first, *_ = tasks = [queue.popleft()]
    least, ample = (seconds / first.job.seconds for seconds in _BATCH_SECONDS)
    while queue and queue[0].function is first.function and len(tasks) < min(max(most, least), ample):
        tasks.append(queue.popleft())
    return tasks


def _guessing(loads: Collection[list[Batch]]) -> int:
    return sum(any(not batch.tasks[0].is_wanted for batch in own) for own in loads)
