"""What a GAM predicts: its target, its family and its offset."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from itgam.arrays import Bools, Floats
from itgam.data.columns import Column, first_cell, label
from itgam.data.products import Source, columns_of
from itgam.errors import InputError
from itgam.gam.families import Family
from itgam.schema import stored


@stored("Response", "name", "family", "classes", "offset", "exposure")
@dataclass(frozen=True, eq=False)
class Response:
    """The part of a model that does not depend on which features it has.

    Attributes
    ----------
    name : str
        The target's.
    family : Family
    classes : tuple
        For a classifier, the labels that are coded 0, 1, ....
    offset, exposure : Column or None
        Columns that are added to the linear predictor, the exposure as its logarithm.
    """

    name: str
    family: Family
    classes: tuple[object, ...] = ()
    offset: Column | None = None
    exposure: Column | None = None

    @property
    def scale_name(self) -> str:
        """What the terms add up to."""
        return self.family.link.scale_name.format(self.name)

    def encode(self, y: pd.Series) -> Floats:
        """A target that has no missing values, as numbers that the family can have."""
        if not self.classes:
            return self.family.encode(y)
        return Column(self.name, "category", tuple(map(label, self.classes))).encode(y.to_frame(self.name))

    def predict(self, eta: Floats) -> np.ndarray:
        """The expected target, or the likeliest class."""
        mean = self.family.link.inverse(eta)
        return self.likeliest(mean) if self.classes else mean

    def likeliest(self, mean: Floats) -> np.ndarray:
        """The likeliest class of each row, from its expected target."""
        return self.labels[self.family.probabilities(mean).argmax(axis=1)]

    @property
    def labels(self) -> np.ndarray:
        """The classes as an array, as scikit-learn's ``classes_``."""
        return pd.Series(self.classes).to_numpy()

    def needed_with(self, sources: Iterable[Source]) -> list[Column]:
        """The input columns that a model with these features needs."""
        used = [column for source in sources for column in columns_of(source)]
        return [column for column in dict.fromkeys([*used, self.offset, self.exposure]) if column]

    def offsets(self, frame: pd.DataFrame, allow_unexposed: bool = False) -> Floats:
        """Each row's offset. With `allow_unexposed` an exposure may be 0, and then so is the mean."""
        total = np.zeros(len(frame))
        if self.offset is not None:
            total += self.offset.encode(frame)
            _refuse(frame[self.offset.name], np.isnan(total), "an offset")
        if self.exposure is not None:
            exposure = self.exposure.encode(frame)
            is_valid = exposure >= 0 if allow_unexposed else exposure > 0
            _refuse(frame[self.exposure.name], ~is_valid, "an exposure above 0")
            with np.errstate(divide="ignore"):
                total += np.log(exposure)
        return total


def _refuse(cells: pd.Series, is_bad: Bools, need: str) -> None:
    if is_bad.any():
        raise InputError(f"{first_cell(cells, is_bad)}. Every row needs {need}.")
