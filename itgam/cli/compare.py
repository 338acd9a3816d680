"""``itgam compare``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from itgam.cli import options, output

if TYPE_CHECKING:
    from itgam.comparison import Comparison

# A rival is named as its file is. Importing them would make --help slow.
_RIVALS = sorted(path.stem for path in Path(__file__).parents[1].glob("comparison/methods/[!_]*.py"))
_TABLE = "comparison.csv"


def compare(
    reading: options.Reading,
    table: options.TableFile,
    target: options.Target,
    methods: Annotated[
        list[str] | None,
        Option(
            help="Names with commas between them; by default all. HGHS always runs. The others are symtree, "
            + ", ".join(_RIVALS)
            + "."
        ),
    ] = None,
    family: Annotated[str | None, Option(help="gaussian or binomial. Else inferred.")] = None,
    basis: Annotated[
        str, Option(help="adaptive or dissertation: that of HGHS and of concurvity.")
    ] = "adaptive",
    group: Annotated[str | None, Option(help="A column of groups that the folds keep whole.")] = None,
    test: options.TestFile = None,
    folds: Annotated[int, Option(min=2, help="The folds of cross-validation, without --test.")] = 5,
    out: Annotated[Path | None, Option(help=f"A folder for {_TABLE} and {output.REPORT}.")] = None,
    force: options.Force = False,
    json: options.Json = False,
    max_concurvity: Annotated[float, Option(help="The limit that every method is held against.")] = 0.5,
    time_limit: Annotated[
        float, Option(min=0, help="Seconds for one fit of a rival, after which it is stopped. 0 is no limit.")
    ] = 120,
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
    scheduler: options.Scheduler = None,
) -> None:
    """Compare HGHS with other ways to choose features, by accuracy and concurvity."""
    from itgam import comparison
    from itgam.cli.checks import check_test_columns
    from itgam.cli.inputs import read_rows
    from itgam.data.reading import find_column

    output.prepare_folder(out, force, _TABLE, output.REPORT)
    rows, test_rows = read_rows(table, test, target, None, reading)
    check_test_columns(rows, test_rows, test)
    result = comparison.compare(
        *rows[:2],
        *(test_rows or ())[:2],
        methods=",".join(methods).replace(",", " ").split() if methods else None,
        family=family,
        basis=basis,
        groups=group and find_column(rows.X, group),
        cv=folds,
        max_concurvity=max_concurvity,
        time_limit=time_limit or None,
        n_jobs=jobs,
        client=scheduler,
        random_state=seed,
    )
    if json:
        output.print_json(_as_json(result))
    else:
        print(result.summary())
    if out:
        _write(result, out, force)
    if (result.table["failure"] != "").all():
        output.say("Error: every method failed.")
        raise Exit(1)


def _as_json(result: "Comparison") -> dict[str, Any]:
    return {
        "target": result.observed.name,
        "metric": result.metric,
        "scored_rows": len(result.observed),
        "folds": result.n_folds,
        "max_concurvity": result.max_concurvity,
        "methods": result.table.reset_index().to_dict("records"),
        "notes": output.notes + result.notes,
    }


def _write(result: "Comparison", folder: Path, force: bool) -> None:
    from itgam.data.writing import csv_bytes, write_together
    from itgam.report.page import Element, Picture, render

    summary, table = result.summary(), result.table
    sections: dict[str, list[Element]] = {
        "Result": [f"{result.title}.", [Picture.of(result.plot(), "Accuracy against concurvity")]],
        "Methods": [summary.table, result.legend],
        "Features and notes": [*summary.notes, *output.notes],
        "All metrics": [table.loc[:, result.metric : "difference"].drop(columns="difference")],  # type: ignore[misc]
    }
    report = render(f"Methods compared for {result.observed.name}", sections)
    rows = csv_bytes(table.assign(features=table["features"].map(", ".join)).reset_index())
    write_together(folder, {_TABLE: rows, output.REPORT: report.encode()}, force)
    output.say(f"Wrote {folder / _TABLE}, {folder / output.REPORT}.")
