"""The declared schema: which classes a model file may hold, under which names, with which keys."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

_Class = TypeVar("_Class", bound=type)


@dataclass(frozen=True)
class Record:
    """One type in the file.

    Attributes
    ----------
    name : str
        Its name in the file.
    cls : type
    attributes : dict
        For each key in the file, the attribute that it holds.
    """

    name: str
    cls: Any
    attributes: Mapping[str, str]

    def read_from(self, instance: object) -> dict[str, Any]:
        """The values to write, by key."""
        return {
            key: getattr(instance, name) for key, name in self.attributes.items() if hasattr(instance, name)
        }

    def by_attribute(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Values that were read from a file, by attribute."""
        return {self.attributes[key]: value for key, value in values.items()}


RECORDS: dict[str, Record] = {}
_BY_CLASS: dict[type, Record] = {}


def stored(name: str, /, *keys: str, **renamed: str) -> Callable[[_Class], _Class]:
    """Let a model file hold a class, under this name and with these attributes and no others.

    The name and the keys are the file format. To rename an attribute and keep its key, write
    ``key="attribute"``. A key that a file lacks gets the attribute's default.
    """

    def register(cls: _Class) -> _Class:
        RECORDS[name] = _BY_CLASS[cls] = Record(name, cls, {key: key for key in keys} | renamed)
        return cls

    return register


def record_of(instance: object) -> Record:
    """The declaration of an object's class, or of the nearest base class that has one."""
    for cls in type(instance).__mro__:
        if cls in _BY_CLASS:
            return _BY_CLASS[cls]
    raise TypeError(f"A {type(instance).__name__} cannot be stored in a model file.")
