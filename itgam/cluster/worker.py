"""What a Dask task does on its worker."""

import os
import pickle
import signal
import threading
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any

from itgam.rbridge import session

# The data of the runs in progress. Dask's own store would drop and resend copies between tasks,
# and with them the bases that each copy has cached.
_shared: dict[str, Any] = {}
_finished: set[str] = set()  # a task that was under way when its run ended must not bring the data back
_ABSENT = object()

is_in_task: ContextVar[bool] = ContextVar("is_in_task", default=False)


def dask_setup(worker: Any) -> None:
    """Dask's preload hook for the local cluster."""
    # Ctrl-C reaches the whole process group. The user's process decides what it means.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    session.start()


def run(token: str, payload: bytes | None, function: Callable[..., Any], batch: bytes) -> list[Any] | None:
    """Call `function` on the shared data for each job of a batch. Returns None if the data is not here."""
    if payload is not None and token not in _shared:
        _shared[token] = pickle.loads(payload)
    data = _shared.get(token, _ABSENT)
    if token in _finished:
        _shared.pop(token, None)
    if data is _ABSENT or token in _finished:
        return None
    session.start().result()
    is_in_task.set(True)
    return [_limited(seconds, function, (data, *args)) for args, seconds in pickle.loads(batch)]


def forget(token: str) -> None:
    """Drop the data of a finished run."""
    _finished.add(token)
    _shared.pop(token, None)


def _limited(seconds: float, function: Callable[..., Any], args: Sequence[Any]) -> Any:
    # Nothing interrupts R's compiled code, so a job that hangs ends its process. The nanny starts another.
    watchdog = threading.Timer(seconds, os._exit, [1])
    watchdog.daemon = True
    watchdog.start()
    try:
        return function(*args)
    finally:
        watchdog.cancel()
