"""Tell row numbers and running identifiers from real inputs that also count up, such as a day or a dose.

In a file sorted by its target, the row number predicts that target perfectly, and new rows not at all. Its
values are those of a designed grid, so the column's name decides where it can. No rule here depends on the
order of the rows, since they may have been shuffled and split.
"""

import re

import numpy as np

from itgam.arrays import Floats

# Words that mark an identifier wherever they stand in a name, as in customer_id and PassengerId.
_IDENTIFIER = re.compile(
    r"\b(ids?|[up]id|identifier|row ?(id|names?|num|number|no|index)|unnamed|recno|seqno?|serial)\b"
    r"|\b(record|case|obs|observation|policy|claim|customer|client|account|employee|patient|subject|respondent"
    r"|order|invoice|ticket) ?(id|no|nr|num|number|key)\b"
)
# Words for quantities that take each whole value once, in a time series or an experiment.
_QUANTITY = re.compile(
    r"\b(year|yr|quarter|month|week|wk|day|doy|date|hour|hr|minute|min|second|sec|time|period|age|trend|lag"
    r"|step|cycle|epoch|generation|iteration|round|trial|rank|level|degree|deg|count|size|dose|dosage|conc"
    r"|concentration|temp|temperature|pressure|voltage|volt|current|frequency|freq|wavelength|power|energy"
    r"|force|load|mass|weight|length|height|width|depth|distance|position|radius|diameter|angle|theta|phi"
    r"|area|volume|speed|velocity|price|quantity|amount|percent|atomic|mode)s?\b"
)
_UNIT_IN_BRACKETS = re.compile(r"\(.+\)|\[.+\]")
# A variable of a formula: x, t, N or x0. But X is what R's read.csv calls a column of row names.
_SYMBOL = re.compile(r"(?!X$)[^\W\d_]_?\d*")

# Three different values are needed to speak of counting at all.
_LEAST_NAMED = 3
# With 30 rows, random whole numbers look like a counter about 1 time in 1,000, and with fewer more often.
_LEAST_UNNAMED = 30
# The share of its range that a counter still fills in a training set of half the rows, with room for chance.
_LEAST_DENSITY = 0.4
_YEARS = (1500, 2200)
# Successive gaps between sorted draws differ by half their sum on average. Along a smooth curve they hardly
# differ, and noise that leaves it monotone brings that to about a quarter.
_LEAST_ROUGHNESS = 0.35


def looks_like_row_numbers(name: str, values: Floats, target: Floats | None) -> bool:
    """Whether a numeric column numbers the rows, given that it tells them apart.

    Parameters
    ----------
    name : str
    values : array
        With NaN where they are missing.
    target : array, optional
        The target at the same rows. It settles the case of a column named like a variable of a formula.
    """
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) < _LEAST_NAMED or distinct[0] < 0 or (distinct != np.round(distinct)).any():
        return False
    words = _words(name)
    if _IDENTIFIER.search(words):
        return True
    are_years = _YEARS[0] <= distinct[0] and distinct[-1] <= _YEARS[1]
    if (
        are_years
        or not _counts_in_ones(distinct)
        or _QUANTITY.search(words)
        or _UNIT_IN_BRACKETS.search(name)
    ):
        return False
    if _SYMBOL.fullmatch(name):
        return target is not None and _follows_sorted_target(values, target)
    return True


def _words(name: str) -> str:
    """A name in lower case with spaces between its words: ``PassengerId`` is ``passenger id``."""
    return re.sub(r"[\W\d_]+|(?<=[a-z])(?=[A-Z])", " ", name).lower()


def _counts_in_ones(distinct: Floats) -> bool:
    density = len(distinct) / (distinct[-1] - distinct[0] + 1)
    return len(distinct) >= _LEAST_UNNAMED and density >= _LEAST_DENSITY and np.diff(distinct).min() == 1


def _follows_sorted_target(values: Floats, target: Floats) -> bool:
    """Whether the target is monotone in the column, in the uneven steps of a sorted sample."""
    is_known = ~np.isnan(values) & ~np.isnan(target)
    counter, rows = np.unique(values[is_known], return_index=True)
    slopes = np.diff(target[is_known][rows]) / np.diff(counter)
    if (slopes > 0).any() and (slopes < 0).any():
        return False
    changes, sums = np.abs(np.diff(slopes)), np.abs(slopes[1:] + slopes[:-1])
    return bool(sums.any() and np.mean(changes[sums > 0] / sums[sums > 0]) > _LEAST_ROUGHNESS)
