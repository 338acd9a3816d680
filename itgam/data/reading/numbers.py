"""Numbers as people write them: with either decimal mark, thousands, currencies and percent signs."""

import re
from contextlib import suppress
from decimal import Decimal

import pandas as pd
import pyarrow as pa

from itgam.data.columns import first_cell
from itgam.data.reading.options import Options
from itgam.data.text import fullmatch
from itgam.errors import InputError

UNIT = r"(?:[A-Z]{0,2}\$|[%€£¥₹₩₽₺]|USD|EUR|GBP|CHF|HUF|JPY|Ft|zł|Kč|kr\.?)"
# "1.234" and "1,234" may each have a thousands separator or a decimal mark.
_AMBIGUOUS = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
_DECORATED = rf"{UNIT}|\d |\d-$|[('=]|[^ -~]"
# Typeset minus signs and spaces, and the full-width digits of East Asian keyboards.
_TO_ASCII = str.maketrans("−–－\u00a0\u2009\u202f０１２３４５６７８９．，％", "---   0123456789.,%")


def _pattern(decimal: str, thousands: str) -> str:
    in_threes = rf"[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}})+"
    in_lakhs = rf"[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}"  # 12,34,567, as in India
    digits = rf"(?:\d+|{in_threes}|{in_lakhs})(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return rf"[-+]?(?:{digits})(?:[eE][-+]?\d+)?|[-+]?(?i:inf)"


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


class Numerals:
    """The cells of one column, as far as they can be read as numbers.

    Parameters
    ----------
    cells : Series of str
        With no missing value.
    known_unit : str, optional
        The unit that the column had in a training table.

    Attributes
    ----------
    is_value : Series of bool
        Which cells are numbers with one decimal mark or the other.
    marks : set of str
        The decimal marks that some cell proves.
    """

    def __init__(self, cells: pd.Series, known_unit: str | None = None) -> None:
        self._cells = self._bare = cells
        self._units = cells.iloc[:0]
        # Nearly every column is digits around one mark, which needs no pattern matched to each cell.
        self._plain_mark = "," if cells.str.contains(",", regex=False).any() else "."
        marked = cells[cells.str.contains(self._plain_mark, regex=False)]
        self._plain = _floats(cells) if self._plain_mark == "." else _comma_floats(cells)
        if self._plain is None:
            self._bare, self._units = _undecorated(cells, known_unit)
            fits = {mark: fullmatch(self._bare, pattern) for mark, pattern in _PATTERNS.items()}
            self.is_value = fits["."] | fits[","]
            self._proofs = {".": fits["."] & ~fits[","], ",": fits[","] & ~fits["."]}
        else:
            self.is_value = pd.Series(True, index=cells.index)
            # One cell is proof enough, and it is nearly always among the first.
            proofs = ~fullmatch(marked.iloc[:100], _AMBIGUOUS)
            self._proofs = {self._plain_mark: proofs if proofs.any() else ~fullmatch(marked, _AMBIGUOUS)}
        self.marks = {mark for mark, proofs in self._proofs.items() if proofs.any()}

    def values(self, elsewhere: set[str], points_are_decimal: bool, options: Options) -> pd.Series:
        """The numbers, once every cell is known to be one.

        Parameters
        ----------
        elsewhere : set of str
            The decimal marks that the table's other columns prove.
        points_are_decimal : bool
            Whether the kind of file speaks for reading 1.234 as it stands.
        options : Options
        """
        mark = self._mark(elsewhere, points_are_decimal, options.decimal)
        if self._plain is not None and mark == self._plain_mark:
            return self._plain
        text = self._bare.str.replace("," if mark == "." else ".", "").str.replace(",", ".")
        numbers = _floats(text.str.replace(r"[ '’]", "", regex=True))
        assert numbers is not None
        if self.unit() != "%":
            return numbers
        # Moving the point gives the float nearest to 0.011, which 1.1 / 100 is not.
        return numbers.map(lambda number: float(Decimal(str(number)).scaleb(-2)))

    def _mark(self, elsewhere: set[str], points_are_decimal: bool, given: str | None) -> str:
        if given or self.marks:
            mark = given or max(sorted(self.marks, reverse=True), key=lambda mark: self._proofs[mark].sum())
            for other in self.marks - {mark}:
                against = self._proofs[other].reindex(self._cells.index, fill_value=False).to_numpy()
                raise InputError(
                    f"{first_cell(self._cells, against)}, but its decimal mark is {mark!r}. Use one mark "
                    "throughout the column."
                )
            return mark
        unclear = self._bare.str.contains(".", regex=False) | self._bare.str.contains(",", regex=False)
        if not unclear.any():
            return "."
        if points_are_decimal and not self._bare.str.contains(",", regex=False).any():
            elsewhere = elsewhere | {"."}
        if len(elsewhere) != 1:
            raise InputError(
                f"{first_cell(self._cells, unclear.to_numpy())}, where the mark may set off thousands or "
                "decimals. Set the decimal option to '.' or ','."
            )
        return next(iter(elsewhere))

    def unit(self) -> str:
        """The unit that the cells share, or ``""``."""
        # An amount may go without its currency, but 5 among percentages may be 5% or 500%.
        units = self._units if (self._units == "%").any() else self._units[self._units != ""]
        if units.empty:
            return ""
        unit = units.mode().iloc[-1]
        if (units != unit).any():
            others = (units != unit).reindex(self._cells.index, fill_value=False).to_numpy()
            raise InputError(
                f"{first_cell(self._cells, others)}, unlike its other cells. Use one unit in all."
            )
        return unit


