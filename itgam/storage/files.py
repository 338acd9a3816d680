"""Load a model file."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from itgam.errors import InputError
from itgam.records.codec import decode
from itgam.records.writing import FORMAT_VERSION, MANIFEST
from itgam.schema import RECORDS
from itgam.storage.migrations import migrated
from itgam.storage.schema import MODELS

_DAMAGE = (zipfile.BadZipFile, zlib.error, OSError, EOFError, KeyError, TypeError, ValueError, RuntimeError)


def load(path: str | os.PathLike[str], functions: Iterable[Any] = ()) -> Any:
    """Read a model that was saved. This needs no R, and runs nothing that is in the file.

    Parameters
    ----------
    path : str or path
    functions : iterable
        The functions of your own that a SymTree formula uses. A file holds only their names.

    Returns
    -------
    The fitted estimator, or a `GAMFormula`.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            return _read(archive, list(functions))
    except InputError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}.") from None
    except _DAMAGE as error:
        raise InputError(
            f"{path} is not an itgam model, or it is cut off or damaged ({error}). Copy or save it again."
        ) from None


def _read(archive: zipfile.ZipFile, functions: list[Any]) -> Any:
    def fetch(name: str) -> np.ndarray:
        return np.load(io.BytesIO(archive.read(name)), allow_pickle=False)

    manifest = json.loads(archive.read(MANIFEST))
    if manifest["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{archive.filename} has format {manifest['format_version']}, and this itgam reads formats up "
            f"to {FORMAT_VERSION}. Install a newer itgam, such as {manifest.get('itgam_version')}."
        )
    manifest = migrated(manifest, fetch)
    record = RECORDS[manifest["class"]]
    if record.cls not in MODELS:
        raise TypeError(f"a {record.name} is no model")
    settings, state = (
        {name: decode(value, fetch, functions) for name, value in manifest[part].items()}
        for part in ("settings", "state")
    )
    model = record.cls(**settings) if issubclass(record.cls, BaseEstimator) else object.__new__(record.cls)
    for name, value in record.by_attribute(state).items():
        setattr(model, name, value)
    return model
