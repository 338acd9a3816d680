"""What a Dask task does on its worker."""

import os
import pickle
import socket
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextvars import ContextVar
from typing import Any

import itgam
from itgam.errors import SetupError

# Begins whatever a worker must load before its first job. Its time does not count against that job.
WarmUp = Callable[[], Future[Any]]

# One unpickled copy of each run's data. Dask's own store may drop or spill its copy between two tasks,
# which would lose all that the jobs have cached on it.
_shared: dict[str, Any] = {}
_finished: set[str] = set()  # a task that was under way when its run ended must not bring the data back

is_in_task: ContextVar[bool] = ContextVar("is_in_task", default=False)


def identity() -> tuple[str, str, int]:
    """This process's version of itgam, its machine and its id."""
    return itgam.__version__, socket.gethostname(), os.getpid()


def run(sender: tuple[str, str, int], batch: bytes, payload: bytes | None) -> list[Any]:
    """Call a function on the shared data, for each job of a batch.

    Parameters
    ----------
    sender : tuple
        The `identity` of the user's process. It is checked before anything else is unpickled.
    batch, payload : bytes
        The pickled jobs, and the pickled data if any is shared.
    """
    from distributed import get_worker

    try:
        _check_sender(sender)
        token, warm_up, function, calls = pickle.loads(batch)
        warm_up().result()
    except SetupError as error:
        raise SetupError(f"On the worker at {get_worker().address}: {error}") from None
    data = None if payload is None else _data(token, payload)
    is_in_task.set(True)
    return [_limited(seconds, function, (data, *args)) for args, seconds in calls]


def forget(token: str) -> None:
    """Drop the data of a finished run."""
    _finished.add(token)
    _shared.pop(token, None)


def _check_sender(sender: tuple[str, str, int]) -> None:
    if sender[0] != itgam.__version__:
        raise SetupError(
            f"it has itgam {itgam.__version__}, and your process has itgam {sender[0]}. "
            "Start every worker from the same environment as your process."
        )
    if sender == identity():
        raise SetupError(
            "it is a thread of your own process, where a fit would swallow Ctrl-C and a crash would end "
            "your session. Create the cluster with processes=True."
        )


def _data(token: str, payload: bytes) -> Any:
    try:
        return _shared[token]
    except KeyError:
        data = _shared.setdefault(token, pickle.loads(payload))
    if token in _finished:
        forget(token)
    return data


def _limited(seconds: float, function: Callable[..., Any], args: Sequence[Any]) -> Any:
    # Nothing interrupts compiled code, so a job that hangs ends its process. The nanny starts another.
    watchdog = threading.Timer(seconds, os._exit, [1])
    watchdog.daemon = True
    watchdog.start()
    try:
        return function(*args)
    finally:
        watchdog.cancel()
