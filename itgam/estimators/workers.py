"""The workers that an estimator's ``client``, ``n_jobs`` and ``timeout`` stand for."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any

from threadpoolctl import threadpool_limits

from itgam.checks import check_number
from itgam.cluster.jobs import Pool
from itgam.errors import InputError
from itgam.gam.workers import open_pool
from itgam.progress import show_dashboard


def check_workers(estimator: Any) -> None:
    n_jobs = estimator.n_jobs
    if n_jobs is not None and not (isinstance(n_jobs, Integral) and n_jobs):
        raise InputError(f"n_jobs must be a number of workers, or -1 for all cores, and is {n_jobs!r}.")
    if estimator.timeout is not None:
        check_number("timeout", estimator.timeout, 0.001, whole=False)


@contextmanager
def pool_of(estimator: Any) -> Iterator[Pool]:
    """The estimator's workers, for one run."""
    opened = open_pool(estimator.client, estimator.n_jobs, estimator.timeout)
    # This process's matrices are small, and its BLAS threads would only spin on the workers' cores.
    with opened as pool, threadpool_limits(1, "blas"):
        show_dashboard(estimator.verbose, pool.dashboard_link)
        yield pool
