"""Choose where a run's jobs go: to the user's cluster, to the local one, or to the worker that asks."""

import multiprocessing
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from itgam.cluster.address import connect
from itgam.cluster.jobs import InlinePool, Pool
from itgam.cluster.worker import WarmUp, is_in_task

_dask_pid: int | None = None  # the process in which Dask's threads were started


@contextmanager
def pool_for(client: Any, n_jobs: int | None, timeout: float | None, warm_up: WarmUp) -> Iterator[Pool]:
    """The pool for one run, on `client`, which may be an address, or else on `n_jobs` local workers."""
    global _dask_pid
    # A daemon, such as a Dask worker, is not the user's process and may not start processes of its own.
    is_daemon = multiprocessing.current_process().daemon
    # A fork has Dask's objects without their threads, so it would wait on them for ever.
    is_fork = _dask_pid not in (None, os.getpid())
    if is_in_task.get() or is_fork or (client is None and is_daemon):
        yield InlinePool()
        return
    _dask_pid = os.getpid()
    # Dask takes a second to import, which a program that only predicts should not pay.
    from itgam.cluster.local import borrow_client
    from itgam.cluster.pool import ClusterPool

    with ExitStack() as stack:
        if client is None:
            client = stack.enter_context(borrow_client(n_jobs, warm_up))
        elif isinstance(client, str):
            client = stack.enter_context(closing(connect(client)))
        yield stack.enter_context(closing(ClusterPool(client, warm_up, timeout)))
