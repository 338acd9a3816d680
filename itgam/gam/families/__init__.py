"""The distributions that a target can have. A module in this folder adds one by defining its class."""

from importlib import import_module
from pkgutil import iter_modules

from itgam.errors import unknown_name
from itgam.gam.families.base import FAMILIES, Family

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

__all__ = ["FAMILIES", "Family", "get_family"]


def get_family(name: str) -> Family:
    """The family of that name, in any letter case. mgcv's own short names are accepted too."""
    key = str(name).lower().replace("-", "_").replace(" ", "_")
    for family in FAMILIES.values():
        if key == family.name or key in family.other_names:
            return family()
    raise unknown_name("family", name, FAMILIES)
