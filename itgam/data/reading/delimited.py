"""The table in a CSV, TSV or other delimited text file."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from bs4 import UnicodeDammit

from itgam.data.reading.layout import find_table
from itgam.data.reading.options import Options
from itgam.data.reading.raw import RawTable
from itgam.data.text import TEXT
from itgam.errors import InputError

ROWS = pa.list_(pa.large_string())

# Tried in this order, after a byte-order mark. Single-byte code pages cannot be told apart by a few labels,
# so only the commonest is among them.
_ENCODINGS = ["utf-8", "windows-1252"]
# A comma comes late because it also stands inside numbers.
_DELIMITERS = "\t;|,"
# The delimiter is judged from this many characters and lines, which reach well past any title.
_SAMPLE, _SAMPLE_LINES = 100_000, 200
# Padding, with the marks of zero width that copying and joining files leave behind.
_PADDING = " \t\r\n\u00a0\u2009\u202f\u3000\u200b\u200e\u200f\ufeff\x1a"


def read_delimited(content: bytes, options: Options) -> RawTable:
    """The table in a text file."""
    rows, delimiter = _split(content, options)
    grid = text_grid(rows)
    body, names = find_table(grid, options)
    # Spreadsheets that write decimal commas separate cells with semicolons or tabs.
    points_are_decimal = delimiter not in ";\t" or grid.shape[1] == 1
    return RawTable(body.set_axis(names, axis=1), points_are_decimal=points_are_decimal)


def _split(content: bytes, options: Options) -> tuple[pa.Array, str]:
    text = _decoded(content, options).replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(
            f"Line {line} has a NUL character. Remove it, or set the encoding option to utf-16-le if that is "
            "how the file was saved."
        )
    declared = re.match(r'"?sep=(.)"?\1*(?=\n)', text, re.IGNORECASE)
    if declared:
        text = text[declared.end() :]
    delimiter = options.delimiter or (declared[1] if declared else _delimiter(text[:_SAMPLE]))
    if delimiter == " ":
        text = re.sub(r"(?m) +$", "", text)
    if _has_r_row_names(text[:_SAMPLE], delimiter):
        text = '""' + delimiter + text
    if '"' in text or delimiter == " ":
        records = _records(text, delimiter)
        # In batches, so that a large file is never held as Python strings all at once.
        batches = [pa.array([], ROWS)]
        while batch := list(islice(records, 500)):
            batches.append(pa.array(batch, ROWS))
        rows = pa.concat_arrays(batches)
    else:
        # Without quotes every delimiter ends a cell, and Arrow splits several times faster than csv.
        lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").flatten()
        rows = pc.split_pattern(lines, delimiter)
    return rows, delimiter


def text_grid(rows: pa.Array) -> pd.DataFrame:
    """Rows of any length as a rectangle.

    Parameters
    ----------
    rows : pyarrow array of lists of text

    Returns
    -------
    DataFrame
        Text without padding, indexed by row number. An empty cell is ``""``, and one that a short row does
        not reach is NaN.
    """
    lengths = np.asarray(pc.list_value_length(rows))
    width = int(lengths.max(initial=1))
    # One very long row would otherwise fill the memory with the empty cells of all the others.
    if width * len(rows) > 1e7 + 20 * lengths.sum():
        raise InputError(
            f"Row {lengths.argmax() + 1} has {width:,} cells, far more than the others. Mend it."
        )
    cells = pc.list_flatten(rows)
    starts = lengths.cumsum() - lengths
    columns = (cells.take(pa.array(starts + j, mask=lengths <= j)) for j in range(width))
    grid = {j: pd.array(pc.utf8_trim(column, _PADDING), dtype=TEXT) for j, column in enumerate(columns)}
    return pd.DataFrame(grid, index=pd.RangeIndex(1, len(rows) + 1))


def _decoded(content: bytes, options: Options) -> str:
    if options.encoding:
        try:
            return content.decode(options.encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError) as error:
            raise InputError(f"The encoding {options.encoding!r} does not fit the file: {error}.") from error
    if not content:
        return ""
    decoded = UnicodeDammit(content, user_encodings=_ENCODINGS)
    encoding = decoded.original_encoding or "utf-8"
    if not encoding.startswith("utf") or decoded.contains_replacement_characters:
        options.note(f"Read as {encoding.title()}. If letters look wrong, set the encoding option.")
    return decoded.unicode_markup or ""


def _widths(sample: str, delimiter: str) -> list[int]:
    reader = csv.reader(sample.split("\n")[:_SAMPLE_LINES], delimiter=delimiter, skipinitialspace=True)
    return [len(row) for row in reader if row]


def _delimiter(sample: str) -> str:
    # csv.Sniffer wants nearly all lines alike, so titles and decimal commas mislead it.
    def agreeing_rows(delimiter: str) -> int:
        return max(Counter(width for width in _widths(sample, delimiter) if width > 1).values(), default=0)

    best = max(_DELIMITERS, key=agreeing_rows)
    return " " if not agreeing_rows(best) and _is_spaced(sample) else best


def _is_spaced(sample: str) -> bool:
    """Whether spaces part the cells: rows have equally many, and some are numbers, unlike words of a name."""
    widths = _widths(re.sub(r"(?m) +$", "", sample), " ")
    # The sample may end in the middle of a row.
    data_widths = widths[1:-1] or widths[1:]
    has_numbers = re.search(r"(?m)(^| )-?\d[\d.eE+-]*( |$)", sample) is not None
    return len(set(data_widths)) == 1 and min(widths[:2]) > 1 and has_numbers


def _has_r_row_names(sample: str, delimiter: str) -> bool:
    """R's ``write.table`` starts each row with a quoted name, for which the header has no cell."""
    widths = _widths(sample, delimiter)
    return bool(re.match(r'".*"\n"', sample)) and set(widths[1:3]) == {widths[0] + 1}


def _holds_rows(record: list[str], delimiter: str, width: int) -> bool:
    """A cell may span lines, but one that holds whole rows comes from a stray quotation mark."""
    widths = [line.count(delimiter) + 1 for line in delimiter.join(record).split("\n")]
    return 1 < width <= widths[0] and width in widths[1:]


def _records(text: str, delimiter: str) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line, width = 1, 0
    try:
        for record in reader:
            if reader.line_num > line and _holds_rows(record, delimiter, width):
                raise csv.Error("it takes in the rows below")
            line, width = reader.line_num + 1, len(record) or width
            yield record
    except csv.Error as error:
        raise InputError(
            f'Line {line} opens a quotation mark (") that is not closed: {error}. Close it or remove it.'
        ) from error
