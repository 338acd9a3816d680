"""The settings of a replication, and its finished parts on disk."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import KW_ONLY, dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

import joblib
import pandas as pd
from threadpoolctl import threadpool_limits

from itgam import __version__
from itgam.checks import check_number
from itgam.data.writing import write_atomically
from itgam.progress import progress_bar, tell
from itgam.selection.checkpoint import Checkpoint

T = TypeVar("T")


@dataclass(frozen=True)
class Study:
    """How the experiments are run. Each finished part is kept, and reused only under the same settings.

    Attributes
    ----------
    folder : path
        The parts are kept under ``folder/parts``.
    quick : bool
        Fewer runs, rows and methods: enough to see the experiments work, and not to judge the papers.
    seed : int
    credit_runs : int
        Runs of the published search on credit. The dissertation made 20, and each takes minutes.
    n_jobs : int
        Local workers. -1 is one for each core.
    verbose : bool, optional
        Whether to show progress. Each part is named as it starts, unless this is False.
    """

    folder: str | Path = "replication"
    _: KW_ONLY
    quick: bool = False
    seed: int = 0
    credit_runs: int = 1
    n_jobs: int = -1
    verbose: bool | None = None

    def __post_init__(self) -> None:
        check_number("seed", self.seed, 0)
        check_number("credit_runs", self.credit_runs, 1)
        if self.n_jobs != -1:
            check_number("The number of workers, unless it is -1,", self.n_jobs, 1)

    @property
    def workers(self) -> int:
        """The number of local workers."""
        return joblib.cpu_count() if self.n_jobs == -1 else self.n_jobs

    def size(self, full: T, quick: T) -> T:
        """Whichever of two sizes applies."""
        return quick if self.quick else full

    def seeds(self, count: int) -> range:
        """The seeds of `count` runs. Studies with different seeds share none."""
        return range(self.seed * count, (self.seed + 1) * count)

    def part(self, name: str, compute: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        """A table that is computed once, and read from disk ever after."""
        path = self._parts / f"{name.replace(' ', '-')}.parquet"
        if not path.exists():
            if self.verbose is not False:
                tell(f"Running {name}")
            write_atomically(path, compute().to_parquet(), overwrite=True)
        return pd.read_parquet(path)

    def map(self, function: Callable[..., T], calls: Sequence[tuple[Any, ...]]) -> list[T]:
        """The results of calls that need no R, made in parallel unless the study is quick."""
        parallel = joblib.Parallel(self.size(self.workers, 1), return_as="generator")
        results = []
        with progress_bar(self.verbose, "Running", "cases", len(calls)) as bar, threadpool_limits(1):
            for result in parallel(joblib.delayed(function)(*args) for args in calls):
                results.append(result)
                bar.update()
        return results

    def checkpoint(self, name: str) -> closing[Checkpoint]:
        """The fits of one table, so that a long part resumes where it was stopped."""
        return closing(Checkpoint(self._parts / "fits.sqlite", name))

    @property
    def _parts(self) -> Path:
        settings = [__version__, self.quick, self.seed, self.credit_runs, self.workers]
        return Path(self.folder, "parts", sha256(repr(settings).encode()).hexdigest()[:12])
