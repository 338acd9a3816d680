"""Wall time and peak memory, for this process and all that it starts."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil


@dataclass
class Measurement:
    seconds: float = 0.0
    peak_gb: float = 0.0


@contextmanager
def measured(with_this_process: bool = True) -> Iterator[Measurement]:
    """Measure a block. Memory is the sum of the resident sets, sampled five times a second."""
    result, done = Measurement(), threading.Event()

    def sample() -> None:
        total, this = 0, psutil.Process()
        for process in [this] * with_this_process + this.children(recursive=True):
            with suppress(psutil.Error):
                total += process.memory_info().rss
        result.peak_gb = max(result.peak_gb, total / 1e9)

    def watch() -> None:
        while not done.wait(0.2):
            sample()

    threading.Thread(target=watch, daemon=True).start()
    started = time.perf_counter()
    try:
        yield result
    finally:
        result.seconds = time.perf_counter() - started
        done.set()
        sample()
