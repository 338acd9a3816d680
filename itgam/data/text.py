"""Columns of text that behave alike in pandas 2 and pandas 3."""

import pandas as pd

# pandas 3's "str": held by Arrow, with NaN for a missing value. In pandas 2, "str" would turn NaN into "nan".
with pd.option_context("future.infer_string", True):
    TEXT = pd.Series([""]).dtype


def fullmatch(cells: pd.Series, pattern: str, case: bool = True) -> pd.Series:
    """Which cells, as text, match a regular expression from end to end. A missing cell does not."""
    # Without the group, pandas 2.2 anchors only the first and the last of the pattern's alternatives.
    return cells.astype(TEXT).str.fullmatch(f"(?:{pattern})", case=case, na=False)
