"""A time limit for a set of jobs, which are all given up once one of them has passed it."""

import os
import threading
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Deadline:
    """The `seconds` that each job of the set may take. It works only in a task on a Dask worker."""

    seconds: float
    name: str = field(default_factory=lambda: f"itgam-deadline-{uuid.uuid4().hex}")

    def call(self, function: Callable[[], _Result], otherwise: _Result) -> _Result:
        """The function's result, or `otherwise` if a job of the set has passed the limit.

        Nothing interrupts compiled code, so a job that passes it ends its worker, after leaving word with the
        scheduler. The pool then sends that job again, and it returns `otherwise` at once.
        """
        from distributed import Event, get_client

        passed = Event(self.name, get_client())
        if passed.is_set():
            return otherwise

        def give_up() -> None:
            passed.set()
            os._exit(1)

        watchdog = threading.Timer(self.seconds, give_up)
        watchdog.daemon = True
        watchdog.start()
        try:
            return function()
        finally:
            watchdog.cancel()
