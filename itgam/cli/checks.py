"""What a command checks before its search, because it would otherwise fail only afterwards."""

from pathlib import Path

from itgam.data.columns import describe_columns
from itgam.errors import InputError
from itgam.estimators.holdout import Rows


def check_test_columns(training: Rows, test: Rows | None, path: Path | None) -> None:
    """Refuse a test table that lacks a column which the search could choose."""
    if test is None:
        return
    usable, _ = describe_columns(training.X)
    absent = [column.name for column in usable if column.name not in test.X.columns]
    if absent:
        raise InputError(
            f"{path} has no column {' or '.join(map(repr, absent))}, which the model may need. "
            "Add it to that table, or leave it out of the search with --exclude."
        )
