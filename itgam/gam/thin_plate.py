"""mgcv's thin plate regression spline of one variable, as a cubic spline. This runs on a worker."""

import numpy as np
from scipy.interpolate import PPoly

from itgam.arrays import Floats
from itgam.gam.basis import Basis, Penalty, Spline
from itgam.rbridge import session


def thin_plate(x: Floats, mean: float, k: int) -> Basis:
    """The basis of ``s(x, bs="tp", k=k)`` with knots at `x`, or at 2,000 of them.

    Its columns are Σ δᵢ|x − knotᵢ|³/12, and last x − `mean`. The constant is left to the intercept.
    """
    built = session.call("thin_plate", distinct=np.unique(x - mean), k=k)
    knots, delta = built["knots"], built["weights"][:-2]
    # The third derivative is a step function. Integrating it costs O(knots), and summing O(knots²).
    third = np.cumsum(delta, axis=0)[:-1] - delta.sum(axis=0) / 2
    cubic = PPoly(third[None], knots).antiderivative(3)
    # What the integration leaves out is fixed by the value and two derivatives at the first knot.
    gaps = knots - knots[0]
    value, slope, curvature = gaps**3 @ delta / 12, -(gaps**2) @ delta / 4, gaps @ delta / 2
    gaps = gaps[:, None]
    values = cubic(knots) + value + slope * gaps + curvature * gaps**2 / 2
    derivatives = cubic(knots, 1) + slope + curvature * gaps
    centred = knots + built["shift"]
    linear_weight = built["weights"][-1, -1]
    values[:, -1], derivatives[:, -1] = linear_weight * centred, linear_weight
    kept = np.delete(np.arange(k), k - 2)  # all but the constant
    # Adding the mean back can merge knots that differed in their last bit.
    knots, first = np.unique(centred + mean, return_index=True)
    spline = Spline(knots, values[first][:, kept], derivatives[first][:, kept])
    return Basis(spline, (Penalty(built["penalty"][kept][:, kept], k - 2),))
