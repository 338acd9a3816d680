"""Columns of text that behave alike in pandas 2 and pandas 3."""

import numpy as np
import pandas as pd

# pandas 3's "str": held by Arrow, with NaN for a missing value. In pandas 2, "str" would turn NaN into "nan".
try:
    TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
except TypeError:  # pandas 2.2 has it under another name
    TEXT = pd.StringDtype("pyarrow_numpy")


def fullmatch(cells: pd.Series, pattern: str, case: bool = True) -> pd.Series:
    """Which cells, as text, match a regular expression from end to end. A missing cell does not."""
    # Without the group, pandas 2.2 anchors only the first and the last of the pattern's alternatives.
    return cells.astype(TEXT).str.fullmatch(f"(?:{pattern})", case=case, na=False)
