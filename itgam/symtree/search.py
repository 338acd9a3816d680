"""The default search: its steps in order, while no formula is exact."""

import logging
from importlib import import_module

from itgam.symtree.state import SearchState

#: Modules of `itgam.symtree.steps`, each with a function ``run(state)``.
STEPS = (
    "relative_errors",
    "power_laws",
    "dimensions",
    "sums",
    "poles",
    "products",
    "links",
    "waves",
    "equal_errors",
    "error_model",
    "log_links",
    "groups",
    "growth",
    "seasons",
    "mixtures",
    "regrowth",
    "peeling",
    "effort",
    "approximation",
)

_log = logging.getLogger(__name__)


def search(state: SearchState) -> None:
    """Run each step, until the front holds an exact law."""
    for name in STEPS if state.grammar.n_columns else ():
        if state.front.is_solved:
            return
        import_module(f"itgam.symtree.steps.{name}").run(state)
        best = state.front.best
        _log.info(
            "After %s: %d terms leave %.3g of the variance, with score %.1f and %d nodes searched",
            name,
            best.formula.size,
            state.unexplained,
            best.score,
            state.budget.nodes,
        )
