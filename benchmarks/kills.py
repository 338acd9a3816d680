"""Kill workers at random moments of a selection: ``python -m benchmarks.kills [KILLS]``.

Half of the kills strike a cluster's only worker, and half strike one of two. Every selection must end,
with the candidates of one that was left in peace. The exit status is 1 if any does not.
"""

import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import numpy as np
import pandas as pd

from benchmarks.tables import simulate
from itgam import HGHSRegressor
from itgam.cluster import local
from itgam.summary import as_markdown

HANG_SECONDS = 120  # a selection takes under a second, and a new worker a few
RESTART_SECONDS = 2  # a second kill within this time often finds a worker that is still starting
X, y = simulate(300, 8)


def select(n_workers):
    return HGHSRegressor(n_jobs=n_workers, verbose=False).fit(X, y).candidates_


def kill_one(nannies, rng):
    """Whether a worker was killed. Between its death and its nanny's restart there is none."""
    pid = nannies[rng.integers(len(nannies))].pid
    with suppress(ProcessLookupError):
        if pid is not None:
            os.kill(pid, signal.SIGKILL)
            return True
    return False


def trials(n_workers, n_kills, rng):
    """Counts of what happened. Only a kill during a selection counts, and one selection in four gets two."""
    expected = select(n_workers)
    start = time.monotonic()
    select(n_workers)
    seconds = time.monotonic() - start
    nannies = list(local.local_client(n_workers).cluster.workers.values())
    counts = {"workers": n_workers, "kills": 0, "selections": 0, "hung": 0, "failed": 0, "different": 0}
    with ThreadPoolExecutor(1) as thread:
        while counts["kills"] < n_kills and not counts["hung"]:
            selection = thread.submit(select, n_workers)
            for longest in (seconds, RESTART_SECONDS) if rng.random() < 0.25 else (seconds,):
                if not wait([selection], rng.uniform(0, longest)).done and counts["kills"] < n_kills:
                    counts["kills"] += kill_one(nannies, rng)
            counts["selections"] += 1
            if not wait([selection], HANG_SECONDS).done:
                counts["hung"] += 1
                local.close()
            elif selection.exception():
                counts["failed"] += 1
                print(repr(selection.exception()), file=sys.stderr)
            elif not selection.result().equals(expected):
                counts["different"] += 1
            print(counts, file=sys.stderr)
    return counts


if __name__ == "__main__":
    n_kills = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    rng = np.random.default_rng(0)
    table = pd.DataFrame([trials(n_workers, n_kills // 2, rng) for n_workers in (1, 2)])
    print(as_markdown(table))
    sys.exit(int(table[["hung", "failed", "different"]].to_numpy().any()))
