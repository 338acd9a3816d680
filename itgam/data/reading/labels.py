"""Labels as people type them, and the words that stand for a missing value."""

from collections.abc import Sequence

import pandas as pd

from itgam.data.reading.names import folded, match, tidy
from itgam.data.reading.options import Options
from itgam.data.text import TEXT, fullmatch

# What programs write for a missing value. The letter case counts, because Na is sodium and Nan is a name.
_ALWAYS_MISSING = ["NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "\\N"]
# Among numbers or dates these mean "missing" too. Among labels they may be answers.
_MISSING_AMONG_VALUES = ["none", "nil", "missing", "n.a.", "n.a", "#nv", "-", "--", "–", "—", ".", "..", "?"]
_GAPS = sorted(
    {
        case(word)
        for word in _ALWAYS_MISSING + _MISSING_AMONG_VALUES
        for case in (str, str.lower, str.upper, str.title)
    }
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
    words = cells.mask(cells.isin(_ALWAYS_MISSING))
    if (cells == "NA").any() and words.count() and fullmatch(words.dropna(), "[A-Z]{2}").all():
        options.note(f"Kept 'NA' in column {cells.name!r} as a label, as the others are two-letter codes.")
        words = words.mask(cells == "NA", cells)
    # `tidy` is slow on a million identifiers, so it gets only the labels with odd characters or spaces.
    untidy = words[words.str.contains(r"[^ -~]|  |^[' ]| $", na=False)].unique()
    words = _respelled(words, {word: tidy(word) for word in untidy})
    if not merge:
        return words
    commonest: dict[str, str] = {}
    changes = {}
    for word in words.value_counts().index.tolist():
        usual = commonest.setdefault(folded(word), word)
        if usual != word:
            changes[word] = usual
    if changes:
        shown = ", ".join(f"{word!r} as {first!r}" for word, first in list(changes.items())[:5])
        more = ", ..." if len(changes) > 5 else ""
        options.note(
            f"Read {shown}{more} in column {cells.name!r}. Declare the column categorical to keep them apart."
        )
    return _respelled(words, changes)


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
        if word in _ALWAYS_MISSING and word not in levels:
            return None
        if _key(word) not in known_keys:
            return word
        alike = [level for level, key in zip(levels, keys, strict=True) if key == _key(word)]
        return alike[0] if len(alike) == 1 else match(word, alike) or word

    return cells.map({word: spelling(word) for word in cells.dropna().unique()}).astype(TEXT)


def _respelled(cells: pd.Series, spellings: dict[str, str]) -> pd.Series:
    return cells.map(spellings).astype(TEXT).fillna(cells) if spellings else cells


def _key(word: str) -> str:
    """What two spellings of one level have in common."""
    # A spreadsheet that saves the codes 01 and 2 again writes 1 and 2.0, or 2,0. But 2.000 may be 2000.
    whole, _, fraction = word.strip("='\"").replace(",", ".").partition(".")
    if whole.isdecimal() and (not fraction or (fraction.isdecimal() and len(fraction) != 3)):
        return f"{whole.lstrip('0')}.{fraction.rstrip('0')}"
    return folded(word)
