"""``itgam formula``."""

from dataclasses import fields
from typing import Annotated, Any

from typer import Option

from itgam.checks import check_choice
from itgam.cli import options, output
from itgam.errors import InputError, unknown_name

_LOSSES = ("squared", "robust", "poisson", "logistic")


def _steering(description: str) -> Any:
    return Option(help=description, rich_help_panel="Steering the search")


def formula(
    reading: options.Reading,
    table: options.TableFile,
    target: options.Target,
    test: options.TestFile = None,
    out: options.Folder = None,
    force: options.Force = False,
    json: options.Json = False,
    weights: options.Weights = None,
    loss: Annotated[
        str | None,
        Option(
            help="squared, robust, poisson or logistic. By default it is logistic for two labels, poisson "
            "with an exposure, and otherwise squared."
        ),
    ] = None,
    exposure: Annotated[str | None, Option(help="A column to which counts are proportional.")] = None,
    unit: Annotated[
        list[str] | None, Option(help="A column's unit, such as speed=m/s. Repeat it for more.")
    ] = None,
    target_unit: Annotated[str | None, Option(help="The target's unit, needed with --unit.")] = None,
    guess: Annotated[
        list[str] | None, Option(help="A formula of your own to fit too, such as 'a*x**b'.")
    ] = None,
    effort: Annotated[int, Option(help="More is a longer search for a law, on all cores.")] = 1,
    search: Annotated[str, _steering("beam or paper.")] = "beam",
    max_terms: Annotated[int | None, _steering("The most terms. 10, or 100 for the paper's search.")] = None,
    function: Annotated[list[str] | None, _steering("A function to allow, such as log. Else all.")] = None,
    exponent_range: Annotated[
        tuple[float, float] | None, _steering("The least and the greatest exponent.")
    ] = None,
    wide_forms: Annotated[bool, _steering("Allow more than plain IT terms.")] = True,
    start_term: Annotated[list[str] | None, _steering("A term to start from, such as 'x**2/y'.")] = None,
    poles: Annotated[
        str | None, _steering("When a term may have a pole: law, exact, never or always.")
    ] = None,
    reweight: Annotated[bool, _steering("Weight the rows if the errors grow with the target.")] = True,
    beam_width: Annotated[int, _steering("The formulas kept of each size.")] = 4,
    max_nodes: Annotated[int | None, _steering("A budget of nodes for the search.")] = None,
    max_time: Annotated[float | None, _steering("A budget of seconds for the search.")] = None,
    jobs: Annotated[int, _steering("The processes that share the effort. -1 is one for each core.")] = -1,
    paper_setting: Annotated[
        list[str] | None, _steering("One of the paper's search, such as levels=12 or tau=0.01,0.001.")
    ] = None,
    verbose: Annotated[bool | None, Option("--verbose/--quiet", help="Whether to show progress.")] = None,
) -> None:
    """Find a short formula for a column. This needs no R."""
    from itgam.cli.checks import check_test_columns
    from itgam.cli.inputs import describe_inputs, read_rows
    from itgam.data.reading import find_column
    from itgam.estimators.holdout import held_out

    output.prepare_folder(out, force, output.MODEL, output.REPORT)
    rows, test_rows = read_rows(table, test, target, weights, reading)
    check_test_columns(rows, test_rows, test)
    model = _estimator(rows.y, loss, exposure and find_column(rows.X, exposure), target_unit, reweight)
    model.set_params(
        search=search,
        effort=effort,
        max_terms=max_terms,
        functions=function,
        exponent_range=exponent_range,
        wide_forms=wide_forms,
        start_terms=start_term,
        guesses=guess,
        units=unit and {find_column(rows.X, name): text for name, text in map(_named_unit, unit)},
        poles=poles,
        beam_width=beam_width,
        max_nodes=max_nodes,
        max_time=max_time,
        n_jobs=jobs,
        verbose=verbose,
    )
    if paper_setting:
        if search != "paper":
            raise InputError("--paper-setting is for the paper's search. Add --search paper.")
        model.paper_settings = _paper_settings(paper_setting)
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
                "verdict": model.verdict_,
                "r2": model.equations_.query("chosen")["r2"].item(),
                "terms": model.terms_.to_dict("records"),
                "equations": model.equations_.to_dict("records"),
                "constants": _records(model.constants_),
                "guesses": _records(model.guesses_),
                "guess_constants": _records(model.guess_constants_),
                "left_out": model.left_out_,
                "held_out": trial and {"rows": len(trial.table)} | trial.metrics,
                "notes": list(dict.fromkeys(model.summary().notes + output.notes)),
            }
        )
    elif trial:
        print(f"\n{trial.headline} {trial}")
    if out:
        from itgam.report.formula import formula_report

        run = describe_inputs(table, test, weights, reading)
        output.write_results(
            out, force, {output.MODEL: model}, formula_report(model, trial, output.notes, run)
        )


def _estimator(
    y: Any, loss: str | None, exposure: str | None, target_unit: str | None, reweight: bool
) -> Any:
    from itgam.estimators.symtree import SymTreeClassifier, SymTreeRegressor

    if loss is None:
        has_two_labels = y.dtype.kind not in "biuf" and y.nunique() == 2
        loss = "poisson" if exposure else "logistic" if has_two_labels else "squared"
    if loss not in _LOSSES:
        raise unknown_name("loss", loss, _LOSSES)
    if loss != "logistic":
        return SymTreeRegressor(loss=loss, exposure=exposure, target_unit=target_unit, reweight=reweight)
    if exposure or target_unit:
        raise InputError("Two classes have no exposure and no unit. Leave out --exposure and --target-unit.")
    return SymTreeClassifier()


def _named_unit(given: str) -> tuple[str, str]:
    name, equals, unit = given.rpartition("=")
    if not equals:
        raise InputError(f"--unit is {given!r}. Write it as COLUMN=UNIT, such as speed=m/s.")
    return name, unit


def _records(table: Any) -> list[dict[str, Any]] | None:
    return None if table is None else table.to_dict("records")


def _paper_settings(given: list[str]) -> Any:
    from itgam.symtree.paper.search import PaperSettings

    names, settings = [field.name for field in fields(PaperSettings)], dict[str, Any]()
    for name, _, value in (text.partition("=") for text in given):
        check_choice("setting of the paper's search called", name, names)
        try:
            settings[name] = tuple(map(float, value.split(","))) if name == "tau" else int(value)
        except ValueError:
            raise InputError(f"--paper-setting {name} needs a number, and has {value!r}.") from None
    return PaperSettings(**settings)
