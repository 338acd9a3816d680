"""``itgam export``."""

from pathlib import Path
from typing import Annotated

from typer import Option

from itgam.cli import options, output
from itgam.errors import InputError


def export(
    reading: options.Reading,
    model: options.ModelFile,
    to: Annotated[str, Option(metavar="FORMAT", help="sql, excel, c, python or r.")],
    out: Annotated[Path | None, Option(help="A file to write. Else standard output.")] = None,
    force: options.Force = False,
    rows: Annotated[Path | None, Option(help="A table of cases to put in the workbook.")] = None,
    tolerance: Annotated[float | None, Option(help="The error of each of a GAM's curves. 0.0001.")] = None,
) -> None:
    """Write a saved model in another language, or as a workbook. This needs no R."""
    from itgam.cli.inputs import read, read_model
    from itgam.estimators.predictors import predictor_of

    if out is not None:
        output.prepare_folder(out.parent, force, out.name)
    elif to == "excel":
        raise InputError("A workbook needs a file. Add --out model.xlsx.")
    fitted = read_model(model)
    X = None if rows is None else read(rows, reading, predictor_of(fitted).columns)
    # A formula is exported exactly, so it has no tolerance.
    accuracy = {"tolerance": tolerance} if tolerance is not None and hasattr(fitted, "model_") else {}
    text = fitted.export(to, out, X=X, overwrite=force, **accuracy)
    if out is None:
        print(text, end="")
    else:
        output.say(f"Wrote {out}.")
