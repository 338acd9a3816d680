"""The units in which a target and its weights go to mgcv, whose tolerances are not free of them."""

from dataclasses import dataclass

import numpy as np

from itgam.arrays import Floats


@dataclass(frozen=True)
class Units:
    """A change of units that leaves the model the same.

    mgcv is given the target ``(y - origin) / target``, the weights ``w / weight`` and the offset
    ``offset / stretch``. The linear predictor is then ``shift + stretch * eta``, and the shape is
    mgcv's times `shape`.
    """

    target: float = 1.0
    origin: float = 0.0
    weight: float = 1.0
    stretch: float = 1.0
    shift: float = 0.0
    shape: Floats | float = 1.0


def power_of_ten(size: float) -> float:
    """The nearest one. Dividing by it leaves a target of ordinary size as it is."""
    return float(10 ** np.round(np.log10(size)))


def weight_unit(weights: Floats) -> float:
    """The mean of precision weights, of which only the ratios matter, or 1 if it is near that already."""
    mean = float(weights.mean())
    return 1.0 if 0.1 <= mean <= 10 else mean
