"""Labels as people type them, and the words that stand for a missing value."""

from collections.abc import Sequence

import pandas as pd

from itgam.data.names import folded, match, tidy
from itgam.data.options import Options

# What programs write for a missing value. The letter case counts, because Na is sodium and Nan is a name.
_WRITTEN = ["NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "\\N"]
# Among numbers or dates these mean "missing" too. Among labels they may be answers.
_TYPED = ["none", "nil", "missing", "n.a.", "n.a", "#nv", "-", "--", "–", "—", ".", "..", "?"]
_GAPS = sorted(
    {spell(word) for word in _WRITTEN + _TYPED for spell in (str, str.lower, str.upper, str.title)}
)


def without_gaps(cells: pd.Series) -> pd.Series:
    """The cells that would be values in a column of numbers or dates."""
    return cells[cells.notna() & ~cells.isin(_GAPS)]


def as_labels(cells: pd.Series, options: Options, merge: bool = True) -> pd.Series:
    """A text column with one spelling for each label, and NaN where it is missing.

    Parameters
    ----------
    cells : Series of str
    options : Options
    merge : bool
        Give labels that differ in letter case alone their commonest spelling.

    Returns
    -------
    Series of str
    """
    distinct = pd.Series(cells.dropna().unique(), dtype="str")
    words = distinct[~distinct.isin(_WRITTEN)]
    if (distinct == "NA").any() and len(words) and words.str.fullmatch("[A-Z]{2}").all():
        options.note(
            f"Kept 'NA' in column {cells.name!r} as a label, because the others are two-letter codes."
        )
        words = pd.concat([words, pd.Series(["NA"])])
    cells = cells.map({word: tidy(word) for word in words.tolist()}).astype("str")
    if not merge:
        return cells
    commonest: dict[str, str] = {}
    spellings = {
        word: commonest.setdefault(word.casefold(), word) for word in cells.value_counts().index.tolist()
    }
    changes = [f"{word!r} as {spelling!r}" for word, spelling in spellings.items() if word != spelling]
    if not changes:
        return cells
    options.note(
        f"Read {', '.join(changes[:5])}{', ...' * (len(changes) > 5)} in column {cells.name!r}. Declare the "
        "column categorical to keep them apart."
    )
    return cells.map(spellings).astype("str")


def as_levels(cells: pd.Series, levels: Sequence[str]) -> pd.Series:
    """A text column in the spelling of known levels. Other labels stay, for the model to report.

    Parameters
    ----------
    cells : Series of str
    levels : sequence of str

    Returns
    -------
    Series of str
    """
    keys = [_key(level) for level in levels]
    known_keys = set(keys)

    def spelling(word: str) -> str | None:
        if word in _WRITTEN and word not in levels:
            return None
        if _key(word) not in known_keys:
            return word
        alike = [level for level, key in zip(levels, keys, strict=True) if key == _key(word)]
        return alike[0] if len(alike) == 1 else match(word, alike) or word

    return cells.map({word: spelling(word) for word in cells.dropna().unique()}).astype("str")


def _key(word: str) -> str:
    # A spreadsheet that saves the codes 01 and 2 again writes 1 and 2.0, or 2,0.
    whole, _, fraction = word.replace(",", ".").partition(".")
    if whole.isdecimal() and (not fraction or (fraction.isdecimal() and len(fraction) != 3)):
        return f"{whole.lstrip('0')}.{fraction.rstrip('0')}"
    return folded(word)
