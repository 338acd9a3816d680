"""Save a fitted model, and load it."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

import itgam
from itgam.data.writing import write_atomically
from itgam.errors import InputError
from itgam.hybrid.gam_formula import GAMFormula
from itgam.storage.codec import decode, encode

FORMAT_VERSION = 1
_MANIFEST = "model.json"
_ESTIMATORS = ("GAMRegressor", "GAMClassifier", "HGHSRegressor", "HGHSClassifier", "SymTreeRegressor")
# These say where a fit ran, and not what it is.
LOCAL_SETTINGS = ("client", "checkpoint", "n_jobs", "timeout", "verbose")


def save(model: Any, path: str | os.PathLike[str], overwrite: bool = False) -> None:
    """Write a fitted estimator or a `GAMFormula`. The file holds no training rows and no code.

    Parameters
    ----------
    model
    path : str or path
    overwrite : bool
        Whether a file that is already there may be replaced.
    """
    if hasattr(model, "fit"):
        check_is_fitted(model)
    settings = model.get_params(deep=False) if hasattr(model, "get_params") else {}
    state = {
        name: value
        for name, value in vars(model).items()
        if name not in settings and not name.startswith("_") and name != "dashboard_link_"
    }
    kind = next(c.__name__ for c in type(model).__mro__ if c.__name__ in (*_ESTIMATORS, "GAMFormula"))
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
            "itgam_version": itgam.__version__,
            "class": kind,
            "settings": {name: encode(value, store) for name, value in _plain(settings).items()},
            "state": {name: encode(value, store) for name, value in state.items()},
        }
        archive.writestr(_MANIFEST, json.dumps(manifest, allow_nan=False))
    write_atomically(path, content.getvalue(), overwrite)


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
    functions = list(functions)
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read(_MANIFEST))
            if manifest["format_version"] > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format {manifest['format_version']}, and this itgam reads formats up to "
                    f"{FORMAT_VERSION}. Install a newer itgam, such as {manifest.get('itgam_version')}."
                )

            def fetch(name: str) -> np.ndarray:
                return np.load(io.BytesIO(archive.read(name)), allow_pickle=False)

            settings, state = (
                {name: decode(value, fetch, functions) for name, value in manifest[part].items()}
                for part in ("settings", "state")
            )
        classes = {name: getattr(itgam, name) for name in _ESTIMATORS} | {
            "GAMFormula": lambda: object.__new__(GAMFormula)
        }
        model = classes[manifest["class"]](**settings)
    except InputError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}.") from None
    except (
        zipfile.BadZipFile,
        zlib.error,
        OSError,
        EOFError,
        KeyError,
        TypeError,
        ValueError,
        RuntimeError,
    ) as error:
        raise InputError(
            f"{path} is not an itgam model, or it is cut off or damaged ({error}). Copy or save it again."
        ) from None
    vars(model).update(state)
    return model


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
