"""The bound for a discrete target whose distribution has a shape."""

from typing import TYPE_CHECKING

from itgam.arrays import Floats
from itgam.gam.algebra import cross_products, invert_gram
from itgam.gam.families.bounds import Bound

if TYPE_CHECKING:
    from itgam.gam.table import Table

_STEPS, _HALVINGS = 40, 20  # it takes about five steps, or twenty if some rows separate
# In −2 log-likelihood. The steps shrink geometrically, so all those still to come add up to under the margin.
_SETTLED, _MARGIN = 2e-3, 0.1


class ProfileBound(Bound):
    """The least −2 log-likelihood over the coefficients and the shape together, less a margin.

    Deviances compare only at one shape, so that stands for the deviance here. For a discrete target it is
    never negative. The bound rests on the likelihood having one maximum, and is 0 unless that is reached.
    """

    def least_deviance(self, table: "Table", X: Floats, eta: Floats, goal: float | None) -> float:
        family, y, prior = table.family, table.y, table.weights
        _, shape = family.null_start(y, table.offset, prior)
        # η may have terms that X lacks. Its projection is within the span, and a start that is near.
        eta = table.offset + X @ (invert_gram(X.T @ X) @ ((eta - table.offset) @ X))
        misfit = family.misfit(y, eta, prior, shape)
        for _ in range(_STEPS):
            residuals, weights = family.linearise(y, eta, prior, shape)
            products = cross_products([X], residuals, weights / weights.mean())[1:, 1:]
            step = X @ (invert_gram(products[:-1, :-1]) @ products[-1, :-1])
            promise = weights @ step**2
            for _ in range(_HALVINGS):
                if (descended := family.misfit(y, eta + step, prior, shape)) <= misfit * (1 + 1e-12):
                    break
                step /= 2
            else:
                break
            eta = eta + step
            shape = family.likelier_shape(y, eta, prior, shape)
            misfit = family.misfit(y, eta, prior, shape)
            if goal is not None and misfit < goal:
                break
            if promise + abs(misfit - descended) < _SETTLED:
                return misfit - _MARGIN
        return 0.0
