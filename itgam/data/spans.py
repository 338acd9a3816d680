"""Round numbers that stand for the range of a column, whose own ends would give away two rows."""

import numpy as np

from itgam.arrays import Floats


def round_step(size: Floats) -> Floats:
    """The greatest power of ten that does not exceed each size."""
    return 10 ** np.floor(np.log10(size))


def rounded_outwards(low: float, high: float, most: Floats) -> tuple[float, float]:
    """Round numbers that enclose `low` and `high`. Each end moves by less than its entry of `most`."""
    down, up = round_step(most)
    # An end that is round but for the error of a division stays where it is.
    below, above = np.floor(low / down + 1e-9) * down, np.ceil(high / up - 1e-9) * up
    return min(float(f"{below:.15g}"), float(low)), max(float(f"{above:.15g}"), float(high))
