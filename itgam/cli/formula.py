"""``itgam formula``."""

from typing import Annotated

from typer import Option

from itgam.cli import options, output


def formula(
    reading: options.Reading,
    table: options.TableFile,
    target: options.Target,
    test: options.TestFile = None,
    out: options.Folder = None,
    force: options.Force = False,
    json: options.Json = False,
    weights: options.Weights = None,
    search: Annotated[str, Option(help="beam or paper.")] = "beam",
    max_terms: Annotated[
        int | None, Option(help="The most terms. 10, or 100 for the paper's search.")
    ] = None,
    function: Annotated[list[str] | None, Option(help="A function to allow, such as log. Else all.")] = None,
    wide_forms: Annotated[bool, Option(help="Allow more than plain IT terms.")] = True,
    max_time: Annotated[float | None, Option(help="A budget of seconds for the search.")] = None,
) -> None:
    """Find a short formula for a column. This needs no R."""
    from itgam.cli.checks import check_test_columns
    from itgam.cli.inputs import describe_inputs, read_rows
    from itgam.estimators.holdout import held_out
    from itgam.estimators.symtree import SymTreeRegressor

    output.prepare_folder(out, force, output.MODEL, output.REPORT)
    rows, test_rows = read_rows(table, test, target, weights, reading)
    check_test_columns(rows, test_rows, test)
    model = SymTreeRegressor(
        search, max_terms=max_terms, functions=function, wide_forms=wide_forms, max_time=max_time
    )
    model.fit(*rows)
    output.keep_model(out, model)
    if not json:
        print(model.summary(), flush=True)
    trial = held_out(model, rows, test_rows) if test or out else None
    if json:
        output.print_json(
            {
                "target": rows.y.name,
                "rows": len(rows.y) - model.n_dropped_,
                "dropped_rows": model.n_dropped_,
                "formula": model.text(),
                "latex": model.latex(),
                "n_terms": model.n_terms_,
                "r2": model.equations_.query("chosen")["r2"].item(),
                "terms": model.terms_.to_dict("records"),
                "equations": model.equations_.to_dict("records"),
                "left_out": model.left_out_,
                "held_out": trial and {"rows": len(trial.table)} | trial.metrics,
                "notes": list(dict.fromkeys(model.summary().notes + output.notes)),
            }
        )
    elif trial:
        print(f"\n{trial.headline} {trial}")
    if out:
        from itgam.report.models import formula_report

        run = describe_inputs(table, test, weights, reading)
        output.write_results(
            out, force, {output.MODEL: model}, formula_report(model, trial, output.notes, run)
        )
