"""One fit on several threads, to measure it against fits side by side. This runs on a worker."""

from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

from itgam.rbridge import session


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Give `count` threads to bam and to the BLAS, for the fits inside the block."""
    session.call("set_bam_threads", count=count)
    try:
        with threadpool_limits(count, "blas"):
            yield
    finally:
        session.call("set_bam_threads", count=1)
