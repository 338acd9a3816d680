"""What the rest of itgam knows of a kind of term. No other file tests a term by its kind."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from itgam.arrays import Floats, Ints
from itgam.data.products import Source
from itgam.errors import InputError
from itgam.gam.basis import Basis

if TYPE_CHECKING:
    from itgam.gam.table import Feature

KINDS: dict[str, type["TermKind"]] = {}
MISSING = "(missing)"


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
    deviance : array
        mgcv's residuals, as ``k.check`` reads them.
    working, weights : array
        The working residuals and weights.
    shuffled_rows : callable
        Gives an order of the rows that does not depend on the user's.
    """

    deviance: Floats
    working: Floats
    weights: Floats
    shuffled_rows: Callable[[], Ints]


class TermKind(ABC):
    """How a feature enters a GAM. A subclass is a frozen dataclass, whose fields are its settings.

    Its size k counts the functions of its basis with the constant, which is left to the intercept. The
    basis at a larger k must span that at a smaller one: the screen and the proof rest on it.

    Attributes
    ----------
    name : str
        What users call it. The first subclass to have a name is what ``kinds`` selects by it.
    is_categorical : bool
        Whether the feature's values are the codes of levels.
    is_curved : bool
        Whether its effect is a curve, of which a fit may use only the smoothest part.
    """

    name: ClassVar[str]
    is_categorical: ClassVar[bool] = False
    is_curved: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            KINDS.setdefault(cls.name, cls)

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

    # Its columns

    @abstractmethod
    def first_size(self, feature: "Feature") -> int:
        """The k that every fit starts from."""

    @abstractmethod
    def build(self, feature: "Feature", k: int) -> Basis:
        """Its k − 1 functions and their penalties, before they are centred. This runs on a worker."""

    def basis(self, feature: "Feature", k: int) -> Basis:
        """Its columns in the model matrix, with a level for missing values if it has any."""
        return feature.completed(self.build(feature, k))

    def width(self, feature: "Feature", k: int) -> int:
        """The number of those columns, known before they are built."""
        return k - 1 + feature.has_missing

    def least_edf(self, basis: Basis) -> int:
        """The degrees of freedom that it has in every fit. The proof is unsound if this is too high."""
        return max(0, basis.n_unpenalised - (basis.width - basis.own_width))

    # Its growth

    def largest_size(self, feature: "Feature", max_k: int) -> int:
        return self.first_size(feature)

    def growth(self, feature: "Feature", k: int, edf: float, effect: Floats, residuals: Residuals) -> Growth:
        """Whether a fit in which it has this edf and this effect at the rows calls for a larger basis."""
        return Growth.ENOUGH

    def would_outgrow(self, feature: "Feature", effect: Floats, residuals: Floats, weights: Floats) -> bool:
        """Whether its first basis, with this effect, would miss what a model without it leaves."""
        return False

    def k_check(self, feature: "Feature", residuals: Floats, rows: Ints) -> tuple[float, float]:
        """The k-index and p-value of mgcv's ``k.check``, where that means something."""
        return np.nan, np.nan

    # What people read

    @abstractmethod
    def grid(self, basis: Basis, points: int) -> Floats:
        """The values at which its effect is shown: `points` along a curve, or every level."""

    def positions(self, source: Source, x: Floats) -> dict[str, Any]:
        """The columns ``x`` and ``level`` of the effect table, for these values."""
        return {
            "x": x,
            "level": pd.Series([MISSING if np.isnan(value) else None for value in x], dtype="str"),
        }

    def rug(self, basis: Basis) -> Floats:
        """Values that show where the training rows lie."""
        return np.empty(0)

    def caution(self, feature: "Feature") -> str:
        """A sentence on what this kind would handle badly in the feature, or nothing."""
        return ""

    def note(self, name: str, basis: Basis, k: int, edf: float, k_check_p: float) -> str:
        """A sentence for the summary on the fitted term, or nothing."""
        return ""
