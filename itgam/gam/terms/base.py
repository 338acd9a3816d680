"""What the rest of itgam knows of a kind of term. No other file tests a term by its kind."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from itgam.arrays import Floats, Ints
from itgam.data.sources import Source, shown_value
from itgam.errors import InputError
from itgam.gam.adaptive.evidence import Evidence
from itgam.gam.basis import Basis

if TYPE_CHECKING:
    from itgam.gam.table import Feature

KINDS: dict[str, type["TermKind"]] = {}
MISSING = "(missing)"
# A curve keeps its next wiggliest column if that gains this much χ², roughly as REML would decide.
WORTH_A_COLUMN = 2.5
_TRIMMED = 0.02  # of the rows at each end: a normal variable still correlates 0.997 with itself
_K_STEP = 5  # the dissertation's


class Growth(Enum):
    """Whether a term's basis should be larger. A trial is undone if the term does not take it up."""

    ENOUGH = auto()
    NEEDED = auto()
    TRIAL = auto()


@dataclass(frozen=True, eq=False)
class Residuals:
    """What a fit leaves, for a term to judge its basis size by.

    Attributes
    ----------
    working, weights : array
        The working residuals and weights.
    least_scale : float
        1 in a family whose scale is known, and otherwise 0.
    for_k_check : callable, optional
        Gives mgcv's residuals, and an order of the rows that does not depend on the user's.
    """

    working: Floats
    weights: Floats
    least_scale: float
    for_k_check: Callable[[], tuple[Floats, Ints]] | None = None


@dataclass(frozen=True, eq=False)
class MgcvTerm:
    """A term as it would be typed in mgcv.

    Attributes
    ----------
    arguments : str
        Those of ``s()`` after the variable, or nothing for a parametric term.
    variable : str
        R code for its variable, with ``{}`` for the feature.
    knots : array or None
    """

    arguments: str = ""
    variable: str = "{}"
    knots: Floats | None = None


