"""What a GAM predicts: its target, its family and its offset."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from itgam.arrays import Floats
from itgam.data.columns import Column, as_numbers, first_cell, label
from itgam.data.products import Source, columns_of
from itgam.errors import InputError
from itgam.gam.families import Family


@dataclass(frozen=True, eq=False)
class Response:
    """The part of a model that does not depend on which features it has.

    Attributes
    ----------
    name : str
        The target's.
    family : Family
    classes : tuple
        For a classifier, the labels that are coded 0 and 1.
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
        if self.family.link.name == "logit":
            return f"log odds of {self.name}"
        return f"log {self.name}" if self.family.link.name == "log" else self.name

    def encode(self, y: pd.Series) -> Floats:
        """A target that has no missing values, as numbers that the family can have."""
        if self.classes:
            return Column(self.name, "category", tuple(map(label, self.classes))).encode(
                y.to_frame(self.name)
            )
        if (
            not pd.api.types.is_numeric_dtype(y)
            and y.nunique() == 2
            and pd.to_numeric(y, errors="coerce").isna().all()
        ):
            raise InputError(
                f"The target {self.name!r} holds two labels, not numbers. Use a classifier for it."
            )
        values = as_numbers(y)
        if not (accepted := self.family.accepts(values)).all():
            raise InputError(
                f"{first_cell(y, ~accepted)}, but a target of the {self.family.name} family takes "
                f"{self.family.domain}. Choose another family, or correct those rows."
            )
        return values

    def needed_with(self, sources: Iterable[Source]) -> list[Column]:
        """The input columns that a model with these features needs."""
        used = [column for source in sources for column in columns_of(source)]
        return [column for column in dict.fromkeys([*used, self.offset, self.exposure]) if column]

    def offsets(self, frame: pd.DataFrame) -> Floats:
        """Each row's offset."""
        total = np.zeros(len(frame))
        for column, least, need in (
            (self.offset, -np.inf, "an offset"),
            (self.exposure, 0, "an exposure above 0"),
        ):
            if column is not None:
                values = column.encode(frame)
                if not (values > least).all():
                    raise InputError(
                        f"{first_cell(frame[column.name], ~(values > least))}. Every row needs {need}."
                    )
                total += np.log(values) if column is self.exposure else values
        return total
