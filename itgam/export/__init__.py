"""A fitted model in another language. A module for each language spells what `gams` and `formulas` write."""

import os
from collections.abc import Callable
from typing import Any

import pandas as pd

from itgam.checks import check_choice
from itgam.data.writing import write_atomically
from itgam.errors import InputError
from itgam.export.c import C
from itgam.export.excel import Excel
from itgam.export.language import Language, Program
from itgam.export.python import Python
from itgam.export.r import R
from itgam.export.sql import SQL

LANGUAGES: dict[str, type[Language]] = {"sql": SQL, "excel": Excel, "c": C, "python": Python, "r": R}


def export(
    write: Callable[[Language], Program],
    to: str,
    path: str | os.PathLike[str] | None,
    rows: pd.DataFrame | None,
    overwrite: bool,
) -> Any:
    """The text of a model in a language, written to `path` too if one is given. A workbook needs one."""
    check_choice("format", to, LANGUAGES)
    language = LANGUAGES[to]()
    if isinstance(language, Excel):
        if path is None:
            raise InputError('A workbook needs a file, as in export("excel", "model.xlsx").')
        language.rows = rows
    elif rows is not None:
        raise InputError(f"Only a workbook holds rows. Leave them out of an export to {to}.")
    content = language.finish(write(language))
    if path is not None:
        write_atomically(path, content.encode() if isinstance(content, str) else content, overwrite)
    return content if isinstance(content, str) else None
