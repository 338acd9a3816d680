"""``itgam predict``."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from itgam.cli import options, output
from itgam.errors import InputError


def predict(
    reading: options.Reading,
    model: Annotated[
        Path, Argument(help="A model.itgam file, or the folder that holds one.", metavar="MODEL")
    ],
    table: options.TableFile,
    out: Annotated[Path | None, Option(help="A CSV file to write. Else standard output.")] = None,
    force: options.Force = False,
    json: options.Json = False,
    std_error: Annotated[bool, Option("--std-error", help="Add a GAM's standard errors.")] = False,
    strict: Annotated[bool, Option("--strict", help="Stop at a new level or a new gap.")] = False,
) -> None:
    """Predict each row of a table with a saved model. This needs no R."""
    from itgam.cli.inputs import read
    from itgam.data.writing import csv_bytes, write_atomically, write_table
    from itgam.estimators.predictors import predictor_of
    from itgam.storage.files import load

    if out is not None:
        output.prepare_folder(out.parent, force, out.name)
    fitted = load(model / output.MODEL if model.is_dir() else model)
    if strict and hasattr(fitted, "strict"):
        fitted.strict = True
    frame = read(table, reading, predictor_of(fitted).columns)
    result = frame[[]].assign(
        row=frame.index, **_predictions(fitted, predictor_of(fitted).response.classes, frame, std_error)
    )
    if hasattr(fitted, "novelty") and ((marks := fitted.novelty(frame)) != "").any():
        result["novelty"] = marks
    if json:
        output.print_json(result.to_dict("list"))
    if out is not None:
        write_atomically(out, csv_bytes(result), force)
    elif not json:
        write_table(result, sys.stdout)


def _predictions(fitted: Any, classes: tuple[object, ...], frame: Any, std_error: bool) -> dict[str, Any]:
    if std_error and not hasattr(fitted, "predict_link"):
        raise InputError("Only a GAM has standard errors for its predictions. Leave out --std-error.")
    columns = {"prediction": fitted.predict(frame)}
    if classes:
        columns["probability"] = fitted.predict_proba(frame)[:, 1]
        output.say(f"The probability is that of {classes[1]!r}.")
    if std_error:
        predict_mean = fitted.predict_proba if classes else fitted.predict
        _, columns["std_error"] = predict_mean(frame, return_std=True)
    return columns
