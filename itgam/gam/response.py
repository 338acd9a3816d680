"""What a GAM predicts: its target, its family and its offset."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from itgam.arrays import Bools, Floats
from itgam.data.columns import Column, as_numbers, first_cell, label
from itgam.data.sources import Source
from itgam.data.targets import sorted_labels
from itgam.errors import InputError
from itgam.gam.families import Family
from itgam.schema import stored


@stored("Response", "name", "family", "classes", "offset", "exposure", "trials")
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
    trials : Column or None
        The column out of which the target counts successes.
    """

    name: str
    family: Family
    classes: tuple[object, ...] = ()
    offset: Column | None = None
    exposure: Column | None = None
    trials: Column | None = None

    @property
    def scale_name(self) -> str:
        """What the terms add up to."""
        if self.family.n_predictors > 1:
            return f"log odds against {self.classes[0]}"
        return self.family.link.scale_name.format(self.name)

    @property
    def title(self) -> str:
        """The target in words, with the class that is modelled."""
        if self.trials:
            return f"{self.name} out of {self.trials.name}"
        if len(self.classes) == 2:
            return f"{self.name} = {self.classes[1]}"
        if self.family.n_predictors > 1:
            return f"{self.name}, each class against {self.classes[0]}"
        return f"{self.name} ({' < '.join(map(str, self.classes))})" if self.classes else self.name

    def need_mean(self, what: str) -> None:
        """Refuse something that is built on one expected value for each row, if there is none."""
        if not self.family.has_mean:
            raise InputError(
                f"{what} needs a model of one expected value for each row, and the {self.family.name} "
                "family has none. Its effects() show each feature's part."
            )

    def per_trial(self, frame: pd.DataFrame, y: pd.Series, weights: Floats) -> tuple[pd.Series, Floats]:
        """The share of successes, weighted by its trials. Without trials, the target and weights as given."""
        if self.trials is None:
            return y, weights
        successes, trials = as_numbers(y), self.n_trials(frame)
        if (is_bad := (successes < 0) | (successes > trials) | (successes != np.round(successes))).any():
            raise InputError(
                f"{first_cell(y, is_bad)}, but it must count successes: a whole number from 0 up to the "
                f"row's {self.trials.name!r}."
            )
        return pd.Series(successes / trials.clip(min=1), y.index, name=y.name), weights * trials

    def n_trials(self, frame: pd.DataFrame) -> Floats:
        """Each row's trials, or 1."""
        if self.trials is None:
            return np.ones(len(frame))
        trials = self.trials.encode(frame)
        is_valid = (trials >= 0) & (trials == np.round(trials))
        _refuse(frame[self.trials.name], ~is_valid, "a whole number of trials, from 0 up")
        return trials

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
        return self.labels[self.probabilities(mean).argmax(axis=1)]

    def probabilities(self, mean: Floats) -> Floats:
        """A column for each of the `labels`, from the expected target."""
        return self.by_label(self.family.probabilities(mean))

    def by_label(self, columns: Floats) -> Floats:
        """Columns for the `classes`, put in the order of the `labels`."""
        return columns[:, [self.classes.index(name) for name in self.labels]] if self.classes else columns

    @property
    def labels(self) -> np.ndarray:
        """The classes in sorted order, which scikit-learn's metrics assume of ``classes_``."""
        return sorted_labels(pd.Series(self.classes).to_numpy())

    def needed_with(self, sources: Iterable[Source]) -> list[Column]:
        """The input columns that a model with these features needs."""
        used = [column for source in sources for column in source.columns]
        return [
            column for column in dict.fromkeys([*used, self.offset, self.exposure, self.trials]) if column
        ]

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
