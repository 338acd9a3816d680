"""Fitted models as JSON and arrays, and back. Only declared types can be built from a file."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from itgam.schema import RECORDS, record_of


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
    if type(value) is tuple:
        return {"type": "tuple", "items": each(value)}
    if isinstance(value, list | set | range | pd.Index):
        return each(value)
    record = record_of(value)
    if hasattr(record.cls, "from_dict"):  # a formula, which has its own nested form
        return {"type": record.name, "value": value.to_dict()}
    return {"type": record.name} | {key: encode(item, store) for key, item in record.read_from(value).items()}


def decode(data: Any, fetch: Callable[[str], np.ndarray], functions: Iterable[Any] = ()) -> Any:
    """The value that `encode` described. `functions` are the user's own, for formulas that have some."""

    def each(items: list[Any]) -> list[Any]:
        return [decode(item, fetch, functions) for item in items]

    if not isinstance(data, dict):
        return each(data) if isinstance(data, list) else data
    match data["type"]:
        case "float":
            return float(data["value"])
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
    record = RECORDS[data["type"]]
    if hasattr(record.cls, "from_dict"):
        return record.cls.from_dict(data["value"], functions)
    values = {key: decode(item, fetch, functions) for key, item in data.items() if key != "type"}
    return record.cls(**record.by_attribute(values))
