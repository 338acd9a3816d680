"""Models that people can read: formulas (SymTree), and GAMs free of concurvity (HGHS)."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0.dev0"

# Each name is imported on first use, so that `import itgam` is instant and SymTree never loads Dask.
_HOMES = {
    "GAMClassifier": "itgam.estimators.gam",
    "GAMRegressor": "itgam.estimators.gam",
    "GAMSurvival": "itgam.estimators.gam",
    "HGHSClassifier": "itgam.estimators.hghs",
    "HGHSRegressor": "itgam.estimators.hghs",
    "HGHSSurvival": "itgam.estimators.hghs",
    "InputError": "itgam.errors",
    "SymTreeClassifier": "itgam.estimators.symtree",
    "SymTreeRegressor": "itgam.estimators.symtree",
    "compare": "itgam.comparison",
    "load": "itgam.storage.files",
    "save": "itgam.records.writing",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in ("datasets", "plots"):
        return import_module(f"itgam.{name}")
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'itgam' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "datasets", "plots"]
