"""Run experiments by name, and write their results."""

import base64
import platform
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import joblib

from itgam import __version__, datasets
from itgam.data.writing import csv_bytes, write_atomically
from itgam.errors import unknown_name
from itgam.replicate import concrete, credit, scaling, sensitivity, symtree
from itgam.replicate.result import Result, image_path
from itgam.replicate.study import Study
from itgam.replicate.verdicts import AGREES, DIFFERS, UNCLEAR
from itgam.report.page import Element, render


class _Experiment(NamedTuple):
    run: Callable[[Study], Result]
    load_data: Callable[[], object]  # it fails if the data is missing


def _load_symtree_samples() -> object:
    return [datasets.load_symtree(number) for number in symtree.FUNCTIONS]


_EXPERIMENTS = {
    "concrete": _Experiment(concrete.run, datasets.load_concrete),
    "sensitivity": _Experiment(sensitivity.run, datasets.load_concrete),
    "credit": _Experiment(credit.run, datasets.load_credit),
    "scaling": _Experiment(scaling.run, datasets.load_credit),
    "symtree": _Experiment(symtree.run, _load_symtree_samples),
}
EXPERIMENTS = tuple(_EXPERIMENTS)


def experiments_named(name: str) -> tuple[str, ...]:
    """The experiments that a name, or ``"all"``, stands for. Missing data fails now, before any work."""
    if name not in (*EXPERIMENTS, "all"):
        raise unknown_name("experiment", name, (*EXPERIMENTS, "all"))
    names = EXPERIMENTS if name == "all" else (name,)
    for load in dict.fromkeys(_EXPERIMENTS[one].load_data for one in names):
        load()
    return names


def replicate(experiment: str, study: Study) -> Result:
    """Run one experiment, or what is left of it.

    Parameters
    ----------
    experiment : {"concrete", "sensitivity", "credit", "scaling", "symtree"}
    study : Study

    Returns
    -------
    Result
    """
    if experiment not in EXPERIMENTS:
        raise unknown_name("experiment", experiment, EXPERIMENTS)
    return _EXPERIMENTS[experiment].run(study)


def write_results(results: Mapping[str, Result], study: Study, folder: Path, overwrite: bool = False) -> None:
    """Write ``report.html``, ``results.md``, each table as CSV and each figure as PNG.

    Parameters
    ----------
    results : dict
        Each experiment's result, under its name.
    study : Study
    folder : path
    overwrite : bool
    """
    about = _about(results, study)
    sections: dict[str, list[Element]] = {"This run": [about]}
    sections |= {result.title: result.blocks() for result in results.values()}
    files = {
        "report.html": render("Replication", sections).encode(),
        "results.md": "\n".join([f"{about}\n", *(result.markdown() for result in results.values())]).encode(),
    }
    for experiment, result in results.items():
        tables = {f"{experiment}-verdicts": result.verdicts}
        for name, (_, table, picture) in result.exhibits.items():
            tables[name] = table.reset_index() if table.index.name else table
            if picture:
                files[image_path(name)] = base64.b64decode(picture.data)
        for name, table in tables.items():
            files[f"{name}.csv"] = csv_bytes(table)
    for name, content in files.items():
        write_atomically(folder / name, content, overwrite)


def _about(results: Mapping[str, Result], study: Study) -> str:
    verdicts = [claim.verdict for result in results.values() for claim in result.claims]
    counts = ", ".join(f"{word} {verdicts.count(word)}" for word in (AGREES, DIFFERS, UNCLEAR))
    size = study.size("full size", "quick size, which is too small to judge the papers by")
    return (
        f"itgam {__version__} with seed {study.seed}, on {study.workers} of {joblib.cpu_count()} cores "
        f"({platform.system()}, {platform.machine()}), at the {size}. "
        f"Verdicts on {len(verdicts)} claims: {counts}."
    )
