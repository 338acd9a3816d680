"""Write a model file: a zip of JSON and arrays, with no code in it."""

import io
import json
import os
import zipfile
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from itgam import __version__
from itgam.data.writing import write_atomically
from itgam.records.codec import encode
from itgam.schema import record_of

FORMAT_VERSION = 2
MANIFEST = "model.json"
# These say where a fit ran, and not what it is.
LOCAL_SETTINGS = ("client", "checkpoint", "n_jobs", "timeout", "verbose")


def save(model: Any, path: str | os.PathLike[str], overwrite: bool = False) -> None:
    """Write a fitted estimator or a `GAMFormula` to a file that `itgam.load` reads.

    The file holds no training rows and no code.

    Parameters
    ----------
    path : str or path
    overwrite : bool
        Whether a file that is already there may be replaced.
    """
    record, settings = record_of(model), {}
    if isinstance(model, BaseEstimator):
        check_is_fitted(model)
        settings = _plain(model.get_params(deep=False))
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:

        def store(array: np.ndarray) -> str:
            name = f"arrays/{len(archive.namelist())}.npy"
            with archive.open(name, "w") as file:
                np.save(file, array, allow_pickle=False)
            return name

        manifest = {
            "format": "itgam",
            "format_version": FORMAT_VERSION,
            "itgam_version": __version__,
            "class": record.name,
            "settings": {name: encode(value, store) for name, value in settings.items()},
            "state": {key: encode(value, store) for key, value in record.read_from(model).items()},
        }
        with archive.open(MANIFEST, "w") as file:  # unlike writestr, this leaves out the time
            file.write(json.dumps(manifest, allow_nan=False).encode())
    write_atomically(path, content.getvalue(), overwrite)


def _plain(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings that are data. A function is kept as its name, and a random generator is not kept."""
    plain = {name: value for name, value in settings.items() if name not in LOCAL_SETTINGS}
    if plain.get("functions"):
        plain["functions"] = [
            getattr(f, "name", None) or getattr(f, "__name__", f) for f in plain["functions"]
        ]
    if isinstance(plain.get("random_state"), np.random.RandomState):
        plain["random_state"] = None
    return plain
