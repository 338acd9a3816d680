"""Why a cluster gives no results. Each cause is put right, or ends the wait with an error that names it."""

import asyncio
import uuid
from collections import Counter
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, NoReturn

from dask.utils import format_bytes

from itgam.cluster.tasks import in_background
from itgam.errors import SetupError

CLOSED = "The cluster was closed, or the connection to its scheduler was lost."

POLL_SECONDS = 0.5
_EMPTY_SECONDS = 600  # a batch system may be slow to start workers
_PAUSED_SECONDS = 10  # Dask frees what it can within a second or two of pausing a worker
_SCHEDULER_SECONDS = 120
# Dask's workers report every 0.5 to 5 s. One that is silent for two such gaps is not merely late.
_LEAST_SILENT_SECONDS = 10
_USUAL_SILENT_SECONDS = 300  # as in Dask, because compiled code may keep a healthy worker from reporting


def check_open(client: Any) -> None:
    if client.status != "running":
        raise SetupError(CLOSED)


def wait_for_any(client: Any, tasks: list[Future[Any]], keys: set[Any], timeout: float | None) -> None:
    """Wait until one of the tasks ends. When that takes a while, find out whether one ever will."""
    if wait(tasks, POLL_SECONDS, FIRST_COMPLETED).done:
        return
    check_open(client)
    watch = in_background(client, _watch(client, keys, timeout))
    try:
        while not wait([watch, *tasks], POLL_SECONDS, FIRST_COMPLETED).done:
            check_open(client)
        if watch.done():
            check_open(client)
            watch.result()
    finally:
        watch.cancel()


async def describe_workers(client: Any) -> dict[str, dict[str, Any]]:
    """What the scheduler knows of each worker, by its address."""
    try:
        identity = await asyncio.wait_for(client.scheduler.identity(), _SCHEDULER_SECONDS)
    except OSError:  # which includes a time-out
        raise SetupError("The Dask scheduler no longer answers. Check that it is running.") from None
    return identity["workers"]


async def _watch(client: Any, keys: set[Any], timeout: float | None) -> NoReturn:
    """Restart workers that are stuck with any of these tasks, and raise when none is left that could work.

    Time is counted in polls and not by the clock, which runs on while the whole machine sleeps.
    """
    silent_limit = max(timeout or _USUAL_SILENT_SECONDS, _LEAST_SILENT_SECONDS)
    silent: Counter[str] = Counter()
    paused: Counter[str] = Counter()
    empty = 0
    workers = await describe_workers(client)
    while True:
        await asyncio.sleep(POLL_SECONDS)
        before, workers = workers, await describe_workers(client)
        for address, state in workers.items():
            is_silent = state["last_seen"] == before.get(address, {}).get("last_seen")
            silent[address] = silent[address] + 1 if is_silent else 0
            paused[address] = paused[address] + 1 if _is_out_of_memory(state) else 0
        empty = 0 if workers else empty + 1
        if empty * POLL_SECONDS > _EMPTY_SECONDS:
            raise SetupError(
                "The cluster has had no workers for ten minutes. Start some, or wait for them with "
                "client.wait_for_workers() before fitting."
            )
        frozen = [address for address in workers if silent[address] * POLL_SECONDS > silent_limit]
        full = [address for address in workers if paused[address] * POLL_SECONDS > _PAUSED_SECONDS]
        if workers and len(full) == len(workers):
            raise _memory_error(workers[full[0]])
        if frozen or full:
            await _restart(client, await _in_the_way(client, keys, frozen, full))


def _is_out_of_memory(state: dict[str, Any]) -> bool:
    """A paused worker still finishes the task that it has begun, which may free its memory."""
    return state["status"] == "paused" and not state["metrics"].get("task_counts", {}).get("executing")


def _memory_error(state: dict[str, Any]) -> SetupError:
    used, limit = format_bytes(state["metrics"]["memory"]), format_bytes(state["memory_limit"])
    return SetupError(
        f"Dask has paused every worker for lack of memory: one uses {used} of its limit of {limit}. "
        "Give each worker more memory, if need be by starting fewer of them."
    )


async def _in_the_way(client: Any, keys: set[Any], frozen: list[str], paused: list[str]) -> list[str]:
    """Those of the workers that hold up these tasks. The others may be in someone else's use."""
    assigned = await client.processing(frozen + paused)
    stored = await client.has_what(frozen)  # a paused worker still hands over what it has
    return [a for a in frozen + paused if keys & {*assigned.get(a, ()), *stored.get(a, ())}]


async def _restart(client: Any, addresses: list[str]) -> None:
    # Client.restart_workers refuses a worker without a nanny, which the scheduler itself just removes.
    if addresses:
        await client.scheduler.restart_workers(
            workers=addresses, wait_for_workers=False, on_error="return", stimulus_id=f"itgam-{uuid.uuid4()}"
        )
