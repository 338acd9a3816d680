"""``itgam replicate``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from itgam.cli import options, output


def replicate(
    experiment: Annotated[
        str, Argument(help="concrete, sensitivity, credit, scaling, symtree, or all.", metavar="EXPERIMENT")
    ],
    quick: Annotated[bool, Option("--quick", help="Fewer runs, rows and methods.")] = False,
    out: Annotated[
        Path, Option(help="Results go to a folder in here, and finished parts to its parts/.")
    ] = Path("replication"),
    force: options.Force = False,
    credit_runs: Annotated[
        int, Option(min=1, help="Runs of the published search on credit. Each takes minutes; Kovács made 20.")
    ] = 1,
    seed: Annotated[int, Option(min=0, max=10**6, help="The seed of every sample and search.")] = 0,
    jobs: options.Jobs = -1,
) -> None:
    """Rerun the papers' experiments beside their published figures. A stopped run resumes."""
    from itgam.data.writing import check_free
    from itgam.replicate import Study, run

    study = Study(out, quick=quick, seed=seed, credit_runs=credit_runs, n_jobs=jobs)
    names, folder = run.experiments_named(experiment), out / (experiment + "-quick" * quick)
    if not force:
        check_free(folder, "pass --force")
    output.prepare_folder(out, force)
    results = {}
    for name in names:
        results[name] = run.replicate(name, study)
        print(results[name], end="\n\n", flush=True)
    run.write_results(results, study, folder, force)
    output.say(f"Wrote {folder / output.REPORT}, with its tables and figures beside it.")
