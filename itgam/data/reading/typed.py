"""Formats that give each column a type: Parquet, Feather, Stata, SPSS and SAS."""

import io
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pandas.api.types import infer_dtype, is_scalar

from itgam.data.frames import check_distinct
from itgam.data.reading.names import tidy
from itgam.data.reading.options import Options
from itgam.data.reading.raw import RawTable
from itgam.data.text import TEXT
from itgam.data.times import as_durations, as_timestamps, holds_dates, holds_durations
from itgam.errors import InputError

_STATISTICAL_READERS = {
    ".dta": "read_dta",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}


def read_parquet(content: bytes, path: Path, options: Options) -> RawTable:
    """The table in a Parquet file."""
    return _from_arrow(pq.ParquetFile(pa.BufferReader(content)).read(), options)


def read_feather(content: bytes, path: Path, options: Options) -> RawTable:
    """The table in a Feather or Arrow file."""
    return _from_arrow(pa.ipc.open_file(pa.BufferReader(content)).read_all(), options)


def read_statistical(content: bytes, path: Path, options: Options) -> RawTable:
    """The table in a Stata, SPSS or SAS file, with its value labels. Codes declared missing are missing."""
    import pyreadstat

    suffix = path.suffix.lower()
    encoding = {"encoding": options.encoding} if options.encoding else {}
    table, metadata = getattr(pyreadstat, _STATISTICAL_READERS[suffix])(io.BytesIO(content), **encoding)
    label_sets = _sas_label_sets(path) if suffix in (".sas7bdat", ".xpt") else metadata.value_labels
    value_labels = {
        name: label_sets[label_set]
        for name, label_set in metadata.variable_to_label.items()
        if label_set in label_sets
    }
    return from_typed_columns(table, value_labels, options)


def from_typed_columns(
    table: pd.DataFrame, value_labels: Mapping[str, Mapping[object, str]], options: Options
) -> RawTable:
    """A table whose columns have types, with the names, row numbers and types that any other file gives."""
    if table.empty:
        raise InputError("The table is empty.")
    names = [tidy(str(name)) for name in table.columns]
    check_distinct(names)
    table = table.set_axis(pd.RangeIndex(1, len(table) + 1)).set_axis(names, axis=1)
    columns = {}
    for name, values in table.items():
        if values.dtype == object and not all(map(is_scalar, values)):
            options.note(f"Left out column {name!r}, whose cells are lists and not single values.")
        else:
            columns[name] = _in_usual_type(values)
    labels = {tidy(name): labels for name, labels in value_labels.items()}
    return RawTable(pd.DataFrame(columns, table.index, copy=False), has_types=True, value_labels=labels)


def _in_usual_type(values: pd.Series) -> pd.Series:
    content = infer_dtype(values)
    if content == "string":
        return values.astype(TEXT).str.strip().replace("", None)
    if content == "decimal":
        return values.astype(float)
    if holds_durations(values):
        return as_durations(values)
    if holds_dates(values) and values.dtype.kind != "M":
        return as_timestamps(values).dt.tz_localize(None)
    return values


def _from_arrow(arrow_table: pa.Table, options: Options) -> RawTable:
    check_distinct(arrow_table.column_names)
    table = arrow_table.to_pandas(date_as_object=False)
    named = [name for name in table.index.names if name is not None and name not in table.columns]
    return from_typed_columns(table.reset_index(named) if named else table, {}, options)


def _sas_label_sets(path: Path) -> Mapping[str, Mapping[object, str]]:
    """SAS keeps value labels in a catalog beside the table, under the table's name or as ``formats``."""
    import pyreadstat

    for catalog in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
        if catalog.is_file():
            return pyreadstat.read_sas7bcat(catalog)[1].value_labels
    return {}
