"""Names and labels as people type them: padded, and in any letter case."""

import unicodedata
from collections.abc import Iterable, Mapping
from typing import TypeVar

import pandas as pd

from itgam.errors import InputError, unknown_name

T = TypeVar("T")


def find_column(frame: pd.DataFrame, name: str) -> str:
    """The name that a table gives to the column that the user means.

    Parameters
    ----------
    frame : DataFrame
    name : str
        Letter case and padding do not matter, unless they tell two columns apart.

    Returns
    -------
    str

    Raises
    ------
    InputError
        If no single column matches. The message suggests the nearest name.
    """
    return _find("column", name, frame.columns)


def choose_table(tables: Mapping[str, T], name: str | None, what: str) -> T:
    """The table called `name` in a file that can hold several, or its only one. `what` is their kind."""
    if name is not None:
        return tables[_find(what, name, tables)]
    if not tables:
        raise InputError(f"The file holds no {what}. Save the table as one.")
    if len(tables) > 1:
        names = ", ".join(map(repr, tables))
        raise InputError(f"The file holds {len(tables)} {what}s: {names}. Choose one with the sheet option.")
    return next(iter(tables.values()))


def match(text: str, known: Iterable[str]) -> str | None:
    """The one entry of `known` that is `text`, or else differs from it in padding or letter case alone."""
    entries = list(known)
    for key in (str, tidy, folded):
        wanted = key(text)
        found = [entry for entry in entries if key(str(entry)) == wanted]
        if len(found) == 1:
            return found[0]
    return None


def tidy(text: str) -> str:
    """Text with single spaces, composed accents, and no apostrophe that only guards against formulas."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    return text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text


def folded(text: str) -> str:
    """What two spellings of one name have in common."""
    text = tidy(text)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
    return text.casefold().removesuffix(".")


def _find(what: str, name: str, known: Iterable[str]) -> str:
    found = match(name, known)
    if found is None:
        raise unknown_name(what, name, known)
    return found
