"""Read a command's tables and models."""

from collections.abc import Collection
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd

from itgam.cli.options import Reading
from itgam.cli.output import MODEL, note
from itgam.data.columns import Column, describe_columns
from itgam.data.reading import find_column, read_table
from itgam.errors import InputError
from itgam.estimators.holdout import Rows


def read(path: Path, reading: Reading, like: Collection[Column] = ()) -> pd.DataFrame:
    """A file, read with the command's options."""
    options = {name: value for name, value in asdict(reading).items() if value is not None}
    return read_table(path, like=like, note=note, **options)


def read_model(path: Path) -> Any:
    """A saved model, from its file or from the folder of a command's results."""
    from itgam.storage.files import load

    return load(path / MODEL if path.is_dir() else path)


def read_rows(
    path: Path, test_path: Path | None, target: str, weights: str | None, reading: Reading
) -> tuple[Rows, Rows | None]:
    """The training rows, and the test rows with their columns and labels spelled alike."""
    training = _rows(read(path, reading), target, weights)
    if test_path is None:
        return training, None
    whole = pd.concat([part for part in training if part is not None], axis=1)
    columns, _ = describe_columns(whole, keep_row_numbers=True)
    table = read(test_path, replace(reading, exclude=None, categorical=None, numeric=None), columns)
    table.attrs = whole.attrs  # Its units have been checked, and what was declared holds for it too.
    try:
        return training, _rows(table, target, weights)
    except InputError as error:
        raise InputError(f"{test_path}: {error}") from None


def describe_inputs(
    path: Path, test_path: Path | None, weights: str | None, reading: Reading
) -> dict[str, object]:
    """What a report says of the tables. Their folders are left out, because a report gets passed around."""
    return {
        "table": path.name,
        "test": test_path and test_path.name,
        "weights": weights,
        "exclude": reading.exclude,
    }


def _rows(table: pd.DataFrame, target: str, weights: str | None) -> Rows:
    y = table.pop(find_column(table, target))
    return Rows(table, y, None if weights is None else table.pop(find_column(table, weights)))
