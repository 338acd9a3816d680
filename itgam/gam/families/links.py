"""Link functions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit, logit

from itgam.arrays import Floats

_LARGEST_LOG = 300  # so that a mean, and its square, stay finite


@dataclass(frozen=True)
class Link:
    """A link function η = g(μ).

    Attributes
    ----------
    name : str
    apply, inverse : callable
        g and its inverse.
    derivative : callable
        dμ/dη as a function of μ.
    scale_name : str
        What η is called, with ``{}`` for the target.
    inverse_text : str
        The inverse as a formula, with ``{}`` for η.
    ratio_name : str
        What the exponential of a difference in η is called, if anything.
    """

    name: str
    apply: Callable[[Floats], Floats]
    inverse: Callable[[Floats], Floats]
    derivative: Callable[[Floats], Floats]
    scale_name: str
    inverse_text: str
    ratio_name: str = ""

    def inverse_expression(self, eta: Any) -> Any:
        """The inverse of a SymPy expression."""
        import sympy

        # Unevaluated, because SymPy would take the intercept out of the exponential as a factor.
        return sympy.parse_expr(
            self.inverse_text.format("eta"), {"eta": eta, "exp": partial(sympy.exp, evaluate=False)}
        )


def _exp(eta: Floats) -> Floats:
    return np.exp(np.clip(eta, -_LARGEST_LOG, _LARGEST_LOG)) * (eta > -np.inf)


IDENTITY = Link("identity", np.asarray, np.asarray, np.ones_like, "{}", "{}")
LOG = Link("log", np.log, _exp, np.asarray, "log {}", "exp({})", "ratio")
LOGIT = Link(
    "logit", logit, expit, lambda mu: mu * (1 - mu), "log odds of {}", "1/(1 + exp(-({})))", "odds ratio"
)
