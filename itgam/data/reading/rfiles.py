"""Data frames from R's ``.rds`` and ``.Rda`` files, read without R."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import rdata


def read_r_tables(path: Path) -> dict[str, pd.DataFrame]:
    """The data frames in an R file.

    Parameters
    ----------
    path : Path
        A file written by ``saveRDS`` or by ``save``.

    Returns
    -------
    dict
        Each data frame by its name in R. The one object of an ``.rds`` file takes the file's name.
    """
    constructors = {**rdata.conversion.DEFAULT_CLASS_MAP, "Date": _dates, "POSIXct": _times}
    with warnings.catch_warnings():
        # rdata warns that it reads a tibble or a data.table as a plain data frame, which is what is wanted.
        warnings.simplefilter("ignore", UserWarning)
        content = rdata.read_rds(path, constructor_dict=constructors)
    objects = content if isinstance(content, dict) else {path.stem: content}
    return {str(name): value for name, value in objects.items() if isinstance(value, pd.DataFrame)}


def _dates(days: Any, attributes: Mapping[str, Any]) -> pd.DatetimeIndex:
    return pd.to_datetime(np.ma.filled(days.astype(float), np.nan), unit="D")


def _times(seconds: Any, attributes: Mapping[str, Any]) -> pd.DatetimeIndex:
    return pd.to_datetime(np.ma.filled(seconds.astype(float), np.nan), unit="s")
