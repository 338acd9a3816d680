"""The limits on the formulas that a search may write."""

from dataclasses import dataclass

from itgam.symtree import tuning
from itgam.symtree.expression.free import Free
from itgam.symtree.expression.functions import IDENTITY, PAPER_FUNCTIONS, SQRT, Function
from itgam.symtree.expression.intervals import Box
from itgam.symtree.expression.operators import interaction_of
from itgam.symtree.expression.terms import ONE, Term, applied
from itgam.symtree.expression.units import PhysicalUnits


@dataclass(frozen=True)
class Grammar:
    """Which formulas a search may write.

    Attributes
    ----------
    box : Box
        The range of the training rows.
    functions : tuple of Function
    exponents : (float, float)
        The least and the greatest exponent of a column.
    max_terms : int
    wide : bool
        Whether forms beyond plain IT terms are allowed.
    poles : {"law", "exact", "never", "always"}
        When a term may have a pole inside the box.
    indicators : frozenset of int
        The columns that hold only 0 and 1, of which a power or a function would say nothing new.
    units : PhysicalUnits, optional
    """

    box: Box
    functions: tuple[Function, ...] = PAPER_FUNCTIONS
    exponents: tuple[float, float] = (-12, 12)
    max_terms: int = 10
    wide: bool = True
    poles: str = "law"
    indicators: frozenset[int] = frozenset()
    units: PhysicalUnits | None = None

    @property
    def n_columns(self) -> int:
        """The number of columns."""
        return len(self.box.low)

    def step(self, column: int) -> float:
        """The gap between a column's exponents: a half where its square root may be taken."""
        return 0.5 if SQRT in self.functions and self.box.low[column] >= 0 else 1

    @property
    def has_real_exponents(self) -> bool:
        """Whether what is never negative may have any exponent."""
        return self.wide and SQRT in self.functions

    def can_raise(self, column: int) -> bool:
        """Whether a column may have any exponent."""
        return self.has_real_exponents and self.box.low[column] >= 0 and column not in self.indicators

    def allows(self, term: Term) -> bool:
        """Whether the term keeps to the functions, exponents, form and units. Poles are checked apart."""
        if term == ONE or not self._allows_at(term, 0) or not (self.wide or _is_plain(term)):
            return False
        return self.units is None or self.units.is_consistent(term)

    def _allows_at(self, term: Term, depth: int) -> bool:
        least, greatest = self.exponents
        for j, k in term.powers:
            if not least <= k <= greatest or (k != 1 and j in self.indicators):
                return False
            if self.box.low[j] == 0 and abs(float(k)) < tuning.LEAST_EXPONENT:
                return False
            if (isinstance(k, Free) or k % self.step(j)) and not self.can_raise(j):
                return False
        if len(term.factors) > tuning.MAX_FACTORS_BY_DEPTH[depth]:
            return False
        for function, inner, power in term.factors:
            if function != IDENTITY and function not in self.functions:
                return False
            if not least <= power <= greatest:
                return False
            if (isinstance(power, Free) or power % 1) and not self.has_real_exponents:
                return False
            if not all(self._allows_at(part, depth + 1) for part in inner.terms):
                return False
        return True

    def is_safe(self, term: Term) -> bool:
        """Whether the term may stand in any formula, however loosely that fits."""
        return self.poles == "always" or self.box.is_finite(term)


def _is_plain(term: Term) -> bool:
    core = interaction_of(term)
    return not term.factors or (not core.factors and term == applied(term.factors[0].function, core))
