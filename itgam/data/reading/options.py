"""What a caller can settle about a file, where the file alone does not."""

import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass

from itgam.data.columns import Column
from itgam.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keywords of `itgam.data.reading.read_table`, which describes them."""

    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    header_row: int | None = None
    ragged: bool = False
    decimal: str | None = None
    day_first: bool | None = None
    categorical: Collection[str] = ()
    numeric: Collection[str] = ()
    exclude: Collection[str] = ()
    like: Collection[Column] = ()
    note: Callable[[str], object] = warnings.warn

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal option is {self.decimal!r}. It must be '.' or ','.")
        for name in set(self.numeric) & set(self.categorical):
            raise InputError(f"Column {name!r} is declared both numeric and categorical. Choose one.")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise InputError(f"The delimiter option is {self.delimiter!r}. Give one character, such as ';'.")
