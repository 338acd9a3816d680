"""Algorithms 1 to 3 of de França (2018)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain

import numpy as np

from itgam.checks import check_number
from itgam.errors import InputError
from itgam.schema import stored
from itgam.symtree.budget import Budget
from itgam.symtree.expression.grammar import Grammar
from itgam.symtree.expression.operators import interaction, inverse_interaction, transformation
from itgam.symtree.expression.terms import Term, variable
from itgam.symtree.numerics.least_squares import Sample, squared_lengths
from itgam.symtree.paper.folds import FoldFit

Node = tuple[Term, ...]

#: An error counts as smaller only below this share of the other, so that rounding decides nothing.
IMPROVEMENT = 1 - 1e-9
#: The search stops at a mean absolute error below this share of the target's mean size.
EXACT_ERROR = 1e-11
_MAX_BYTES = 4e8


@stored("PaperSettings", "tau", "min_inverse", "min_transform", "levels", "folds")
@dataclass(frozen=True)
class PaperSettings:
    """The settings of ``search="paper"``.

    Attributes
    ----------
    tau : float or tuple of float
        τ. A term whose weight is smaller in size is removed. Each value grows a tree of its own, in the
        order given, as in the paper's grid search.
    min_inverse, min_transform : int
        minI and minT: the number of levels before each operator is first applied.
    levels : int
        The depth of the tree.
    folds : int
        A model is scored on the worst of this many unshuffled folds. With 1, on the training rows.
    """

    tau: float | tuple[float, ...] = (1e-2, 1e-4)
    min_inverse: int = 8
    min_transform: int = 13
    levels: int = 16
    folds: int = 2

    def __post_init__(self) -> None:
        for tau in np.ravel(self.tau).tolist() or [None]:
            check_number("tau", tau, least=0, whole=False)
        for name in ("min_inverse", "min_transform", "levels", "folds"):
            check_number(name, getattr(self, name), least=int(name == "folds"))


class PaperSearch:
    """The breadth-first search of the paper.

    Parameters
    ----------
    sample : Sample
    grammar : Grammar
    settings : PaperSettings
    budget : Budget
    """

    def __init__(self, sample: Sample, grammar: Grammar, settings: PaperSettings, budget: Budget) -> None:
        self.sample, self.grammar, self.settings, self.budget = sample, grammar, settings, budget
        self._weights: dict[frozenset[Term], dict[Term, float]] = {}
        self._is_allowed = cache(lambda term: grammar.allows(term) and grammar.is_safe(term))
        self._empty = FoldFit.empty(sample, min(settings.folds, sample.n))

    def nodes(self, start: Sequence[Term] = ()) -> Iterator[tuple[Node, float]]:
        """Yield each node with its mean absolute error, up to the first that fits exactly."""
        exact = EXACT_ERROR * self.sample.mean(np.abs(self.sample.y))
        trees = (self._tree(self._root(start), tau) for tau in np.ravel(self.settings.tau))
        for node in chain([()], chain.from_iterable(trees)):
            yield node, (error := self._error(node))
            if error <= exact:
                return
            self.budget.spend()

    def _tree(self, root: Node, tau: float) -> Iterator[Node]:
        """Algorithm 1: each new node, level by level."""
        yield self._simplify(root, tau)
        leaves, seen, exhausted = [root], {frozenset(root)}, None
        for level in range(self.settings.levels):
            phase = level >= self.settings.min_inverse, level >= self.settings.min_transform
            if phase == exhausted:
                continue
            children = []
            for child in (child for leaf in leaves for child in self._expand(leaf, tau, *phase)):
                if frozenset(child) not in seen:
                    seen.add(frozenset(child))
                    children.append(child)
                    yield child
            # A phase that runs out of nodes hands its last level to the next.
            leaves, exhausted = (children, None) if children else (leaves, phase)

    def _root(self, start: Sequence[Term]) -> Node:
        """The linear expression of equation 5, or its strongest columns if there are too many."""
        linear = [variable(j) for j in range(self.grammar.n_columns)]
        if len(start) + len(linear) > self.grammar.max_terms:
            strength = np.abs(self.sample.directions(self.sample.X.T.copy()) @ self.sample.target)
            linear = [linear[j] for j in np.argsort(-strength, kind="stable")]
        return tuple(dict.fromkeys([*start, *linear]))[: self.grammar.max_terms]

    def _expand(self, node: Node, tau: float, inverse: bool, transform: bool) -> Iterator[Node]:
        """Algorithm 2: the children of a node."""
        if len(node) >= self.grammar.max_terms:
            return
        terms, parent = self._improving(node, self._candidates(node, inverse, transform))
        unused = list(range(len(terms)))
        while unused:
            self.budget.check_time()
            added = self._greedy_search(parent, unused, self.grammar.max_terms - len(node))
            yield self._simplify(node + tuple(terms[i] for i in added), tau)
            unused = [i for i in unused if i not in added]

    def _candidates(self, node: Node, inverse: bool, transform: bool) -> list[Term]:
        plain = [term for term in node if not term.factors]
        terms = interaction(plain)
        terms += inverse_interaction(plain) if inverse else []
        terms += transformation(node, self.grammar.functions) if transform else []
        present = set(node)
        return [term for term in dict.fromkeys(terms) if term not in present and self._is_allowed(term)]

    def _improving(self, node: Node, terms: list[Term]) -> tuple[list[Term], FoldFit]:
        """The terms that are defined on every row and lower the node's error, and its fit holding them."""
        kept: list[Term] = []
        fits, block = [], max(1, int(_MAX_BYTES / 100 / self.sample.n))
        for first in range(0, max(len(terms), 1), block):
            self.budget.check_time()
            columns = self.sample.values.of_terms(terms[first : first + block])
            defined = np.flatnonzero(np.isfinite(squared_lengths(columns)))
            fit = self._empty.fitted(self.sample.values.of_terms(node), columns[defined])
            better = np.flatnonzero(fit.errors() < fit.error * IMPROVEMENT).tolist()
            kept += [terms[first + i] for i in defined[better]]
            fits.append(fit.keeping(better))
            if 8 * self._empty.train.size * len(kept) > _MAX_BYTES:
                raise InputError(
                    f"search='paper' would hold over {len(kept):,} candidate terms on {self.sample.n:,} "
                    "rows, which is too many. Use the default search='beam', or set max_terms."
                )
        return kept, replace(fits[0], candidates=np.concatenate([fit.candidates for fit in fits], axis=1))

    @staticmethod
    def _greedy_search(parent: FoldFit, unused: list[int], room: int) -> list[int]:
        """Algorithm 3: pass over the terms in order, and add each that lowers the error."""
        # Every unused term is known to improve on the parent, so the first is taken without a test.
        if len(unused) == 1:
            return unused
        added, fit, later = unused[:1], parent.keeping(unused).adding(0), unused[1:]
        while later and len(added) < room:
            better = np.flatnonzero(fit.errors() < fit.error * IMPROVEMENT)
            if not len(better):
                break
            added.append(later[better[0]])
            fit, later = fit.adding(better[0]), later[better[0] + 1 :]
        return added

    def _simplify(self, node: Node, tau: float) -> Node:
        """Remove the terms whose weight is below τ."""
        # Many parents have the same child.
        key = frozenset(node)
        if key not in self._weights:
            self._weights[key] = dict(self.sample.fit(node).items())
        return tuple(term for term in node if abs(self._weights[key][term]) >= tau)

    def _error(self, node: Node) -> float:
        return self._empty.fitted(self.sample.values.of_terms(node), self.sample.values.of_terms(())).error
