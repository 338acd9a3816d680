"""Models that people can read: formulas (SymTree), and GAMs free of concurvity (HGHS)."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Each name is imported on first use, so that `import itgam` is instant and SymTree never loads Dask.
_HOMES = {
    "GAMClassifier": "itgam.gam.estimators",
    "GAMRegressor": "itgam.gam.estimators",
    "HGHSClassifier": "itgam.selection.estimators",
    "HGHSRegressor": "itgam.selection.estimators",
    "InputError": "itgam.errors",
    "SymTreeRegressor": "itgam.symtree.estimator",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "datasets":
        return import_module("itgam.datasets")
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'itgam' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "datasets"]