class TermKind(ABC):
    """How a feature enters a GAM. A subclass is a frozen dataclass, whose fields are its settings.

    Its size k counts the functions of its basis with the constant, which is left to the intercept. The
    basis at a larger k must span that at a smaller one: the screen and the proof rest on it.

    Attributes
    ----------
    name : str
        What users call it.
    is_choice : bool
        Whether ``kinds`` selects it by that name. A form that `adapted` gives is not.
    is_categorical : bool
        Whether the feature's values are the codes of levels.
    is_curved : bool
        Whether its effect is a curve, of which a fit may use only the smoothest part.
    is_grouping : bool
        Whether it is a random intercept: in every model, and integrated out of the likelihood.
    n_columns : int
        How many columns its feature has.
    direction : int
        1 if its effect never falls, and −1 if it never rises.
    example_arguments : tuple
        Some that `from_arguments` accepts, for the test of this contract.
    """

    name: ClassVar[str]
    is_choice: ClassVar[bool] = True
    is_categorical: ClassVar[bool] = False
    is_curved: ClassVar[bool] = False
    is_grouping: ClassVar[bool] = False
    n_columns: ClassVar[int] = 1
    direction: ClassVar[int] = 0
    example_arguments: ClassVar[tuple[Any, ...]] = ()

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls) and cls.is_choice:
            KINDS[cls.name] = cls

    @classmethod
    def from_arguments(cls, column: str, *arguments: Any) -> "TermKind":
        """The kind with the arguments that follow its name in ``kinds``."""
        if arguments:
            raise InputError(
                f"A {cls.name} term takes no arguments. Write kinds={{{column!r}: {cls.name!r}}}."
            )
        return cls()

    def suited_to(self, feature: "Feature") -> "TermKind":
        """This kind, or a simpler one if the feature has too few values for it."""
        return self

    def adapted(self, feature: "Feature", evidence: Evidence) -> "TermKind":
        """Its form for this feature under ``basis="adaptive"``."""
        return self

    def as_line(self, is_shrunk: bool) -> "TermKind":
        """The straight line that may stand in for it when the rows are too few, or itself if none may."""
        return self

    # Its columns

    @abstractmethod
    def first_size(self, feature: "Feature") -> int:
        """The k that every fit starts from."""

    @abstractmethod
    def build(self, feature: "Feature", k: int) -> Basis:
        """Its k − 1 functions and their penalties, before they are centred. This runs on a worker."""

    def basis(self, feature: "Feature", k: int) -> Basis:
        """Its columns in the model matrix, with a level for each code and for missing values."""
        return feature.completed(self.build(feature, k))

    def width(self, feature: "Feature", k: int) -> int:
        """The number of those columns, known before they are built."""
        return k - 1 + feature.n_apart

    def least_edf(self, feature: "Feature", basis: Basis) -> int:
        """The degrees of freedom that it has in every fit. The proof is unsound if this is too high."""
        return basis.n_unpenalised(basis.width - feature.n_apart)

    def scaled(self, x: Floats) -> Floats:
        """Values on the scale that it is fitted on."""
        return x

    def cells(self, x: Floats) -> Ints:
        """The stretch in which each of some increasing values lies, such as that between two knots."""
        return np.arange(len(x))

    def probes(self, feature: "Feature", count: int, least_rows: int) -> Floats:
        """The functions on which adaptive concurvity is measured, at the feature's observed values.

        They are of size 1 or so, and single out no fewer than `least_rows` rows. Here they are the scaled
        value and, for a curve, `count` − 1 cosines of its rank.
        """
        counts = feature.observed_counts
        below, n_rows = np.cumsum(counts), counts.sum()
        tail = max(least_rows, _TRIMMED * n_rows) if len(counts) > 2 else least_rows
        first, last = np.searchsorted(below, [tail, n_rows - tail + 1]).clip(max=len(counts) - 1)
        # Values beyond those are moved in, as in winsorising.
        positions = np.arange(len(counts)).clip(first, max(first, last))
        x, ranks = self.scaled(feature.observed)[positions], ((below - counts / 2) / n_rows)[positions]
        line = (x - x[0]) / (np.ptp(x) or 1) * 2
        return np.column_stack(
            [line, *(np.cos(np.pi * order * ranks) for order in range(2, count + 1) if self.is_curved)]
        )

    def forecast(self, gains: Floats) -> tuple[float, float, float]:
        """The χ² that a fit would gain from it, with its edf and p-value. They only steer the search.

        `gains` are the χ² of its first 1, 2, ... orthonormal columns without a penalty, the smoothest first.
        """
        if not self.is_curved:
            return gains[-1], len(gains), chdtrc(len(gains), gains[-1])
        degrees = np.arange(1, len(gains) + 1)
        kept = (gains - WORTH_A_COLUMN * degrees).argmax()
        return gains[kept], degrees[kept], chdtrc(degrees, gains).min()

    # Its growth

    def largest_size(self, feature: "Feature", max_k: int) -> int:
        return self.first_size(feature)

    def next_size(self, k: int) -> int:
        return k + _K_STEP

    def growth(self, feature: "Feature", k: int, edf: float, effect: Floats, residuals: Residuals) -> Growth:
        """Whether a fit in which it has this edf and this effect at the rows calls for a larger basis."""
        return Growth.ENOUGH

    def would_outgrow(self, feature: "Feature", k: int, effect: Floats, residuals: Residuals) -> bool:
        """Whether this basis, with this unpenalised effect, would miss what a model without it leaves."""
        return False

    def k_check(self, feature: "Feature", residuals: Floats, rows: Ints) -> tuple[float, float]:
        """The k-index and p-value of mgcv's ``k.check``, where that means something."""
        return np.nan, np.nan

    # What people read

    @property
    def cycle(self) -> tuple[float, float] | None:
        """The start and end of the stretch after which its effect repeats, if it does."""
        return None

    @property
    def is_bounded(self) -> bool:
        """Whether its effect is held level beyond the data."""
        return False

    @abstractmethod
    def grid(self, basis: Basis, points: int) -> Floats:
        """The values at which its effect is shown: every level, or `points` evenly spaced on its scale."""

    def positions(self, source: Source, basis: Basis, x: Floats) -> dict[str, Any]:
        """The columns ``x`` and ``level`` of the effect table. A code or a gap is a level."""
        is_code = basis.is_code(x)
        levels = [
            MISSING if np.isnan(value) else shown_value(source, value) if code else None
            for value, code in zip(x, is_code, strict=True)
        ]
        return {"x": np.where(is_code, np.nan, x), "level": pd.Series(levels, dtype="str")}

    def in_mgcv(self, basis: Basis, k: int) -> MgcvTerm | None:
        """Its literal form, for the exported script, if mgcv has one."""
        return None

    def caution(self, feature: "Feature") -> str:
        """A sentence on what this kind would handle badly in the feature, or nothing."""
        return ""

    def note(self, basis: Basis, k: int, edf: float, k_check_p: float) -> str:
        """A sentence for the summary, with ``{}`` for the names of the terms, or nothing."""
        return ""
