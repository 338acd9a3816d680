"""The basis sizes that the features outside a fit would need. This runs on a worker."""

from dataclasses import replace

from itgam.gam.algebra import by_predictor
from itgam.gam.design import Design
from itgam.gam.fitting import Fit, working_problem
from itgam.gam.terms.base import Residuals


def outgrown_sizes(design: Design, reference: Fit) -> dict[int, int]:
    """A size for each term whose first basis would miss what the fit's residuals show."""
    table = design.table
    sizes: dict[int, int] = {}
    problems = by_predictor(*working_problem(design, reference)[1:])
    left = [Residuals(working, weights, not table.family.has_scale) for working, weights in problems]
    for j in range(len(table.features)):
        if j not in reference.subset:
            k = max(_size(design, j, residuals) for residuals in left)
            sizes |= {j: k} if k > design.first_k(j) else {}
    return sizes


def _size(design: Design, j: int, residuals: Residuals) -> int:
    feature, k, largest = design.table.features[j], design.first_k(j), design.largest_k(j)
    scores = residuals.weights * residuals.working / residuals.weights.mean()
    while k < largest:
        columns = design.block(j, k).orthonormal
        effect = columns @ (scores @ columns)
        if not feature.kind.would_outgrow(
            feature, k, effect, replace(residuals, working=residuals.working - effect)
        ):
            break
        k = min(feature.kind.next_size(k), largest) if design.table.is_adaptive else largest
    return k
