"""The fit of the free constants in a formula that a user has written."""

from collections.abc import Callable, Mapping

import numpy as np

from itgam.arrays import Floats
from itgam.errors import InputError, unknown_name
from itgam.symtree import tuning
from itgam.symtree.expression.free import Free
from itgam.symtree.expression.parsing import Written
from itgam.symtree.expression.terms import Sum, Values
from itgam.symtree.numerics.least_squares import Sample, projection, squared_lengths
from itgam.symtree.numerics.marquardt import levenberg_marquardt
from itgam.symtree.numerics.nonlinear import errors_from


class Guess:
    """A written formula with the present values of its constants. One may stand in several places.

    Parameters
    ----------
    written : Written
    start : mapping
        Starting values of some constants. The others start from many values on the scales of the data.

    Attributes
    ----------
    values : dict
    """

    def __init__(self, written: Written, start: Mapping[str, float]) -> None:
        for name in start:
            if name not in written.constants:
                raise unknown_name("constant", name, written.constants)
        self.written, self._start = written, start
        self._linear = written.linear_constants()
        self._others = [name for name in written.constants if name not in self._linear]
        self.values: dict[str, float] = {}

    def fitted(self, sample: Sample) -> Sum:
        """Fit the constants, from where they stand after an earlier fit, and return the formula."""
        inner = (
            np.array([self.values[name] for name in self._others])
            if self.values
            else self._best_start(sample)
        )
        inner = self._descended(inner, sample)
        weights, residuals = self._projected(inner, sample)
        if not np.isfinite(residuals).all():
            raise InputError(
                f"The formula {self.written.text!r} is undefined on some training rows, at every "
                "value of its constants that was tried. Leave out those rows, or give it starting values."
            )
        self.values = dict(zip(self._others + self._linear, np.r_[inner, weights].tolist(), strict=True))
        return self.written.with_values({name: Free(value) for name, value in self.values.items()})

    def standard_errors(self, sample: Sample) -> dict[str, float]:
        """The standard error of each constant, in the order of the text."""
        names = self.written.constants
        if not 0 < len(names) < sample.n:
            return dict.fromkeys(names, np.nan)
        estimates = np.array([self.values[name] for name in names])

        def residuals_at(values: Floats) -> Floats:
            return sample.residuals(self.written.with_values(dict(zip(names, values.tolist(), strict=True))))

        residuals = residuals_at(estimates)
        rows = _differences(residuals_at, estimates, residuals)
        return dict(
            zip(names, errors_from(rows, float(residuals @ residuals) / (sample.n - len(names))), strict=True)
        )

    def _best_start(self, sample: Sample) -> Floats:
        if not self._others:
            return np.empty(0)
        rows, rng = sample.at_most(tuning.GROWTH_ROWS), np.random.default_rng(0)
        columns = sorted(self.written.with_values(dict.fromkeys(self.written.constants, Free(1.5))).columns)
        sizes = np.abs(np.column_stack([rows.X[:, columns], rows.y]))
        shape = tuning.GUESS_STARTS, len(self._others)
        # A constant is near 1 as an exponent is, or near a value of the data or its inverse as a scale is.
        starts: Floats = rng.choice(sizes[sizes > 0], shape) ** rng.choice([0.0, 1.0, -1.0], shape)
        starts *= 10 ** rng.normal(0, 0.5, shape) * rng.choice([1, 1, 1, -1], shape)
        for position, name in enumerate(self._others):
            starts[:, position] = self._start.get(name, starts[:, position])

        def squares(inner: Floats) -> float:
            return float(np.nan_to_num(squared_lengths(self._projected(inner, rows)[1]), nan=np.inf))

        best = sorted(np.unique(starts, axis=0), key=squares)[: tuning.GUESS_DESCENTS]
        return min((self._descended(start, rows) for start in best), key=squares)

    def _descended(self, start: Floats, sample: Sample) -> Floats:
        def residuals_of(inner: Floats) -> Floats:
            return self._projected(inner, sample)[1]

        def model(inner: Floats) -> tuple[Floats, Callable[[], Floats]]:
            residuals = residuals_of(inner)
            return residuals, lambda: _differences(residuals_of, inner, residuals)

        return levenberg_marquardt(model, start, 1e-5 * sample.floor) if len(start) else start

    def _projected(self, inner: Floats, sample: Sample) -> tuple[Floats, Floats]:
        """The least-squares values of the linear constants, given the others, and the residuals."""
        values = dict(zip(self._others, inner.tolist(), strict=True)) | dict.fromkeys(self._linear, 0.0)
        on_rows = Values(sample.X)
        rest = on_rows.of_sum(self.written.with_values(values))
        columns = [
            on_rows.of_sum(self.written.with_values(values | {name: 1.0})) - rest for name in self._linear
        ]
        matrix = np.reshape(columns, (len(columns), sample.n)) * sample.root
        weights, _, residuals = projection(matrix, (sample.y - rest) * sample.root)
        return weights, residuals


def _differences(residuals_at: Callable[[Floats], Floats], values: Floats, residuals: Floats) -> Floats:
    """The Jacobian of the fitted values, by forward differences."""
    steps = 1e-7 * np.where(values == 0, 1, np.abs(values))
    return np.array([(residuals - residuals_at(values + shift)) / shift.sum() for shift in np.diag(steps)])
