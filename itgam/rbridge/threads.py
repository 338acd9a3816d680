"""One fit on several threads, to measure it against fits side by side. This runs on a worker."""

from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

from itgam.rbridge import session


@contextmanager
def threads(bam: int, blas: int) -> Iterator[None]:
    """Give bam's ``nthreads`` and the BLAS these numbers of threads, for the fits inside the block."""
    session.call("set_bam_threads", count=bam)
    try:
        with threadpool_limits(blas, "blas"):
            yield
    finally:
        session.call("set_bam_threads", count=1)
