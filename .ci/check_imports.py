"""Check that imports point down the layers of the package, as docs/architecture.md lays them out."""

import ast
import sys
import tomllib
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# From the top down. The parts on one line do not import each other. Every part must be here.
LAYERS = """
    __main__
    cli
    replicate
    report
    comparison
    storage
    estimators
    hybrid
    selection export
    gam symtree
    cluster rbridge plots datasets records
    data
    checks metrics progress schema summary
    arrays errors __init__
"""
HEIGHTS = {part: -depth for depth, line in enumerate(LAYERS.splitlines()) for part in line.split()}
OWNERS = {"rpy2": "rbridge", "dask": "cluster", "distributed": "cluster"}
FORBIDDEN = {("symtree", "rbridge"), ("symtree", "cluster")}
ROOT = Path(__file__).parents[1]


def module_name(path: Path) -> str:
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


def imports(node: ast.AST) -> Iterator[ast.Import | ast.ImportFrom]:
    """Every import that can run, inside functions too. Those under TYPE_CHECKING cannot."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Import | ast.ImportFrom):
            yield child
        elif not (isinstance(child, ast.If) and ast.unparse(child.test) == "TYPE_CHECKING"):
            yield from imports(child)


def targets(node: ast.Import | ast.ImportFrom, modules: set[str]) -> list[str]:
    """The modules that an absolute import names."""
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    names = [f"{node.module}.{alias.name}" for alias in node.names]
    if node.module == "itgam":  # the public names are of the top layers
        return [name if name in modules else "itgam" if "__" in name else "itgam.cli" for name in names]
    return [name if name in modules else str(node.module) for name in names]


def is_allowed(own: str, target: str) -> bool:
    package, other, *_ = [*target.split("."), "__init__"]
    if package != "itgam":
        return OWNERS.get(package, own) == own
    return other == own or ((own, other) not in FORBIDDEN and HEIGHTS.get(other, 0) < HEIGHTS[own])


def faults() -> Iterator[str]:
    paths = sorted(ROOT.glob("itgam/**/*.py"))
    modules, graph = set(map(module_name, paths)), dict[str, set[str]]()
    packages = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["packages"]
    for path in paths:
        own = path.relative_to(ROOT / "itgam").parts[0].removesuffix(".py")
        if module_name(path.parent) not in packages:
            yield f"{path}: its package is not listed in pyproject.toml"
        if own not in HEIGHTS:
            yield f"{path}: {own} has no layer"
            continue
        tree = ast.parse(path.read_text("utf-8"))
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and node.level:
                yield f"{path}:{node.lineno}: write this import in full"
            elif isinstance(node, ast.Import | ast.ImportFrom):
                refused = [name for name in targets(node, modules) if not is_allowed(own, name)]
                yield from (f"{path}:{node.lineno}: may not import {name}" for name in refused)
        graph[module_name(path)] = {name for node in imports(tree) for name in targets(node, modules)}
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        yield f"These modules import one another in a circle: {', '.join(error.args[1])}"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
