"""Fitted models as JSON and arrays, and back. Only the types listed here can be built from a file."""

import math
from collections.abc import Callable, Iterable
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from itgam.data.columns import Column
from itgam.data.products import Product
from itgam.gam.basis import Basis
from itgam.gam.families import Family, get_family
from itgam.gam.model import FittedGAM, Term
from itgam.gam.response import Response
from itgam.hybrid.pieces import Piece
from itgam.selection.proof.certificate import Certificate
from itgam.selection.result import Selection
from itgam.selection.scorer import Rules
from itgam.symtree.formula import Formula
from itgam.symtree.paper.search import PaperSettings

# The names of these types and of their fields are part of the format.
_RECORDS: dict[str, Any] = {
    record.__name__: record
    for record in (
        Basis,
        Certificate,
        Column,
        FittedGAM,
        PaperSettings,
        Piece,
        Product,
        Response,
        Rules,
        Selection,
        Term,
    )
}


def encode(value: Any, store: Callable[[np.ndarray], str]) -> Any:
    """A value as JSON data. `store` keeps a numeric array and returns its name."""

    def each(items: Iterable[Any]) -> list[Any]:
        return [encode(item, store) for item in items]

    if isinstance(value, np.generic):
        value = value.item()
    if value is None or value is pd.NA:
        return None
    if isinstance(value, float) and not math.isfinite(value):
        return {"type": "float", "value": str(value)}
    if isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Family):
        return {"type": "Family", "name": value.name}
    if isinstance(value, Formula):
        return {"type": "Formula", "value": value.to_dict()}
    if type(value) in _RECORDS.values():
        return {"type": type(value).__name__} | {
            f.name: encode(getattr(value, f.name), store) for f in fields(value)
        }
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "biuf":
            return {"type": "array", "file": store(value)}
        return {"type": "labels", "items": each(value)}
    if isinstance(value, pd.DataFrame):
        flat = value.reset_index() if value.index.name else value
        columns = [
            {"name": name, "dtype": str(cells.dtype), "values": each(cells)} for name, cells in flat.items()
        ]
        return {"type": "table", "index": value.index.name, "columns": columns}
    if isinstance(value, dict):
        return {"type": "dict", "keys": each(value), "values": each(value.values())}
    if isinstance(value, tuple):
        return {"type": "tuple", "items": each(value)}
    if isinstance(value, list | set | range | pd.Index):
        return each(value)
    raise TypeError(f"A {type(value).__name__} cannot be stored in a model file.")


def decode(data: Any, fetch: Callable[[str], np.ndarray], functions: Iterable[Any] = ()) -> Any:
    """The value that `encode` described. `functions` are the user's own, for formulas that have some."""

    def each(items: list[Any]) -> list[Any]:
        return [decode(item, fetch, functions) for item in items]

    if not isinstance(data, dict):
        return each(data) if isinstance(data, list) else data
    match data["type"]:
        case "float":
            return float(data["value"])
        case "Family":
            return get_family(data["name"])
        case "Formula":
            return Formula.from_dict(data["value"], functions)
        case "array":
            return fetch(data["file"])
        case "labels":
            return np.array(each(data["items"]), dtype=object)
        case "table":
            table = pd.DataFrame(
                {c["name"]: pd.Series(each(c["values"]), dtype=c["dtype"]) for c in data["columns"]}
            )
            return table.set_index(data["index"]) if data["index"] else table
        case "dict":
            return dict(zip(each(data["keys"]), each(data["values"]), strict=True))
        case "tuple":
            return tuple(each(data["items"]))
    values = {name: decode(item, fetch, functions) for name, item in data.items() if name != "type"}
    return _RECORDS[data["type"]](**values)
