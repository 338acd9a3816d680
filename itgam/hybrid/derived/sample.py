"""The rows on which derived features are tried, and the additive fit that they are to improve."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from itgam.arrays import Floats
from itgam.data.columns import Column
from itgam.data.products import Product
from itgam.data.sources import Derived
from itgam.data.sums import ColumnSum
from itgam.gam.design import Design
from itgam.gam.fitting import Fit, working_problem
from itgam.hybrid.derived.forms import Arithmetic, Quantity, are_alike, forms_of, unit_ranks
from itgam.hybrid.derived.trials import Outcome, Trials, curve

#: Of R² or its like. A derived feature that gains less is not worth the trouble of reading it.
LEAST_GAIN = 0.002
_INTERCEPT = -1  # among the positions of the features
_MOST_ROWS = 10_000  # a gain of that size is then plain to see
_WAVES = (2, 7)  # functions in a trial curve, by the number of rows
# Of χ²: how far a difference must beat the forms that need no common unit, to show that there is one.
_PROOF_OF_UNIT = 6
_SAME = 0.98  # a squared rank correlation, from which two features are one
_FORMS_OFFERED = 2  # trial curves are too rough to settle a close contest


class Proposal(NamedTuple):
    """A derived feature, and whether its columns were seen to interact."""

    source: Derived
    interacts: bool


class Sample:
    """The first rows of a design, whose order is shuffled. This runs on a worker.

    Parameters
    ----------
    columns : dict
        The features that may be joined, by their positions in the table and in the user's order.

    Attributes
    ----------
    quantities : dict
        Those of them that are numbers without codes such as -999.
    least_gain : float
        `LEAST_GAIN` as a deviance on these rows.
    """

    def __init__(self, design: Design, additive: Fit, null: Fit, columns: Mapping[int, Column]) -> None:
        table, rows = design.table, slice(_MOST_ROWS)
        eta, residuals, weights = working_problem(design, additive)
        self.design, self.additive, self.columns = design, additive, columns
        self.root = np.sqrt(weights[rows, None])
        self.n_rows = len(self.root)
        self.least_gain = LEAST_GAIN * null.deviance * self.n_rows / table.n_rows
        self.n_waves = int(np.clip(np.sqrt(self.n_rows * table.family.worth_of_row(table.y)) / 3, *_WAVES))
        self.quantities = {
            j: quantity
            for j, column in columns.items()
            if (feature := table.features[j]).kind.is_curved and not feature.n_codes
            if np.isfinite((quantity := Quantity(column, feature.values[rows])).values).any()
            and quantity.spread
        }
        response = (eta - table.offset + residuals)[rows]
        self._response = (response - np.average(response, weights=weights[rows])) * self.root[:, 0]
        self._values = {quantity.column.name: quantity.values for quantity in self.quantities.values()}
        self.forms = cache(self._forms)
        self._ranks: dict[Arithmetic, Floats] = {}
        self._curves: dict[Arithmetic, Floats] = {}

    def effects(self, features: Iterable[int]) -> dict[int, Floats]:
        """The columns of each feature's own effect."""
        sizes = {j: self.additive.sizes.get(j, self.design.first_k(j)) for j in features}
        return {j: self.design.block(j, k).orthonormal[: self.n_rows] * self.root for j, k in sizes.items()}

    def trials(self, features: Iterable[int]) -> Trials:
        """Beside these features' own effects."""
        blocks = {_INTERCEPT: self.root} | self.effects(features)
        return Trials(self._response, blocks, self.design.table.family.has_scale)

    def _forms(self, pair: tuple[int, int]) -> list[Arithmetic]:
        """The ways to join two features. Of a ratio and its inverse, the one with the straighter effect."""
        if not self.quantities.keys() >= set(pair):
            return []
        forms = list(forms_of(*(self.quantities[j] for j in self.columns if j in pair)))
        if len(ratios := [form for form in forms if isinstance(form, Product) and form.below]) == 2:
            others = self.trials(j for j in self.additive.subset if j in self.quantities and j not in pair)
            forms.remove(min(ratios, key=lambda ratio: others.add(self.curve(ratio)[:, :1]).gain))
        return forms

    def curve(self, form: Arithmetic) -> Floats:
        if form not in self._curves:
            self._curves[form] = curve(form.combine(self._values), self.n_waves) * self.root
        return self._curves[form]

    def likeness(self, form: Arithmetic, j: int) -> float:
        """The squared rank correlation of a form with a column."""
        if form not in self._ranks:
            self._ranks[form] = unit_ranks(form.combine(self._values))
        return float(self._ranks[form] @ self.quantities[j].ranks) ** 2

    def _is_a_third_column(self, form: Arithmetic, pair: tuple[int, int]) -> bool:
        """Whether the table already has it, as it may have both a total and a rate."""
        # A sum is exempt, since it is like every column that measures the same.
        is_sum = isinstance(form, ColumnSum) and not form.subtracted
        return not is_sum and any(self.likeness(form, j) > _SAME for j in self.quantities if j not in pair)

    def best_forms(self, pair: tuple[int, int], outcomes: Mapping[Arithmetic, Outcome]) -> list[Arithmetic]:
        """Those of two features' forms that gain most."""
        forms = [form for form in outcomes if not self._is_a_third_column(form, pair)]
        products = [form for form in forms if isinstance(form, Product)]
        if products and not are_alike(*(self.quantities[j] for j in pair)):
            bar = max(outcomes[form].chi2 for form in products) + _PROOF_OF_UNIT
            forms = [form for form in forms if form in products or outcomes[form].chi2 > bar]
        return sorted(forms, key=lambda form: -outcomes[form].gain)[:_FORMS_OFFERED]
