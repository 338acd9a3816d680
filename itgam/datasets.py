"""The data of the two papers, downloaded on first use, checked against a SHA-256 and cached.

With the environment variable ``ITGAM_DATA`` set to a folder, the files are read from there and the network
is never used. ``datasets.sha256`` lists each file's place in that folder.
"""

import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pooch

from itgam.data.reading import read_table
from itgam.errors import SetupError, unknown_name

_HOST = "https://raw.githubusercontent.com"
_KOVACS = "KoLa992/Hybrid-algorithm-for-GAMs/083e65cb5aedaa4bde03bd970c4ba4deb2471b5f"
_FRANCA = "folivetti/ITSR/5f0e808ef4daa28ecd6b0529d5854c4f975796a9/Datasets"
_SOURCES = {
    "concrete": f"{_KOVACS}/Concrete-Data",
    "credit": f"{_KOVACS}/Bank-Credit-Card-Default",
    "symtree": f"{_FRANCA}/Symtree",
    "physics": f"{_FRANCA}/FisicaEngenharia",
    "feynman": "ctsai64/FeynmanEquations/52c9f071e33616d79b8ac2f5ecfdee74b3a54496",
}
_REFERENCE_LEVELS = {"SEX": "female", "EDUCATION": "other", "MARRIAGE": "other"}


class Split(NamedTuple):
    """A table as its authors divided it.

    Attributes
    ----------
    X_train, X_test : DataFrame
    y_train, y_test : Series
    """

    X_train: pd.DataFrame
    y_train: pd.Series
    X_test: pd.DataFrame
    y_test: pd.Series


def load_concrete() -> Split:
    """The compressive strength of concrete (Yeh 1998), as cleaned and split by Kovács.

    Returns
    -------
    Split
        641 training and 275 test rows of 8 features. The target is ``CompressiveStrength``.
    """
    return _split(*_r_tables("concrete"))


def load_credit(dummies: bool = False) -> Split:
    """Defaults on credit cards (Yeh and Lien 2009), as cleaned and split by Kovács.

    Parameters
    ----------
    dummies : bool
        Give the dissertation's 26 features: each of the three factors becomes 0/1 columns such as
        ``SEX_male``, without the levels ``female`` and ``other``.

    Returns
    -------
    Split
        15,515 training and 6,650 test rows of 23 features, three of them categorical. The target,
        ``default_nextMonth``, is 0 or 1.
    """
    return _split(*(_credit_table(table, dummies) for table in _r_tables("credit")))


def load_symtree(number: int) -> Split:
    """The samples of one benchmark function of the SymTree paper (de França 2018, Table 2).

    Parameters
    ----------
    number : int
        From 1 to 17.

    Returns
    -------
    Split
        The features are ``x0``, ``x1``, ... and the target is ``y``.
    """
    numbers = range(1, len(_names("symtree")) // 2 + 1)
    if number not in numbers:
        raise unknown_name("SymTree benchmark", number, numbers)
    paths = _fetch("symtree", f"F{number}_train.csv", f"F{number}_test.csv")
    tables = [pd.read_csv(path, sep=" ", header=None, float_precision="round_trip") for path in paths]
    names = [*(f"x{j}" for j in range(tables[0].shape[1] - 1)), "y"]
    return _split(*(table.set_axis(names, axis=1) for table in tables))


def physics_names() -> list[str]:
    """The names that `load_physics` takes.

    Returns
    -------
    list of str
        ``IMP-`` marks the laws that the plain IT form cannot express.
    """
    return [name.removesuffix(".csv") for name in _names("physics")]


def load_physics(name: str) -> tuple[pd.DataFrame, pd.Series]:
    """One of de França's small tables of physical laws. They have no test rows.

    Parameters
    ----------
    name : str
        One of `physics_names`, such as ``"lei-hooke"``.

    Returns
    -------
    X : DataFrame
    y : Series
    """
    if name not in physics_names():
        raise unknown_name("physics table", name, physics_names())
    (path,) = _fetch("physics", f"{name}.csv")
    return _features_and_target(pd.read_csv(path, dtype=float, float_precision="round_trip"))


def load_feynman() -> pd.DataFrame:
    """The 100 formulas of the Feynman benchmark (Udrescu and Tegmark 2020).

    Returns
    -------
    DataFrame
        A row for each formula: its ``name``, the ``formula`` as text, its ``variables`` as a tuple of names,
        and their ``ranges`` as a tuple of (low, high).
    """
    (path,) = _fetch("feynman", "FeynmanEquations.csv")
    table = pd.read_csv(path, encoding="utf-8-sig").dropna(subset="Formula")
    # The file's own count of variables is wrong in six rows, so the filled cells are counted instead.
    names, lows, highs = (
        [tuple(row.dropna()) for _, row in table.filter(regex=rf"^v\d+_{part}$").iterrows()]
        for part in ("name", "low", "high")
    )
    ranges = [tuple(zip(low, high, strict=True)) for low, high in zip(lows, highs, strict=True)]
    return pd.DataFrame(
        {"name": list(table.Filename), "formula": list(table.Formula), "variables": names, "ranges": ranges}
    )


def _credit_table(table: pd.DataFrame, dummies: bool) -> pd.DataFrame:
    columns = []
    for name, values in table.astype({"default_nextMonth": int}).items():
        if name in _REFERENCE_LEVELS:
            values = values.cat.remove_unused_categories()
            if dummies:
                indicators = pd.get_dummies(values, dtype=float).drop(columns=_REFERENCE_LEVELS[name])
                values = indicators.add_prefix(f"{name}_")
        columns.append(values)
    return pd.concat(columns, axis=1)


def _r_tables(folder: str) -> list[pd.DataFrame]:
    return [read_table(path) for path in _fetch(folder, "train.Rda", "test.Rda")]


def _split(train: pd.DataFrame, test: pd.DataFrame) -> Split:
    return Split(*_features_and_target(train), *_features_and_target(test))


def _features_and_target(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    table = table.reset_index(drop=True)
    return table.iloc[:, :-1], table.iloc[:, -1]


@cache
def _checksums() -> dict[str, str]:
    lines = Path(__file__).with_suffix(".sha256").read_text(encoding="utf-8").splitlines()
    return dict(line.split() for line in lines)


def _names(folder: str) -> list[str]:
    return [key.removeprefix(f"{folder}/") for key in _checksums() if key.startswith(f"{folder}/")]


def _fetch(folder: str, *names: str) -> list[Path]:
    try:
        return [_checked_file(folder, name) for name in names]
    except (OSError, ValueError) as error:
        raise SetupError(
            f"The {folder} data is not available: {str(error).rstrip('.')}.\n"
            f"It needs {' and '.join(names)} from {_HOST}/{_SOURCES[folder]}/. Download them into "
            f"DIR/{folder}/ and set ITGAM_DATA=DIR, or leave ITGAM_DATA unset on a machine with a network."
        ) from error


def _checked_file(folder: str, name: str) -> Path:
    checksum = _checksums()[f"{folder}/{name}"]
    if root := os.environ.get("ITGAM_DATA"):
        path = Path(root, folder, name).expanduser()
        if pooch.file_hash(path) != checksum:
            raise ValueError(f"the SHA256 of {path} does not match that of the published file")
        return path
    url = f"{_HOST}/{_SOURCES[folder]}/{name}"
    return Path(pooch.retrieve(url, checksum, fname=name, path=pooch.os_cache("itgam") / folder))