def without_text_guard(cells: pd.Series) -> pd.Series:
    """Cells without the marks in ``="012"`` and ``'012``, which make a spreadsheet keep digits as text."""
    if not cells.str.startswith(("=", "'"), na=False).any():
        return cells
    return cells.str.replace(r"""^="(.*)"$|^'(.*)""", r"\1\2", regex=True)


def _floats(cells: pd.Series) -> pd.Series | None:
    text = pa.array(cells)
    with suppress(pa.ArrowInvalid):
        # Arrow reports every bad cell before it gives up, so a few are tried first.
        text[:20].cast(pa.float64())
        return pd.Series(text.cast(pa.float64()).to_numpy(), index=cells.index)
    return None


def _comma_floats(cells: pd.Series) -> pd.Series | None:
    return None if cells.str.contains(".", regex=False).any() else _floats(cells.str.replace(",", "."))


def _undecorated(cells: pd.Series, known_unit: str | None) -> tuple[pd.Series, pd.Series]:
    """Each cell as a sign and digits, and the unit that it had."""
    if not cells[cells.str.contains("[0-9０-９]")].str.contains(_DECORATED).any():
        return cells, cells.iloc[:0]
    needs_translation = cells.str.contains(f"[{''.join(map(chr, _TO_ASCII))}]").any()
    bare = cells.str.translate(_TO_ASCII) if needs_translation else cells
    bare = without_text_guard(bare)
    # Any word is a unit if every cell ends with it: "12 kg". In one cell alone it is a slip.
    word = re.fullmatch(r".*\d( [^\d\s]\S*)", bare.iloc[0])
    if word and (len(bare) > 1 or word[1].strip() == known_unit) and bare.str.endswith(word[1]).all():
        units, bare = pd.Series(word[1].strip(), index=cells.index), bare.str.removesuffix(word[1])
    else:
        units = bare.str.replace(rf"^.*?({UNIT}).*$|^.*$", r"\1", regex=True)
        bare = bare.str.replace(rf"^([-+(]?){UNIT} ?| ?{UNIT}(\)?)$", r"\1\2", regex=True)
    # Accountants write a negative number in brackets, or with its sign last.
    return bare.str.replace(r"^\((.+)\)$|^(.*\d)-$", r"-\1\2", regex=True), units
