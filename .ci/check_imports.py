"""Check that imports point down the layers of the package, as docs/architecture.md lays them out."""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

# From the top down. The parts on one line do not import each other. Modules not named here are at the bottom.
LAYERS = """
    __main__
    cli
    replicate
    report
    comparison
    storage
    estimators
    hybrid
    selection
    gam symtree
    cluster
    rbridge plots datasets
    data
"""
HEIGHTS = {
    part: height for height, line in enumerate(LAYERS.strip().splitlines()[::-1], 1) for part in line.split()
}
ONLY_IN_RBRIDGE = {"rpy2", "distributed", "dask"}


def imported(path: Path) -> Iterator[tuple[int, list[str]]]:
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from ((node.lineno, (prefix + alias.name).split(".")) for alias in node.names)


def is_allowed(own: str, name: list[str]) -> bool:
    if name[0] != "itgam":
        return own in ("rbridge", "cluster") or name[0] not in ONLY_IN_RBRIDGE
    other = name[1] if len(name) > 1 else ""
    if (own, other) == ("symtree", "rbridge"):
        return False
    return other == own or other not in HEIGHTS or HEIGHTS[other] < HEIGHTS.get(own, 0)


if __name__ == "__main__":
    package = Path(__file__).parents[1] / "itgam"
    faults = [
        f"{path}:{line}: may not import {'.'.join(name)}"
        for path in sorted(package.rglob("*.py"))
        for line, name in imported(path)
        if not is_allowed(path.relative_to(package).parts[0].removesuffix(".py"), name)
    ]
    sys.exit("\n".join(faults) or None)
