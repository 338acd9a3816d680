"""Finished fits on disk, so that a run that was stopped can resume."""

import json
import os
import sqlite3
import warnings
from dataclasses import asdict
from hashlib import sha256
from pathlib import Path

from itgam.errors import InputError
from itgam.gam.fitting import Fit
from itgam.gam.table import Subset, Table

_APPLICATION_ID = int.from_bytes(b"itgm")


class Checkpoint:
    """An SQLite file of fits, each under a key that stands for the data and the settings of its run."""

    def __init__(self, path: str | os.PathLike[str], key: str) -> None:
        self._key = sha256(key.encode()).hexdigest()
        self._path, self._has_failed = path, False
        try:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            self._file = sqlite3.connect(path, isolation_level=None, timeout=60)
            self._prepare()
        except (sqlite3.Error, OSError) as error:
            raise InputError(
                f"{path} cannot serve as a checkpoint ({error}). Name a new file, on a disk with space."
            ) from None

    def _prepare(self) -> None:
        (pages,), (owner,) = (self._one(f"PRAGMA {name}") for name in ("page_count", "application_id"))
        if pages and owner != _APPLICATION_ID:
            self.close()
            raise sqlite3.DatabaseError("it is another program's database")
        self._file.executescript(
            f"PRAGMA application_id = {_APPLICATION_ID};"
            "CREATE TABLE IF NOT EXISTS fits (run TEXT, subset TEXT, fit TEXT, PRIMARY KEY (run, subset))"
        )

    def get(self, table: Table, subset: Subset) -> Fit | None:
        row = self._try(
            "SELECT fit FROM fits WHERE run = ? AND subset = ?", self._key, str(table.names(subset))
        )
        return Fit(**json.loads(row[0]) | {"subset": subset}) if row else None

    def put(self, table: Table, fit: Fit) -> None:
        self._try(
            "INSERT OR REPLACE INTO fits VALUES (?, ?, ?)",
            self._key,
            str(table.names(fit.subset)),
            json.dumps(asdict(fit)),
        )

    def close(self) -> None:
        self._file.close()

    def _try(self, statement: str, *values: str) -> tuple[str, ...]:
        """A checkpoint is there to save work, so its failure, as on a full disk, must not end the search."""
        try:
            return self._one(statement, *values)
        except sqlite3.Error as error:
            if not self._has_failed:
                self._has_failed = True
                warnings.warn(
                    f"The checkpoint {self._path} failed ({error}). The search goes on, but may not be "
                    "able to resume. Check the space on its disk.",
                    stacklevel=2,
                )
            return ()

    def _one(self, statement: str, *values: str) -> tuple[str, ...]:
        return self._file.execute(statement, values).fetchone()
