"""mgcv's fit of a draft's last working problem, with its tests."""

from dataclasses import replace

import numpy as np

from itgam.arrays import Floats
from itgam.gam.estimates import Estimates
from itgam.gam.joint_tests import with_tests
from itgam.gam.reduced.coordinates import Coordinates
from itgam.gam.reduced.starts import Point, Problem
from itgam.rbridge import session

STEEP = 1e-4  # a gradient of the REML criterion that mgcv would not stop at
_MOST_STEPS = 10  # it needs any only where rounding has misled the draft


def by_mgcv(model: Coordinates, problem: Problem, start: Point, shape: Floats, is_held: bool) -> Estimates:
    """The fit from `start`, whose smoothing parameters may be held."""
    table, width = model.design.table, len(problem.moments)
    family, count = table.family, table.family.n_predictors
    own = np.repeat(
        np.arange(len(model.terms) + 1), [family.has_intercept, *(len(t.to_basis) for t in model.terms)]
    )
    result = session.call(
        "fit_reduced",
        gram=problem.gram,
        moments=problem.moments,
        total=problem.total,
        n=table.n_rows,
        diagonals=model.diagonals,
        block=np.array(
            [2 * i + block for i, term in enumerate(model.terms * count) for block in term.blocks]
        ),
        term=np.concatenate([own + (own > 0) * i * len(model.terms) for i in range(count)]),
        rho=start.rho,
        scale=start.scale,
        is_estimated=family.has_scale,
        has_shape=bool(family.shape_names),
        most_steps=0 if is_held else _MOST_STEPS,
        tolerance=STEEP,
    )
    covariance = result["covariance"].reshape(width, width)
    fit = model.estimates(result["coefficients"], covariance, result["edf"], result["scale"].item(), shape)
    if not family.is_coupled:  # there the correction can put a well-placed line's error at 100 times its size
        spread = model.to_basis @ _smoothing_errors(result["slopes"].reshape(width, -1), result["hessian"])
        fit = replace(fit, wider_covariance=fit.covariance + spread @ spread.T)
    p_values, test_edf = result["p_values"].reshape(count, -1), model.by_coefficient(result["test_edf"])
    return with_tests(model.design, model.ks, fit.with_r_squared(table), p_values, test_edf)


def _smoothing_errors(slopes: Floats, hessian: Floats) -> Floats:
    """A root of what the error in the smoothing parameters adds to the covariance, as in bam's ``Vc``."""
    size = round(hessian.size**0.5)
    curvatures, directions = np.linalg.eigh(hessian.reshape(size, size))
    is_kept = curvatures > 0
    return slopes @ directions[: slopes.shape[1], is_kept] / np.sqrt(curvatures[is_kept])
