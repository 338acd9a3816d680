"""Jobs as Dask tasks. They name no worker: Dask keeps them in its queue, and gives them out by priority."""

import asyncio
import operator
import pickle
import threading
import uuid
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import cloudpickle
import dask
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import DataNode, Task, TaskRef

from itgam.cluster import worker
from itgam.cluster.jobs import Job

_LONGEST_NAME = 80
_FAREWELL_SECONDS = 1  # a worker that answers at all does so well within this

_config_lock = threading.Lock()


@dataclass(frozen=True)
class Batch:
    """Jobs of one function that go to a worker as one task. Dask begins the highest priority first."""

    function: Callable[..., Any]
    jobs: Sequence[Job]
    priority: float


class Tasks:
    """The tasks that share one piece of data. That is a task too, so Dask takes it wherever it is needed."""

    def __init__(self, client: Any, data: Any, warm_up: worker.WarmUp, timeout: float | None) -> None:
        self._client, self._warm_up, self._timeout = client, warm_up, timeout
        self._token = uuid.uuid4().hex
        self._payload = None if data is None else cloudpickle.dumps(data)
        self._holder: Any = None
        self._futures: dict[Future[Any], Any] = {}
        self._spent: Any = None

    def submit(self, batches: Sequence[Batch]) -> list[Future[Any]]:
        """Each batch's list of results, which is fetched as soon as it is there."""
        if not batches:
            return []
        tasks = [self._task(batch) for batch in batches]
        priorities = {task.key: batch.priority for task, batch in zip(tasks, batches, strict=True)}
        # Dask would hash every byte of a plain dict, which takes longer than to send it.
        graph = HighLevelGraph.from_collections(self._token, {task.key: task for task in tasks})
        with _large_tasks_allowed():
            futures = self._client.get(graph, list(priorities), sync=False, priority=priorities.get)
        self._release_spent()
        results = [in_background(self._client, _fetch(future)) for future in futures]
        self._futures.update(zip(results, futures, strict=True))
        return results

    def done_with(self, result: Future[Any]) -> None:
        """Let Dask forget a task, when another ends or is sent."""
        # Dask pauses between messages, so a release that went ahead of a task would delay it.
        self._release_spent()
        self._spent = self._futures.pop(result)

    def keys(self) -> set[Any]:
        """Dask's names for the tasks that it still has."""
        return {future.key for future in self._held()}

    def close(self) -> None:
        """Give up the tasks that are left, and have the workers drop the data."""
        if not self._held() or self._client.status != "running":
            return
        self._client.cancel(self._held())
        if self._holder is not None:
            wait([in_background(self._client, self._forget())], _FAREWELL_SECONDS)

    def _release_spent(self) -> None:
        if self._spent is not None:
            self._spent.release()
            self._spent = None

    def _held(self) -> list[Any]:
        return [
            future for future in (*self._futures.values(), self._spent, self._holder) if future is not None
        ]

    async def _forget(self) -> None:
        await self._client.run(worker.forget, self._token, on_error="ignore")

    def _task(self, batch: Batch) -> Any:
        calls = [(job.args, self._timeout or job.patience) for job in batch.jobs]
        packed = cloudpickle.dumps((self._token, self._warm_up, batch.function, calls))
        # Dask sees only bytes, so that a worker without itgam fails the task and not its connection.
        call = DataNode("call", pickle.dumps(partial(worker.run, worker.identity(), packed)))
        run = Task("run", operator.call, Task(None, pickle.loads, call.ref()), self._data())
        # Dask queues a task that carries data until a worker is free. Any other is assigned at once,
        # and could then wait behind a slow fit while another worker idles.
        return Task.fuse(call, run, key=_key(batch.jobs))

    def _data(self) -> Any:
        if self._payload is None:
            return None
        if self._holder is None or self._holder.status == "error":  # its worker died as it arrived
            with _large_tasks_allowed():
                self._holder = self._client.submit(
                    bytes, self._payload, key=("shared data", uuid.uuid4().hex)
                )
        return TaskRef(self._holder.key)


@contextmanager
def _large_tasks_allowed() -> Iterator[None]:
    """Dask would warn that a task carries the table."""
    with _config_lock, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        yield


def in_background(client: Any, coroutine: Any) -> Future[Any]:
    """Run a coroutine on the client's own thread, where its methods are awaited."""
    return asyncio.run_coroutine_threadsafe(coroutine, client.loop.asyncio_loop)


async def _fetch(future: Awaitable[Any]) -> Any:
    return await future


def _key(jobs: Sequence[Job]) -> tuple[str, str, str]:
    label = jobs[0].label + (f" and {len(jobs) - 1} more" if len(jobs) > 1 else "")
    # The dashboard names and colours a task by the first part of its key alone.
    name = label if len(label) <= _LONGEST_NAME else label[:_LONGEST_NAME] + "…"
    return name, label, uuid.uuid4().hex
