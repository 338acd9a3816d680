"""``itgam predict``."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from itgam.cli import options, output
from itgam.errors import InputError


def predict(
    reading: options.Reading,
    model: options.ModelFile,
    table: options.TableFile,
    out: Annotated[Path | None, Option(help="A CSV file to write. Else standard output.")] = None,
    force: options.Force = False,
    json: options.Json = False,
    keep: Annotated[list[str] | None, Option(help="A column to copy, such as an identifier.")] = None,
    std_error: Annotated[bool, Option("--std-error", help="Add a GAM's standard errors.")] = False,
    interval: Annotated[
        float | None, Option(metavar="LEVEL", help="Add bounds for a new observation, as at 0.95.")
    ] = None,
    weights: Annotated[str | None, Option(help="A column of precisions, for --interval.")] = None,
    reasons: Annotated[
        int | None, Option(min=1, metavar="N", help="Add the N features that moved each row most.")
    ] = None,
    direction: Annotated[str, Option(help="Which way a reason must move it: both, up or down.")] = "both",
    strict: Annotated[bool, Option("--strict", help="Stop at a new level or a new gap.")] = False,
) -> None:
    """Predict each row of a table with a saved model. This needs no R."""
    from itgam.cli.inputs import read, read_model
    from itgam.data.reading import find_column
    from itgam.data.reading.names import match
    from itgam.data.writing import csv_bytes, write_atomically, write_table
    from itgam.estimators.predictors import predictor_of

    if out is not None:
        output.prepare_folder(out.parent, force, out.name)
    fitted = read_model(model)
    if strict and hasattr(fitted, "strict"):
        fitted.strict = True
    asked = {"--std-error": std_error, "--interval": interval is not None, "--reasons": reasons}
    for option in (option for option, is_asked in asked.items() if is_asked):
        if not hasattr(fitted, "contributions"):
            raise InputError(f"{option} needs a GAM, and {model} holds a formula. Leave it out.")
    predictor = predictor_of(fitted)
    # An identifier is read as text, so that it keeps its leading zeros and all its digits.
    as_text = [name for name in keep or () if not match(name, [c.name for c in predictor.columns])]
    as_text = [name for name in as_text if name != weights]
    frame = read(
        table, replace(reading, categorical=[*(reading.categorical or ()), *as_text]), predictor.columns
    )
    result = frame[[]].assign(row=frame.index, **_predictions(fitted, predictor.response, frame, std_error))
    if interval is not None:
        precisions = frame[find_column(frame, weights)] if weights else None
        result = result.join(fitted.predict_interval(frame, interval, precisions))
    if reasons:
        result = result.join(fitted.reasons(frame, reasons, direction))
    if hasattr(fitted, "novelty") and ((marks := fitted.novelty(frame)) != "").any():
        result["novelty"] = marks
    for position, name in enumerate(dict.fromkeys(find_column(frame, name) for name in keep or ()), 1):
        result.insert(position, f"{name} (input)" if name in result else name, frame[name])
    if json:
        output.print_json(result.to_dict("list"))
    if out is not None:
        write_atomically(out, csv_bytes(result), force)
    elif not json:
        write_table(result, sys.stdout)


def _predictions(fitted: Any, response: Any, frame: Any, std_error: bool) -> dict[str, Any]:
    columns = {"prediction": fitted.predict(frame)}
    classes, labels = response.classes, response.labels.tolist()
    if len(classes) > 2:
        probabilities, errors = fitted.predict_proba(frame, return_std=True)
        columns |= {f"probability_{name}": probabilities[:, labels.index(name)] for name in classes}
        return columns | {f"std_error_{name}": errors[:, labels.index(name)] for name in classes if std_error}
    if classes:
        columns["probability"] = fitted.predict_proba(frame)[:, labels.index(classes[1])]
        output.say(f"The probability is that of {classes[1]!r}.")
    if std_error:
        predict_mean = fitted.predict_proba if classes else fitted.predict
        _, columns["std_error"] = predict_mean(frame, return_std=True)
    return columns
