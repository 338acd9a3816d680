"""Bring the manifest of an older model file up to the present format."""

from collections.abc import Callable
from typing import Any

import numpy as np

Json = dict[str, Any]
Fetch = Callable[[str], np.ndarray]


def migrated(manifest: Json, fetch: Fetch) -> Json:
    """The manifest in the present format. `fetch` reads one of the file's arrays."""
    for step in _STEPS[manifest["format_version"] - 1 :]:
        manifest = step(manifest, fetch)
    return manifest


def _from_format_1(manifest: Json, fetch: Fetch) -> Json:
    def converted(data: Any) -> Any:
        if isinstance(data, list):
            return [converted(item) for item in data]
        if not isinstance(data, dict):
            return data
        data = {key: converted(item) for key, item in data.items()}
        match data.get("type"):
            case "Family":
                return {"type": f"family:{data['name']}"}
            case "Term":
                return _term_from_format_1(data, fetch)
            case "FittedGAM" if isinstance(data["shape"], float):
                # Its null deviance was taken at another shape than its deviance, so the two do not compare.
                return data | {"shape": [data["shape"]], "null_deviance": {"type": "float", "value": "nan"}}
            case "FittedGAM":
                return data | {"shape": []}
        return data

    settings = manifest["settings"] | ({"basis": "dissertation"} if "model_" in manifest["state"] else {})
    return manifest | {"format_version": 2, "settings": settings, "state": converted(manifest["state"])}


def _term_from_format_1(term: Json, fetch: Fetch) -> Json:
    """There, one type held every basis, and k was 0 for a term that is not a smooth."""
    basis = term["basis"]
    if basis["slopes"] is None:
        functions = {"type": "Lookup", "keys": basis["knots"], "values": basis["values"]}
    else:
        functions = {"type": "Spline", "knots": basis["knots"], "values": basis["values"]}
        functions["derivatives"] = basis["slopes"]
    k = term["k"] or len(fetch(basis["knots"]["file"]))
    penalties = [{"type": "Penalty", "matrix": basis["penalty"], "rank": k - 2}] if basis["penalty"] else []
    return term | {
        "type": "FittedTerm",
        "kind": {"type": f"term:{term['kind']}"},
        "k": k,
        "basis": {
            "type": "Basis",
            "functions": functions,
            "penalties": {"type": "tuple", "items": penalties},
            "missing": basis["missing"],
        },
    }


_STEPS = [_from_format_1]
