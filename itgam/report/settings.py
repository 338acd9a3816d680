"""The table of settings and versions that ends a report."""

import platform
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

import pandas as pd

from itgam import __version__
from itgam.records.writing import LOCAL_SETTINGS


def settings_table(model: Any, run: Mapping[str, object]) -> pd.DataFrame:
    """Addresses and paths are left out, because a report gets passed around."""
    settings = {k: v for k, v in model.get_params().items() if v is not None and k not in LOCAL_SETTINGS}
    versions = {"itgam": __version__, "Python": platform.python_version()}
    versions |= {name: version(name) for name in ("numpy", "scipy", "pandas", "scikit-learn")}
    rows = [
        (name, _plain(value))
        for name, value in {**settings, **run, **versions}.items()
        if value not in (None, [])
    ]
    return pd.DataFrame(rows, columns=["setting", "value"])


def _plain(value: object) -> str:
    """A setting without Python's brackets and quotes."""
    if isinstance(value, Mapping):
        return "; ".join(f"{name}: {_plain(item)}" for name, item in value.items())
    if isinstance(value, list | tuple):
        return ("; " if any(isinstance(item, list | tuple) for item in value) else ", ").join(
            map(_plain, value)
        )
    return str(value)
