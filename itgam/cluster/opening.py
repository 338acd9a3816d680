"""Choose where a run's jobs go: to the user's cluster, to the local one, or to the worker that asks."""

import multiprocessing
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from itgam.cluster.address import connect
from itgam.cluster.jobs import InlinePool, Pool
from itgam.cluster.worker import WarmUp, is_in_task


@contextmanager
def pool_for(client: Any, n_jobs: int | None, timeout: float | None, warm_up: WarmUp) -> Iterator[Pool]:
    """The pool for one run, on `client`, which may be an address, or else on `n_jobs` local workers."""
    # A daemon, such as a Dask worker, is not the user's process and may not start processes of its own.
    if is_in_task.get() or (client is None and multiprocessing.current_process().daemon):
        yield InlinePool()
        return
    # Dask takes a second to import, which a program that only predicts should not pay.
    from itgam.cluster.local import borrow_client
    from itgam.cluster.pool import ClusterPool

    with ExitStack() as stack:
        if client is None:
            client = stack.enter_context(borrow_client(n_jobs, warm_up))
        elif isinstance(client, str):
            client = stack.enter_context(closing(connect(client)))
        yield stack.enter_context(closing(ClusterPool(client, warm_up, timeout)))
