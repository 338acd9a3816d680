"""Workers that have R: the one place where the cluster and the R session meet."""

from contextlib import AbstractContextManager
from typing import Any

from itgam.cluster.jobs import Pool
from itgam.cluster.opening import pool_for
from itgam.rbridge import session


def open_pool(
    client: Any = None, n_jobs: int | None = -1, timeout: float | None = None
) -> AbstractContextManager[Pool]:
    """The workers for one run, for use in a ``with`` statement.

    Parameters
    ----------
    client : distributed.Client or str, optional
        A cluster, or its scheduler's address. By default, the local cluster.
    n_jobs : int, optional
        The size of the local cluster. -1 is one worker for each core.
    timeout : float, optional
        Seconds after which a job counts as hung. By default ten minutes, and more for a large job.
    """
    if client is None:
        session.find_r()
    return pool_for(client, n_jobs, timeout, warm_up=session.start)
