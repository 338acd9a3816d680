"""The kinds of term. A module in this folder adds one by defining its class."""

from importlib import import_module
from pkgutil import iter_modules

from itgam.errors import unknown_name
from itgam.gam.terms.base import KINDS, TermKind

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

__all__ = ["KINDS", "TermKind", "get_kind"]


def get_kind(column: str, given: str | tuple[object, ...]) -> TermKind:
    """The kind that a user gave for a column: a name, or a name followed by its arguments."""
    name, *arguments = given if isinstance(given, tuple | list) and given else (given,)
    if not isinstance(name, str) or name not in KINDS:
        raise unknown_name(f"kind of term for {column!r} called", name, KINDS)
    return KINDS[name].from_arguments(column, *arguments)
