"""The regression of log|y| on log|x|, which finds a product of many powers in one step."""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np

from itgam.arrays import Floats
from itgam.symtree import tuning
from itgam.symtree.expression.free import Free
from itgam.symtree.expression.grammar import Grammar
from itgam.symtree.expression.terms import Term, monomial
from itgam.symtree.numerics.least_squares import Sample


def log_sizes(values: Floats) -> Floats:
    """log|values|."""
    return np.log(np.abs(values))


class PowerLaw:
    """Finds terms of the form ∏ xⱼ^kⱼ.

    Parameters
    ----------
    sample : Sample
    grammar : Grammar
    ranking : sequence of int
        The columns, the most relevant first.

    Attributes
    ----------
    logs : Sample or None
        The rows with log|y| as the target, unless too many have a y of zero.
    columns : list of int
        The columns that have a logarithm, and at most one for every three rows.
    """

    def __init__(self, sample: Sample, grammar: Grammar, ranking: Sequence[int]) -> None:
        self.grammar, self.logs = grammar, _log_sample(sample)
        self.ranking = [j for j in ranking if j not in grammar.indicators]
        rows = (self.logs or sample).X
        self.columns = [j for j in self.ranking if rows[:, j].all()][: len(rows) // 3]

    def rounded_terms(self) -> list[Term]:
        """The power law with whole exponents, and with halves."""
        exponents = self._exponents()
        whole = monomial(zip(self.columns, exponents.round(), strict=True))
        return [term for term in dict.fromkeys([whole, self.rounded(exponents)]) if self.grammar.allows(term)]

    def free_term(self) -> Term:
        """The power law with free exponents on the columns that may have them."""
        return self.with_exponents(self._exponents())

    def with_exponents(self, exponents: Floats) -> Term:
        """The product of `columns`, with free exponents where they may be, and whole ones elsewhere."""
        pairs = zip(self.columns, exponents, strict=True)
        return monomial((j, Free(k) if self.grammar.can_raise(j) else round(k)) for j, k in pairs)

    def rounded(self, exponents: Floats) -> Term:
        """The product of `columns`, each to the whole or half power nearest to its exponent."""
        steps = np.array([self.grammar.step(j) for j in self.columns])
        return monomial(zip(self.columns, (exponents / steps).round() * steps, strict=True))

    def curved_directions(self) -> list[Floats]:
        """The exponents of the monomial along which log|y| curves most, if the rows can show one.

        If y = p·f(q), the Hessian of log y in log x has rank one and points along the exponents of q.
        """
        logs, count = self.logs, len(self.columns)
        if logs is None or count < 2 or logs.n < 2 * count**2:
            return []
        sizes = log_sizes(logs.X.T[self.columns])
        sizes -= sizes.mean(axis=1, keepdims=True)
        first, second = np.array(list(combinations_with_replacement(range(count), 2))).T
        hessian = np.zeros((count, count))
        hessian[first, second] = logs.regress(np.vstack([sizes, sizes[first] * sizes[second]]))[0][count:]
        direction = np.linalg.svd(hessian + hessian.T)[0][:, 0]
        return [direction / direction[np.abs(direction).argmax()]]

    def _exponents(self) -> Floats:
        if self.logs is None or not self.columns:
            return np.zeros(len(self.columns))
        return self.logs.regress(log_sizes(self.logs.X.T[self.columns]))[0]


def _log_sample(sample: Sample) -> Sample | None:
    """log|y|, weighted so that its errors are those of y to first order."""
    kept = sample.y != 0
    if kept.sum() < max(4, tuning.LEAST_SHARE_OF_ONE_SIGN * sample.n):
        return None
    size = np.abs(sample.y[kept]) / np.abs(sample.y).max()
    weights = sample.weights[kept] * size**2
    return Sample(sample.X[kept], np.log(size), (weights / weights.max()).clip(1e-100))
