"""The arguments and options that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

TableFile = Annotated[
    Path,
    Argument(
        help="A CSV file, a workbook, or a Parquet, Feather, R, Stata, SPSS or SAS file.", metavar="TABLE"
    ),
]
ModelFile = Annotated[
    Path, Argument(help="A model.itgam file, or the folder that holds one.", metavar="MODEL")
]
Target = Annotated[str, Option(help="The column to predict.")]
TestFile = Annotated[Path | None, Option(help="A table of rows to measure performance on.")]
Weights = Annotated[str | None, Option(help="A column of sample weights.")]
Folder = Annotated[Path | None, Option(help="A folder for model.itgam and report.html.")]
Force = Annotated[bool, Option("--force", help="Replace output that is already there.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
Seed = Annotated[int, Option("--seed", min=0, max=2**32 - 1, help="The seed of the search.")]
Jobs = Annotated[
    int, Option("--jobs", help="Local workers. -1 is one for each core.", rich_help_panel="Cluster")
]
Scheduler = Annotated[
    str | None,
    Option("--scheduler", help="The address of a Dask scheduler to use instead.", rich_help_panel="Cluster"),
]


def in_panel(title: str) -> Callable[..., Any]:
    """A maker of options that --help lists under one title."""

    def option(description: str, *names: str, **more: Any) -> Any:
        return Option(*names, help=description, rich_help_panel=title, **more)

    return option


_reading = in_panel("Reading the table")


@dataclass(frozen=True)
class Job:
    """What a GAM is fitted on, and what is made of it."""

    table: TableFile
    target: Target
    event: Annotated[
        str | None,
        Option(help="A column that is 1 if the target's time ended in an event, and 0 if censored."),
    ] = None
    ordered: Annotated[
        str | None, Option(help="The target's classes, from the lowest to the highest.", metavar="A,B,C")
    ] = None
    test: TestFile = None
    hold_out_by: Annotated[
        str | None, Option(help="A column of dates or numbers: without --test, hold out the latest rows.")
    ] = None
    weights: Weights = None
    drop_unexposed: Annotated[
        bool, Option("--drop-unexposed", help="Leave out rows that have events but an exposure of 0.")
    ] = False
    out: Folder = None
    force: Force = False
    json: Json = False
    formula: Annotated[bool, Option("--formula", help="Also write the model as a formula.")] = False


@dataclass(frozen=True)
class Reading:
    """The options of `itgam.data.reading.read_table`."""

    exclude: Annotated[list[str] | None, _reading("A column to ignore. Repeat it for more.")] = None
    categorical: Annotated[list[str] | None, _reading("A column of codes to read as labels.")] = None
    numeric: Annotated[
        list[str] | None, _reading("A column of measurements that look like codes or row numbers.")
    ] = None
    sheet: Annotated[
        str | None, _reading("The sheet, the data frame of an .Rda file, or the file in a .zip.")
    ] = None
    header_row: Annotated[int | None, _reading("The row with the column names.")] = None
    delimiter: Annotated[str | None, _reading("The character between cells.")] = None
    decimal: Annotated[str | None, _reading("The decimal mark: . or ,")] = None
    day_first: Annotated[bool | None, _reading("How to read 01/02/2024.", "--day-first/--month-first")] = None
    encoding: Annotated[str | None, _reading("The encoding of a text file, such as cp1250.")] = None
    ragged: Annotated[bool, _reading("Accept rows that lack cells at their ends.", "--ragged")] = False


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Turn each parameter of a command that is a dataclass, such as `Reading`, into an option a field."""
    own = inspect.signature(command).parameters
    groups = {name: p.annotation for name, p in own.items() if is_dataclass(p.annotation)}

    @wraps(command)
    def run(**given: Any) -> None:
        built = {name: _take(group, given) for name, group in groups.items()}
        command(**built, **given)

    parameters = [parameter for name, parameter in own.items() if name not in groups]
    for group in groups.values():
        parameters += inspect.signature(group).parameters.values()  # type: ignore[arg-type]
    run.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in parameters])  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _take(group: Any, given: dict[str, Any]) -> Any:
    return group(**{field.name: given.pop(field.name) for field in fields(group)})
